//! A timed round: every variant draws the same frames, in a freshly shuffled order.

use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;

use super::run::while_drawing;
use crate::experiment::Case;
use crate::player::Player;
use crate::results::{FrameRow, PassRow, Round, Text, ZoneRow};
use crate::{Result, profile};

/// Lets clocks rise, caches fill and buffers grow. It draws the first frames that will be timed.
pub(super) fn warm_up(case: &Case, players: &mut [Player]) -> Result<()> {
    let _zone = profile::zone("warm up");
    for player in players {
        let end = Instant::now() + Duration::from_millis(case.measure.warm_up_ms.into());
        for frame in (0..case.measure.frames).cycle().take_while(|_| Instant::now() < end) {
            while_drawing(player, |player| player.play(frame..frame + 1))?;
        }
    }
    Ok(())
}

/// The order in which `count` variants take their turns.
fn shuffled(count: usize, seed: u32, case: usize, round: u32) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    let turn = (case as u64) << 20 | u64::from(round);
    order.shuffle(&mut Pcg64::seed_from_u64(u64::from(seed) << 32 ^ turn));
    order
}

/// Times one round. Its rows are in the order of `players`, whichever went first.
pub(super) fn time_round(case: &Case, round: u32, seed: u32, players: &mut [Player]) -> Result<Round> {
    let frames = round * case.measure.frames..(round + 1) * case.measure.frames;
    let mut drawn = vec![Vec::new(); players.len()];
    for turn in shuffled(players.len(), seed, case.index, round) {
        profile::message(|| format!("case {}, round {round}: {}", case.index, players[turn].variant.name));
        drawn[turn] = while_drawing(&mut players[turn], |player| player.play(frames.clone()))?;
    }

    let (mut rows, case) = (Round::default(), case.index);
    for (player, frames) in players.iter().zip(drawn) {
        let variant = || Text(player.variant.name.clone());
        for drawn in frames {
            let (frame, frame_ms, cpu_ms) = (drawn.number, drawn.frame_ms.into(), drawn.cpu_ms.into());
            let gpu_ms = drawn.measured.gpu_ms.map(Into::into);
            rows.frames.push(FrameRow { case, variant: variant(), round, frame, frame_ms, cpu_ms, gpu_ms });
            for pass in drawn.measured.passes {
                rows.passes.push(PassRow {
                    case,
                    variant: variant(),
                    round,
                    frame,
                    pass: Text(pass.name.into()),
                    gpu_ms: pass.ms.into(),
                });
            }
            for (zone, ms) in drawn.measured.zones {
                rows.zones.push(ZoneRow {
                    case,
                    variant: variant(),
                    round,
                    frame,
                    zone: Text(zone.into()),
                    cpu_ms: ms.into(),
                });
            }
        }
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::statistics::{Speedup, Verdict};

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
