//! Intervals and verdicts.
//!
//! Frames are not independent samples, but shuffled rounds nearly are. So everything here works on one figure a
//! round, and on its logarithm, which turns a ratio into a difference and cancels the drift that variants share.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// How often a difference may be declared where there is none.
pub(crate) const FALSE_ALARMS: f64 = 0.05;

/// What a run says of a variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    Baseline,
    Faster,
    /// Faster, with a picture that is worse or cannot be judged.
    TradeOff,
    Slower,
    Same,
    Unclear,
    WrongImage,
    Unsupported,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A mean, and how well it is known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub mean: f64,
    /// The variance of the mean. One sample gives NaN.
    variance: f64,
    freedom: f64,
}

fn student(freedom: f64) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, freedom).ok()
}

impl Estimate {
    pub fn of(samples: &[f64]) -> Self {
        let count = samples.len() as f64;
        Self { mean: samples.mean(), variance: samples.variance() / count, freedom: count - 1.0 }
    }

    /// The logarithm of `over / under`, from their figures in the same rounds.
    pub fn of_log_ratio(over: &[f64], under: &[f64]) -> Self {
        Self::of(&over.iter().zip(under).map(|(over, under)| (over / under).ln()).collect::<Vec<_>>())
    }

    /// The estimate that gives this 95% interval from this many samples.
    pub fn from_interval(low: f64, high: f64, samples: u64) -> Option<Self> {
        let freedom = samples as f64 - 1.0;
        let error = (high - low) / 2.0 / student(freedom)?.inverse_cdf(1.0 - FALSE_ALARMS / 2.0);
        Some(Self { mean: low.midpoint(high), variance: error * error, freedom })
    }

    /// This, moved to another mean.
    pub fn at(self, mean: f64) -> Self {
        Self { mean, ..self }
    }

    /// The difference from an independent estimate, with Welch's degrees of freedom.
    pub fn minus(self, other: Self) -> Self {
        let variance = self.variance + other.variance;
        let spread = self.variance.powi(2) / self.freedom + other.variance.powi(2) / other.freedom;
        let freedom = if spread > 0.0 { variance.powi(2) / spread } else { self.freedom + other.freedom };
        Self { mean: self.mean - other.mean, variance, freedom }
    }

    /// The 95% interval, if there are samples enough for one.
    pub fn interval(self) -> Option<(f64, f64)> {
        let half = student(self.freedom)?.inverse_cdf(1.0 - FALSE_ALARMS / 2.0) * self.variance.sqrt();
        half.is_finite().then_some((self.mean - half, self.mean + half))
    }

    /// The p-value against the true mean being at most `bound`.
    pub fn p_above(self, bound: f64) -> f64 {
        let t = (self.mean - bound) / self.variance.sqrt();
        student(self.freedom).filter(|_| !t.is_nan()).map_or(1.0, |student| student.sf(t))
    }

    pub fn negated(self) -> Self {
        Self { mean: -self.mean, ..self }
    }
}

/// How much faster a variant is than the baseline.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Speedup {
    /// The geometric mean of the rounds' ratios.
    pub ratio: f64,
    pub interval: Option<(f64, f64)>,
    pub verdict: Verdict,
    /// For an unclear verdict, the rounds that would likely settle it in a fresh run.
    pub rounds_to_settle: Option<u32>,
}

impl Speedup {
    /// Compares times that are paired by round.
    pub fn new(baseline: &[f64], variant: &[f64], tolerance: f64) -> Self {
        let (estimate, tolerance) = (Estimate::of_log_ratio(baseline, variant), tolerance.ln_1p());
        let verdict = match estimate.interval() {
            Some((low, high)) if -tolerance <= low && high <= tolerance => Verdict::Same,
            Some((low, _)) if low > 0.0 => Verdict::Faster,
            Some((_, high)) if high < 0.0 => Verdict::Slower,
            _ => Verdict::Unclear,
        };
        Self {
            ratio: estimate.mean.exp(),
            interval: estimate.interval().map(|(low, high)| (low.exp(), high.exp())),
            verdict,
            rounds_to_settle: rounds_to_settle(estimate, tolerance).filter(|_| verdict == Verdict::Unclear),
        }
    }
}

/// The rounds that give four chances in five of the nearer verdict, if the estimate is the truth.
fn rounds_to_settle(estimate: Estimate, tolerance: f64) -> Option<u32> {
    const POWER: f64 = 0.8;
    let (student, rounds) = (student(estimate.freedom)?, estimate.freedom + 1.0);
    let margin = estimate.mean.abs().max(tolerance - estimate.mean.abs());
    let reach = student.inverse_cdf(1.0 - FALSE_ALARMS / 2.0) + student.inverse_cdf(POWER);
    let needed = rounds * estimate.variance * (reach / margin).powi(2);
    needed.is_finite().then(|| needed.ceil() as u32)
}

/// Which of several tests stand after Holm's correction.
pub(crate) fn holm(p_values: &[f64]) -> Vec<bool> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut stands = vec![false; p_values.len()];
    let passing = order
        .iter()
        .enumerate()
        .take_while(|&(rank, &at)| p_values[at] * (order.len() - rank) as f64 <= FALSE_ALARMS);
    passing.for_each(|(_, &at)| stands[at] = true);
    stands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_students() {
        // Mean 3, standard error 0.7071, and t(0.975, 4) = 2.7764.
        let (low, high) = Estimate::of(&[1.0, 2.0, 3.0, 4.0, 5.0]).interval().unwrap();
        assert!((low - 1.036_757).abs() < 1e-5 && (high - 4.963_243).abs() < 1e-5);
    }

    #[test]
    fn verdicts_follow_the_interval_and_the_tolerance() {
        let verdict = |times: &[f64]| Speedup::new(&[10.0; 4], times, 0.02).verdict;
        assert_eq!(verdict(&[5.0, 5.1, 4.9, 5.0]), Verdict::Faster);
        assert_eq!(verdict(&[11.0, 11.1, 10.9, 11.0]), Verdict::Slower);
        assert_eq!(verdict(&[10.10, 10.11, 10.09, 10.10]), Verdict::Same);
        assert_eq!(verdict(&[10.0; 4]), Verdict::Same);
        assert_eq!(verdict(&[9.0, 11.0, 9.5, 10.5]), Verdict::Unclear);
    }

    #[test]
    fn one_round_settles_nothing() {
        let speedup = Speedup::new(&[10.0], &[1.0], 0.02);
        assert_eq!(
            (speedup.verdict, speedup.interval, speedup.rounds_to_settle),
            (Verdict::Unclear, None, None)
        );
    }

    #[test]
    fn welch_agrees_with_a_worked_example() {
        // Variances of the means 0.5 and 20 / 3 / 4, so t = 2 / 1.472 on 4.7494 degrees of freedom.
        let difference = Estimate::of(&[2.0, 4.0, 6.0, 8.0]).minus(Estimate::of(&[1.0, 2.0, 3.0, 4.0, 5.0]));
        assert!(
            (difference.freedom - 4.7494).abs() < 1e-3 && (difference.p_above(0.0) - 0.1176).abs() < 1e-3
        );
    }

    #[test]
    fn holm_stops_at_the_first_test_that_fails() {
        assert_eq!(holm(&[0.04, 0.001, 0.03, 0.015]), [false, true, false, true]);
        assert_eq!(holm(&[0.04, 0.02]), [true, true]);
    }
}
