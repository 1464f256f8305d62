//! Whether a variant has become slower.
//!
//! Separate runs cannot be paired, and their machines drift. So a variant is judged by its ratio to its own run's
//! baseline, and the baseline only by a change that is too large for drift.

use super::{Change, Outcome, StoredRun};
use crate::experiment::CONTROL;
use crate::results::SummaryRow;
use crate::statistics::{Estimate, FALSE_ALARMS, holm};

/// A busy machine can be half as slow again from one run to the next. This lies midway between that and a doubling.
const BASELINE_LIMIT: f64 = 1.7;

#[derive(Clone, Copy)]
pub(crate) struct TimeRules {
    /// A change counts only if it is surely beyond this fraction.
    pub tolerance: f64,
    /// A variant passes only if a slowdown of this fraction is ruled out.
    pub detect: f64,
}

/// The logarithm of a new time over an old one.
#[derive(Clone, Copy)]
pub(crate) struct Slowdown {
    pub own: Estimate,
    /// With each time divided by its own run's baseline's, if both runs have one.
    pub relative: Option<Estimate>,
}

/// The logarithm of a row's time over its baseline's, from the summary's interval.
fn summary_ratio(run: &StoredRun, row: &SummaryRow) -> Option<Estimate> {
    let [low, high] =
        ["speedup_high", "speedup_low"].map(|column| row.get(column).map(|speedup| -speedup.ln()));
    let from_interval = || Estimate::from_interval(low?, high?, run.manifest.measure(row.case, "rounds")?);
    from_interval().or_else(|| Some(Estimate::of(&[-row.get("speedup")?.ln()])))
}

/// The logarithms of a row's own time, and of its time over its baseline's.
fn estimates(run: &StoredRun, row: &SummaryRow) -> Option<(Estimate, Option<Estimate>)> {
    if let Some(times) = run.rounds(row) {
        let baseline = run.row(row.case, run.baseline()).and_then(|baseline| run.rounds(baseline));
        let own = Estimate::of(&Vec::from_iter(times.iter().map(|ms| ms.ln())));
        return Some((own, baseline.map(|baseline| Estimate::of_log_ratio(times, baseline))));
    }
    // A summary has no interval for a time alone, so that of a ratio stands in for it.
    let noisy_row = if row.variant == run.baseline() { run.row(row.case, CONTROL)? } else { row };
    let mean = row.get("frame_ms")?.ln();
    let own = summary_ratio(run, noisy_row).map_or(Estimate::of(&[mean]), |ratio| ratio.at(mean));
    Some((own, summary_ratio(run, row)))
}

/// Sets the slowdown and the outcome for time of every change that both runs timed.
pub(super) fn judge([old, new]: &[StoredRun; 2], changes: &mut [Change], rules: TimeRules) {
    for change in changes.iter_mut() {
        let both =
            change.timed_rows().and_then(|[before, after]| estimates(old, before).zip(estimates(new, after)));
        change.slowdown = both.map(|(before, after)| Slowdown {
            own: after.0.minus(before.0),
            relative: after.1.zip(before.1).map(|(after, before)| after.minus(before)),
        });
    }
    // The control is the baseline again, so it shows the noise and is not judged.
    let timed = changes
        .iter_mut()
        .filter(|change| change.name != CONTROL)
        .filter_map(|change| Some((change.slowdown?, change)));
    let (baselines, variants): (Vec<_>, Vec<_>) =
        timed.partition(|(_, change)| change.name == new.baseline());
    let is_one_machine = old.manifest.has_same_machine(&new.manifest);
    for (slowdown, change) in baselines {
        change.time = Some(match is_one_machine {
            true => judge_baseline(slowdown.own, rules),
            false if variants.is_empty() => {
                Outcome::unjudged("another machine, and no variant to compare it with")
            }
            false => Outcome::passed("another machine"),
        });
    }
    let (slowdowns, variants): (Vec<_>, Vec<_>) = variants.into_iter().unzip();
    for (change, outcome) in variants.into_iter().zip(judge_variants(&slowdowns, rules, is_one_machine)) {
        change.time = Some(outcome);
    }
}

fn rules_out(estimate: Estimate, slowdown: f64) -> bool {
    estimate.negated().p_above(-slowdown.ln_1p()) <= FALSE_ALARMS
}

fn too_few_rounds(slowdown: f64) -> Outcome {
    Outcome::unjudged(format!("too few rounds to rule out {:+.0}%", 100.0 * slowdown))
}

fn judge_baseline(own: Estimate, rules: TimeRules) -> Outcome {
    // Only a doubling is promised, since drift hides anything less.
    let detect = rules.detect.max(rules.tolerance).max(1.0);
    if own.mean >= BASELINE_LIMIT.ln() && own.p_above(rules.tolerance.ln_1p()) <= FALSE_ALARMS {
        Outcome::regressed(format!("the baseline takes {:.1} times as long", own.mean.exp()))
    } else if !rules_out(own, detect) {
        too_few_rounds(detect)
    } else if own.mean <= -BASELINE_LIMIT.ln() {
        Outcome::passed("the baseline is much faster")
    } else {
        Outcome::passed("within drift")
    }
}

/// Judges each variant from the slowdown of its ratio to the baseline, and of its own time. Both must agree.
fn judge_variants(slowdowns: &[Slowdown], rules: TimeRules, is_one_machine: bool) -> Vec<Outcome> {
    let bound = rules.tolerance.ln_1p();
    let stands = |p: &dyn Fn(Estimate, Estimate) -> f64| {
        holm(&Vec::from_iter(
            slowdowns.iter().map(|each| each.relative.map_or(1.0, |ratio| p(ratio, each.own))),
        ))
    };
    let slower = stands(&|ratio, own| ratio.p_above(bound).max(own.p_above(bound)));
    let faster = stands(&|ratio, own| ratio.negated().p_above(bound).max(own.negated().p_above(bound)));
    let moved = stands(&|ratio, _| ratio.p_above(bound).min(ratio.negated().p_above(bound)));
    let detect = rules.detect.max(rules.tolerance);
    let outcome = |(at, &Slowdown { own, relative }): (usize, &Slowdown)| match relative {
        None => Outcome::unjudged("no baseline to state its time against"),
        _ if slower[at] => Outcome::regressed("slower"),
        _ if faster[at] => Outcome::passed("improvement"),
        Some(ratio) if moved[at] && ratio.mean > 0.0 && !is_one_machine => {
            Outcome::unjudged("its speed-up fell, on another machine")
        }
        Some(ratio) if !(rules_out(ratio, detect) || is_one_machine && rules_out(own, detect)) => {
            too_few_rounds(detect)
        }
        _ if moved[at] => Outcome::passed("the baseline moved"),
        _ => Outcome::passed("no change shown"),
    };
    slowdowns.iter().enumerate().map(outcome).collect()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::compare::Standing;

    const RULES: TimeRules = TimeRules { tolerance: 0.02, detect: 1.0 };

    /// A slowdown by `factor`, known to about 0.4%.
    fn by(factor: f64) -> Estimate {
        Estimate::of(&[-0.01, 0.0, 0.01, -0.01, 0.0, 0.01].map(|noise| factor.ln() + noise))
    }

    fn slowdown(relative: Estimate, own: Estimate) -> Slowdown {
        Slowdown { own, relative: Some(relative) }
    }

    fn words(slowdowns: &[Slowdown], is_one_machine: bool) -> Vec<String> {
        judge_variants(slowdowns, RULES, is_one_machine).into_iter().map(|outcome| outcome.words).collect()
    }

    #[test]
    fn only_a_variant_that_itself_slowed_beyond_the_tolerance_regresses() {
        let cases = [
            (slowdown(by(1.3), by(1.3)), "slower"),
            (slowdown(by(0.5), by(0.5)), "improvement"),
            (slowdown(by(1.015), by(1.015)), "no change shown"),
            (slowdown(by(1.0), by(1.5)), "no change shown"),
            (slowdown(by(2.0), by(1.0)), "the baseline moved"),
        ];
        assert_eq!(words(&cases.map(|(slowdown, _)| slowdown), true), cases.map(|(_, words)| words));
    }

    #[test]
    fn a_marginal_row_among_many_is_not_a_regression() {
        let (marginal, steady) = (slowdown(by(1.03), by(1.03)), slowdown(by(1.0), by(1.0)));
        assert_eq!(words(&[marginal], true)[0], "slower");
        assert_eq!(words(&[vec![marginal], vec![steady; 30]].concat(), true)[0], "no change shown");
    }

    #[test]
    fn what_cannot_be_ruled_out_does_not_pass() {
        for samples in [&[1.75][..], &[0.0], &[0.4, 1.9]] {
            let estimate = Estimate::of(samples);
            assert_eq!(words(&[slowdown(estimate, estimate)], true), ["too few rounds to rule out +100%"]);
            assert_eq!(judge_baseline(estimate, RULES).standing, Standing::Unjudged);
        }
        assert_eq!(words(&[slowdown(by(1.5), by(0.5))], false), ["its speed-up fell, on another machine"]);
    }

    #[test]
    fn the_baseline_may_drift_by_half_and_may_not_double() {
        let standings = [1.5, 1.9, 27.0].map(|factor| judge_baseline(by(factor), RULES).standing);
        assert_eq!(standings, [Standing::Passed, Standing::Regressed, Standing::Regressed]);
    }

    #[test]
    fn identical_runs_on_a_drifting_machine_fail_less_than_once_in_thirty() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        let mut run = || {
            let drift = random.random_range(-0.15..0.15);
            let mut rounds =
                || Vec::from_iter((0..12).map(|_| f64::exp(drift + random.random_range(-0.15..0.15))));
            [(); 5].map(|()| rounds())
        };
        let mut fails = || {
            let [old, new] = [run(), run()];
            let own = |times: &[f64]| Estimate::of(&Vec::from_iter(times.iter().map(|ms| ms.ln())));
            let ratio = |run: &[Vec<f64>], at: usize| Estimate::of_log_ratio(&run[at], &run[0]);
            let slowdowns = (1..5).map(|at| {
                slowdown(ratio(&new, at).minus(ratio(&old, at)), own(&new[at]).minus(own(&old[at])))
            });
            let mut outcomes = judge_variants(&Vec::from_iter(slowdowns), RULES, true);
            outcomes.push(judge_baseline(own(&new[0]).minus(own(&old[0])), RULES));
            outcomes.iter().any(|outcome| outcome.standing != Standing::Passed)
        };
        let failures = (0..1500).filter(|_| fails()).count();
        assert!(failures < 1500 / 30, "{failures}");
    }
}
