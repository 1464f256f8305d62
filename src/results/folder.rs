//! Writing a result folder so that a crash loses no more than the round in progress.
//!
//! Rows are only ever appended. After each step `progress.json` is replaced, in one move, with how long every file
//! then was. Resuming cuts the files back to those lengths, and carries on.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::rows::Row;
use super::summary::{self, Summary};
use super::{ClockRow, FrameRow, Manifest, PassRow, SummaryRow, Values, ViewRow, ZoneRow, manifest};
use crate::{Error, Result, files};

const PROGRESS: &str = "progress.json";
const APPENDED: [&str; 5] = [FrameRow::FILE, PassRow::FILE, ZoneRow::FILE, ViewRow::FILE, ClockRow::FILE];

/// The rows that a round adds.
#[derive(Default)]
pub(crate) struct Round {
    pub frames: Vec<FrameRow>,
    pub passes: Vec<PassRow>,
    pub zones: Vec<ZoneRow>,
    pub clocks: Option<ClockRow>,
}

/// How far a run has come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// Cases before this one are finished.
    pub case: usize,
    /// What each variant's untimed frames showed in that case, once they are done.
    pub untimed: Option<IndexMap<String, Values>>,
    /// That case's finished rounds.
    pub rounds: u32,
    summary_rows: usize,
    lengths: BTreeMap<String, u64>,
}

/// A result folder that this process alone is writing.
pub(crate) struct Folder {
    pub path: PathBuf,
    pub manifest: Manifest,
    pub progress: Progress,
    summary: Summary,
    _lock: File,
}

impl Folder {
    /// Makes a folder under `results/` that no other run has.
    pub fn create_default(name: &str) -> Result<PathBuf> {
        let stem = format!("{}-{}", files::safe_name(name), jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"));
        files::create_folder(Path::new("results"))?;
        let mut path = Path::new("results").join(&stem);
        for copy in 2.. {
            match fs::create_dir(&path) {
                Err(cause) if cause.kind() == std::io::ErrorKind::AlreadyExists => {
                    path.set_file_name(format!("{stem}-{copy}"))
                }
                other => return other.map(|()| path.clone()).map_err(|cause| Error::file(&path, cause)),
            }
        }
        unreachable!("some number is free")
    }

    /// Whether a run has been started in `path`.
    pub fn holds_run(path: &Path) -> bool {
        path.join(manifest::FILE).exists()
    }

    /// Refuses a folder in which a new run would overwrite something.
    pub fn check_vacant(path: &Path) -> Result<()> {
        if Self::holds_run(path) {
            return Err(Error::file(path, "this folder already holds a run")
                .help("choose another --out, or finish that run with --resume"));
        }
        let is_taken =
            |name: &&&str| path.join(name).metadata().is_ok_and(|file| file.len() > 0 || file.is_dir());
        match APPENDED.iter().chain(&[summary::FILE, PROGRESS, "images"]).find(is_taken) {
            Some(name) => {
                Err(Error::file(path, format!("this folder already holds `{name}`"))
                    .help("choose another --out"))
            }
            None => Ok(()),
        }
    }

    fn lock(path: &Path) -> Result<File> {
        let file = File::options()
            .create(true)
            .append(true)
            .open(path.join(FrameRow::FILE))
            .map_err(|cause| Error::file(path, cause))?;
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) => {
                Err(Error::file(path, "another vklab is writing to this folder"))
            }
            // Some cluster file systems have no locks.
            _ => Ok(file),
        }
    }

    /// Starts a run in a folder that exists.
    pub fn start(path: &Path, manifest: Manifest) -> Result<Self> {
        let lock = Self::lock(path)?;
        Self::check_vacant(path)?;
        manifest.write(path)?;
        Ok(Self {
            path: path.to_owned(),
            manifest,
            progress: Progress::default(),
            summary: Summary::new(),
            _lock: lock,
        })
    }

    /// Carries on the run in `path`, if `now` describes the same one.
    pub fn resume(path: &Path, now: &Manifest) -> Result<Self> {
        let lock = Self::lock(path)?;
        let manifest = Manifest::read(path)?;
        let changes: Vec<_> = now
            .differences(&manifest)
            .iter()
            .map(|(what, old, new)| format!("\n  {what} was {old}, and is now {new}"))
            .collect();
        if !changes.is_empty() {
            let error = Error::file(
                path,
                format!("cannot resume, because something has changed:{}", changes.concat()),
            );
            return Err(error.help(
                "resume with the same arguments on the same machine, or start afresh in another --out",
            ));
        }
        let record = path.join(PROGRESS);
        let progress = match (manifest.complete, record.exists()) {
            (true, _) => Progress { case: usize::MAX, summary_rows: usize::MAX, ..Progress::default() },
            (false, true) => serde_json::from_str(&files::read_text(&record)?)
                .map_err(|cause| Error::file(&record, cause))?,
            (false, false) if path.join(FrameRow::FILE).metadata().is_ok_and(|frames| frames.len() > 0) => {
                return Err(Error::file(&record, "cannot resume without this file"));
            }
            (false, false) => Progress::default(),
        };
        let mut folder =
            Self { path: path.to_owned(), manifest, progress, summary: Summary::new(), _lock: lock };
        if folder.progress.summary_rows > 0 {
            folder.summary.extend(summary::read(path, folder.progress.summary_rows)?);
        }
        if !folder.manifest.complete {
            folder.roll_back()?;
        }
        Ok(folder)
    }

    /// Drops whatever was written after the last finished step.
    fn roll_back(&mut self) -> Result<()> {
        for name in APPENDED {
            let (path, length) =
                (self.path.join(name), self.progress.lengths.get(name).copied().unwrap_or(0));
            match path.metadata().map_or(0, |file| file.len()) {
                found if found < length => {
                    return Err(Error::file(&path, "it is shorter than the run left it"));
                }
                found if found == length => {}
                _ => File::options()
                    .write(true)
                    .open(&path)
                    .and_then(|file| file.set_len(length))
                    .map_err(|cause| Error::file(&path, cause))?,
            }
        }
        if self.summary.rows.is_empty() { Ok(()) } else { self.write_summary(0) }
    }

    /// Does `write`, and then records `progress` as it left it. If either fails, the files are as they were.
    fn step(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let before = self.progress.clone();
        let record = |folder: &Self| {
            files::replace(
                &folder.path.join(PROGRESS),
                &serde_json::to_vec(&folder.progress).map_err(Error::failed)?,
            )
        };
        write(self).and_then(|()| record(self)).inspect_err(|_| {
            self.progress = before;
            self.summary.rows.truncate(self.progress.summary_rows);
            let _ = self.roll_back();
        })
    }

    fn append_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path.join(name);
        let file = File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_data()))
            .map_err(|cause| Error::file(&path, cause))
    }

    fn append<R: Row>(&mut self, rows: &[R]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let length = self.progress.lengths.entry(R::FILE.into()).or_default();
        let mut writer = csv::WriterBuilder::new().has_headers(*length == 0).from_writer(Vec::new());
        rows.iter().try_for_each(|row| writer.serialize(row)).map_err(Error::failed)?;
        let bytes = writer.into_inner().map_err(Error::failed)?;
        *length += bytes.len() as u64;
        self.append_bytes(R::FILE, &bytes)
    }

    fn write_summary(&self, first: usize) -> Result<()> {
        match first {
            0 => files::replace(&self.path.join(summary::FILE), &self.summary.to_csv(0)),
            _ => self.append_bytes(summary::FILE, &self.summary.to_csv(first)),
        }
    }

    /// Records what a case's untimed frames showed.
    pub fn add_untimed(
        &mut self,
        case: usize,
        untimed: IndexMap<String, Values>,
        views: &[ViewRow],
    ) -> Result<()> {
        self.step(|folder| {
            (folder.progress.case, folder.progress.untimed) = (case, Some(untimed));
            folder.append(views)
        })
    }

    pub fn add_round(&mut self, round: &Round) -> Result<()> {
        self.step(|folder| {
            folder.progress.rounds += 1;
            folder.append(&round.frames)?;
            folder.append(&round.passes)?;
            folder.append(&round.zones)?;
            folder.append(round.clocks.as_slice())
        })
    }

    /// The frames and zones of the rounds that the current case has already had.
    pub fn earlier_rounds(&self) -> Result<Round> {
        fn of_case<R: Row>(folder: &Folder, case: impl Fn(&R) -> usize) -> Result<Vec<R>> {
            if folder.progress.rounds == 0 || !folder.progress.lengths.contains_key(R::FILE) {
                return Ok(Vec::new());
            }
            R::read(&folder.path)?
                .filter(|row| row.as_ref().map_or(true, |row| case(row) == folder.progress.case))
                .collect()
        }
        let (frames, zones) =
            (of_case(self, |row: &FrameRow| row.case)?, of_case(self, |row: &ZoneRow| row.case)?);
        Ok(Round { frames, zones, ..Round::default() })
    }

    pub fn finish_case(&mut self, rows: Vec<SummaryRow>) -> Result<()> {
        self.step(|folder| {
            let first = if folder.summary.extend(rows) { 0 } else { folder.progress.summary_rows };
            let Progress { case, untimed, rounds, summary_rows, .. } = &mut folder.progress;
            (*case, *untimed, *rounds, *summary_rows) = (*case + 1, None, 0, folder.summary.rows.len());
            folder.write_summary(first)
        })
    }

    /// Changes the manifest, and writes it.
    pub fn amend(&mut self, change: impl FnOnce(&mut Manifest)) -> Result<()> {
        change(&mut self.manifest);
        self.manifest.write(&self.path)
    }

    pub fn finish(&mut self) -> Result<()> {
        if !self.manifest.complete {
            // Scripts find these files in every run, even one with nothing to put in them.
            let headers = [
                (FrameRow::FILE, "case,variant,round,frame,frame_ms,cpu_ms,gpu_ms\n"),
                (PassRow::FILE, "case,variant,round,frame,pass,gpu_ms\n"),
            ];
            for (name, header) in
                headers.into_iter().filter(|(name, _)| !self.progress.lengths.contains_key(*name))
            {
                self.append_bytes(name, header.as_bytes())?;
            }
            self.write_summary(0)?;
            self.amend(|manifest| manifest.complete = true)?;
        }
        let _ = fs::remove_file(self.path.join(PROGRESS));
        Ok(())
    }

    pub fn summary(&self) -> &[SummaryRow] {
        &self.summary.rows
    }
}
