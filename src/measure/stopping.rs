//! When a case has had enough copies.
//!
//! Looking after every copy, and stopping at the first verdict, would find false ones. So this is a group sequential
//! test in the manner of Haybittle and Peto: it looks ever more seldom, and stops early only on very strong evidence.

use crate::experiment::Measure;
use crate::statistics::{Estimate, Verdict, nominal_error};

/// The error rate at which every verdict must stand for a case to stop early.
const EARLY_ERROR: f64 = 0.004;
/// A control keeps a case going only if it is likely to settle within this share of the budget.
const CONTROL_SHARE: f64 = 0.4;

/// One comparison that a case is to settle.
pub(super) struct Question {
    /// Its logarithm.
    pub speedup: Estimate,
    /// Whether it is of the baseline with itself, so that its answer is known.
    pub is_control: bool,
}

pub(super) struct Rule {
    pub seconds: f64,
    least_copies: u32,
    tolerance: f64,
    precision: Option<f64>,
}

impl Rule {
    /// Each of the `builds` has the whole budget.
    pub fn new(measure: &Measure, builds: usize) -> Self {
        let Measure { seconds, tolerance, precision, .. } = *measure;
        Self { seconds: seconds * builds as f64, least_copies: measure.least_copies(), tolerance, precision }
    }

    /// Whether to stop after this many copies, when `spent` seconds have gone and the last copy took `last`.
    pub fn stops(
        &self,
        copies: u32,
        spent: f64,
        last: f64,
        questions: impl FnOnce() -> Vec<Question>,
    ) -> bool {
        if copies < self.least_copies {
            return false;
        }
        let mut looks =
            std::iter::successors(Some(self.least_copies), |look| look.checked_add(look.div_ceil(2)));
        let is_look = looks.find(|look| *look >= copies) == Some(copies);
        spent + last >= self.seconds
            || is_look && questions().iter().all(|question| self.is_answered(question, spent))
    }

    fn is_answered(&self, &Question { speedup, is_control }: &Question, spent: f64) -> bool {
        let is_precise = self.precision.is_none_or(|precision| {
            let is_within = |error_rate, times: f64| {
                speedup
                    .interval(error_rate)
                    .is_some_and(|(_, high)| high - speedup.mean <= times * precision.ln_1p())
            };
            // The first few copies may agree by chance, which the stricter interval allows for.
            is_within(nominal_error(true), 1.0) && is_within(EARLY_ERROR, 1.35)
        });
        let is_out_of_reach = || {
            let growth = speedup.at(0.0).growth_to_settle(self.tolerance);
            growth.is_none_or(|growth| growth.max(1.0) * spent > CONTROL_SHARE * self.seconds)
        };
        is_precise
            && (speedup.verdict(self.tolerance, EARLY_ERROR) != Verdict::Unclear
                || is_control && is_out_of_reach())
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::SliceRandom;
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64;
    use rayon::prelude::*;

    use super::*;

    const TOLERANCE: f64 = 0.02;
    const RUNS: u64 = 4000;

    /// A machine that slows down steadily, whose noise is strongly correlated from frame to frame, and on which each
    /// copy has a bias of its own.
    #[derive(Clone, Copy, Debug)]
    struct Machine {
        noise: f64,
        bias: f64,
    }

    const NOISY: Machine = Machine { noise: 0.05, bias: 0.015 };
    const QUIET: Machine = Machine { noise: 0.002, bias: 0.008 };

    fn normal(random: &mut Pcg64) -> f64 {
        (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0
    }

    /// A case of a baseline, a variant and the control, in which a copy takes a second. Returns the logarithms of the
    /// two speed-ups, and the copies.
    fn simulate(seed: u64, machine: Machine, speedup: f64, measure: &Measure) -> ([Estimate; 2], u32) {
        let (mut random, rule) = (Pcg64::seed_from_u64(seed), Rule::new(measure, 1));
        let (mut noise, mut drift, mut means, mut copies) = (0.0, 0.0, [const { Vec::new() }; 3], 0);
        let speedups = |means: &[Vec<f64>; 3]| [1, 2].map(|at| Estimate::of_log_ratio(&means[0], &means[at]));
        let questions = |means: &_| {
            let [variant, control] = speedups(means);
            vec![
                Question { speedup: variant, is_control: false },
                Question { speedup: control, is_control: true },
            ]
        };
        while !rule.stops(copies, copies.into(), 0.0, || questions(&means)) {
            let mut order = [0, 1, 2];
            order.shuffle(&mut random);
            for variant in order {
                let (bias, mut sum) = (machine.bias * normal(&mut random), 0.0);
                for _ in 0..4 {
                    noise = 0.9 * noise + machine.noise * random.random_range(-0.75..0.75);
                    drift += machine.noise / 25.0;
                    sum += [1.0, 1.0 / speedup, 1.0][variant] * f64::exp(noise + drift + bias);
                }
                means[variant].push(sum / 4.0);
            }
            copies += 1;
        }
        (speedups(&means), copies)
    }

    fn with_budget(seconds: f64) -> Measure {
        Measure { seconds, tolerance: TOLERANCE, ..Measure::default() }
    }

    /// The shares of runs with a false verdict on the variant, and whose interval covers the truth.
    fn error_rates(machine: Machine, speedup: f64, measure: &Measure) -> [f64; 2] {
        let (truth, error_rate) = (speedup.ln(), nominal_error(true));
        let run = |seed| {
            let [estimate, _] = simulate(seed, machine, speedup, measure).0;
            let is_false = match estimate.verdict(TOLERANCE, error_rate) {
                Verdict::Faster => speedup <= 1.0 + TOLERANCE,
                Verdict::Slower => true,
                Verdict::Same => speedup > 1.0 + TOLERANCE,
                _ => false,
            };
            let (low, high) = estimate.interval(error_rate).unwrap();
            [is_false, (low..=high).contains(&truth)]
        };
        let runs: Vec<_> = (0..RUNS).into_par_iter().map(run).collect();
        [0, 1].map(|at| runs.iter().filter(|run| run[at]).count() as f64 / RUNS as f64)
    }

    #[test]
    fn false_verdicts_are_rare_and_intervals_hold_at_any_budget() {
        // The two in the middle lie just either side of the tolerance, where a false verdict is likeliest.
        let speedups = [1.0, 1.0199, 1.0201, 1.04, 1.08, 1.15, 2.0];
        for (machine, seconds) in [(NOISY, 5.0), (NOISY, 20.0), (NOISY, 150.0), (QUIET, 5.0), (QUIET, 150.0)]
        {
            for speedup in speedups {
                let [false_verdicts, coverage] = error_rates(machine, speedup, &with_budget(seconds));
                println!("{machine:?}, {seconds} s, {speedup}: {false_verdicts} false, {coverage} covered");
                assert!(false_verdicts <= 0.05 && (0.94..0.985).contains(&coverage));
            }
        }
    }

    #[test]
    fn an_asked_precision_is_reached_and_its_interval_holds() {
        let measure = Measure { precision: Some(0.02), ..with_budget(1000.0) };
        for seed in 0..50 {
            let ([estimate, _], copies) = simulate(seed, NOISY, 2.0, &measure);
            assert!(
                estimate.interval(nominal_error(true)).unwrap().1 - estimate.mean <= 0.02 && copies < 200
            );
        }
        let [_, coverage] = error_rates(NOISY, 2.0, &measure);
        assert!((0.94..0.985).contains(&coverage), "{coverage}");
    }

    #[test]
    fn a_clear_result_waits_for_the_control_only_where_that_is_cheap() {
        let runs = |machine, seconds| {
            Vec::from_iter((0..500).map(|seed| simulate(seed, machine, 2.0, &with_budget(seconds))))
        };
        assert!(runs(NOISY, 20.0).iter().filter(|(_, copies)| *copies == 4).count() > 450);
        let is_same = |([_, control], _): &&([Estimate; 2], u32)| {
            control.verdict(TOLERANCE, nominal_error(true)) == Verdict::Same
        };
        assert!(runs(QUIET, 60.0).iter().filter(is_same).count() > 450);
    }

    #[test]
    fn the_least_copies_finish_whatever_the_budget() {
        assert_eq!(simulate(1, NOISY, 2.0, &Measure { copies: Some(7), ..with_budget(0.0) }).1, 7);
    }
}
