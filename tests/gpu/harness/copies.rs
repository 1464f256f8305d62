//! Copies, rounds and batches, and cases that stop by themselves.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{brief, column, manifest, probe, rows};
use crate::support::{exits, notes, summary_row, vklab};

/// The probe's experiment without its `rounds`.
fn run_until_settled(folder: &Path, variants: &str, set: &[&str]) -> vklab::Result<()> {
    let experiment = probe::EXPERIMENT.replace("rounds = 2, ", "") + variants;
    probe::run_with(&probe::registry(), folder, &experiment, set)
}

fn distinct(path: &Path, name: &str) -> usize {
    BTreeSet::from_iter(column(path, name)).len()
}

#[test]
fn twice_the_work_is_slower() {
    let folder = tempfile::tempdir().unwrap();
    let arguments =
        ["run", "calibrate", "--only=double", "--set=measure.seconds=120", "--set=measure.tolerance=0.2"];
    exits(0, vklab(folder.path(), &arguments).args(["--validate", "--out=out"]));
    let double = summary_row(&folder.path().join("out"), "double");
    assert_eq!([&double["verdict"], &double["bound"]], ["slower", "gpu"]);
}

#[test]
fn exactly_the_given_rounds_run_over_the_copies_and_each_times_the_same_frames() {
    let folder = tempfile::tempdir().unwrap();
    let set = ["--set=measure.rounds=7", "--set=measure.copies=3", "--set=measure.seconds=0", "--out=out"];
    exits(0, &mut vklab(folder.path(), &brief(&set)));
    let out = folder.path().join("out");
    let mut frames: BTreeMap<_, String> = BTreeMap::new();
    for row in rows(&out.join("frames.csv")).into_iter().filter(|row| row["variant"] == "double") {
        *frames.entry((row["round"].clone(), row["copy"].clone())).or_default() += &row["frame"];
    }
    assert_eq!(frames.keys().map(|(_, copy)| &**copy).collect::<String>(), "0001122");
    assert!(frames.values().all(|frames| frames == "012"));
    assert!(notes(&out).contains("`measure.seconds` has no effect"));

    let of_base = rows(&out.join("turns.csv")).into_iter().filter(|row| row["variant"] == "base");
    assert!(BTreeSet::from_iter(of_base.map(|row| row["order"].clone())).len() > 1);
}

#[test]
fn each_copy_uploads_shared_work_to_another_place_and_bakes_nothing_again() {
    let folder = tempfile::tempdir().unwrap();
    run_until_settled(folder.path(), "", &["measure.copies=6", "measure.seconds=0"]).unwrap();
    assert_eq!(distinct(&folder.path().join("out/frames.csv"), "copy"), 6);
    let uploads = probe::UPLOADS.take();
    assert_eq!((probe::HOST_BAKES.get(), uploads.len()), (1, 1 + 6));
    assert!(BTreeSet::from_iter(&uploads).len() >= 6, "{uploads:?}");
}

#[test]
fn a_clear_case_stops_by_itself_and_pictures_the_same_frames_whenever_it_stops() {
    let run = |seconds: &str| {
        let folder = tempfile::tempdir().unwrap();
        // At no tolerance the control is out of reach, so only `slow` keeps the case going.
        let set = [seconds, "measure.tolerance=0", "measure.judge=cpu", "technique.timers=false"];
        run_until_settled(folder.path(), "[variant.slow]\nsleep_ms = 60", &set).unwrap();
        let out = folder.path().join("out");
        (summary_row(&out, "slow"), column(&out.join("views.csv"), "frame"))
    };
    let [(_, briefly), (slow, at_length)] = ["measure.seconds=0", "measure.seconds=1000000"].map(run);
    assert_eq!(["verdict", "cpu_verdict", "judged"].map(|column| &slow[column]), ["slower", "slower", "cpu"]);
    assert_eq!((&*slow["bound"], &slow["speedup"]), ("cpu", &slow["cpu_speedup"]));
    assert_eq!(briefly, at_length);
}

#[test]
fn a_case_that_stops_by_itself_resumes_with_a_new_copy() {
    let folder = tempfile::tempdir().unwrap();
    let run = || run_until_settled(folder.path(), "", &["measure.copies=5", "measure.seconds=0"]);
    // Three are prepared for the pictures, and two for each copy.
    probe::LOST_AFTER.set(Some(3 + 2 * 2 + 1));
    run().unwrap_err();
    let frames = folder.path().join("out/frames.csv");
    let earlier = rows(&frames);
    assert_eq!(distinct(&frames, "copy"), 2);
    run().unwrap();
    assert!(rows(&frames).starts_with(&earlier) && distinct(&frames, "copy") == 5);
}

#[test]
fn batched_frames_give_one_row_each_with_their_passes() {
    let folder = tempfile::tempdir().unwrap();
    let set = ["--only=double", "--set=measure.batch=16", "--set=scene.steps=1", "--validate", "--out=out"];
    exits(0, &mut vklab(folder.path(), &brief(&set)));
    let out = folder.path().join("out");
    assert_eq!(summary_row(&out, "double")["batch"], "16");
    let [frames, passes] = ["frames.csv", "passes.csv"].map(|file| column(&out.join(file), "gpu_ms"));
    assert_eq!([frames.len(), passes.len()], [27, 4 * 27]);
    let total = |times: &[String]| times.iter().map(|ms| ms.parse::<f64>().unwrap()).sum::<f64>();
    assert!(total(&passes) > 0.0 && total(&passes) <= total(&frames) + 1e-3);
}

#[test]
fn calibrate_records_its_size_and_keeps_it_whatever_the_work() {
    let folder = tempfile::tempdir().unwrap();
    let run = |out: &str, more: &[&str]| {
        let mut command =
            vklab(folder.path(), &["run", "calibrate", "--only=base", "--set=measure.rounds=1"]);
        exits(0, command.env("VKLAB_CACHE", folder.path().join("cache")).args(["--out", out]).args(more));
        let record = manifest(&folder.path().join(out));
        (record["sized"]["scene.count"].as_u64(), record["experiment"]["scene"]["count"].as_u64())
    };
    let (sized, used) = run("first", &[]);
    assert!(sized.is_some() && sized == used);
    assert_eq!(run("lighter", &["--set=scene.steps=10"]), (sized, used));
    assert_eq!(run("given", &["--set=scene.count=5"]), (None, Some(5)));
}
