//! A timed round: every variant draws the same frames, in a freshly shuffled order.

use std::time::{Duration, Instant};

use indexmap::IndexMap;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;

use super::lineup::Lineup;
use crate::experiment::Case;
use crate::player::Drawn;
use crate::results::{FrameRow, PassRow, Round, Stall, Text, ZoneRow};
use crate::{Result, profile};

/// A turn may have stalled if it takes this many times as long as expected, and [`STALL_MS`] more.
const STALL_FACTOR: f64 = 1.5;
const STALL_MS: f64 = 50.0;
/// How often one turn is timed again.
const MAX_RETRIES: usize = 3;

fn total_ms(turn: &[Drawn]) -> f64 {
    turn.iter().map(|frame| frame.frame_ms).sum()
}

/// Times a turn, and again if it took far longer than expected. A delay that comes again is the variant's own work,
/// and counts. Returns the turn to keep, and the times of those that stalled.
fn unstalled<T>(
    expected_ms: f64,
    mut play: impl FnMut() -> Result<T>,
    ms: impl Fn(&T) -> f64,
) -> Result<(T, Vec<f64>)> {
    let is_far_above = |turn: &T, usual_ms: f64| ms(turn) > STALL_FACTOR * usual_ms + STALL_MS;
    let (mut kept, mut stalled) = (play()?, Vec::new());
    for _ in 0..MAX_RETRIES {
        if !is_far_above(&kept, expected_ms) {
            break;
        }
        let again = play()?;
        if is_far_above(&kept, ms(&again)) {
            stalled.push(ms(&std::mem::replace(&mut kept, again)));
        } else if !is_far_above(&again, ms(&kept)) {
            break;
        }
    }
    Ok((kept, stalled))
}

/// The order in which `count` variants take their turns.
fn shuffled(count: usize, seed: u32, case: usize, round: u32) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    let turn = (case as u64) << 20 | u64::from(round);
    order.shuffle(&mut Pcg64::seed_from_u64(u64::from(seed) << 32 ^ turn));
    order
}

/// The timed rounds of one case.
pub(super) struct Rounds<'a> {
    case: &'a Case,
    seed: u32,
    /// How long each variant's next turn is likely to take.
    expected_ms: IndexMap<String, f64>,
}

impl<'a> Rounds<'a> {
    /// Lets clocks rise, caches fill and buffers grow. It draws the first frames that will be timed, at least one.
    pub fn warm_up(case: &'a Case, seed: u32, lineup: &mut Lineup) -> Result<Self> {
        let _zone = profile::zone("warm up");
        let expected_ms = lineup.draw_each(|player| {
            let end = Instant::now() + Duration::from_millis(case.measure.warm_up_ms.into());
            let mut shortest_ms = f64::INFINITY;
            for frame in (0..case.measure.frames).cycle() {
                shortest_ms = shortest_ms.min(total_ms(&player.play(frame..frame + 1)?));
                if Instant::now() >= end {
                    break;
                }
            }
            Ok(shortest_ms * f64::from(case.measure.frames))
        })?;
        Ok(Self { case, seed, expected_ms })
    }

    /// Times one round. Its rows are in the order of the lineup, whichever variant went first.
    pub fn time(&mut self, round: u32, lineup: &mut Lineup) -> Result<(Round, Vec<Stall>)> {
        let (case, names) = (self.case.index, lineup.names());
        let frames = round * self.case.measure.frames..(round + 1) * self.case.measure.frames;
        let (mut turns, mut stalls) = (vec![Vec::new(); names.len()], Vec::new());
        for at in shuffled(names.len(), self.seed, case, round) {
            let name = &names[at];
            profile::message(|| format!("case {case}, round {round}: {name}"));
            let expected_ms = &mut self.expected_ms[name];
            let timed = lineup.draw(name, |player| {
                unstalled(*expected_ms, || player.play(frames.clone()), |turn| total_ms(turn))
            })?;
            if let Some((turn, stalled)) = timed {
                *expected_ms = total_ms(&turn);
                turns[at] = turn;
                stalls.extend(stalled.into_iter().map(|ms| Stall { case, variant: name.clone(), round, ms }));
            }
        }
        let mut rows = Round::default();
        for (name, turn) in names.iter().zip(turns) {
            turn.into_iter().for_each(|drawn| add_rows(&mut rows, case, name, round, drawn));
        }
        Ok((rows, stalls))
    }
}

fn add_rows(rows: &mut Round, case: usize, variant: &str, round: u32, drawn: Drawn) {
    let variant = || Text(variant.to_owned());
    let (frame, frame_ms, cpu_ms) = (drawn.number, drawn.frame_ms.into(), drawn.cpu_ms.into());
    let gpu_ms = drawn.measured.gpu_ms.map(Into::into);
    rows.frames.push(FrameRow { case, variant: variant(), round, frame, frame_ms, cpu_ms, gpu_ms });
    for pass in drawn.measured.passes {
        let (pass, gpu_ms) = (Text(pass.name.into()), pass.ms.into());
        rows.passes.push(PassRow { case, variant: variant(), round, frame, pass, gpu_ms });
    }
    for (zone, ms) in drawn.measured.zones {
        let (zone, cpu_ms) = (Text(zone.into()), ms.into());
        rows.zones.push(ZoneRow { case, variant: variant(), round, frame, zone, cpu_ms });
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::statistics::{Speedup, Verdict};

    #[test]
    fn a_stall_is_thrown_away_and_work_that_comes_again_is_kept() {
        let timed = |turns: &[f64]| {
            let mut turns = turns.iter();
            let kept = unstalled(72.0, || Ok(*turns.next().unwrap()), |ms| *ms).unwrap();
            assert_eq!(turns.next(), None);
            kept
        };
        assert_eq!(timed(&[110.0]), (110.0, vec![]));
        assert_eq!(timed(&[20_000.0, 75.0]), (75.0, vec![20_000.0]));
        assert_eq!(timed(&[900.0, 20_000.0, 75.0]), (75.0, vec![900.0]));
        assert_eq!(timed(&[900.0, 850.0]), (900.0, vec![]));
    }

    /// A run on a machine that slows down steadily, and whose noise is strongly correlated from frame to frame.
    fn simulate(seed: u32, true_speedup: f64, rounds: u32) -> Speedup {
        let mut random = Pcg64::seed_from_u64(seed.into());
        let (mut noise, mut drift, mut means) = (0.0, 0.0, [Vec::new(), Vec::new()]);
        for round in 0..rounds {
            for variant in shuffled(2, seed, 0, round) {
                let mut sum = 0.0;
                for _ in 0..8 {
                    noise = 0.9 * noise + random.random_range(-0.06..0.06);
                    drift += 0.002;
                    sum += [true_speedup, 1.0][variant] * f64::exp(noise + drift);
                }
                means[variant].push(sum / 8.0);
            }
        }
        Speedup::new(&means[0], &means[1], 0.02)
    }

    fn share(holds: impl Fn(u32) -> bool) -> f64 {
        (0..4000).filter(|&seed| holds(seed)).count() as f64 / 4000.0
    }

    #[test]
    fn identical_variants_are_called_different_in_about_one_run_in_twenty() {
        let false_alarms =
            share(|seed| matches!(simulate(seed, 1.0, 12).verdict, Verdict::Faster | Verdict::Slower));
        assert!((0.035..0.06).contains(&false_alarms), "{false_alarms}");
    }

    #[test]
    fn the_interval_covers_a_known_ratio_in_about_95_percent_of_runs() {
        let covered = share(|seed| {
            simulate(seed, 1.25, 12).interval.is_some_and(|(low, high)| (low..=high).contains(&1.25))
        });
        assert!((0.94..0.965).contains(&covered), "{covered}");
    }

    #[test]
    fn the_suggested_rounds_usually_settle_an_unclear_result() {
        let advice = (0..300).filter_map(|seed| Some((seed, simulate(seed, 1.03, 12).rounds_to_settle?)));
        let settled: Vec<bool> = advice
            .map(|(seed, rounds)| simulate(seed + 1000, 1.03, rounds).verdict != Verdict::Unclear)
            .collect();
        let share = settled.iter().filter(|settled| **settled).count() as f64 / settled.len() as f64;
        assert!(settled.len() > 100 && share > 0.7, "{share} of {}", settled.len());
    }
}
