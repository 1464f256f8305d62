//! Reading a run's CSV files, which a spreadsheet may have saved since.

use std::fmt::Display;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use csv::StringRecord;

use crate::{Error, Result};

const SAVE_AS: &str = "save it as CSV in UTF-8, with commas between cells and points in numbers";

pub(super) struct CsvFile {
    pub path: PathBuf,
    pub header: StringRecord,
    reader: csv::Reader<Cursor<Vec<u8>>>,
    /// Whether the last row may be one that a crash cut short.
    may_be_cut: bool,
}

impl CsvFile {
    /// Opens a file that must have the `required` columns. `was_interrupted` says that its run did not finish.
    pub fn open(path: &Path, required: &[&str], was_interrupted: bool) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|cause| Error::file(path, cause))?;
        let may_be_cut = was_interrupted && !bytes.ends_with(b"\n");
        let mut reader =
            csv::ReaderBuilder::new().flexible(true).trim(csv::Trim::Headers).from_reader(Cursor::new(bytes));
        let header = reader.headers().map_err(|cause| Error::file(path, cause).help(SAVE_AS))?.clone();
        if let Some(missing) = required.iter().find(|column| !header.iter().any(|name| name == **column)) {
            let cause = match header.as_slice() {
                text if text.contains(';') => "its cells are separated by semicolons".to_owned(),
                text if text.contains('\t') => "its cells are separated by tabs".to_owned(),
                _ => format!("its first line does not name the column `{missing}`"),
            };
            return Err(Error::file(path, cause).help(SAVE_AS));
        }
        Ok(Self { path: path.to_owned(), header, reader, may_be_cut })
    }

    /// Every row that is not blank, as `parse` reads it from the header and the row's cells.
    pub fn rows<T>(
        self,
        parse: impl Fn(&StringRecord, &StringRecord) -> Result<T, String>,
    ) -> impl Iterator<Item = Result<T>> {
        let Self { path, header, reader, may_be_cut } = self;
        let is_blank = |record: &StringRecord| record.as_slice().trim().is_empty();
        let mut records =
            reader.into_records().filter(move |record| !record.as_ref().is_ok_and(is_blank)).peekable();
        std::iter::from_fn(move || {
            let row = records.next()?.map_err(|cause| cause.to_string()).and_then(|record| {
                let parsed = match (record.len(), header.len()) {
                    (found, expected) if found == expected => parse(&header, &record),
                    (found, expected) => Err(format!("it has {found} cells, and not {expected}")),
                };
                parsed.map_err(|cause| {
                    format!("line {}: {cause}", record.position().map_or(0, csv::Position::line))
                })
            });
            match row {
                Err(_) if may_be_cut && records.peek().is_none() => None,
                row => Some(row.map_err(|cause| Error::file(&path, cause).help(SAVE_AS))),
            }
        })
    }
}

/// What to say of a cell that cannot be read.
pub(super) fn bad_cell(column: &str, cell: &str, cause: impl Display) -> String {
    format!("`{column}` cannot be \"{cell}\" ({cause})")
}
