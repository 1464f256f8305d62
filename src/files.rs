//! Reading users' text files, and walking embedded ones.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use include_dir::{Dir, DirEntry};

use crate::{Error, Result};

/// The largest experiment, shader or `run.json`. An experiment that lists 100,000 signs has about 12 MiB.
const MAX_TEXT_BYTES: u64 = 32 << 20;

/// Reads a UTF-8 file, without its byte order mark.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::file(path, cause))?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        return Err(Error::file(path, format!("larger than the limit of {} MiB", MAX_TEXT_BYTES >> 20)));
    }
    let text = str::from_utf8(&bytes)
        .map_err(|cause| Error::file(path, format!("not UTF-8 text ({cause})")).help("save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Every text file under an embedded folder, as its path and contents.
pub(crate) fn embedded(folder: &'static Dir<'static>) -> Vec<(&'static str, &'static str)> {
    let entries = folder.entries().iter().flat_map(|entry| match entry {
        DirEntry::Dir(inner) => embedded(inner),
        DirEntry::File(file) => file.path().to_str().zip(file.contents_utf8()).into_iter().collect(),
    });
    entries.collect()
}
