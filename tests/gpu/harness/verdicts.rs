//! The picture's part in a verdict, variants that leave a run, and runs that judge nothing.

use std::rc::Rc;

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vklab::gpu::{Access, Buffer, Memory};
use vklab::scene::{Frame, Stage};
use vklab::study::{Registry, Setup, Study, Technique};
use vklab::{Error, ErrorKind, Result};

use super::probe::{self, run};
use super::{brief, column, manifest, rows};
use crate::support::{exits, line_of, notes, square_model, summary_row, vklab, write};

#[test]
fn only_a_picture_that_is_no_worse_can_be_faster() {
    // The baseline sleeps, so that all the others are surely quicker. It is a little too dim, and `truth` is right.
    let variants = "sleep_ms = 40\ndefines = { LIGHT = 0.8 }\n\
        [variant.equal]\ndefines = { LIGHT = 0.8 }\n\
        [variant.truth]\n\
        [variant.dimmer]\ndefines = { LIGHT = 0.6 }\n\
        [variant.short]\nhalf_width = 4.5\n\
        [variant.sliver]\nhalf_width = 0.2\n\
        [variant.allowed_sliver]\nhalf_width = 0.2\nmin_coverage = 0.01\n\
        [variant.capped]\nlike = 'dimmer'\nmax_flip = 0.01";
    let outcome = |reference: &str, variants: &str| {
        let folder = tempfile::tempdir().unwrap();
        let error =
            run(folder.path(), variants, &["measure.rounds=8", "measure.frames=1", reference]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::WrongImage, "{error}");
        let rows = rows(&folder.path().join("out/summary.csv"));
        Vec::from_iter(
            rows[1..rows.len() - 1].iter().map(|row| format!("{} {}", row["picture"], row["verdict"])),
        )
    };
    assert_eq!(
        outcome("reference=truth", variants),
        [
            "same faster",
            "as-true faster",
            "worse trade-off",
            "worse trade-off",
            "worse wrong-image",
            "worse trade-off",
            "worse wrong-image"
        ]
    );
    assert_eq!(
        outcome("reference=none", variants.split_once("[variant.capped]").unwrap().0),
        [
            "same faster",
            "differs trade-off",
            "differs trade-off",
            "differs trade-off",
            "differs wrong-image",
            "differs trade-off"
        ]
    );
}

#[test]
fn with_no_views_the_picture_is_unchecked_and_a_limit_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (limit, obstacle) in [
        ("max_changed", "measure.views=0"),
        ("min_coverage", "measure.views=0"),
        ("max_flip", "reference=none"),
    ] {
        let error = run(folder.path(), &format!("{limit} = 0.5"), &[obstacle]).unwrap_err();
        assert!(error.message().contains(&format!("`{limit}` cannot be checked")), "{error}");
    }
    run(folder.path(), "[variant.nothing]\nhalf_width = 0", &["measure.views=0"]).unwrap();
    assert_eq!(column(&folder.path().join("out/summary.csv"), "picture"), ["unchecked"; 3]);
}

#[test]
fn a_run_with_nothing_in_view_fails_and_one_empty_case_gets_a_note() {
    let folder = tempfile::tempdir().unwrap();
    let error = run(folder.path(), "", &["technique.half_width=0"]).unwrap_err();
    assert!(error.kind() == ErrorKind::Input && error.message().contains("nothing is in view"), "{error}");

    let folder = tempfile::tempdir().unwrap();
    run(
        folder.path(),
        "sleep_ms = 20\n[variant.quick]",
        &["technique.half_width=[5, 0]", "measure.rounds=6"],
    )
    .unwrap();
    assert!(notes(&folder.path().join("out")).contains("Nothing is in view in case 1"));
    assert_eq!(column(&folder.path().join("out/summary.csv"), "verdict")[4], "unclear");
}

#[test]
fn a_technique_can_say_that_its_alpha_is_not_coverage() {
    let folder = tempfile::tempdir().unwrap();
    let set = ["technique.alpha_is_coverage=false", "technique.defines.ALPHA=0.0"];
    let error = run(folder.path(), "[variant.nothing]\nhalf_width = 0", &set).unwrap_err();
    assert_eq!(manifest(&folder.path().join("out"))["wrong_images"].as_array().unwrap().len(), 1, "{error}");
    assert_eq!(summary_row(&folder.path().join("out"), "nothing")["verdict"], "wrong-image");
}

#[test]
fn shipped_studies_with_nothing_in_view_exit_with_2() {
    let folder = tempfile::tempdir().unwrap();
    write(&folder.path().join("invisible.gltf"), square_model(1.0, 0.0));
    let away = ["camera.path=fixed", "camera.position=[0, 900, 0]", "camera.target=[0, 999, 1]"];
    for (experiment, set) in [
        ("billboards", &["scene.count=100", "camera.height=120"][..]),
        ("atlas", &["scene.model=invisible.gltf", "technique.tile_size=16", "only=['hemi_oct']"]),
        ("signs", &[&away[..], &["scene.count=50"]].concat()),
        ("features", &[&away[..], &["scene.count=50", "scene.hud=false"]].concat()),
    ] {
        let mut command =
            vklab(folder.path(), &["run", experiment, "--quick", "--set=measure.size=[64, 36]"]);
        let printed = exits(2, command.args(set.iter().map(|pair| format!("--set={pair}"))));
        assert!(printed.contains("error: nothing is in view") && !printed.contains("faster"), "{printed}");
    }
    let printed =
        exits(2, &mut vklab(folder.path(), &["bake", "invisible.gltf", "--out=baked", "--set=tile_size=16"]));
    assert!(
        printed.contains("nothing of this model is visible") && !folder.path().join("baked").exists(),
        "{printed}"
    );
}

#[test]
fn without_its_baseline_a_run_times_the_others_and_fails() {
    for fault in ["needs_the_impossible = true", "unsupported_from = 3"] {
        let folder = tempfile::tempdir().unwrap();
        let error = run(
            folder.path(),
            &format!("{fault}\n[variant.other]"),
            &["measure.frames=4", "measure.view_span=1"],
        )
        .unwrap_err();
        assert!(
            error.kind() == ErrorKind::Input && error.message().contains("the baseline could not run"),
            "{error}"
        );
        let other = summary_row(&folder.path().join("out"), "other");
        assert!(
            !other["frame_ms"].is_empty() && other["speedup"].is_empty() && other["verdict"] == "unclear"
        );
    }
}

#[test]
fn a_limit_on_flip_does_not_pass_when_the_reference_cannot_be_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let variants = "max_flip = 0.5\n[variant.truth]\nneeds_the_impossible = true";
    let error = run(folder.path(), variants, &["reference=truth"]).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Input && error.message().contains("`max_flip` was not checked"),
        "{error}"
    );
}

#[test]
fn a_limit_that_is_met_late_makes_that_variant_unsupported() {
    // Frames 0 and 4 are pictured, and 0 to 7 timed.
    let variants = "[variant.in_a_picture]\nunsupported_from = 4\n[variant.in_a_round]\nunsupported_from = 7";
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), variants, &["measure.frames=8", "measure.view_span=8"]).unwrap();
    let out = folder.path().join("out");
    assert_eq!(column(&out.join("summary.csv"), "verdict")[..3], ["baseline", "unsupported", "unsupported"]);
    assert!(
        summary_row(&out, "in_a_round")["frame_ms"].is_empty()
            && !summary_row(&out, "control")["speedup"].is_empty()
    );
    assert_eq!(manifest(&out)["unsupported"][1]["reason"], "too much is in view");
    assert!(notes(&out).contains("`in_a_round` is unsupported: too much is in view"));
    exits(0, &mut vklab(folder.path(), &["compare", "out", "out"]));
}

#[test]
fn a_camera_that_backs_away_from_too_many_meshes_ends_only_that_variant() {
    let folder = tempfile::tempdir().unwrap();
    let experiment = "study = 'forest'\nscene.count = 40_000\ntechnique.tile_size = 32\n\
        measure = { size = [32, 32], rounds = 2, frames = 1, views = 1, supersample = 1, pop_frames = 0, warm_up_ms = 0 }\n\
        camera = { path = 'line', position = [0, 60, 0], target = [0, 0, 0], velocity = [0, 3000, 0] }\n\
        variant.quads.billboard = 'sorted'\nvariant.meshes.billboard = 'none'";
    write(&folder.path().join("away.toml"), experiment);
    let printed = exits(0, &mut vklab(folder.path(), &["run", "away.toml", "--out=out"]));
    assert!(
        line_of(&printed, "meshes").contains("unsupported") && printed.contains("meshes are in view"),
        "{printed}"
    );
}

#[test]
fn a_stalled_turn_is_timed_again() {
    let folder = tempfile::tempdir().unwrap();
    probe::STALLS_AT.set(Some(3));
    run(folder.path(), "", &["measure.frames=4", "measure.views=0"]).unwrap();
    let out = folder.path().join("out");
    let stall_ms = probe::STALL.as_secs_f64() * 1e3;
    let stalls = manifest(&out)["stalls"].as_array().unwrap().clone();
    assert!(
        stalls.iter().any(|stall| stall["round"] == 0 && stall["ms"].as_f64().unwrap() >= stall_ms),
        "{stalls:?}"
    );
    let times = column(&out.join("frames.csv"), "frame_ms");
    assert!(times.len() == 16 && times.iter().all(|ms| ms.parse::<f64>().unwrap() < stall_ms));
    assert!(notes(&out).contains("stalled, and was timed again"));
}

#[test]
fn two_rounds_print_no_absurd_interval_and_the_control_gets_no_advice() {
    let folder = tempfile::tempdir().unwrap();
    exits(
        0,
        &mut vklab(
            folder.path(),
            &brief(&["--out=out", "--set=measure.rounds=2", "--set=measure.tolerance=0"]),
        ),
    );
    assert_eq!(summary_row(&folder.path().join("out"), "control")["rounds_to_settle"], "");

    let summary = folder.path().join("out/summary.csv");
    let high = summary_row(&folder.path().join("out"), "double")["speedup_high"].clone();
    write(
        &summary,
        std::fs::read_to_string(&summary).unwrap().replace(&format!(",{high},"), ",59172105402,"),
    );
    let printed = exits(0, &mut vklab(folder.path(), &["run", "out/run.json", "--out=out", "--resume"]));
    assert!(line_of(&printed, "double").contains("too few copies"), "{printed}");
}

/// A study that draws no picture. Its buffer should hold zeros.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Sums {}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
struct Faults {
    /// What the buffer holds.
    wrong_sums: u32,
    /// Whether the device checks it, and not the host.
    on_device: bool,
}

struct Summing(Buffer, Faults);

impl Study for Sums {
    const NAME: &'static str = "sums";
    type Scene = Self;
    type Switches = Faults;

    fn load(_: &Self, _: &Setup<'_>) -> Result<Self> {
        Ok(Self {})
    }

    fn stage(&self) -> Stage {
        Stage::sphere(Vec3::ZERO, 1.0)
    }

    fn prepare(self: Rc<Self>, faults: &Faults, setup: &Setup<'_>) -> Result<Box<dyn Technique>> {
        Ok(Box::new(Summing(Buffer::new(setup.gpu, "sums", 4, Memory::Device)?, *faults)))
    }
}

impl Technique for Summing {
    fn draw(&mut self, frame: &Frame<'_>) -> Result<()> {
        frame.fill_buffer(&self.0, self.1.wrong_sums);
        frame.barrier(Access::COPY_TO, Access::COPY_FROM);
        if self.1.on_device { frame.fail_unless_zero(&self.0, "the device found wrong sums") } else { Ok(()) }
    }

    fn verify(&mut self, _: u32) -> Result<()> {
        match self.0.read::<u32>()?[0] {
            0 => Ok(()),
            count => Err(Error::wrong_image(format!("{count} sums are wrong"))),
        }
    }
}

#[test]
fn a_study_can_call_one_variant_wrong_and_the_others_go_on() {
    let experiment = "study = 'sums'\nmeasure = { size = [8, 8], rounds = 2, warm_up_ms = 0 }\n[variant]\nright = {}\n\
        on_host = { wrong_sums = 32767 }\non_device = { wrong_sums = 1, on_device = true }\nchecked = { on_device = true }";
    for views in ["measure.views=0", "measure.views=1"] {
        let folder = tempfile::tempdir().unwrap();
        let error = probe::run_with(&Registry::default().with::<Sums>(), folder.path(), experiment, &[views])
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::WrongImage);
        assert!(
            ["32767 sums are wrong", "the device found"]
                .iter()
                .all(|reason| error.message().contains(reason)),
            "{error}"
        );
        let out = folder.path().join("out");
        assert_eq!(
            column(&out.join("summary.csv"), "verdict")[..3],
            ["baseline", "wrong-image", "wrong-image"]
        );
        let checked = summary_row(&out, "checked");
        assert_eq!(
            [&checked["picture"], &checked["changed_pixels"], &checked["flip"]],
            ["unchecked", "", ""]
        );
        assert!(!checked["speedup"].is_empty());
    }
}
