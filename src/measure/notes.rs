//! What a reader must know about a run as a whole, once all its cases are measured.

use indexmap::IndexSet;

use crate::experiment::{CONTROL, Time};
use crate::results::{Manifest, Shard, SummaryRow};
use crate::statistics::Verdict;

/// Such as `case 3`, `cases 0, 2` or `cases 0, 1, 2, 3, 4, 5, 6, 7 and 90 more`.
fn name_cases(cases: impl IntoIterator<Item = usize>) -> Option<String> {
    const NAMED: usize = 8;
    let cases: IndexSet<usize> = cases.into_iter().collect();
    let named = cases.iter().take(NAMED).map(usize::to_string).collect::<Vec<_>>().join(", ");
    match cases.len() {
        0 => None,
        1 => Some(format!("case {named}")),
        2..=NAMED => Some(format!("cases {named}")),
        count => Some(format!("cases {named} and {} more", count - NAMED)),
    }
}

pub(super) fn closing_notes(manifest: &Manifest, rows: &[SummaryRow]) -> Vec<String> {
    let mut notes = Vec::new();
    if let (Some(Shard(k, n)), []) = (manifest.shard, rows) {
        notes.push(format!(
            "Shard {k}/{n} has no case to measure, since the experiment has only {}.",
            manifest.case_count()
        ));
    }
    if let Some(cases) = name_cases(manifest.empty_cases.iter().copied()) {
        notes.push(format!("Nothing is in view in {cases}, so speed gets no verdict there."));
    }
    let reasons: IndexSet<&String> = manifest.unjudged.iter().map(|finding| &finding.reason).collect();
    for reason in reasons {
        let found = manifest.unjudged.iter().filter(|finding| finding.reason == *reason);
        notes.extend(
            name_cases(found.map(|finding| finding.case)).map(|cases| format!("In {cases}, {reason}.")),
        );
    }
    let twins: IndexSet<_> =
        rows.iter().filter_map(|row| Some((&row.variant, row.same_as.as_ref()?))).collect();
    for (variant, twin) in twins {
        let found = rows.iter().filter(|row| row.variant == *variant && row.same_as.as_ref() == Some(twin));
        notes.extend(name_cases(found.map(|row| row.case)).map(|cases| {
            format!(
                "`{variant}` is the same as `{twin}` in {cases}, so any difference in their times is noise."
            )
        }));
    }
    let judge = |row: &SummaryRow| manifest.measure_value(row.case, "judge").and_then(toml::Value::as_str);
    let untimed = rows.iter().filter(|row| row.judged == Some(Time::Frame) && judge(row) == Some("gpu"));
    for variant in untimed.map(|row| &row.variant).collect::<IndexSet<_>>() {
        notes.push(format!(
            "`{variant}` is judged by its frame time, since it or the baseline has no timestamps."
        ));
    }
    let controls = || {
        rows.iter()
            .filter(|row| row.variant == CONTROL && matches!(row.verdict, Verdict::Faster | Verdict::Slower))
    };
    if let Some(cases) = name_cases(controls().map(|row| row.case)) {
        let largest =
            controls().filter_map(|row| row.get("speedup")).map(|ratio| ratio.ln().abs()).fold(0.0, f64::max);
        notes.push(format!(
            "The control is the baseline again, and came out different in {cases}, by up to {:.1}%. \
             Distrust differences of that size.",
            100.0 * largest.exp_m1()
        ));
    }
    notes
}
