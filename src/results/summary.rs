//! `summary.csv`, whose columns depend on the sweep and the study.

use std::fmt::{self, Display};
use std::path::Path;

use csv::StringRecord;
use indexmap::{IndexMap, IndexSet};
use serde::de::DeserializeOwned;
use serde::de::value::StrDeserializer;
use serde::{Deserialize, Serialize};

use super::csv_file::{CsvFile, bad_cell};
use super::{Manifest, Text};
use crate::experiment::Time;
use crate::statistics::Verdict;
use crate::{Error, Result};

pub(super) const FILE: &str = "summary.csv";

/// The columns that every summary has after `variant`, measured or not. A study's own follow them.
const STANDARD: [&str; 41] = [
    "frame_ms",
    "cpu_ms",
    "gpu_ms",
    "frame_p99_ms",
    "speedup",
    "speedup_low",
    "speedup_high",
    "gpu_speedup",
    "verdict",
    "flip",
    "changed_pixels",
    "pop",
    "gpu_bytes",
    "prepare_ms",
    "draws",
    "vertices",
    "pipeline_binds",
    "upload_bytes",
    "gpu_speedup_low",
    "gpu_speedup_high",
    "gpu_verdict",
    "rounds_to_settle",
    "picture",
    "flip_excess",
    "same_as",
    "cpu_speedup",
    "cpu_speedup_low",
    "cpu_speedup_high",
    "cpu_verdict",
    "frame_speedup",
    "frame_speedup_low",
    "frame_speedup_high",
    "frame_verdict",
    "judged",
    "bound",
    "copies",
    "rounds",
    "frames",
    "batch",
    "probe_ms",
    "seconds_to_settle",
];
/// The columns that do not hold numbers, but for the swept keys.
const WORDS: [&str; 9] = [
    "variant",
    "verdict",
    "frame_verdict",
    "gpu_verdict",
    "cpu_verdict",
    "judged",
    "bound",
    "picture",
    "same_as",
];

/// How a picture compares with the one that it is judged beside, which in a run is the baseline's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Picture {
    Same,
    AsTrue,
    Worse,
    Differs,
    Unchecked,
}

impl Picture {
    /// Whether a gain in speed has cost, or may have cost, some of the picture.
    pub fn is_a_cost(self) -> bool {
        matches!(self, Self::Worse | Self::Differs)
    }
}

impl Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Measured numbers by column. What was not measured is absent.
pub(crate) type Values = IndexMap<String, f64>;

/// What a run found for one variant of one case.
#[derive(Clone, Debug)]
pub(crate) struct SummaryRow {
    pub case: usize,
    pub swept: Vec<(String, String)>,
    pub variant: String,
    pub verdict: Verdict,
    /// The verdict by each of [`Time::ALL`].
    pub verdicts: [Option<Verdict>; 3],
    /// The time that `verdict` is about.
    pub judged: Option<Time>,
    /// The side that limits the frame.
    pub bound: Option<Time>,
    /// `None` for a variant that was not measured.
    pub picture: Option<Picture>,
    /// An earlier variant that this one resolves to.
    pub same_as: Option<String>,
    pub values: Values,
}

impl SummaryRow {
    pub fn get(&self, column: &str) -> Option<f64> {
        self.values.get(column).copied()
    }

    /// A time's `speedup`, `speedup_low` or `speedup_high`. The plain columns are the frame's, unless `judged` differs.
    pub fn of_time(&self, time: Time, ending: &str) -> Option<f64> {
        if time == self.judged.unwrap_or(Time::Frame) {
            self.get(ending)
        } else {
            self.get(&time.column(ending))
        }
    }

    fn cell(&self, column: &str) -> String {
        fn word(word: Option<impl Display>) -> String {
            word.map(|word| word.to_string()).unwrap_or_default()
        }
        match (column, self.get(column)) {
            ("verdict", _) => self.verdict.to_string(),
            ("frame_verdict", _) => word(self.verdicts[Time::Frame as usize]),
            ("gpu_verdict", _) => word(self.verdicts[Time::Gpu as usize]),
            ("cpu_verdict", _) => word(self.verdicts[Time::Cpu as usize]),
            ("judged", _) => word(self.judged),
            ("bound", _) => word(self.bound),
            ("picture", _) => word(self.picture),
            ("same_as", _) => self.same_as.as_deref().map(Text::to_cell).unwrap_or_default(),
            // Counts stay exact, and anything else keeps the seven digits of an `f32`.
            (_, Some(value)) if value.fract() == 0.0 => value.to_string(),
            (_, Some(value)) if value.is_finite() => (value as f32).to_string(),
            _ => String::new(),
        }
    }
}

/// The rows so far, and the columns after `variant`.
pub(super) struct Summary {
    pub rows: Vec<SummaryRow>,
    columns: IndexSet<String>,
}

impl Summary {
    pub fn new() -> Self {
        Self { rows: Vec::new(), columns: STANDARD.map(str::to_owned).into() }
    }

    /// Adds rows, and says whether they brought a new column.
    pub fn extend(&mut self, rows: Vec<SummaryRow>) -> bool {
        let before = self.columns.len();
        self.columns.extend(rows.iter().flat_map(|row| row.values.keys().cloned()));
        self.rows.extend(rows);
        self.columns.len() > before
    }

    /// The text of the rows from `first` on. From 0, it has the header.
    pub fn to_csv(&self, first: usize) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let mut write = |case: String, swept: Vec<String>, variant: String, rest: Vec<String>| {
            writer
                .write_record([vec![case], swept, vec![variant], rest].concat())
                .expect("every row has every column");
        };
        if first == 0 {
            let swept = self.rows.first().into_iter().flat_map(|row| &row.swept).map(|(key, _)| key.clone());
            write("case".into(), swept.collect(), "variant".into(), self.columns.iter().cloned().collect());
        }
        for row in &self.rows[first..] {
            let swept = row.swept.iter().map(|(_, value)| Text::to_cell(value)).collect();
            let rest = self.columns.iter().map(|column| row.cell(column)).collect();
            write(row.case.to_string(), swept, Text::to_cell(&row.variant), rest);
        }
        writer.into_inner().expect("writing to memory does not fail")
    }
}

/// Reads the summary of the finished run in `folder`, in the order that the run wrote it.
pub(crate) fn read(folder: &Path, manifest: &Manifest) -> Result<Vec<SummaryRow>> {
    read_before(folder, manifest, usize::MAX)
}

/// The same for the cases before `end`, of a run that need not be finished.
pub(super) fn read_before(folder: &Path, manifest: &Manifest, end: usize) -> Result<Vec<SummaryRow>> {
    let path = folder.join(FILE);
    let cases = manifest.cases().take_while(|case| *case < end);
    let expected =
        cases.flat_map(|case| manifest.image_names.keys().map(move |variant| (case, variant.clone())));
    let mut rows: IndexMap<_, Option<SummaryRow>> = expected.map(|key| (key, None)).collect();
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let fault = |what: &str, case: usize, variant: &str| {
        Error::file(&path, format!("it has {what} for `{variant}` in case {case}"))
            .help("its rows may be sorted, but not added, renamed or removed")
    };
    let file = CsvFile::open(
        &path,
        &["case", "variant", "verdict", "frame_ms", "speedup", "flip"],
        !manifest.complete,
    )?;
    for row in file.rows(|header, cells| parse(manifest, header, cells)) {
        let row = row?;
        match rows.get_mut(&(row.case, row.variant.clone())) {
            Some(slot @ None) => *slot = Some(row),
            Some(_) => return Err(fault("two rows", row.case, &row.variant)),
            None if row.case >= end => {}
            None => return Err(fault("a row, which run.json does not know of,", row.case, &row.variant)),
        }
    }
    rows.into_iter()
        .map(|((case, variant), row)| row.ok_or_else(|| fault("no row", case, &variant)))
        .collect()
}

fn parse(manifest: &Manifest, header: &StringRecord, cells: &StringRecord) -> Result<SummaryRow, String> {
    fn word<T: DeserializeOwned>(cells: &IndexMap<&str, &str>, column: &str) -> Result<Option<T>, String> {
        let parse = |cell: &&str| {
            T::deserialize(StrDeserializer::<serde::de::value::Error>::new(&cell.trim().to_lowercase()))
                .map_err(|cause| bad_cell(column, cell, cause))
        };
        cells.get(column).map(parse).transpose()
    }
    let mut cells: IndexMap<&str, &str> =
        header.iter().zip(cells).filter(|(_, cell)| !cell.is_empty()).collect();
    let case = cells.shift_remove("case").unwrap_or_default();
    let case = case.trim().parse().map_err(|cause| bad_cell("case", case, cause))?;

    // A spreadsheet respells numbers and booleans, so these come from the record. The cell has only the end of a path.
    let swept = manifest.swept(case).into_iter().map(|(key, value)| {
        let cell = cells.shift_remove(&**key).map(Text::from_cell);
        let text = match value.as_str() {
            Some(text) => cell
                .filter(|cell| cell.contains('/') || Path::new(text).ends_with(cell))
                .unwrap_or(text.into()),
            None => value.to_string(),
        };
        (key.clone(), text)
    });
    let swept = swept.collect();

    let mut values = Values::new();
    for (&column, cell) in cells.iter().filter(|(column, _)| !WORDS.contains(column)) {
        match cell.trim().parse() {
            Ok(value) => drop(values.insert(column.to_owned(), value)),
            // A user's own column is passed over, unless the file is about to be written again.
            Err(_) if manifest.complete && !STANDARD.contains(&column) => {}
            Err(cause) => return Err(bad_cell(column, cell, cause)),
        }
    }
    Ok(SummaryRow {
        case,
        swept,
        variant: Text::from_cell(cells.get("variant").ok_or("it names no variant")?),
        verdict: word(&cells, "verdict")?.ok_or("it has no verdict")?,
        verdicts: [
            word(&cells, "frame_verdict")?,
            word(&cells, "gpu_verdict")?,
            word(&cells, "cpu_verdict")?,
        ],
        judged: word(&cells, "judged")?,
        bound: word(&cells, "bound")?,
        picture: word(&cells, "picture")?,
        same_as: cells.get("same_as").copied().map(Text::from_cell),
        values,
    })
}
