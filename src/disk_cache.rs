//! What is kept from one run to the next: compiled shaders and pipelines, some bakes, and sizes fitted to a device.
//!
//! All of it can be made again, so an entry that cannot be read or written is only a miss.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::files::hex;

/// Past this, the oldest entries are deleted.
const MAX_BYTES: u64 = 512 << 20;
const EXTENSION: &str = "entry";

/// Tells this program from every other build, for the key of whatever its own code or its libraries made.
pub(crate) static PROGRAM: LazyLock<String> = LazyLock::new(|| {
    let metadata = std::env::current_exe().and_then(|path| path.metadata());
    format!("{:?}", metadata.map(|metadata| (metadata.len(), metadata.modified())))
});

/// A place for a value. It is stored behind its SHA-256, since a driver may crash on damaged data.
pub(crate) struct Entry(Option<PathBuf>);

impl Entry {
    /// `key` holds all that the contents depend on.
    pub fn new(key: impl AsRef<[u8]>) -> Self {
        let chosen = std::env::var_os("VKLAB_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("vklab").join("compiled")));
        Self(folder.map(|folder| folder.join(hex(&Sha256::digest(key))).with_extension(EXTENSION)))
    }

    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        let stored = std::fs::read(self.0.as_ref()?).ok()?;
        let (digest, bytes) = stored.split_at_checked(Sha256::output_size())?;
        postcard::from_bytes(bytes).ok().filter(|_| *Sha256::digest(bytes) == *digest)
    }

    pub fn write(&self, value: &impl Serialize) {
        let _ = self.try_write(value);
    }

    fn try_write(&self, value: &impl Serialize) -> Option<()> {
        /// It starts high, so that a program's first write trims.
        static SINCE_TRIMMING: AtomicU64 = AtomicU64::new(MAX_BYTES);
        let (path, bytes) = (self.0.as_ref()?, postcard::to_stdvec(value).ok()?);
        let folder = path.parent()?;
        if SINCE_TRIMMING.fetch_add(bytes.len() as u64, Ordering::Relaxed) > MAX_BYTES / 8 {
            SINCE_TRIMMING.store(0, Ordering::Relaxed);
            trim(folder, MAX_BYTES);
        }
        std::fs::create_dir_all(folder).ok()?;
        let mut file = tempfile::NamedTempFile::with_suffix_in(format!(".{EXTENSION}"), folder).ok()?;
        file.write_all(&Sha256::digest(&bytes)).and_then(|()| file.write_all(&bytes)).ok()?;
        file.persist(path).ok().map(drop)
    }
}

/// Deletes all but the newest entries that fit in `max_bytes`.
fn trim(folder: &Path, max_bytes: u64) {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    let entries = files.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    let described = entries.filter_map(|path| {
        let metadata = path.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), path))
    });
    let mut entries: Vec<_> = described.collect();
    entries.sort();
    let mut total = 0;
    for (_, bytes, path) in entries.into_iter().rev() {
        total += bytes;
        if total > max_bytes {
            let _ = std::fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/a.entry");
        let entry = Entry(Some(path.clone()));
        assert_eq!(entry.read::<String>(), None);
        entry.write(&"words");
        assert_eq!(entry.read::<String>().unwrap(), "words");
        let stored = std::fs::read(&path).unwrap();
        for damaged in [&[][..], &stored[..10], &[&stored[..stored.len() - 1], b"z"].concat()] {
            std::fs::write(&path, damaged).unwrap();
            assert_eq!(entry.read::<String>(), None);
        }
    }

    #[test]
    fn trimming_keeps_the_newest_entries_and_files_of_other_kinds() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["notes.txt", "c.entry", "a.entry", "b.entry"].map(|name| folder.path().join(name));
        for (age, path) in (0..).zip(&paths) {
            let file = std::fs::File::create(path).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1000 + age)).unwrap();
        }
        trim(folder.path(), 25);
        assert_eq!(paths.map(|path| path.exists()), [true, false, true, true]);
    }
}
