//! The rows of the CSV files whose columns are fixed.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, Result};

/// A user's text in a cell. Where a spreadsheet would take it for a formula, the cell starts with an apostrophe.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Text(pub String);

impl Text {
    pub fn to_cell(text: &str) -> String {
        let is_number = text.starts_with('-') && text.parse::<f64>().is_ok_and(f64::is_finite);
        let is_risky =
            text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\'', '\t', '\r']) && !is_number;
        if is_risky { format!("'{text}") } else { text.to_owned() }
    }

    pub fn from_cell(cell: &str) -> String {
        cell.strip_prefix('\'').unwrap_or(cell).to_owned()
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::to_cell(&self.0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|cell| Self(Self::from_cell(&cell)))
    }
}

/// Milliseconds, to the nanosecond, so that what is read back is what was written.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Ms(pub f64);

impl From<f64> for Ms {
    fn from(ms: f64) -> Self {
        Self((ms * 1e6).round() / 1e6)
    }
}

/// A row of one of these files.
pub(crate) trait Row: Serialize + DeserializeOwned {
    const FILE: &'static str;

    /// Reads all that the file in `folder` holds, a row at a time.
    fn read(folder: &Path) -> Result<impl Iterator<Item = Result<Self>>> {
        let path = folder.join(Self::FILE);
        let reader = csv::Reader::from_path(&path).map_err(|cause| Error::file(&path, cause))?;
        Ok(reader.into_deserialize().map(move |row| row.map_err(|cause| Error::file(&path, cause))))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FrameRow {
    pub case: usize,
    pub variant: Text,
    pub round: u32,
    pub frame: u32,
    pub frame_ms: Ms,
    pub cpu_ms: Ms,
    pub gpu_ms: Option<Ms>,
}

impl Row for FrameRow {
    const FILE: &'static str = "frames.csv";
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PassRow {
    pub case: usize,
    pub variant: Text,
    pub round: u32,
    pub frame: u32,
    pub pass: Text,
    pub gpu_ms: Ms,
}

impl Row for PassRow {
    const FILE: &'static str = "passes.csv";
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ZoneRow {
    pub case: usize,
    pub variant: Text,
    pub round: u32,
    pub frame: u32,
    pub zone: Text,
    pub cpu_ms: Ms,
}

impl Row for ZoneRow {
    const FILE: &'static str = "zones.csv";
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ViewRow {
    pub case: usize,
    pub variant: Text,
    pub view: usize,
    pub frame: u32,
    pub azimuth: f32,
    pub elevation: f32,
    pub flip: Option<f64>,
    pub changed_pixels: Option<f64>,
    pub flip_far: Option<f64>,
    pub coverage: Option<f64>,
}

impl Row for ViewRow {
    const FILE: &'static str = "views.csv";
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ClockRow {
    pub case: usize,
    pub round: u32,
    pub graphics_mhz: Option<u32>,
    pub memory_mhz: Option<u32>,
    pub temperature_c: Option<u32>,
    pub throttled: Option<bool>,
}

impl Row for ClockRow {
    const FILE: &'static str = "clocks.csv";
}

impl FrameRow {
    /// The mean of `time` in each round of one variant's frames, if every frame has it.
    pub fn round_means(frames: &[&Self], time: impl Fn(&Self) -> Option<Ms>) -> Option<Vec<f64>> {
        let mean = |round: &[&Self]| {
            round
                .iter()
                .map(|frame| Some(time(frame)?.0))
                .sum::<Option<f64>>()
                .map(|sum| sum / round.len() as f64)
        };
        frames
            .chunk_by(|a, b| a.round == b.round)
            .map(mean)
            .collect::<Option<Vec<_>>>()
            .filter(|means| !means.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_survives_a_cell_and_is_never_a_formula() {
        for (text, cell) in
            [("=1+1", "'=1+1"), ("@a", "'@a"), ("-x", "'-x"), ("'q", "''q"), ("-1.5", "-1.5"), ("树", "树")]
        {
            assert_eq!((Text::to_cell(text), Text::from_cell(cell)), (cell.to_owned(), text.to_owned()));
        }
    }
}
