//! A run from start to finish: for each case, prepare, take pictures, time copies and summarise.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;

use indicatif::ProgressBar;
use toml::Table;

use super::bench::{Bench, Local};
use super::clocks::Clocks;
use super::notes::closing_notes;
use super::probe::{ClockWatch, Probe};
use super::side::Side;
use super::timing::Timing;
use super::worker::Worker;
use crate::console::Warnings;
use crate::experiment::{Case, Experiment};
use crate::gpu::Gpu;
use crate::results::{Folder, Manifest, Shard};
use crate::snapshot::Snapshot;
use crate::{Error, Result, console, files, warn};

/// The folder of the other build's results, inside this build's.
const OTHER: &str = "other";

pub(crate) struct RunOptions {
    /// The result folder. Default: a new one under `results/`.
    pub out: Option<PathBuf>,
    /// Finishes the run in `out`, if there is one.
    pub resume: bool,
    pub shard: Option<Shard>,
    /// The run that this one repeats.
    pub repeats: Option<Manifest>,
    pub against: Option<Against>,
}

/// Another build to take turns with.
pub(crate) struct Against {
    pub program: PathBuf,
    /// The command line that names the experiment and the device.
    pub arguments: Vec<OsString>,
}

/// Measures an experiment, and returns this build's finished folder and any other's. `warnings` go into their notes.
pub(crate) fn run(
    experiment: &Experiment,
    gpu: &Gpu,
    options: &RunOptions,
    warnings: &Warnings,
) -> Result<Vec<Folder>> {
    let resumed = options.out.as_deref().filter(|out| options.resume && Folder::holds_run(out));
    if let (Some(out), None) = (&options.out, resumed) {
        Folder::check_vacant(out)?;
    }
    let _snapshot = Snapshot::begin();
    let mut sized = experiment.device_defaults(gpu)?;
    if let Some(out) = resumed.filter(|_| !sized.is_empty()) {
        sized.extend(Manifest::read(out)?.sized);
    }
    let experiment = &sized
        .iter()
        .try_fold(experiment.clone(), |experiment, (key, value)| experiment.with(key, Some(value)))?;

    let cases: Vec<usize> = Shard::cases(options.shard, experiment.case_count()).collect();
    let bar = console::progress_bar(cases.len());
    let benches = match &options.against {
        None => vec![Box::new(Local::new(experiment, gpu, bar.clone())?) as Box<dyn Bench>],
        Some(against) => start_workers(against, &sized)?,
    };
    let mut run = Run { experiment, options, warnings, sized, benches, sides: Vec::new() };
    if let Some(out) = resumed {
        run.resume(out)?;
    }
    run.measure(gpu, &cases, &bar)?;
    run.finish()
}

/// Each build gets a process of its own, so that neither has the advantage of being the one that keeps the records.
fn start_workers<'a>(against: &Against, sized: &Table) -> Result<Vec<Box<dyn Bench + 'a>>> {
    let sizes = sized.iter().map(|(key, value)| format!("--set={key}={value}").into());
    let arguments: Vec<OsString> = sizes.chain(against.arguments.iter().cloned()).collect();
    let this = std::env::current_exe()
        .map_err(|cause| Error::input(format!("cannot find this program: {cause}")))?;
    let [mut this, mut other] =
        [Worker::start(&this, &arguments)?, Worker::start(&against.program, &arguments)?];
    let [ours, theirs] = [this.describe(Path::new("."))?, other.describe(Path::new("."))?];
    let must_agree = [
        "study",
        "baseline",
        "sweep.",
        "measure.size",
        "measure.frames",
        "measure.in_flight",
        "measure.lead_in",
    ];
    let differences = ours.differences(&theirs);
    if let Some(each) =
        differences.iter().find(|each| must_agree.iter().any(|key| each.what.starts_with(key)))
    {
        let message = format!(
            "the builds cannot take turns: {} is {} here, and {} in the other",
            each.what, each.new, each.old
        );
        return Err(
            Error::input(message).help("give both the same experiment file, or set that key with --set")
        );
    }
    Ok(vec![Box::new(this), Box::new(other)])
}

struct Run<'a> {
    experiment: &'a Experiment,
    options: &'a RunOptions,
    warnings: &'a Warnings,
    sized: Table,
    /// These become `sides` once there are folders. A run that cannot start then leaves nothing in the next one's way.
    benches: Vec<Box<dyn Bench + 'a>>,
    sides: Vec<Side<'a>>,
}

impl Run<'_> {
    fn manifest(&self, bench: &mut dyn Bench, out: &Path) -> Result<Manifest> {
        let (shard, sized, paired) = (self.options.shard, self.sized.clone(), self.options.against.is_some());
        let mut manifest = Manifest { shard, sized, paired, ..bench.describe(out)? };
        if let Some(first) = self.sides.first().map(|side| &side.folder.manifest) {
            (manifest.started, manifest.order_seed) = (first.started.clone(), first.order_seed);
        }
        Ok(manifest)
    }

    fn resume(&mut self, out: &Path) -> Result<()> {
        let mut bench = self.benches.remove(0);
        let folder = Folder::resume(out, &self.manifest(&mut *bench, out)?)?;
        self.sides.push(Side::new(bench, folder, self.warnings));
        Ok(())
    }

    /// Starts the folder of each build that has none yet.
    fn start_folders(&mut self) -> Result<()> {
        for mut bench in std::mem::take(&mut self.benches) {
            let given =
                self.sides.first().map(|side| side.folder.path.join(OTHER)).or(self.options.out.clone());
            let out = match given {
                Some(out) => files::create_folder(&out).map(|()| out)?,
                None => Folder::create_default(&self.experiment.source.name)?,
            };
            let manifest = self.manifest(&mut *bench, &out)?;
            if self.sides.is_empty() {
                for change in
                    self.options.repeats.iter().flat_map(|original| manifest.changed_files(original))
                {
                    warn(format!("the {} differs from that of the run being repeated", change.what));
                }
                let advice = " (if this is interrupted, add --resume --out with that folder)";
                console::say(format!(
                    "writing {}{}",
                    out.display(),
                    if manifest.paired { "" } else { advice }
                ));
            }
            self.sides.push(Side::new(bench, Folder::start(&out, manifest)?, self.warnings));
        }
        Ok(())
    }

    fn measure(&mut self, gpu: &Gpu, cases: &[usize], bar: &ProgressBar) -> Result<()> {
        let (mut probe, clocks) = (Probe::new(gpu)?, Clocks::open(gpu));
        let mut watch = ClockWatch::new(|| probe.read());
        let done = self.sides.first().map_or(0, |side| side.folder.progress.case);
        for (at, &index) in cases.iter().enumerate().filter(|(_, index)| **index >= done) {
            let case = self.experiment.case(index)?;
            console::begin_step(bar, at, &format!("case {} of {}", at + 1, cases.len()), &case.label());
            let in_case = |error: Error| {
                if case.swept.is_empty() { error } else { error.context(format!("with {}", case.label())) }
            };
            if self.sides.first().is_none_or(|side| side.folder.progress.untimed.is_none()) {
                self.take_pictures(&case).map_err(in_case)?;
            }
            if at + 1 == cases.len() {
                self.sides[0].folder.progress.effects.all_warnings().for_each(warn);
            }
            Timing::new(&case, &mut self.sides, &mut watch, clocks.as_ref(), bar).run().map_err(in_case)?;
        }
        Ok(())
    }

    fn take_pictures(&mut self, case: &Case) -> Result<()> {
        let start = Instant::now();
        let mut benches = self.benches.iter_mut().chain(self.sides.iter_mut().map(|side| &mut side.bench));
        benches.try_for_each(|bench| bench.prepare(case.index))?;
        let seconds = start.elapsed().as_secs_f64();
        self.start_folders()?;
        self.sides.iter_mut().try_for_each(|side| {
            side.folder.progress.seconds = seconds;
            side.take_pictures(case.index)
        })
    }

    fn finish(mut self) -> Result<Vec<Folder>> {
        self.start_folders()?;
        let finish = |mut side: Side<'_>| {
            if !side.folder.manifest.complete {
                side.note_warnings()?;
                side.folder.add_notes(closing_notes(&side.folder.manifest, side.folder.summary()))?;
            }
            side.folder.finish().map(|()| side.folder)
        };
        self.sides.into_iter().map(finish).collect()
    }
}
