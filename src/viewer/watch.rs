//! Notices when the experiment file or a shader is saved.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::{Error, Result};

/// An editor saves in several steps. This long after the last, the file is whole.
const SETTLE: Duration = Duration::from_millis(40);

/// Watches some files and folders.
pub struct Watch {
    last_change: Arc<Mutex<Option<Instant>>>,
    _watcher: RecommendedWatcher,
}

impl Watch {
    /// Wakes `ui` when anything at or below one of `paths` changes.
    pub fn new(paths: &[PathBuf], ui: egui::Context) -> Result<Self> {
        let resolve = |path: &PathBuf| path.canonicalize().map_err(|cause| Error::file(path, cause));
        let paths: Vec<PathBuf> = paths.iter().map(resolve).collect::<Result<_>>()?;
        let last_change = Arc::new(Mutex::new(None));
        let (wanted, seen) = (paths.clone(), last_change.clone());
        let on_event = move |event: notify::Result<Event>| {
            let is_wanted = |changed: &PathBuf| wanted.iter().any(|path| changed.starts_with(path));
            if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_wanted)) {
                *seen.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
                ui.request_repaint();
            }
        };
        let mut watcher = notify::recommended_watcher(on_event).map_err(Error::input)?;
        // Editors save by putting a new file in the old one's place, which only its folder sees.
        let parents = paths.iter().filter(|path| path.is_file()).filter_map(|path| path.parent());
        let folders = paths.iter().filter(|path| path.is_dir()).map(PathBuf::as_path);
        let mut watch =
            |path: &Path, mode| watcher.watch(path, mode).map_err(|cause| Error::file(path, cause));
        parents.into_iter().try_for_each(|path| watch(path, RecursiveMode::NonRecursive))?;
        folders.into_iter().try_for_each(|path| watch(path, RecursiveMode::Recursive))?;
        Ok(Self { last_change, _watcher: watcher })
    }

    /// True once for each save, when it has settled.
    pub fn take_change(&self, ui: &egui::Context) -> bool {
        let mut last_change = self.last_change.lock().unwrap_or_else(PoisonError::into_inner);
        if last_change.is_some() {
            ui.request_repaint_after(SETTLE);
        }
        last_change.take_if(|at| at.elapsed() >= SETTLE).is_some()
    }
}
