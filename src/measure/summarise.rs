//! From a case's frames to its rows of the summary.

use indexmap::IndexMap;
use statrs::statistics::Statistics;

use crate::experiment::{CONTROL, Case, Variant};
use crate::results::{Finding, FrameRow, Manifest, Ms, Round, SummaryRow, Untimed, Values, round_means};
use crate::statistics::{Speedup, Verdict};

/// A row for each of `variants`, the first of which is the baseline. One that is not in `untimed` left the case.
pub(super) fn summarise(
    case: &Case,
    variants: &[Variant],
    untimed: &IndexMap<String, Untimed>,
    rounds: &Round,
    manifest: &Manifest,
) -> Vec<SummaryRow> {
    let baseline = &variants[0].name;
    let is_empty = manifest.empty_cases.contains(&case.index);
    let rows = variants.iter().map(|Variant { name, .. }| {
        let is_wrong = Finding::reason(&manifest.wrong_images, case.index, name).is_some();
        let mut row = SummaryRow {
            case: case.index,
            swept: case.swept.clone(),
            variant: name.clone(),
            verdict: if is_wrong { Verdict::WrongImage } else { Verdict::Unsupported },
            gpu_verdict: None,
            picture: None,
            same_as: None,
            values: Values::new(),
        };
        let Some(Untimed { values, picture, same_as }) = untimed.get(name).cloned() else { return row };
        (row.values, row.picture, row.same_as) = (values, Some(picture), same_as);

        let rival = untimed.contains_key(baseline).then_some(&**baseline);
        let [whole, on_gpu] = add_times(&mut row.values, name, rival, rounds, case.measure.tolerance);
        let verdict = |speedup: Option<Speedup>| match speedup.map(|speedup| speedup.verdict) {
            _ if is_wrong => Verdict::WrongImage,
            _ if name == baseline => Verdict::Baseline,
            _ if is_empty => Verdict::Unclear,
            Some(Verdict::Faster) if picture.is_a_cost() => Verdict::TradeOff,
            by_time => by_time.unwrap_or(Verdict::Unclear),
        };
        (row.verdict, row.gpu_verdict) = (verdict(whole), on_gpu.is_some().then(|| verdict(on_gpu)));

        // More rounds are no use where the answer is known, or where there is no question.
        let is_the_baseline_again = name == CONTROL || row.same_as.as_ref() == Some(baseline);
        if row.verdict == Verdict::Unclear && !is_the_baseline_again && !is_empty {
            let advice = whole.and_then(|speedup| speedup.rounds_to_settle);
            row.values.extend(advice.map(|rounds| ("rounds_to_settle".to_owned(), rounds.into())));
        }
        row
    });
    rows.collect()
}

/// Adds a variant's times to `values`, and returns its speed-ups for the whole frame and on the GPU.
fn add_times(
    values: &mut Values,
    variant: &str,
    baseline: Option<&str>,
    rounds: &Round,
    tolerance: f64,
) -> [Option<Speedup>; 2] {
    let frames_of = |name: &str| Vec::from_iter(rounds.frames.iter().filter(|row| row.variant.0 == name));
    let (frames, baseline) = (frames_of(variant), baseline.map(frames_of).unwrap_or_default());
    let mut put =
        |column: &str, value: Option<f64>| values.extend(value.map(|value| (column.to_owned(), value)));
    let mut compare = |column: &str, prefix: &str, time: fn(&FrameRow) -> Option<Ms>| {
        let own = round_means(frames.iter().copied(), time)?;
        put(column, Some((&own).mean()));
        let speedup = Speedup::new(&round_means(baseline.iter().copied(), time)?, &own, tolerance);
        put(&format!("{prefix}speedup"), Some(speedup.ratio));
        put(&format!("{prefix}speedup_low"), speedup.interval.map(|(low, _)| low));
        put(&format!("{prefix}speedup_high"), speedup.interval.map(|(_, high)| high));
        Some(speedup)
    };
    let whole = compare("frame_ms", "", |frame| Some(frame.frame_ms));
    let on_gpu = compare("gpu_ms", "gpu_", |frame| frame.gpu_ms);
    put("cpu_ms", round_means(frames.iter().copied(), |frame| Some(frame.cpu_ms)).map(Statistics::mean));
    put("frame_p99_ms", percentile_99(frames.iter().map(|frame| frame.frame_ms.0).collect()));
    for zone in rounds.zones.iter().filter(|zone| zone.variant.0 == variant) {
        *values.entry(format!("{}_ms", zone.zone.0)).or_default() += zone.cpu_ms.0 / frames.len() as f64;
    }
    [whole, on_gpu]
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
