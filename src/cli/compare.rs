//! `vklab compare`.

use std::path::PathBuf;

use super::table::{number, ratio, table};
use crate::console::print;
use crate::experiment::label;
use crate::results::{Change, Comparison, Outcome, SummaryRow};
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The earlier result folder
    old: PathBuf,
    /// The later one
    new: PathBuf,
    /// Exit with status 1 if a variant has become slower, or its picture wrong
    #[arg(long)]
    fail_on_regression: bool,
    /// A change counts only if it is surely beyond this fraction
    #[arg(long, value_name = "FRACTION", default_value_t = 0.02)]
    tolerance: f64,
}

pub(super) fn run(args: &Args) -> Result<()> {
    if !(0.0..=10.0).contains(&args.tolerance) {
        return Err(Error::input("--tolerance must be a fraction from 0 to 10"));
    }
    let Comparison { old, new, changes } = Comparison::new(&args.old, &args.new, args.tolerance)?;
    let differences: Vec<_> =
        new.differences(&old).into_iter().map(|(what, old, new)| vec![what, old, new]).collect();
    let header = ["what differs", "old", "new"];
    print(if differences.is_empty() {
        "The runs have the same machine, build and experiment.".into()
    } else {
        table(&header, &header, &differences)
    });

    let (baselines, variants): (Vec<_>, Vec<_>) =
        changes.iter().partition(|change| change.outcome == Outcome::Baseline);
    let header = [
        "case",
        "variant",
        "old ms",
        "new ms",
        "old speed-up",
        "new speed-up",
        "time",
        "95% interval",
        "old flip",
        "new flip",
        "outcome",
    ];
    let sections = [
        ("Variants, each relative to its own run's baseline:", variants),
        ("The baseline itself. This is only indicative, since it holds the machine's drift:", baselines),
    ];
    for (heading, changes) in sections {
        print(format!(
            "\n{heading}\n{}",
            table(
                &header,
                &["case", "variant", "outcome"],
                &changes.into_iter().map(cells).collect::<Vec<_>>()
            )
        ));
    }

    match changes
        .iter()
        .filter(|change| matches!(change.outcome, Outcome::Regression | Outcome::WrongImage))
        .count()
    {
        regressions @ 1.. if args.fail_on_regression => {
            Err(Error::failed(format!("{regressions} of the rows regressed")))
        }
        _ => Ok(()),
    }
}

fn cells(change: &Change) -> Vec<String> {
    let either = change.new.as_ref().or(change.old.as_ref()).expect("a change has a row");
    let value = |row: &Option<SummaryRow>, column: &str| row.as_ref().and_then(|row| row.get(column));
    let speedup = |row| {
        value(row, "speedup")
            .filter(|_| change.outcome != Outcome::Baseline)
            .map(|speedup| ratio(speedup) + "×")
    };
    let percent = |logarithm: f64| format!("{:+.1}%", 100.0 * logarithm.exp_m1());
    let interval = change.slowdown.and_then(|slowdown| slowdown.interval());
    vec![
        label(&either.swept),
        either.variant.clone(),
        number(value(&change.old, "frame_ms")),
        number(value(&change.new, "frame_ms")),
        speedup(&change.old).unwrap_or_default(),
        speedup(&change.new).unwrap_or_default(),
        change.slowdown.map(|slowdown| percent(slowdown.mean)).unwrap_or_default(),
        interval.map(|(low, high)| format!("{} to {}", percent(low), percent(high))).unwrap_or_default(),
        number(value(&change.old, "flip")),
        number(value(&change.new, "flip")),
        match change.outcome {
            Outcome::Baseline => "",
            Outcome::Regression => "regression",
            Outcome::Improvement => "improvement",
            Outcome::BaselineMoved => "the baseline moved",
            Outcome::NoChange => "no change shown",
            Outcome::WrongImage => "regression: wrong-image",
            Outcome::Missing => "not timed in both",
        }
        .into(),
    ]
}
