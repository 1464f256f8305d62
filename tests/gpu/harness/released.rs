//! Results and bakes that released versions wrote open in this one. `tests/fixtures/README.md` lists them.

use std::path::{Path, PathBuf};

use crate::support::{exits, line_of, picture, retime, scene, vklab};

fn releases() -> impl Iterator<Item = PathBuf> {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    fixtures.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
}

#[test]
fn a_released_run_compares_with_itself_and_with_its_repeat() {
    for release in releases() {
        let printed = exits(0, &mut vklab(&release, &["compare", "signs", "signs", "--fail-on-regression"]));
        assert!(
            line_of(&printed, "tuned").ends_with("no change shown") && printed.contains("scene.edits = 0.5"),
            "{printed}"
        );

        let folder = tempfile::tempdir().unwrap();
        let (old, new) = (folder.path().join("old"), folder.path().join("new"));
        crate::support::copy_folder(&release.join("signs"), &old);
        exits(0, &mut vklab(folder.path(), &["run", "old/run.json", "--out=new"]));
        [&old, &new].into_iter().for_each(|run| retime(run, |_| 5.0));
        let printed = exits(0, &mut vklab(folder.path(), &["compare", "old", "new"]));
        assert!(
            line_of(&printed, "tuned").contains("5.00") && !printed.contains("too little to judge"),
            "{printed}"
        );
    }
}

#[test]
fn published_results_compare_from_their_summaries() {
    let published = Path::new(env!("CARGO_MANIFEST_DIR")).join("results/published");
    let runs = walkdir::WalkDir::new(&published)
        .min_depth(2)
        .max_depth(2)
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    for run in runs {
        assert!(exits(0, &mut vklab(&run, &["compare", ".", "."])).contains("control"));
    }
    let gate = |status, new| {
        exits(status, &mut vklab(&published, &["compare", "nvidia-h200/signs", new, "--fail-on-regression"]))
    };
    assert!(line_of(&gate(0, "nvidia-h200/signs"), "tuned").ends_with("no change shown"));
    assert!(
        exits(0, &mut vklab(&published, &["compare", "nvidia-h200/signs", "llvmpipe-mesa-22.3.6/signs"]))
            .contains("too little to judge")
    );
}

#[test]
fn a_released_bake_draws_what_a_fresh_one_does() {
    for release in releases() {
        assert!(exits(0, &mut vklab(&release, &["inspect", "pine"])).contains("\"tiles\": 4"));
        let small = ["variant.tuned.tiles=4", "variant.tuned.tile_size=16", "technique.normal_maps=true"];
        let baked = format!("scene.model={}", release.join("pine").display());
        let [fresh, stored] = ["scene.model=builtin:pine", &baked]
            .map(|model| scene("atlas", &[&small[..], &[model]].concat()));
        let [fresh, stored] = [&fresh, &stored].map(|scene| picture(scene, "tuned", 0));
        let covered =
            |picture: &image::RgbaImage| picture.pixels().map(|pixel| f64::from(pixel[3])).sum::<f64>();
        assert!(covered(&fresh) > 0.0 && (covered(&stored) / covered(&fresh) - 1.0).abs() < 0.02);
        assert!(vklab::measure::changed_pixels(&fresh, &stored) < 0.1);
    }
}
