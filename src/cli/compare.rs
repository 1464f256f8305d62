//! `vklab compare`.

use std::path::{Path, PathBuf};

use super::table::{number, range, ratio, table};
use crate::compare::{Change, Comparison, Moved, Standing, TimeRules};
use crate::console::print;
use crate::experiment::{Time, label};
use crate::{Error, Result, warn};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The earlier result folder
    old: PathBuf,
    /// The later one
    new: PathBuf,
    /// A change of time counts only if it is surely beyond this fraction
    #[arg(long, value_name = "FRACTION", default_value_t = 0.02, value_parser = fraction)]
    tolerance: f64,
    #[command(flatten)]
    gate: GateArgs,
}

// `run --against` has these too.
#[derive(clap::Args)]
pub(super) struct GateArgs {
    /// Exit with 1 if a variant is slower, worse, wrong or lost, and with 2 if there was too little to judge
    #[arg(long)]
    fail_on_regression: bool,
    /// A variant is judged only if the runs can rule out a slowdown of this fraction
    #[arg(long, value_name = "FRACTION", default_value_t = 1.0, value_parser = fraction)]
    detect: f64,
    /// Let an intended change pass: of a variant, of `reference`, or of `*` for all
    #[arg(long, value_name = "NAME[:time|:picture]", value_delimiter = ',')]
    accept: Vec<String>,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|value| (0.0..=10.0).contains(value))
        .ok_or("it must be a fraction from 0 to 10")
}

pub(super) fn run(args: &Args) -> Result<()> {
    compare(&args.old, &args.new, args.tolerance, &args.gate)
}

/// Prints the comparison of two result folders, and fails as `args` asks.
pub(super) fn compare(old: &Path, new: &Path, tolerance: f64, args: &GateArgs) -> Result<()> {
    let mut comparison = Comparison::new(old, new, TimeRules { tolerance, detect: args.detect })?;
    for request in &args.accept {
        if !comparison.accept(request).map_err(|error| error.context(format!("--accept {request}")))? {
            warn(format!("--accept {request} is not needed, and would let a later change through"));
        }
    }
    print_differences(&comparison);
    print_changes(&comparison);
    print_moved(&comparison.changes);

    match (conclusion(&comparison.changes), args.fail_on_regression) {
        (Err(error), true) => return Err(error),
        (Err(error), false) => print(format!("\n{error}")),
        (Ok(()), _) => print("\nPassed."),
    }
    Ok(())
}

fn conclusion(changes: &[Change]) -> Result<()> {
    let count = |standing| changes.iter().filter(|change| change.standing() == standing).count();
    match (count(Standing::Regressed), count(Standing::Unjudged)) {
        (0, 0) => Ok(()),
        (0, rows) => Err(Error::input(format!("too little to judge {rows} of the rows"))
            .help("compare whole result folders from one machine, with the same `measure.in_flight` and more copies")),
        (rows, _) => Err(Error::failed(format!("{rows} of the rows regressed"))
            .help("if a change is intended, name it with --accept. `wrong-image` cannot be accepted")),
    }
}

fn print_differences(Comparison { old, new, .. }: &Comparison) {
    let rows: Vec<_> =
        new.differences(old).into_iter().map(|each| vec![each.what, each.old, each.new]).collect();
    let header = ["what differs", "old", "new"];
    print(if rows.is_empty() {
        "The runs have the same machine, build and experiment.".into()
    } else {
        table(&header, &header, &rows)
    });
}

fn print_changes(comparison: &Comparison) {
    let header = [
        "case",
        "variant",
        "time",
        "old ms",
        "new ms",
        "change",
        "probe",
        "old speed-up",
        "new speed-up",
        "against baseline",
        "95% interval",
        "old flip",
        "new flip",
        "picture",
        "outcome",
    ];
    let (baseline, is_paired) =
        (comparison.new.heading("baseline"), comparison.old.is_paired_with(&comparison.new));
    let rows: Vec<_> =
        comparison.changes.iter().map(|change| cells(change, change.name == baseline, is_paired)).collect();
    print(format!("\n{}", table(&header, &["case", "variant", "time", "picture", "outcome"], &rows)));
    print(if is_paired {
        " The two builds took turns, so `change` holds no drift."
    } else {
        " `change` is of a variant's own time, and holds the machine's drift. `against baseline` leaves that out."
    });
}

fn percent(ratio: f64) -> String {
    format!("{:+.1}%", 100.0 * (ratio - 1.0))
}

fn cells(change: &Change, is_baseline: bool, is_paired: bool) -> Vec<String> {
    let rows = [&change.old, &change.new].map(Option::as_ref);
    let both = |column: &str| rows.map(|row| row?.get(column));
    let time = change.slowdown.map_or(Time::Frame, |slowdown| slowdown.time);
    let [old_ms, new_ms] = both(&time.column("ms"));
    let [old_speedup, new_speedup] = rows.map(|row| {
        let speedup = row.and_then(|row| row.of_time(time, "speedup")).filter(|_| !is_baseline && !is_paired);
        speedup.map(|speedup| ratio(speedup) + "×").unwrap_or_default()
    });
    let relative = change.slowdown.and_then(|slowdown| slowdown.relative).filter(|_| !is_baseline);
    let interval = change.slowdown.and_then(|slowdown| {
        if is_paired { Some(slowdown.own) } else { relative }?.interval(slowdown.error_rate)
    });
    let own = match change.slowdown {
        Some(slowdown) if is_paired => Some(slowdown.own.mean.exp()),
        _ => new_ms.zip(old_ms).map(|(new, old)| new / old),
    };
    let machine = change.slowdown.and_then(|slowdown| slowdown.machine).filter(|_| is_baseline);
    let [old_flip, new_flip] = both("flip").map(number);
    let picture = change.picture.as_ref().filter(|picture| picture.standing == Standing::Passed);
    vec![
        label(&change.swept),
        change.name.clone(),
        change.slowdown.map(|slowdown| slowdown.time.to_string()).unwrap_or_default(),
        number(old_ms),
        number(new_ms),
        own.map(percent).unwrap_or_default(),
        machine.map(|machine| percent(machine.exp())).unwrap_or_default(),
        old_speedup,
        new_speedup,
        relative.map(|relative| percent(relative.mean.exp())).unwrap_or_default(),
        interval.map(|(low, high)| range(low.exp(), high.exp(), percent)).unwrap_or_default(),
        old_flip,
        new_flip,
        picture.map(|picture| picture.words.clone()).unwrap_or_default(),
        outcome(change),
    ]
}

/// Only the worst of a change's outcomes are told, so that a wrong picture is never called an improvement.
fn outcome(change: &Change) -> String {
    let standing = change.standing();
    let heading = match standing {
        Standing::Passed => {
            return change.presence.iter().chain(&change.time).map(|outcome| &*outcome.words).collect();
        }
        Standing::Accepted => "accepted",
        Standing::Unjudged => "too little to judge",
        Standing::Regressed => "regression",
    };
    let worst =
        change.outcomes().filter(|outcome| outcome.standing == standing).map(|outcome| &*outcome.words);
    format!("{heading}: {}", Vec::from_iter(worst).join("; "))
}

fn print_moved(changes: &[Change]) {
    let cells = |change: &Change, Moved { what, old, new }: &Moved| {
        let shown = |value: &Option<f64>| value.map_or("none".into(), |value| number(Some(value)));
        let by = new.zip(*old).filter(|(_, old)| *old != 0.0).map(|(new, old)| percent(new / old));
        vec![
            label(&change.swept),
            change.name.clone(),
            what.clone(),
            shown(old),
            shown(new),
            by.unwrap_or_default(),
        ]
    };
    let rows: Vec<_> =
        changes.iter().flat_map(|change| change.moved.iter().map(|moved| cells(change, moved))).collect();
    if !rows.is_empty() {
        let header = ["case", "variant", "what moved", "old", "new", "change"];
        print(format!("\n{}", table(&header, &header[..3], &rows)));
    }
}
