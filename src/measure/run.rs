//! A run from start to finish: for each case, prepare, take pictures, time the rounds and summarise.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::clocks::Clocks;
use super::effects::Evidence;
use super::lineup::Lineup;
use super::notes::closing_notes;
use super::pictures::Pictures;
use super::preflight::{check_sweep, preflight};
use super::rounds::Rounds;
use super::summarise::summarise;
use super::{ReferenceRenderer, limits};
use crate::console::Warnings;
use crate::experiment::{CONTROL, Case, Experiment, REFERENCE, Variant};
use crate::gpu::{Gpu, Instruments};
use crate::player::{Lab, Scene};
use crate::results::{Finding, Folder, Hashes, Manifest, Shard, Untimed, image_folder};
use crate::snapshot::Snapshot;
use crate::{Error, ErrorKind, Result, console, files, warn};

const STALL_NOTE: &str = "At least one turn stalled, and was timed again. `stalls` in run.json lists them.";

pub(crate) struct RunOptions {
    /// The result folder. Default: a new one under `results/`.
    pub out: Option<PathBuf>,
    /// Finishes the run in `out`, if there is one.
    pub resume: bool,
    pub shard: Option<Shard>,
    /// The run that this one repeats.
    pub repeats: Option<Manifest>,
}

/// Measures an experiment, and returns its finished folder. All of `warnings` go into its notes.
pub(crate) fn run(
    experiment: &Experiment,
    gpu: &Gpu,
    options: &RunOptions,
    warnings: &Warnings,
) -> Result<Folder> {
    let resumed = options.out.as_ref().filter(|out| options.resume && Folder::holds_run(out));
    if let (Some(out), None) = (&options.out, resumed) {
        Folder::check_vacant(out)?;
    }
    let _snapshot = Snapshot::begin();
    // Every shard checks every case, so that all of them record the same files.
    let all: Vec<usize> = (0..experiment.case_count()).collect();
    let with_control = experiment.chosen.iter().chain([&experiment.baseline]);
    check_sweep(experiment)?;
    let hashes =
        preflight(experiment, &all, &with_control.chain(&experiment.reference).cloned().collect::<Vec<_>>())?;

    let cases: Vec<usize> = Shard::cases(options.shard, all.len()).collect();
    let (lab, clocks, bar) = (Lab::new(gpu), Clocks::open(gpu), console::progress_bar(cases.len()));
    let mut runner = Runner { experiment, options, hashes, lab, clocks, bar, warnings, noted_warnings: 0 };
    let mut folder = resumed.map(|out| Folder::resume(out, &runner.manifest(out))).transpose()?;
    let done = folder.as_ref().map_or(0, |folder| folder.progress.case);
    for (at, &index) in cases.iter().enumerate().filter(|(_, index)| **index >= done) {
        let case = experiment.case(index)?;
        console::begin_step(&runner.bar, at, &format!("case {} of {}", at + 1, cases.len()), &case.label());
        let in_case = |error: Error| {
            if case.swept.is_empty() { error } else { error.context(format!("with {}", case.label())) }
        };
        let mut prepared = runner.prepare(&case).map_err(in_case)?;
        // The folder is made only now, so that a run which cannot start leaves nothing in the way of the next try.
        let folder = match &mut folder {
            Some(folder) => folder,
            none => none.insert(runner.start_folder()?),
        };
        if folder.progress.untimed.is_none() {
            runner.take_pictures(&mut prepared, folder).map_err(in_case)?;
        }
        if at + 1 == cases.len() {
            folder.progress.effects.all_warnings().for_each(warn);
        }
        runner.time(prepared, folder).map_err(in_case)?;
    }
    let mut folder = folder.map_or_else(|| runner.start_folder(), Ok)?;
    if !folder.manifest.complete {
        runner.note_warnings(&mut folder)?;
        folder.add_notes(closing_notes(&folder.manifest, folder.summary()))?;
    }
    folder.finish()?;
    Ok(folder)
}

struct Runner<'a> {
    experiment: &'a Experiment,
    options: &'a RunOptions,
    hashes: Hashes,
    lab: Lab,
    clocks: Option<Clocks>,
    bar: ProgressBar,
    warnings: &'a Warnings,
    /// How many of them are in the manifest.
    noted_warnings: usize,
}

struct Prepared {
    scene: Scene,
    /// The baseline, the others, and the control.
    variants: Vec<Variant>,
    lineup: Lineup,
    reference: Option<ReferenceRenderer>,
}

impl Runner<'_> {
    fn manifest(&self, out: &Path) -> Manifest {
        Manifest::new(self.experiment, &self.hashes, &self.lab.gpu, self.options.shard, out)
    }

    fn start_folder(&self) -> Result<Folder> {
        let out = match &self.options.out {
            Some(out) => files::create_folder(out).map(|()| out.clone())?,
            None => Folder::create_default(&self.experiment.source.name)?,
        };
        let manifest = self.manifest(&out);
        for change in self.options.repeats.iter().flat_map(|original| manifest.changed_files(original)) {
            warn(format!("the {} differs from that of the run being repeated", change.what));
        }
        console::say(format!(
            "writing {} (if this is interrupted, add --resume --out with that folder)",
            out.display()
        ));
        Folder::start(&out, manifest)
    }

    fn prepare(&self, case: &Case) -> Result<Prepared> {
        let experiment = self.experiment;
        self.bar.set_message("loading");
        let scene = self.lab.load(case).map_err(|error| experiment.blame(error, None))?;
        let mut variants: Vec<Variant> =
            experiment.chosen.iter().map(|name| case.variant(name).cloned()).collect::<Result<_>>()?;
        variants.push(Variant { name: CONTROL.into(), ..variants[0].clone() });

        let mut lineup = Lineup::default();
        for variant in &variants {
            let player = self.unless_dropped(&mut lineup, &variant.name, || {
                // Some faults of a shader show only when a frame binds its resources.
                let mut player = scene.player(variant)?;
                player.draw(0, player.view(0), Instruments::Timers)?;
                Ok(player)
            })?;
            lineup.players.extend(player.map(|player| (variant.name.clone(), player)));
        }
        let reference = experiment.reference.as_ref().filter(|_| case.measure.views != Some(0)).map(|name| {
            self.unless_dropped(&mut lineup, REFERENCE, || {
                ReferenceRenderer::new(&scene, case.variant(name)?)
            })
        });
        let reference = reference.transpose()?.flatten();
        self.lab.forget_unused();
        self.hashes.check_unchanged()?;
        Ok(Prepared { scene, variants, lineup, reference })
    }

    fn unless_dropped<T>(
        &self,
        lineup: &mut Lineup,
        name: &str,
        prepare: impl FnOnce() -> Result<T>,
    ) -> Result<Option<T>> {
        self.bar.set_message(format!("preparing {name}"));
        let prepared = lineup.unless_dropped(name, prepare());
        prepared
            .map_err(|error| self.experiment.blame(error, Some(name)).context(format!("preparing `{name}`")))
    }

    fn take_pictures(&mut self, prepared: &mut Prepared, folder: &mut Folder) -> Result<()> {
        let Prepared { scene, variants, lineup, reference } = prepared;
        let (case, baseline) = (scene.case.index, &self.experiment.baseline);
        let images = image_folder(&folder.path, case);
        let taken = Pictures::new(scene, baseline, lineup, reference, &images).take(&self.bar)?;
        if !taken.is_empty
            && taken.has_pictures
            && taken.variants.get(baseline).is_some_and(|seen| seen.covered_area == 0.0)
        {
            warn(format!("the baseline shows nothing in case {case}, though something is in view"));
        }

        let reference = reference.as_ref().map(ReferenceRenderer::player);
        let evidence = Evidence::new(self.experiment, scene, lineup.players.values(), reference, &taken)?;
        let (same_as, mut effects) = (evidence.same_as(), folder.progress.effects.clone());
        evidence.add_to(&mut effects)?;
        let untimed = taken.variants.iter().map(|(name, seen)| {
            let same_as = same_as.get(&**name).map(|twin| (*twin).to_owned());
            (name.clone(), Untimed { values: seen.values.clone(), picture: seen.picture, same_as })
        });
        let untimed = untimed.collect();

        let (wrong_images, unjudged) = limits::check(case, variants, &taken);
        folder.set_findings(case, wrong_images, unjudged, taken.is_empty)?;
        self.record_dropped(case, lineup, folder)?;
        folder.add_untimed(case, untimed, effects, &taken.views)
    }

    fn time(&mut self, prepared: Prepared, folder: &mut Folder) -> Result<()> {
        let Prepared { scene, variants, mut lineup, reference } = prepared;
        drop(reference);
        let case = &*scene.case;
        // A variant that left before the run was interrupted stays out.
        let is_measured = |name: &String| {
            folder.progress.untimed.as_ref().is_some_and(|untimed| untimed.contains_key(name))
        };
        lineup.players.retain(|name, _| is_measured(name));
        lineup.dropped.retain(|(name, _)| is_measured(name));
        self.note_warnings(folder)?;

        let mut all = folder.earlier_rounds()?;
        self.bar.set_message("warming up");
        let mut rounds = Rounds::warm_up(case, folder.manifest.order_seed, &mut lineup)?;
        for round in folder.progress.rounds..case.measure.rounds {
            console::show_round(&self.bar, round, case.measure.rounds);
            let (mut rows, stalls) = rounds.time(round, &mut lineup)?;
            if let Some(clocks) = &self.clocks {
                rows.clocks = clocks.read(case.index, round);
                folder.add_notes(rows.clocks.iter().filter_map(|row| clocks.note(row)))?;
            }
            if !stalls.is_empty() {
                folder.amend(|manifest| {
                    manifest.stalls.extend(stalls);
                    manifest.notes.insert(STALL_NOTE.into());
                })?;
            }
            self.record_dropped(case.index, &mut lineup, folder)?;
            folder.add_round(&rows)?;
            all.frames.extend(rows.frames);
            all.zones.extend(rows.zones);
        }
        self.record_dropped(case.index, &mut lineup, folder)?;
        let untimed = folder.progress.untimed.clone().unwrap_or_default();
        folder.finish_case(summarise(case, &variants, &untimed, &all, &folder.manifest))
    }

    /// Says why variants have left, and writes that and every other new warning into the manifest.
    fn record_dropped(&mut self, case: usize, lineup: &mut Lineup, folder: &mut Folder) -> Result<()> {
        for (name, error) in lineup.dropped.drain(..) {
            let is_wrong = error.kind() == ErrorKind::WrongImage;
            warn(format!(
                "`{name}` is {}: {}",
                if is_wrong { "wrong" } else { "unsupported" },
                error.message()
            ));
            folder.stop_measuring(&name);
            folder.amend(|manifest| {
                let findings = if is_wrong { &mut manifest.wrong_images } else { &mut manifest.unsupported };
                Finding::new(case, &name, error.message()).replace_in(findings);
                if name == self.experiment.baseline {
                    Finding::new(case, &name, "the baseline could not run, so no speed was judged")
                        .replace_in(&mut manifest.unjudged);
                }
            })?;
        }
        self.note_warnings(folder)
    }

    fn note_warnings(&mut self, folder: &mut Folder) -> Result<()> {
        let new = self.warnings.after(self.noted_warnings);
        self.noted_warnings += new.len();
        folder.add_notes(new)
    }
}
