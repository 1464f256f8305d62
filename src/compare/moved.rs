//! The passes, CPU times, counters and memory that differ between two runs of a variant.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use statrs::statistics::Statistics;

use super::{Change, Slowdown, StoredRun};
use crate::statistics::Estimate;

/// The columns that the table of changes already shows, or that are no quantity of work.
const SHOWN_ELSEWHERE: [&str; 8] =
    ["speedup", "flip", "changed_pixels", "pop", "coverage", "rounds_to_settle", "frame_", "prepare_ms"];
/// A count that differs by less than this share is not listed. Some vary a little from run to run.
const COUNT_MARGIN: f64 = 0.001;
/// Nor is a time that differs by less than this, if the variant's frame has moved too, or the second if it has not.
const TIME_MARGINS: [f64; 2] = [0.05, 0.5];

/// One figure that differs. It is `None` in a run that does not have it.
pub(crate) struct Moved {
    pub what: String,
    pub old: Option<f64>,
    pub new: Option<f64>,
}

impl Moved {
    fn is_beyond(&self, margin: f64) -> bool {
        self.old
            .zip(self.new)
            .is_none_or(|(old, new)| old.max(new) > (1.0 + margin) * old.min(new) && old != new)
    }
}

fn is_surely_beyond(change: Estimate, margin: f64) -> bool {
    // Stricter than a verdict, since a run has many passes.
    change.p_above(margin.ln_1p()).min(change.negated().p_above(margin.ln_1p())) < 0.01
}

pub(super) fn find(runs: &[StoredRun; 2], change: &Change) -> Vec<Moved> {
    let Some(rows) = change.timed_rows() else { return Vec::new() };
    let has_frame_moved = change.slowdown.is_some_and(|Slowdown { own, relative }| {
        let is_baseline = change.name == runs[1].baseline();
        let is_past_drift = if is_baseline {
            is_surely_beyond(own, 0.3)
        } else {
            relative.is_some_and(|ratio| is_surely_beyond(ratio, 0.0))
        };
        is_past_drift && is_surely_beyond(own, 0.0)
    });
    let time_margin = TIME_MARGINS[usize::from(!has_frame_moved)];

    let mut moved = Vec::new();
    if let [Some(old), Some(new)] = [0, 1].map(|at| runs[at].passes(rows[at])) {
        for name in new.keys().chain(old.keys()).collect::<IndexSet<_>>() {
            let rounds = [old.get(name), new.get(name)];
            let logarithm = |rounds: &BTreeMap<u32, f64>| {
                Estimate::of(&Vec::from_iter(rounds.values().map(|ms| ms.ln())))
            };
            let is_sure = match rounds.map(|rounds| rounds.map(logarithm)) {
                [Some(old), Some(new)] => is_surely_beyond(new.minus(old), time_margin),
                _ => true,
            };
            let [old, new] = rounds.map(|rounds| rounds.map(|rounds| rounds.values().mean()));
            moved.extend(is_sure.then(|| Moved { what: format!("pass {name} (ms)"), old, new }));
        }
    }
    for column in rows.iter().rev().flat_map(|row| row.values.keys()).collect::<IndexSet<_>>() {
        let figure = Moved { what: column.clone(), old: rows[0].get(column), new: rows[1].get(column) };
        let is_listed = match column.ends_with("_ms") {
            _ if SHOWN_ELSEWHERE.iter().any(|shown| column.trim_start_matches("gpu_").starts_with(shown)) => {
                false
            }
            true => has_frame_moved && figure.is_beyond(time_margin),
            false => figure.is_beyond(COUNT_MARGIN),
        };
        moved.extend(is_listed.then_some(figure));
    }
    moved
}
