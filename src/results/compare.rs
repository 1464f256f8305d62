//! Two runs side by side.
//!
//! Separate runs cannot be paired, and their machines drift. So a variant is judged by its ratio to its own run's
//! baseline, and the baseline's own change is only indicative.

use std::collections::HashMap;
use std::path::Path;

use super::rows::Row;
use super::{FrameRow, Manifest, SummaryRow, summary};
use crate::experiment::CONTROL;
use crate::statistics::{Estimate, Verdict, holm};
use crate::{Error, Result};

/// What became of a variant between two runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// It is the baseline, whose change cannot be told from the machine's.
    Baseline,
    Regression,
    Improvement,
    /// Its ratio moved because the baseline did, and its own time did not follow.
    BaselineMoved,
    NoChange,
    /// Its picture was right, and no longer is.
    WrongImage,
    /// One of the runs did not time it.
    Missing,
}

pub(crate) struct Change {
    pub old: Option<SummaryRow>,
    pub new: Option<SummaryRow>,
    /// The logarithm of its new time over its old, each relative to its baseline. For the baseline, its own.
    pub slowdown: Option<Estimate>,
    pub outcome: Outcome,
}

pub(crate) struct Comparison {
    pub old: Manifest,
    pub new: Manifest,
    pub changes: Vec<Change>,
}

struct Run {
    manifest: Manifest,
    rows: Vec<SummaryRow>,
    /// The mean frame time of each round, by case and variant.
    rounds: HashMap<(usize, String), Vec<f64>>,
}

impl Run {
    fn read(given: &Path) -> Result<Self> {
        let (manifest, path) = (Manifest::read(given)?, Manifest::path(given));
        let folder = path.parent().unwrap_or(given);
        if !manifest.complete {
            return Err(Error::file(folder, "this run is not complete").help("finish it with --resume"));
        }
        let mut frames: HashMap<_, Vec<FrameRow>> = HashMap::new();
        for frame in FrameRow::read(folder)? {
            let frame = frame?;
            frames.entry((frame.case, frame.variant.0.clone())).or_default().push(frame);
        }
        let means = |frames: Vec<FrameRow>| {
            FrameRow::round_means(&frames.iter().collect::<Vec<_>>(), |frame| Some(frame.frame_ms))
        };
        let rounds = frames.into_iter().filter_map(|(key, frames)| Some((key, means(frames)?))).collect();
        Ok(Self { manifest, rows: summary::read(folder, usize::MAX)?, rounds })
    }

    /// The logarithms of a row's own time, and of its time over its baseline's.
    fn estimates(&self, row: &SummaryRow) -> Option<(Estimate, Estimate)> {
        let times = self.rounds.get(&(row.case, row.variant.clone()))?;
        let baseline = self.rounds.get(&(row.case, self.manifest.heading("baseline").to_owned()))?;
        Some((
            Estimate::of(&times.iter().map(|ms| ms.ln()).collect::<Vec<_>>()),
            Estimate::of_log_ratio(times, baseline),
        ))
    }
}

impl Comparison {
    /// Compares two result folders. A change counts only if it is surely beyond `tolerance`.
    pub fn new(old: &Path, new: &Path, tolerance: f64) -> Result<Self> {
        let (old, new) = (Run::read(old)?, Run::read(new)?);
        for key in ["study", "baseline"] {
            let (before, after) = (old.manifest.heading(key), new.manifest.heading(key));
            if before != after {
                return Err(Error::input(format!(
                    "the runs cannot be compared: the {key} was `{before}`, and is now `{after}`"
                )));
            }
        }
        let (mut changes, own_slowdowns): (Vec<_>, Vec<_>) = pair(&old.rows, &new.rows)
            .into_iter()
            .map(|(before, after)| {
                let estimates =
                    before.and_then(|row| old.estimates(row)).zip(after.and_then(|row| new.estimates(row)));
                let both =
                    estimates.map(|(before, after)| (after.0.minus(before.0), after.1.minus(before.1)));
                let verdicts = before.zip(after).map(|(before, after)| (before.verdict, after.verdict));
                let (slowdown, outcome) = match (both, verdicts) {
                    (None, _) => (None, Outcome::Missing),
                    (Some((own, _)), Some((_, Verdict::Baseline))) => (Some(own), Outcome::Baseline),
                    (Some((_, ratio)), Some((was, Verdict::WrongImage))) if was != Verdict::WrongImage => {
                        (Some(ratio), Outcome::WrongImage)
                    }
                    (Some((_, ratio)), _) => (Some(ratio), Outcome::NoChange),
                };
                (
                    Change { old: before.cloned(), new: after.cloned(), slowdown, outcome },
                    both.map(|(own, _)| own),
                )
            })
            .unzip();
        if changes.iter().all(|change| change.outcome == Outcome::Missing) {
            return Err(Error::input("the runs cannot be compared: they have no timed case in common"));
        }

        // The control is the baseline again, so it shows the noise and is not judged.
        let is_judged = |change: &Change| {
            change.outcome == Outcome::NoChange
                && change.new.as_ref().is_some_and(|row| row.variant != CONTROL)
        };
        let judged = changes.iter_mut().zip(own_slowdowns).filter(|(change, _)| is_judged(change));
        let (judged, slowdowns): (Vec<_>, Vec<_>) = judged
            .filter_map(|(change, own)| Some((change.slowdown?, own?)).map(|both| (change, both)))
            .unzip();
        judged
            .into_iter()
            .zip(judge(&slowdowns, tolerance))
            .for_each(|(change, outcome)| change.outcome = outcome);
        Ok(Self { old: old.manifest, new: new.manifest, changes })
    }
}

type Pair<'a> = (Option<&'a SummaryRow>, Option<&'a SummaryRow>);

/// Matches rows by variant and swept values, since a case's number may have changed.
fn pair<'a>(old: &'a [SummaryRow], new: &'a [SummaryRow]) -> Vec<Pair<'a>> {
    let mut pairs: indexmap::IndexMap<_, Pair<'a>> = Default::default();
    for (rows, is_new) in [(new, true), (old, false)] {
        let mut repeats: HashMap<_, usize> = HashMap::new();
        for row in rows {
            let mut swept = row.swept.clone();
            swept.sort();
            let key = (swept, &row.variant);
            let repeat = *repeats.entry(key.clone()).and_modify(|seen| *seen += 1).or_default();
            let pair = pairs.entry((key, repeat)).or_default();
            *(if is_new { &mut pair.1 } else { &mut pair.0 }) = Some(row);
        }
    }
    pairs.into_values().collect()
}

/// Judges each variant from the slowdown of its ratio to the baseline, and of its own time. Both must agree.
fn judge(slowdowns: &[(Estimate, Estimate)], tolerance: f64) -> Vec<Outcome> {
    let bound = tolerance.ln_1p();
    let stands = |p: &dyn Fn(Estimate, Estimate) -> f64| {
        holm(&slowdowns.iter().map(|&(ratio, own)| p(ratio, own)).collect::<Vec<_>>())
    };
    let slower = stands(&|ratio, own| ratio.p_above(bound).max(own.p_above(bound)));
    let faster = stands(&|ratio, own| ratio.negated().p_above(bound).max(own.negated().p_above(bound)));
    let moved = stands(&|ratio, _| ratio.p_above(bound).min(ratio.negated().p_above(bound)));
    let outcome = |at: usize| match (slower[at], faster[at], moved[at]) {
        (true, ..) => Outcome::Regression,
        (_, true, _) => Outcome::Improvement,
        (.., true) => Outcome::BaselineMoved,
        _ => Outcome::NoChange,
    };
    (0..slowdowns.len()).map(outcome).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A slowdown by `factor`, known to about 0.4%.
    fn by(factor: f64) -> Estimate {
        Estimate::of(&[-0.01, 0.0, 0.01, -0.01, 0.0, 0.01].map(|noise| factor.ln() + noise))
    }

    #[test]
    fn only_a_variant_that_itself_slowed_beyond_the_tolerance_regresses() {
        let cases = [
            ((by(1.3), by(1.3)), Outcome::Regression),
            ((by(0.5), by(0.5)), Outcome::Improvement),
            ((by(1.015), by(1.015)), Outcome::NoChange),
            ((by(1.0), by(1.5)), Outcome::NoChange),
            ((by(2.0), by(1.0)), Outcome::BaselineMoved),
        ];
        assert_eq!(judge(&cases.map(|(slowdowns, _)| slowdowns), 0.02), cases.map(|(_, outcome)| outcome));
    }

    #[test]
    fn a_marginal_row_among_many_is_not_a_regression() {
        let (marginal, steady) = ((by(1.03), by(1.03)), (by(1.0), by(1.0)));
        assert_eq!(judge(&[marginal], 0.02)[0], Outcome::Regression);
        assert_eq!(judge(&[vec![marginal], vec![steady; 30]].concat(), 0.02)[0], Outcome::NoChange);
    }
}
