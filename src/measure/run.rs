//! A run from start to finish: for each case, prepare, take pictures, time the rounds and summarise.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::clocks::Clocks;
use super::pictures::Pictures;
use super::rounds::{time_round, warm_up};
use super::summarise::summarise;
use super::{ReferenceRenderer, preflight};
use crate::experiment::{CONTROL, Case, Experiment, Variant};
use crate::gpu::{Gpu, Instruments};
use crate::player::{Lab, Player, Scene};
use crate::results::{Folder, Hashes, Manifest, Shard, Unsupported};
use crate::{Error, ErrorKind, Result, console, files, warn};

pub(crate) struct RunOptions {
    /// The result folder. Default: a new one under `results/`.
    pub out: Option<PathBuf>,
    /// Finishes the run in `out`, if there is one.
    pub resume: bool,
    pub shard: Option<Shard>,
    /// The run that this one repeats.
    pub repeats: Option<Manifest>,
}

/// Measures an experiment, and returns its finished folder.
pub(crate) fn run(experiment: &Experiment, gpu: &Gpu, options: &RunOptions) -> Result<Folder> {
    let resumed = options.out.as_ref().filter(|out| options.resume && Folder::holds_run(out));
    if let (Some(out), None) = (&options.out, resumed) {
        Folder::check_vacant(out)?;
    }
    // Every shard checks every case, so that all of them record the same files.
    let all: Vec<usize> = (0..experiment.case_count()).collect();
    let with_control = experiment.chosen.iter().chain([&experiment.baseline]);
    let hashes =
        preflight(experiment, &all, &with_control.chain(&experiment.reference).cloned().collect::<Vec<_>>())?;

    let Shard(first, stride) = options.shard.unwrap_or(Shard(1, 1));
    let cases: Vec<usize> = all.into_iter().skip(first - 1).step_by(stride).collect();
    let (lab, clocks, bar) = (Lab::new(gpu), Clocks::open(gpu), console::progress_bar(cases.len()));
    let runner = Runner { experiment, options, hashes, lab, clocks, bar };
    let mut folder = resumed.map(|out| Folder::resume(out, &runner.manifest(out))).transpose()?;
    let done = folder.as_ref().map_or(0, |folder| folder.progress.case);
    for (at, &index) in cases.iter().enumerate().filter(|(_, index)| **index >= done) {
        let case = experiment.case(index)?;
        console::begin_step(&runner.bar, at, &format!("case {} of {}", at + 1, cases.len()), &case.label());
        let in_case = |error: Error| {
            if case.swept.is_empty() { error } else { error.context(format!("with {}", case.label())) }
        };
        let prepared = runner.prepare(&case).map_err(in_case)?;
        // The folder is made only now, so that a run which cannot start leaves nothing in the way of the next try.
        let folder = match &mut folder {
            Some(folder) => folder,
            none => none.insert(runner.start_folder()?),
        };
        runner.measure(prepared, folder).map_err(in_case)?;
    }
    let mut folder = folder.map_or_else(|| runner.start_folder(), Ok)?;
    folder.finish()?;
    Ok(folder)
}

/// Names the variant in any error of `work`, such as a lost device.
pub(super) fn while_drawing<T>(
    player: &mut Player,
    work: impl FnOnce(&mut Player) -> Result<T>,
) -> Result<T> {
    work(player).map_err(|error| error.context(format!("drawing `{}`", player.variant.name)))
}

struct Runner<'a> {
    experiment: &'a Experiment,
    options: &'a RunOptions,
    hashes: Hashes,
    lab: Lab,
    clocks: Option<Clocks>,
    bar: ProgressBar,
}

struct Prepared {
    scene: Scene,
    /// The baseline, the others, and the control.
    variants: Vec<Variant>,
    /// Those of them that the device can run.
    players: Vec<Player>,
    reference: Option<ReferenceRenderer>,
    unsupported: Vec<Unsupported>,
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
        for (what, ..) in self.options.repeats.iter().flat_map(|original| manifest.changed_files(original)) {
            warn(format!("the {what} differs from that of the run being repeated"));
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

        let mut unsupported = Vec::new();
        let mut players = Vec::new();
        for variant in &variants {
            let player = self.unless_unsupported(case, &variant.name, &mut unsupported, || {
                // Some limits show only when a frame binds its resources.
                let mut player = scene.player(variant)?;
                player.draw(0, player.view(0), Instruments::Timers)?;
                Ok(player)
            });
            players.extend(player?);
        }
        let reference = experiment.reference.as_ref().filter(|_| case.measure.views != Some(0)).map(|name| {
            self.unless_unsupported(case, "reference", &mut unsupported, || {
                ReferenceRenderer::new(&scene, case.variant(name)?)
            })
        });
        let reference = reference.transpose()?.flatten();
        self.lab.forget_unused();
        Ok(Prepared { scene, variants, players, reference, unsupported })
    }

    fn unless_unsupported<T>(
        &self,
        case: &Case,
        name: &str,
        unsupported: &mut Vec<Unsupported>,
        prepare: impl FnOnce() -> Result<T>,
    ) -> Result<Option<T>> {
        self.bar.set_message(format!("preparing {name}"));
        match prepare() {
            Ok(prepared) => Ok(Some(prepared)),
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                warn(format!("`{name}` is unsupported: {}", error.message()));
                unsupported.push(Unsupported {
                    case: case.index,
                    variant: name.into(),
                    reason: error.message().into(),
                });
                Ok(None)
            }
            Err(error) => {
                Err(self.experiment.blame(error, Some(name)).context(format!("preparing `{name}`")))
            }
        }
    }

    fn measure(&self, prepared: Prepared, folder: &mut Folder) -> Result<()> {
        let Prepared { scene, variants, mut players, reference, unsupported } = prepared;
        let case = &*scene.case;
        let untimed = match folder.progress.untimed.clone() {
            Some(untimed) => {
                drop(reference);
                untimed
            }
            None => {
                if !unsupported.is_empty() {
                    folder.amend(|manifest| {
                        manifest.unsupported.retain(|earlier| earlier.case != case.index);
                        manifest.unsupported.extend(unsupported);
                    })?;
                }
                let images = folder.path.join("images").join(case.index.to_string());
                let pictures = Pictures {
                    scene: &scene,
                    baseline: &self.experiment.baseline,
                    reference,
                    folder: &images,
                    bar: &self.bar,
                };
                let (untimed, views) = pictures.take(&mut players)?;
                folder.add_untimed(case.index, untimed.clone(), &views)?;
                untimed
            }
        };

        let mut all = folder.earlier_rounds()?;
        self.bar.set_message("warming up");
        warm_up(case, &mut players)?;
        for round in folder.progress.rounds..case.measure.rounds {
            console::show_round(&self.bar, round, case.measure.rounds);
            let mut rows = time_round(case, round, folder.manifest.order_seed, &mut players)?;
            rows.clocks = self.clocks.as_ref().and_then(|clocks| clocks.read(case.index, round));
            let note =
                self.clocks.as_ref().zip(rows.clocks.as_ref()).and_then(|(clocks, row)| clocks.note(row));
            if let Some(note) = note.filter(|note| !folder.manifest.notes.iter().any(|known| known == note)) {
                folder.amend(|manifest| manifest.notes.push(note.into()))?;
            }
            folder.add_round(&rows)?;
            all.frames.extend(rows.frames);
            all.zones.extend(rows.zones);
        }
        folder.finish_case(summarise(case, &variants, &untimed, &all))
    }
}
