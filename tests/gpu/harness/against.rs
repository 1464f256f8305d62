//! `vklab run --against`. The other build is a script that gives this one further arguments.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::{brief, column, manifest};
use crate::support::{edit_shader, exits, line_of, retime, vklab, write};

fn script(folder: &Path, body: &str) {
    let path = folder.join("other build");
    write(&path, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

fn other_build(folder: &Path, arguments: &str) {
    let program = env!("CARGO_BIN_EXE_vklab");
    script(
        folder,
        &format!("echo started >>starts\necho chatter\nshift\nexec '{program}' worker {arguments} \"$@\""),
    );
}

#[test]
fn more_work_in_the_baseline_is_a_regression() {
    let folder = tempfile::tempdir().unwrap();
    other_build(folder.path(), "--set=technique.work=0.1");
    let arguments =
        ["run", "calibrate", "--only=base", "--set=measure.seconds=60", "--set=measure.tolerance=0.2"];
    let mut command = vklab(folder.path(), &arguments);
    let printed = exits(1, command.args(["--against=other build", "--fail-on-regression", "--out=out"]));
    let compared = printed.split_once("Against the other build").unwrap().1;
    assert!(line_of(compared, "base").ends_with("regression: slower"), "{printed}");

    let [ours, theirs] = ["out", "out/other"].map(|out| manifest(&folder.path().join(out)));
    assert!(
        ours["sized"]["scene.count"].is_u64() && ours["experiment"]["scene"] == theirs["experiment"]["scene"]
    );
}

#[test]
fn the_builds_take_turns_in_fresh_processes_and_their_folders_compare_as_a_pair() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    other_build(folder, "");
    exits(
        0,
        &mut vklab(folder, &brief(&["--only=double", "--against=other build", "--validate", "--out=out"])),
    );
    assert_eq!(std::fs::read_to_string(folder.join("starts")).unwrap().lines().count(), 1 + 3);
    let [ours, theirs] =
        ["out/turns.csv", "out/other/turns.csv"].map(|file| column(&folder.join(file), "order"));
    let are_neighbours =
        |(a, b): (&String, &String)| a.parse::<u32>().unwrap().abs_diff(b.parse().unwrap()) == 1;
    assert!(ours.len() == 9 && ours.iter().zip(&theirs).all(are_neighbours));

    // Between runs that did not take turns, a tenth more in every variant would pass for drift.
    retime(&folder.join("out/other"), |_| 10.0);
    for (ms, status) in [(10.1, 0), (11.0, 1)] {
        retime(&folder.join("out"), |_| ms);
        exits(status, &mut vklab(folder, &["compare", "out/other", "out", "--fail-on-regression"]));
    }
}

#[test]
fn a_changed_picture_and_a_lost_variant_fail() {
    let folder = tempfile::tempdir().unwrap();
    edit_shader(
        &folder.path().join("dim"),
        "common/lighting.glsl",
        "return albedo *",
        "return 0.3 * albedo *",
    );
    other_build(folder.path(), "--set=technique.shaders=dim --only=block_center");
    let small = ["scene.count=200", "measure.size=[96, 54]", "measure.rounds=2", "measure.warm_up_ms=0"];
    let mut command =
        vklab(folder.path(), &["run", "signs", "--quick", "--only=text_plane", "--against=other build"]);
    let printed =
        exits(1, command.arg("--fail-on-regression").args(small.map(|pair| format!("--set={pair}"))));
    let compared = printed.split_once("outcome").unwrap().1;
    assert!(
        compared.contains("regression: its picture changed") && compared.contains("regression: lost"),
        "{printed}"
    );
}

#[test]
fn a_program_that_cannot_take_turns_is_named_and_leaves_no_folder() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let refused = |status, program: &str, words: &str| {
        let printed = exits(status, &mut vklab(folder, &brief(&["--against", program, "--out=out"])));
        assert!(printed.contains(words) && !folder.join("out").exists(), "{printed}");
    };
    refused(2, "./missing", "missing: cannot run it");
    script(folder, "echo \"error: unrecognized subcommand\" >&2; exit 2");
    refused(2, "other build", "it is not a vklab that has --against");
    script(folder, "echo vklab-worker 99");
    refused(2, "other build", "protocol 99");
    script(folder, "echo vklab-worker 1; echo dying >&2; kill -9 $$");
    refused(1, "other build", "dying");
    other_build(folder, "--set=scene.cuont=1");
    refused(2, "other build", "did you mean");
    other_build(folder, "--set=measure.in_flight=1");
    refused(2, "other build", "measure.in_flight is 2 here, and 1 in the other");
    assert!(exits(2, &mut vklab(folder, &brief(&["--fail-on-regression"]))).contains("--against"));
}
