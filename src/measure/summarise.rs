//! From a case's frames to its rows of the summary.

use indexmap::IndexMap;
use statrs::statistics::Statistics;

use crate::experiment::{Case, Variant};
use crate::results::{FrameRow, Ms, Round, SummaryRow, Values};
use crate::statistics::{Speedup, Verdict};

/// A row for each of `variants`, the first of which is the baseline. One with no `untimed` columns is unsupported.
pub(super) fn summarise(
    case: &Case,
    variants: &[Variant],
    untimed: &IndexMap<String, Values>,
    rounds: &Round,
) -> Vec<SummaryRow> {
    let frames_of = |variant: &Variant| -> Vec<&FrameRow> {
        rounds.frames.iter().filter(|row| row.variant.0 == variant.name).collect()
    };
    let baseline = frames_of(&variants[0]);

    let rows = variants.iter().enumerate().map(|(at, variant)| {
        let (frames, is_baseline) = (frames_of(variant), at == 0);
        let mut values = untimed.get(&variant.name).cloned().unwrap_or_default();
        let mut put =
            |column: &str, value: Option<f64>| values.extend(value.map(|value| (column.to_owned(), value)));
        let mut compare = |column: &str, prefix: &str, time: fn(&FrameRow) -> Option<Ms>| {
            let own = FrameRow::round_means(&frames, time)?;
            put(column, Some((&own).mean()));
            let speedup =
                Speedup::new(&FrameRow::round_means(&baseline, time)?, &own, case.measure.tolerance);
            put(&format!("{prefix}speedup"), Some(speedup.ratio));
            put(&format!("{prefix}speedup_low"), speedup.interval.map(|(low, _)| low));
            put(&format!("{prefix}speedup_high"), speedup.interval.map(|(_, high)| high));
            Some(if is_baseline {
                Speedup { verdict: Verdict::Baseline, rounds_to_settle: None, ..speedup }
            } else {
                speedup
            })
        };
        let whole = compare("frame_ms", "", |frame| Some(frame.frame_ms));
        let on_gpu = compare("gpu_ms", "gpu_", |frame| frame.gpu_ms);
        put("cpu_ms", FrameRow::round_means(&frames, |frame| Some(frame.cpu_ms)).map(Statistics::mean));
        put("frame_p99_ms", percentile_99(frames.iter().map(|frame| frame.frame_ms.0).collect()));
        put("rounds_to_settle", whole.and_then(|speedup| speedup.rounds_to_settle).map(f64::from));
        for zone in rounds.zones.iter().filter(|zone| zone.variant.0 == variant.name) {
            *values.entry(format!("{}_ms", zone.zone.0)).or_default() += zone.cpu_ms.0 / frames.len() as f64;
        }

        let is_wrong = values
            .get("changed_pixels")
            .zip(variant.max_changed)
            .is_some_and(|(changed, most)| *changed > most);
        let verdict = match whole {
            _ if !untimed.contains_key(&variant.name) => Verdict::Unsupported,
            _ if is_wrong => Verdict::WrongImage,
            Some(speedup) => speedup.verdict,
            None => Verdict::Unclear,
        };
        let gpu_verdict = on_gpu.map(|speedup| if is_wrong { Verdict::WrongImage } else { speedup.verdict });
        SummaryRow {
            case: case.index,
            swept: case.swept.clone(),
            variant: variant.name.clone(),
            verdict,
            gpu_verdict,
            values,
        }
    });
    rows.collect()
}

/// The least time that 99% of the frames are within.
fn percentile_99(mut times: Vec<f64>) -> Option<f64> {
    let rank = (times.len() * 99).div_ceil(100).checked_sub(1)?;
    Some(*times.select_nth_unstable_by(rank, f64::total_cmp).1)
}

#[test]
fn the_99th_percentile_is_the_nearest_rank() {
    assert_eq!(percentile_99((1..=200).rev().map(f64::from).collect()), Some(198.0));
    assert_eq!((percentile_99(vec![3.0, 7.0]), percentile_99(Vec::new())), (Some(7.0), None));
}
