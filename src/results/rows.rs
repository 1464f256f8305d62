//! The rows of the CSV files whose columns are fixed.

use std::path::Path;

use csv::StringRecord;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::csv_file::{CsvFile, bad_cell};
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
    const COLUMNS: &'static [&'static str];
    /// How many of the last columns a file may lack, since format 1 began without them.
    const LATER_COLUMNS: usize = 0;

    fn case(&self) -> usize;
    fn round(&self) -> Option<u32>;

    /// Reads the file in `folder`, a row at a time, in whatever order it has now.
    fn read(folder: &Path) -> Result<impl Iterator<Item = Result<Self>>> {
        let required = &Self::COLUMNS[..Self::COLUMNS.len() - Self::LATER_COLUMNS];
        Ok(CsvFile::open(&folder.join(Self::FILE), required, false)?.rows(parse))
    }

    /// The same for a run that is to be resumed. A column of the user's is refused, since it would be lost.
    fn read_interrupted(folder: &Path) -> Result<impl Iterator<Item = Result<Self>>> {
        let file = CsvFile::open(&folder.join(Self::FILE), Self::COLUMNS, true)?;
        if let Some(added) = file.header.iter().find(|column| !Self::COLUMNS.contains(column)) {
            return Err(Error::file(&file.path, format!("it has gained the column `{added}`"))
                .help("keep that in a copy of the file"));
        }
        Ok(file.rows(parse))
    }
}

fn parse<R: Row>(header: &StringRecord, cells: &StringRecord) -> Result<R, String> {
    cells.deserialize(Some(header)).map_err(|error| match error.kind() {
        csv::ErrorKind::Deserialize { err, .. } => match err.field() {
            Some(at) => bad_cell(&header[at as usize], &cells[at as usize], err.kind()),
            None => err.to_string(),
        },
        _ => error.to_string(),
    })
}

pub(super) fn to_csv<R: Row>(rows: &[R], with_header: bool) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().has_headers(with_header).from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.serialize(row)).map_err(Error::failed)?;
    writer.into_inner().map_err(Error::failed)
}

/// Declares the row of a file. Every row starts with its case.
macro_rules! row {
    ($name:ident in $file:literal, round: $round:expr, $(later: $later:literal,)? {
        $($(#[$meta:meta])* $column:ident: $type:ty,)*
    }) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub(crate) struct $name {
            pub case: usize,
            $($(#[$meta])* pub $column: $type,)*
        }

        impl Row for $name {
            const FILE: &'static str = $file;
            const COLUMNS: &'static [&'static str] = &["case", $(stringify!($column)),*];
            $(const LATER_COLUMNS: usize = $later;)?

            fn case(&self) -> usize {
                self.case
            }

            fn round(&self) -> Option<u32> {
                ($round as fn(&Self) -> Option<u32>)(self)
            }
        }
    };
}

row!(FrameRow in "frames.csv", round: |row| Some(row.round), later: 1, {
    variant: Text,
    round: u32,
    frame: u32,
    frame_ms: Ms,
    cpu_ms: Ms,
    gpu_ms: Option<Ms>,
    copy: Option<u32>,
});

row!(PassRow in "passes.csv", round: |row| Some(row.round), later: 1, {
    variant: Text,
    round: u32,
    frame: u32,
    pass: Text,
    gpu_ms: Ms,
    copy: Option<u32>,
});

row!(ZoneRow in "zones.csv", round: |row| Some(row.round), {
    variant: Text,
    round: u32,
    frame: u32,
    zone: Text,
    cpu_ms: Ms,
    copy: u32,
});

row!(TurnRow in "turns.csv", round: |row| Some(row.round), {
    variant: Text,
    round: u32,
    copy: u32,
    order: usize,
    probe_ms: Ms,
    tries: u32,
});

row!(ViewRow in "views.csv", round: |_| None, later: 3, {
    variant: Text,
    view: usize,
    frame: u32,
    azimuth: f32,
    elevation: f32,
    flip: Option<f64>,
    changed_pixels: Option<f64>,
    flip_far: Option<f64>,
    coverage: Option<f64>,
    flip_excess: Option<f64>,
    excess_x: Option<u32>,
    excess_y: Option<u32>,
});

row!(ClockRow in "clocks.csv", round: |row| Some(row.round), {
    round: u32,
    graphics_mhz: Option<u32>,
    memory_mhz: Option<u32>,
    temperature_c: Option<u32>,
    #[serde(deserialize_with = "bool_in_any_case")]
    throttled: Option<bool>,
});

fn bool_in_any_case<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<bool>, D::Error> {
    let cell = Option::<String>::deserialize(deserializer)?;
    cell.map(|cell| cell.to_lowercase().parse().map_err(serde::de::Error::custom)).transpose()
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
