//! What the tests share: a validated device, experiments, and the command.

use std::path::{Path, PathBuf};

use image::RgbaImage;
use vklab::experiment::{Experiment, Overrides, Source};
use vklab::gpu::{Gpu, GpuOptions};
use vklab::player::{Lab, Player, Scene};

/// The default device with validation on. Any message fails the submission that caused it.
pub fn gpu() -> Gpu {
    Gpu::new(&GpuOptions { validate: true, ..GpuOptions::default() }).unwrap()
}

/// A shipped experiment's `--quick` preset by name, or else TOML text, with `--set` pairs applied.
pub fn experiment(name_or_text: &str, set: &[&str]) -> vklab::Result<Experiment> {
    let is_text = name_or_text.contains('\n');
    let source =
        if is_text { Source::text("test", name_or_text) } else { Source::find(Path::new(name_or_text))? };
    let overrides =
        Overrides { quick: !is_text, set: set.iter().map(|pair| (*pair).into()).collect(), only: Vec::new() };
    Experiment::new(source, &vklab::studies::shipped(), &overrides)
}

/// The first case of an [`experiment`], loaded in a lab of its own.
pub fn scene(name_or_text: &str, set: &[&str]) -> Scene {
    scene_in(&Lab::new(&gpu()), name_or_text, set)
}

/// The same in a given lab, so that several scenes share their bakes.
pub fn scene_in(lab: &Lab, name_or_text: &str, set: &[&str]) -> Scene {
    lab.load(&experiment(name_or_text, set).unwrap().case(0).unwrap()).unwrap()
}

/// A prepared variant.
pub fn player(scene: &Scene, variant: &str) -> Player {
    scene.player(scene.case.variant(variant).unwrap()).unwrap()
}

/// A variant's picture of a frame.
pub fn picture(scene: &Scene, variant: &str, frame: u32) -> RgbaImage {
    player(scene, variant).picture(frame).unwrap()
}

/// A file of the optional outside test data. Without that data, this says that the test is skipped.
pub fn outside_data(path: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("VKLAB_TEST_DATA");
    if folder.is_none() {
        // Straight to standard error, since the test runner hides what a passing test prints.
        let note = format!("skipped: {path} needs VKLAB_TEST_DATA\n");
        std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
    }
    Some(Path::new(&folder?).join(path))
}

/// The `vklab` command, run in `folder`.
pub fn vklab(folder: &Path, arguments: &[&str]) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_vklab"));
    command.current_dir(folder).args(arguments);
    command
}

/// Runs a command that must exit with `status`, and returns its standard output and then its standard error.
#[track_caller]
pub fn exits(status: i32, command: &mut assert_cmd::Command) -> String {
    let output = command.assert().code(status).get_output().clone();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}
