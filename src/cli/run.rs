//! `vklab run`.

use std::path::PathBuf;

use super::options::{DeviceArgs, ExperimentArgs, TracyArgs};
use super::table::{number, ratio, table};
use crate::console::print;
use crate::experiment::{CONTROL, label};
use crate::measure::{self, RunOptions};
use crate::results::{Folder, Shard, SummaryRow};
use crate::statistics::Verdict;
use crate::study::Registry;
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    experiment: ExperimentArgs,
    /// The result folder [default: a new one under results/]. A run is never overwritten
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Finish the interrupted run in --out, or start it if there is none
    #[arg(long, requires = "out")]
    resume: bool,
    /// Measure every Nth case from the Kth, counting from 1, for a job array
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    tracy: TracyArgs,
}

pub(super) fn run(args: &Args, registry: &Registry) -> Result<()> {
    let (experiment, repeats) = (args.experiment.open(registry)?, args.experiment.recorded_run()?);
    let shard = args.shard.or(repeats.as_ref().and_then(|run| run.shard));
    let options = RunOptions { out: args.out.clone(), resume: args.resume, shard, repeats };
    args.tracy.start();
    let folder =
        args.device.with_gpu(experiment.extensions(), |gpu| measure::run(&experiment, gpu, &options))?;
    print_results(&folder);

    let wrong = folder.summary().iter().filter(|row| row.verdict == Verdict::WrongImage);
    let wrong: Vec<_> = wrong.map(|row| format!("`{}` in case {}", row.variant, row.case)).collect();
    if wrong.is_empty() {
        return Ok(());
    }
    let error = Error::failed(format!("more pixels changed than `max_changed` allows: {}", wrong.join(", ")));
    Err(error.help(format!("the pictures are in {}", folder.path.join("images").display())))
}

fn print_results(folder: &Folder) {
    let manifest = &folder.manifest;
    print(format!("\n{}\n{}, {}", manifest.heading("title"), manifest.device.name, manifest.device.driver));
    for rows in folder.summary().chunk_by(|a, b| a.case == b.case) {
        let header = [
            "variant",
            "frame ms",
            "cpu ms",
            "gpu ms",
            "speed-up",
            "95% interval",
            "verdict",
            "flip",
            "flip far",
            "changed",
            "pop",
            "coverage",
        ];
        let heading = if rows[0].swept.is_empty() { String::new() } else { label(&rows[0].swept) + "\n" };
        print(format!(
            "\n{heading}{}",
            table(&header, &["variant", "verdict"], &rows.iter().map(cells).collect::<Vec<_>>())
        ));
        if rows
            .iter()
            .any(|row| row.variant == CONTROL && matches!(row.verdict, Verdict::Faster | Verdict::Slower))
        {
            print(
                " The control is the baseline again, and came out different. Distrust differences of that size.",
            );
        }
    }
    print("");
    manifest.notes.iter().for_each(print);
    print(format!("Results: {}", folder.path.display()));
}

fn cells(row: &SummaryRow) -> Vec<String> {
    let plain = |column: &str| number(row.get(column));
    let interval =
        row.get("speedup_low").zip(row.get("speedup_high")).filter(|_| row.verdict != Verdict::Baseline);
    let advice = row.get("rounds_to_settle").filter(|_| row.verdict == Verdict::Unclear);
    vec![
        row.variant.clone(),
        plain("frame_ms"),
        plain("cpu_ms"),
        plain("gpu_ms"),
        row.get("speedup").map(|speedup| ratio(speedup) + "×").unwrap_or_default(),
        interval.map(|(low, high)| format!("{} to {}", ratio(low), ratio(high))).unwrap_or_default(),
        advice.map_or(row.verdict.to_string(), |rounds| format!("unclear (try {rounds} rounds)")),
        plain("flip"),
        plain("flip_far"),
        row.get("changed_pixels").map(|changed| number(Some(100.0 * changed)) + "%").unwrap_or_default(),
        plain("pop"),
        plain("coverage"),
    ]
}
