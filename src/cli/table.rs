//! Tables and numbers as the commands print them.

use comfy_table::{CellAlignment, Table, presets};

/// A table with no rules. Columns whose cells are all empty are left out, and those named in `text` align left.
pub(super) fn table(header: &[&str], text: &[&str], rows: &[Vec<String>]) -> String {
    let shown: Vec<usize> =
        (0..header.len()).filter(|&at| rows.iter().any(|row| !row[at].is_empty())).collect();
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(shown.iter().map(|&at| header[at]));
    table.add_rows(rows.iter().map(|row| shown.iter().map(|&at| &row[at])));
    for (column, &at) in table.column_iter_mut().zip(&shown) {
        column.set_cell_alignment(if text.contains(&header[at]) {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

/// A number to about three significant digits, or nothing.
pub(super) fn number(value: Option<f64>) -> String {
    match value {
        None => String::new(),
        Some(0.0) => "0".into(),
        Some(value) => format!("{value:.*}", (2.0 - value.abs().log10().floor()).clamp(0.0, 5.0) as usize),
    }
}

/// A ratio, with digits enough to show a change of a few tenths of a percent near 1.
pub(super) fn ratio(value: f64) -> String {
    if (0.1..2.0).contains(&value) { format!("{value:.3}") } else { number(Some(value)) }
}

/// An interval of ratios. One that spans a factor of a hundred, as two copies often give, says nothing.
pub(super) fn range(low: f64, high: f64, show: impl Fn(f64) -> String) -> String {
    if high > 100.0 * low { "too few copies".into() } else { format!("{} to {}", show(low), show(high)) }
}
