//! `vklab run`.

use std::collections::HashSet;
use std::path::PathBuf;

use super::options::{DeviceArgs, ExperimentArgs, TracyArgs};
use super::table::{number, range, ratio, table};
use crate::console::{Warnings, print};
use crate::experiment::label;
use crate::measure::{self, RunOptions};
use crate::results::{Finding, Folder, Picture, Shard, SummaryRow};
use crate::statistics::Verdict;
use crate::study::Registry;
use crate::{Error, Result, files};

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
    let warnings = Warnings::collect();
    let folder = args
        .device
        .with_gpu(experiment.extensions(), |gpu| measure::run(&experiment, gpu, &options, &warnings))?;
    print_results(&folder, &warnings);
    check(&folder)
}

/// Fails if a picture was wrong, or if the run could not judge what it was asked to.
fn check(folder: &Folder) -> Result<()> {
    let manifest = &folder.manifest;
    let listed = |findings: &[Finding]| -> String {
        findings
            .iter()
            .map(|each| format!("\n  `{}` in case {}: {}", each.variant, each.case, each.reason))
            .collect()
    };
    let pictures = format!("the pictures are in {}", folder.path.join("images").display());
    if !manifest.wrong_images.is_empty() {
        return Err(
            Error::wrong_image(format!("wrong-image:{}", listed(&manifest.wrong_images))).help(pictures)
        );
    }
    if !manifest.unjudged.is_empty() {
        return Err(Error::input(format!("not everything could be judged:{}", listed(&manifest.unjudged)))
            .help("choose a baseline and a reference that this device can draw, or a smaller scene"));
    }
    let mut pictured = folder
        .summary()
        .iter()
        .filter(|row| row.picture.is_some_and(|picture| picture != Picture::Unchecked));
    if !manifest.empty_cases.is_empty()
        && pictured.all(|row| manifest.empty_cases.binary_search(&row.case).is_ok())
    {
        return Err(Error::input("nothing is in view: the subject covers no pixel of any picture").help(
            format!("check the camera, the model, and that shaders write coverage to alpha; {pictures}"),
        ));
    }
    Ok(())
}

fn print_results(folder: &Folder, warnings: &Warnings) {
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
            "picture",
            "flip",
            "excess",
            "flip far",
            "changed",
            "pop",
            "coverage",
        ];
        let heading = if rows[0].swept.is_empty() { String::new() } else { label(&rows[0].swept) + "\n" };
        let cells: Vec<_> = rows.iter().map(cells).collect();
        print(format!("\n{heading}{}", table(&header, &["variant", "verdict", "picture"], &cells)));
    }
    print("");
    let warned: HashSet<String> = warnings.after(0).iter().map(|warning| files::anonymous(warning)).collect();
    manifest.notes.iter().filter(|note| !warned.contains(*note)).for_each(print);
    print(format!("Results: {}", folder.path.display()));
}

fn cells(row: &SummaryRow) -> Vec<String> {
    let plain = |column: &str| number(row.get(column));
    let interval =
        row.get("speedup_low").zip(row.get("speedup_high")).filter(|_| row.verdict != Verdict::Baseline);
    let verdict = match (&row.same_as, row.get("rounds_to_settle")) {
        (Some(twin), _) => format!("{} (same as {twin})", row.verdict),
        (None, Some(rounds)) => format!("{} (try {rounds} rounds)", row.verdict),
        (None, None) => row.verdict.to_string(),
    };
    vec![
        row.variant.clone(),
        plain("frame_ms"),
        plain("cpu_ms"),
        plain("gpu_ms"),
        row.get("speedup").map(|speedup| ratio(speedup) + "×").unwrap_or_default(),
        interval.map(|(low, high)| range(low, high, ratio)).unwrap_or_default(),
        verdict,
        row.picture.map(|picture| picture.to_string()).unwrap_or_default(),
        plain("flip"),
        plain("flip_excess"),
        plain("flip_far"),
        row.get("changed_pixels").map(|changed| number(Some(100.0 * changed)) + "%").unwrap_or_default(),
        plain("pop"),
        plain("coverage"),
    ]
}
