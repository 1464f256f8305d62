//! `vklab compare` as a gate. Runs are real, and their times are then replaced, so that no test depends on a clock.

use std::path::Path;

use super::{brief, manifest};
use crate::support::{copy_folder, edit_rows, edit_shader, exits, line_of, retime, vklab, write};

#[track_caller]
fn gate(status: i32, folder: &Path, old: &str, new: &str, more: &[&str]) -> String {
    exits(status, vklab(folder, &["compare", old, new, "--fail-on-regression"]).args(more))
}

/// Runs `calibrate` into `old`, in which `base` then takes 10 ms and `double` 20.
fn calibrated() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    exits(0, &mut vklab(folder.path(), &brief(&["--only=double", "--out=old"])));
    retime(&folder.path().join("old"), times(10.0, 20.0));
    folder
}

fn times(base: f64, double: f64) -> impl Fn(&str) -> f64 {
    move |variant| if variant == "double" { double } else { base }
}

fn retimed_copy(folder: &Path, ms: impl Fn(&str) -> f64) {
    copy_folder(&folder.join("old"), &folder.join("new"));
    retime(&folder.join("new"), ms);
}

#[test]
fn a_slower_variant_and_a_doubled_baseline_fail_and_drift_does_not() {
    let folder = calibrated();
    for (base, double, status, variant, words) in [
        (10.0, 24.0, 1, "double", "regression: slower"),
        (10.0, 15.0, 0, "double", "improvement"),
        (15.0, 30.0, 0, "double", "no change shown"),
        (5.0, 20.0, 0, "double", "the baseline moved"),
        (20.0, 40.0, 1, "base", "regression: the baseline takes 2.0 times as long"),
        (270.0, 20.0, 1, "base", "regression: the baseline takes 27.0 times as long"),
    ] {
        retimed_copy(folder.path(), times(base, double));
        let printed = gate(status, folder.path(), "old", "new", &[]);
        assert!(line_of(&printed, variant).ends_with(words), "{printed}");
    }
    // Beside 20 ms and 20 ms stands no change, and the ratio's is a column of its own.
    let printed = exits(0, &mut vklab(folder.path(), &["compare", "old", "new"]));
    assert_eq!(
        Vec::from_iter(line_of(&printed, "double").split_whitespace().take(5)),
        ["double", "gpu", "20.0", "20.0", "+0.0%"]
    );
    assert!(
        line_of(&printed, "double").contains("-96.3%") && printed.contains("1 of the rows regressed"),
        "{printed}"
    );
}

#[test]
fn the_baseline_of_another_machine_is_not_judged() {
    let folder = calibrated();
    retimed_copy(folder.path(), times(30.0, 60.0));
    let mut record = manifest(&folder.path().join("new"));
    record["machine"]["cpu"] = "An older one".into();
    write(&folder.path().join("new/run.json"), record.to_string());
    assert!(line_of(&gate(0, folder.path(), "old", "new", &[]), "base").ends_with("another machine"));
}

#[test]
fn a_baseline_that_slowed_with_the_probe_passes() {
    let folder = calibrated();
    for (base, status, words) in [(24.0, 0, "the machine is slower"), (50.0, 1, "takes 2.0 times as long")] {
        retimed_copy(folder.path(), times(base, 2.0 * base));
        edit_rows(&folder.path().join("new/summary.csv"), |_, row| {
            drop(row.insert("probe_ms".into(), "2.5".into()))
        });
        let printed = gate(status, folder.path(), "old", "new", &[]);
        assert!(
            line_of(&printed, "base").contains("+150.0%") && line_of(&printed, "base").ends_with(words),
            "{printed}"
        );
    }
}

#[test]
fn latency_is_not_judged_against_throughput() {
    let folder = calibrated();
    exits(0, &mut vklab(folder.path(), &brief(&["--only=double", "--out=new", "--set=measure.in_flight=1"])));
    retime(&folder.path().join("new"), times(30.0, 90.0));
    let printed = gate(2, folder.path(), "old", "new", &[]);
    assert!(line_of(&printed, "double").ends_with("only one run has frames in flight"), "{printed}");
}

#[test]
fn one_round_is_too_little_to_judge() {
    let folder = calibrated();
    exits(0, &mut vklab(folder.path(), &brief(&["--only=double", "--out=new", "--set=measure.rounds=1"])));
    retime(&folder.path().join("new"), times(10.0, 116.0));
    assert!(line_of(&gate(2, folder.path(), "old", "new", &[]), "double").contains("too little to judge"));
    assert!(
        gate(2, folder.path(), "old", "old", &["--tolerance=0", "--detect=0.0001"])
            .contains("too short a run")
    );
}

#[test]
fn a_change_passes_only_if_it_is_accepted_by_name() {
    let folder = calibrated();
    retimed_copy(folder.path(), times(10.0, 24.0));
    for (accept, status, words) in [
        ("double", 0, "accepted: slower"),
        ("Double:time", 0, "accepted: slower"),
        ("*:time", 0, "accepted: slower"),
        ("double:picture", 1, "is not needed"),
        ("base", 1, "is not needed"),
        ("duble", 2, "did you mean `double`"),
        ("double:speed", 2, "time, picture"),
    ] {
        let printed = gate(status, folder.path(), "old", "new", &["--accept", accept]);
        assert!(printed.contains(words), "{accept}: {printed}");
    }
}

#[test]
fn the_passes_and_counters_that_moved_are_shown() {
    let folder = calibrated();
    exits(
        0,
        &mut vklab(folder.path(), &brief(&["--only=double", "--out=new", "--set=variant.double.work=3"])),
    );
    retime(&folder.path().join("new"), times(10.0, 30.0));
    let printed = gate(1, folder.path(), "old", "new", &[]);
    let moved = printed.split_once("what moved").unwrap().1;
    let has = |what: &str| {
        moved.lines().any(|line| line.contains("double") && line.contains(what) && line.ends_with("+50.0%"))
    };
    assert!(has("pass work") && has("steps") && !moved.contains("base"), "{printed}");
}

/// Runs a few signs into `out`, with steady times.
fn signs(status: i32, folder: &Path, out: &str, more: &[&str]) {
    let small = [
        "--set=scene.count=300",
        "--set=measure.size=[160, 90]",
        "--set=measure.warm_up_ms=0",
        "--set=measure.pop_frames=0",
    ];
    exits(status, vklab(folder, &["run", "signs", "--quick", "--out", out]).args(small).args(more));
    retime(&folder.join(out), |_| 5.0);
}

#[test]
fn lost_and_wrong_variants_and_changes_to_shared_code_fail() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    signs(0, folder, "old", &[]);
    signs(0, folder, "again", &[]);
    assert!(!gate(0, folder, "old", "again", &[]).contains("regress"));

    signs(0, folder, "lost", &["--only=text_plane,tuned"]);
    assert!(line_of(&gate(1, folder, "old", "lost", &[]), "block_center").ends_with("regression: lost"));
    gate(0, folder, "old", "lost", &["--accept=block_center"]);
    assert!(line_of(&gate(0, folder, "lost", "old", &[]), "block_center").ends_with("new"));

    signs(1, folder, "wrong", &["--set=variant.bare={ text = false, max_changed = 0 }"]);
    for old in ["old", "wrong"] {
        assert!(
            line_of(&gate(1, folder, old, "wrong", &["--accept=*"]), "bare")
                .ends_with("regression: wrong-image")
        );
    }

    edit_shader(&folder.join("dark"), "common/lighting.glsl", "return albedo *", "return albedo * 0.0 *");
    signs(0, folder, "black", &["--set=technique.shaders=dark"]);
    assert!(
        line_of(&gate(1, folder, "old", "black", &[]), "reference")
            .ends_with("regression: its picture changed")
    );
    gate(0, folder, "old", "black", &["--accept=*:picture"]);

    signs(0, folder, "bare", &["--set=reference=none"]);
    signs(0, folder, "bare black", &["--set=reference=none", "--set=technique.shaders=dark"]);
    assert!(line_of(&gate(1, folder, "bare", "bare black", &[]), "unculled").contains("its picture changed"));
}

#[test]
fn pictures_that_cannot_be_compared_do_not_pass() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let only = "--only=block_center";
    signs(0, folder, "old", &[only]);
    signs(0, folder, "blind", &[only, "--set=measure.views=0"]);
    signs(0, folder, "larger", &[only, "--set=measure.size=[200, 90]"]);
    assert!(gate(2, folder, "old", "blind", &[]).contains("only one of the runs took pictures"));
    assert!(gate(2, folder, "old", "larger", &[]).contains("differ in size"));
    gate(0, folder, "blind", "blind", &[]);

    // The second view is of another frame, and the first is still compared.
    signs(0, folder, "longer", &[only, "--set=measure.rounds=9"]);
    assert!(line_of(&gate(0, folder, "old", "longer", &[]), "block_center").contains(" same "));
}
