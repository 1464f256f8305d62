//! `tuned` against the published impostor, through the shipped experiments.

use std::collections::HashMap;
use std::path::Path;

use tempfile::TempDir;

use crate::support::{exits, outside_data, vklab};

type Row = HashMap<String, String>;

/// The rows of `hemi_oct_blend` and `tuned` from a run of `atlas` that spends no time on timing.
fn run(model: &Path, set: &[&str]) -> [Row; 2] {
    let (folder, model) = (TempDir::new().unwrap(), format!("scene.model={}", model.display()));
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
    let rows =
        run(Path::new("builtin:broadleaf"), &["camera.azimuths=[33]", "camera.elevations=[-8, 5, 30, 65]"]);
    assert_twice_as_good(&rows);
    // Two RGBA8 atlases of 144 tiles, each with levels from 128×128 to 1×1.
    assert_eq!(number(&rows[0], "atlas_bytes"), f64::from(2 * 4 * 144 * 21_845));
}

#[test]
fn tuned_halves_the_error_on_real_trees() {
    // Half the least error that the three.js impostor reached.
    for (tree, limit) in [("pine", 0.026), ("birch", 0.033), ("oak", 0.053)] {
        let Some(model) = outside_data(&format!("trees/{tree}/scene.gltf")) else { return };
        let rows = run(&model, &["measure.coverage=1"]);
        assert_twice_as_good(&rows);
        assert!(number(&rows[1], "flip") <= limit, "{tree}: {:?}", rows[1]);
    }
}
