//! `vklab bake` and `vklab inspect`, and baked folders as models.

use std::fs;
use std::path::Path;

use glam::{Vec2, Vec3, vec3};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::models::Cards;
use crate::support::{exits, outside_data, vklab};

const SMALL: [&str; 4] = ["--set", "tiles=5", "--set", "tile_size=32"];

/// A folder with a brick in `source/`, and its bake in `baked é/`.
fn baked(arguments: &[&str]) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("source")).unwrap();
    Cards::brick(vec3(3.0, 0.0, 0.0)).write(&folder.path().join("source"));
    exits(
        0,
        vklab(folder.path(), &["bake", "source/model.gltf", "--out", "baked é", "--validate"])
            .args(SMALL)
            .args(arguments),
    );
    folder
}

fn render(folder: &Path, model: &str, variant: &str, set: &[&str]) -> assert_cmd::Command {
    let mut command =
        vklab(folder, &["render", "atlas", "--variant", variant, "--frame", "8", "--out", "picture.png"]);
    let switches =
        ["tiles=5", "tile_size=32"].iter().chain(set).map(|pair| format!("variant.{variant}.{pair}"));
    command
        .args(switches.chain([format!("scene.model={model}")]).flat_map(|pair| ["--set".to_owned(), pair]));
    command
}

fn inspect(path: &Path) -> Value {
    serde_json::from_slice(
        &vklab(Path::new("."), &["inspect"]).arg(path).assert().success().get_output().stdout,
    )
    .unwrap()
}

#[test]
fn a_baked_folder_alone_gives_the_picture_of_its_model() {
    for (variant, set) in
        [("tuned", "compression=none"), ("tuned", "compression=bc3"), ("az_el", "compression=none")]
    {
        let folder = baked(&["--variant", variant, "--set", set]);
        let picture = |model| {
            exits(0, &mut render(folder.path(), model, variant, &[set]));
            image::open(folder.path().join("picture.png")).unwrap().into_rgb8()
        };
        let direct = picture("source/model.gltf");
        assert_ne!(direct[(64, 64)], direct[(0, 0)]);
        fs::remove_dir_all(folder.path().join("source")).unwrap();
        assert!(picture("baked é") == direct, "{variant}, {set}");
    }
}

#[test]
fn other_variants_fall_back_on_the_model_while_it_is_unchanged() {
    let folder = baked(&[]);
    assert!(exits(0, &mut render(folder.path(), "baked é", "az_el", &[])).contains("baked again"));
    exits(0, &mut render(folder.path(), "baked é", "mesh", &[]));
    Cards::bush().write(&folder.path().join("source"));
    assert!(exits(2, &mut render(folder.path(), "baked é", "mesh", &[])).contains("has changed"));
    assert!(exits(2, &mut render(folder.path(), "baked é", "az_el", &[])).contains("layout = \"hemi_oct\""));
}

/// Follows docs/bake-format.md as an engine would, to find the middle of the brick's blue face in a tile.
#[test]
fn the_files_are_what_the_format_describes() {
    let folder = baked(&[]);
    let file = |name: &str| folder.path().join("baked é").join(name);
    let manifest: Value = serde_json::from_slice(&fs::read(file("impostor.json")).unwrap()).unwrap();
    let numbers = |list: &Value| serde_json::from_value::<Vec<f32>>(list.clone()).unwrap();
    let (vec2, vec3) = (|list| Vec2::from_slice(&numbers(list)), |list| Vec3::from_slice(&numbers(list)));
    assert_eq!((&manifest["format"], &manifest["version"]), (&json!("vklab-impostor"), &json!(1)));

    let tiles = manifest["tiles"].as_array().unwrap();
    let number = (0..25).find(|&number| vec3(&tiles[number]["direction"]).z > 0.9).unwrap();
    let (tile, size) = (&tiles[number], vec2(&manifest["tile_texels"]));
    let point =
        (Vec3::new(3.0, 0.0, 0.3) - vec3(&manifest["centre"])) / manifest["radius"].as_f64().unwrap() as f32;
    let seen = Vec2::new(point.dot(vec3(&tile["right"])), point.dot(vec3(&tile["up"])));
    let uv = 0.5 + Vec2::new(0.5, -0.5) * (seen - vec2(&tile["centre"])) / vec2(&tile["half_size"]);
    let within = (uv * size).as_uvec2();
    let at = within + glam::uvec2(number as u32 % 5, number as u32 / 5) * size.as_uvec2();
    let depth = (127.5 + 127.5 * point.dot(vec3(&tile["direction"]))) as u8;

    for (name, expected) in [("colour", [63, 63, 231, 255]), ("normal", [128, 128, 255, depth])] {
        let texel = image::open(file(&format!("{name}.png"))).unwrap().into_rgba8()[at.into()].0;
        assert!(texel.iter().zip(expected).all(|(found, due)| found.abs_diff(due) <= 2), "{name}: {texel:?}");
        let ktx = ktx2::Reader::new(fs::read(file(&format!("{name}.ktx2"))).unwrap()).unwrap();
        let (layers, last) = (ktx.levels().next().unwrap().data, ktx.levels().last().unwrap().data);
        let offset = number as u32 * size.element_product() as u32 + within.y * size.x as u32 + within.x;
        assert_eq!((layers.as_chunks().0[offset as usize], last.len()), (texel, 25 * 4));
        assert_eq!(ktx.is_alpha_premultiplied(), Some(name == "colour"));
    }
    // Straight alpha: the brick's own colours reach through its edges into the empty texels.
    let colours = image::open(file("colour.png")).unwrap().into_rgba8();
    assert!(
        colours.pixels().any(|texel| texel[3] == 0)
            && colours.pixels().all(|texel| texel.0[..3].iter().all(|&level| level > 55))
    );
    assert_eq!(image::image_dimensions(file("contact-sheet.png")).unwrap(), (size.as_uvec2() * 5).into());
    assert_eq!(inspect(&file(""))["triangles"], 12);
}

#[test]
fn a_damaged_folder_is_refused_with_the_file_s_name() {
    let folder = baked(&[]);
    type Damage = fn(Vec<u8>) -> Vec<u8>;
    let damages: [(&str, &str, Damage); 5] = [
        ("impostor.json", "version 2", |text| replace(text, "\"version\": 1", "\"version\": 2")),
        ("impostor.json", "`tiles`", |text| replace(text, "\"tiles\": 5", "\"tiles\": 4")),
        ("impostor.json", "EOF", |text| text[..100].to_vec()),
        ("normal.ktx2", "KTX2", |bytes| bytes[..bytes.len() - 9].to_vec()),
        ("colour.ktx2", "manifest describes", |bytes| [&bytes[..12], &[37], &bytes[13..]].concat()),
    ];
    fn replace(text: Vec<u8>, from: &str, to: &str) -> Vec<u8> {
        String::from_utf8(text).unwrap().replace(from, to).into()
    }
    for (name, cause, damage) in damages {
        let path = folder.path().join("baked é").join(name);
        let sound = fs::read(&path).unwrap();
        fs::write(&path, damage(sound.clone())).unwrap();
        let said = exits(2, &mut render(folder.path(), "baked é", "tuned", &[]));
        assert!(said.contains(name) && said.contains(cause), "{said}");
        fs::write(&path, sound).unwrap();
    }
    assert!(exits(2, &mut render(folder.path(), "source", "tuned", &[])).contains("holds no impostor.json"));
}

#[test]
fn bake_overwrites_nothing_unasked_and_names_what_is_wrong() {
    let folder = baked(&[]);
    let cases: [(&[&str], &str); 7] = [
        (&["source/model.gltf", "--out", "baked é"], "--force"),
        (&["source/model.gltf", "--out", "source", "--force"], "the model's own files"),
        (&["baked é", "--out", "new"], "a bake already"),
        (&["gone.glb", "--out", "new"], "gone.glb"),
        (&["builtin:pine", "--out", "new", "--variant", "tunde"], "did you mean `tuned`"),
        (&["builtin:pine", "--out", "new", "--set", "tile_sise=8"], "tile_size`?"),
        (&["builtin:pine", "--out", "new", "--set", "tiles=[4,5]"], "several values"),
    ];
    for (arguments, cause) in cases {
        let said = exits(2, vklab(folder.path(), &["bake"]).args(arguments));
        assert!(said.contains(cause), "{said}");
    }
    assert!(!folder.path().join("new").exists());
    exits(0, vklab(folder.path(), &["bake", "builtin:pine", "--out", "baked é", "--force"]).args(SMALL));
    assert_eq!(inspect(&folder.path().join("baked é"))["source"]["model"], "builtin:pine");
}

#[test]
fn inspect_reports_triangles_and_bounds_after_node_transforms() {
    let (folder, mut brick) = (TempDir::new().unwrap(), Cards::brick(Vec3::ZERO));
    brick.nodes[0] = json!({"scale": [2, -5, 10], "translation": [1, 0, 0]});
    let report = inspect(&brick.write(folder.path()));
    assert_eq!(
        (&report["triangles"], &report["bounds"]),
        (&json!(12), &json!([[0.0, -4.0, -3.0], [2.0, 4.0, 3.0]]))
    );
    assert_eq!(report["materials"].as_array().unwrap().len(), 6);
}

#[test]
fn the_khronos_samples_and_real_trees_are_read_whole() {
    let Some(data) = outside_data("gltf") else { return };
    let data = data.join("..");
    let models = [
        ("gltf/Box With Spaces/Box With Spaces.gltf", 12, None),
        ("gltf/BoxInterleaved.glb", 12, None),
        ("gltf/BoxVertexColors.gltf", 12, None),
        ("gltf/MeshPrimitiveModes.gltf", 16, None),
        ("gltf/NegativeScaleTest.glb", 7724, None),
        ("gltf/SimpleInstancing.glb", 1500, None),
        ("gltf/SimpleSparseAccessor.gltf", 12, Some(4.0)),
        ("gltf/TextureTransformTest/TextureTransformTest.gltf", 24, None),
        ("gltf/TriangleWithoutIndices.gltf", 1, None),
        ("trees/pine/scene.gltf", 5627, Some(5.315)),
        ("trees/birch/scene.gltf", 7808, Some(6.310)),
        ("trees/oak/scene.gltf", 14475, Some(2.045)),
    ];
    for (name, triangles, height) in models {
        let report = inspect(&data.join(name));
        let found = report["bounds"][1][1].as_f64().unwrap() - report["bounds"][0][1].as_f64().unwrap();
        assert!(
            report["triangles"] == triangles && height.is_none_or(|due: f64| (found - due).abs() < 1e-3),
            "{report}"
        );
        assert_eq!(report["warnings"].to_string().contains("points and lines"), name.contains("Modes"));
    }
    let said = exits(2, &mut vklab(&data, &["inspect", "gltf/BoxDraco/Box.gltf"]));
    assert!(said.contains("Draco") && said.contains("gltf-transform"), "{said}");
}
