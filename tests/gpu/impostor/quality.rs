//! `tuned` against the published impostor, through the shipped experiments.

use std::collections::HashMap;
use std::path::Path;

use image::RgbImage;
use tempfile::TempDir;
use vklab::measure::flip::Flip;

use crate::support::{exits, outside_data, vklab};

type Row = HashMap<String, String>;

/// The rows of `hemi_oct_blend` and `tuned` from a run of `atlas` that spends no time on timing.
fn run(folder: &TempDir, model: &Path, set: &[&str]) -> [Row; 2] {
    let model = format!("scene.model={}", model.display());
    let untimed = [
        &model,
        "measure.rounds=1",
        "measure.frames=1",
        "measure.warm_up_ms=0",
        "measure.lead_in=0",
        "measure.pop_frames=3",
    ];
    let mut command = vklab(folder.path(), &["run", "atlas", "--only", "tuned", "--out", "run"]);
    exits(0, command.args(untimed.iter().chain(set).flat_map(|pair| ["--set", pair])));
    let rows: Vec<Row> = csv::Reader::from_path(folder.path().join("run/summary.csv"))
        .unwrap()
        .deserialize()
        .map(Result::unwrap)
        .collect();
    ["hemi_oct_blend", "tuned"].map(|name| rows.iter().find(|row| row["variant"] == name).unwrap().clone())
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn error_of_an_empty_sky(folder: &TempDir) -> f32 {
    let sky = RgbImage::from_pixel(128, 128, [135, 170, 215].into());
    let errors = (0..24).flat_map(|view| {
        let reference =
            image::open(folder.path().join(format!("run/images/0/reference-{view}.png"))).unwrap();
        Flip::new(&reference.into_rgb8()).errors(&sky)
    });
    errors.sum::<f32>() / (24.0 * 128.0 * 128.0)
}

fn assert_twice_as_good([published, tuned]: &[Row; 2]) {
    let ratio = |column| number(tuned, column) / number(published, column);
    assert!(
        ratio("flip") <= 0.5 && ratio("atlas_bytes") <= 1.0 && ratio("pop") <= 1.0,
        "{tuned:?}\n{published:?}"
    );
    assert!((number(tuned, "coverage") - 1.0).abs() < 0.1, "{tuned:?}");
}

#[test]
fn tuned_halves_the_error_on_a_built_in_tree() {
    let rows = run(
        &TempDir::new().unwrap(),
        Path::new("builtin:broadleaf"),
        &["camera.azimuths=[33]", "camera.elevations=[-8, 5, 30, 65]"],
    );
    assert_twice_as_good(&rows);
    // Two RGBA8 atlases of 144 tiles, each with levels from 128×128 to 1×1.
    assert_eq!(number(&rows[0], "atlas_bytes"), f64::from(2 * 4 * 144 * 21_845));
}

#[test]
fn tuned_halves_the_error_on_real_trees() {
    // Half the least error that the three.js impostor reached, and the error of drawing nothing as it was measured then.
    for (tree, limit, nothing) in [("pine", 0.026, 0.111), ("birch", 0.033, 0.136), ("oak", 0.053, 0.258)] {
        let Some(model) = outside_data(&format!("trees/{tree}/scene.gltf")) else { return };
        let folder = TempDir::new().unwrap();
        let rows = run(&folder, &model, &["measure.coverage=1"]);
        let empty = error_of_an_empty_sky(&folder);
        assert!(
            (empty / nothing - 1.0).abs() < 0.03,
            "{tree} is not framed or lit as it was for the peer: {empty}"
        );
        assert_twice_as_good(&rows);
        assert!(number(&rows[1], "flip") <= limit, "{tree}: {:?}", rows[1]);
    }
}
