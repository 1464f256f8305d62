//! The result folder: writing it, resuming it, reading it and comparing two. `docs/results.md` has the format.

mod compare;
mod folder;
mod manifest;
mod rows;
mod summary;

pub(crate) use compare::{Change, Comparison, Outcome};
pub(crate) use folder::{Folder, Round};
pub(crate) use manifest::{Hashes, Manifest, Shard, Unsupported};
pub(crate) use rows::{ClockRow, FrameRow, Ms, PassRow, Text, ViewRow, ZoneRow};
pub(crate) use summary::{SummaryRow, Values};
