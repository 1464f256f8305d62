//! Reading users' files so that a run sees each of them as it was at the start, whatever is saved meanwhile.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{File, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Default)]
struct Seen {
    contents: HashMap<PathBuf, Arc<[u8]>>,
    /// `None` for a path at which there was nothing.
    types: HashMap<PathBuf, Option<FileType>>,
}

thread_local! {
    static SEEN: RefCell<Option<Seen>> = const { RefCell::new(None) };
}

/// While this lives, [`read`] and [`file_type`] on this thread keep giving their first answer for each path.
pub(crate) struct Snapshot(());

impl Snapshot {
    pub fn begin() -> Self {
        SEEN.set(Some(Seen::default()));
        Self(())
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        SEEN.set(None);
    }
}

/// The contents of a file, if a snapshot holds them.
pub(crate) fn held(path: &Path) -> Option<Arc<[u8]>> {
    SEEN.with_borrow(|seen| seen.as_ref()?.contents.get(path).cloned())
}

/// The contents of a file of at most `max_bytes`.
pub(crate) fn read(path: &Path, max_bytes: u64) -> io::Result<Arc<[u8]>> {
    if let Some(bytes) = held(path) {
        return Ok(bytes);
    }
    let too_large = || io::Error::other(format!("larger than the limit of {} MiB", max_bytes >> 20));
    let file = File::open(path)?;
    if file.metadata()?.len() > max_bytes {
        return Err(too_large());
    }
    // A pipe or a device has no length.
    let mut bytes = Vec::new();
    if file.take(max_bytes + 1).read_to_end(&mut bytes)? as u64 > max_bytes {
        return Err(too_large());
    }
    let bytes: Arc<[u8]> = bytes.into();
    SEEN.with_borrow_mut(|seen| seen.as_mut().map(|seen| seen.contents.insert(path.into(), bytes.clone())));
    Ok(bytes)
}

/// What is at `path`, if anything.
pub(crate) fn file_type(path: &Path) -> Option<FileType> {
    let look = || path.metadata().ok().map(|metadata| metadata.file_type());
    SEEN.with_borrow_mut(|seen| match seen {
        Some(seen) => *seen.types.entry(path.into()).or_insert_with(look),
        None => look(),
    })
}

#[test]
fn a_snapshot_keeps_what_it_saw_until_it_ends() {
    let folder = tempfile::tempdir().unwrap();
    let [edited, added] = ["edited", "added"].map(|name| folder.path().join(name));
    let look = || (read(&edited, 9).unwrap().to_vec(), file_type(&added).is_some());
    std::fs::write(&edited, "old").unwrap();

    let snapshot = Snapshot::begin();
    assert_eq!(look(), (b"old".to_vec(), false));
    [&edited, &added].into_iter().for_each(|path| std::fs::write(path, "new").unwrap());
    assert_eq!(look(), (b"old".to_vec(), false));
    drop(snapshot);
    assert_eq!(look(), (b"new".to_vec(), true));
}
