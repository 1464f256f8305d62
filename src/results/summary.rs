//! `summary.csv`, whose columns depend on the sweep and the study.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde::de::value::StrDeserializer;

use super::Text;
use crate::statistics::Verdict;
use crate::{Error, Result};

pub(super) const FILE: &str = "summary.csv";

/// The columns that every summary has after `variant`, measured or not. A study's own follow them.
const STANDARD: [&str; 22] = [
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
];

/// Measured numbers by column. What was not measured is absent.
pub(crate) type Values = IndexMap<String, f64>;

/// What a run found for one variant of one case.
#[derive(Clone, Debug)]
pub(crate) struct SummaryRow {
    pub case: usize,
    pub swept: Vec<(String, String)>,
    pub variant: String,
    pub verdict: Verdict,
    pub gpu_verdict: Option<Verdict>,
    pub values: Values,
}

impl SummaryRow {
    pub fn get(&self, column: &str) -> Option<f64> {
        self.values.get(column).copied()
    }

    fn cell(&self, column: &str) -> String {
        match (column, self.get(column)) {
            ("verdict", _) => self.verdict.to_string(),
            ("gpu_verdict", _) => self.gpu_verdict.map(|verdict| verdict.to_string()).unwrap_or_default(),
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

/// Reads the first `most` rows of the summary in `folder`.
pub(super) fn read(folder: &Path, most: usize) -> Result<Vec<SummaryRow>> {
    let path = folder.join(FILE);
    let broken = |cause: &dyn std::fmt::Display| Error::file(&path, cause);
    let mut reader = csv::Reader::from_path(&path).map_err(|cause| broken(&cause))?;
    let header = reader.headers().map_err(|cause| broken(&cause))?.clone();
    let verdict =
        |cell: &str| Verdict::deserialize(StrDeserializer::<serde::de::value::Error>::new(cell)).ok();

    let rows = reader.into_records().take(most).enumerate().map(|(at, record)| {
        let record = record.map_err(|cause| broken(&cause))?;
        let cells: IndexMap<&str, &str> = header.iter().zip(&record).collect();
        let row = || {
            let variant_at = cells.get_index_of("variant")?;
            let swept = cells
                .iter()
                .take(variant_at)
                .skip(1)
                .map(|(key, cell)| ((*key).to_owned(), Text::from_cell(cell)));
            let values = cells
                .iter()
                .skip(variant_at + 1)
                .filter_map(|(column, cell)| Some(((*column).to_owned(), cell.parse().ok()?)));
            Some(SummaryRow {
                case: cells.get("case")?.parse().ok()?,
                swept: swept.collect(),
                variant: Text::from_cell(cells["variant"]),
                verdict: verdict(cells.get("verdict")?)?,
                gpu_verdict: cells.get("gpu_verdict").and_then(|cell| verdict(cell)),
                values: values.collect(),
            })
        };
        row().ok_or_else(|| broken(&format!("line {} lacks a case, a variant or a verdict", at + 2)))
    });
    rows.collect()
}
