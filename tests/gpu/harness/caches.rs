//! The shaders, pipelines and bakes that are kept between runs never change a result.

use crate::support::{edit_shader, exits, square_model, vklab, write};

#[test]
fn an_edit_to_an_include_a_damaged_cache_and_no_cache_all_give_the_right_picture() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let render = |cache: &str, light: &str| {
        edit_shader(
            &folder.join("mine"),
            "common/lighting.glsl",
            "return albedo *",
            &format!("return {light} * albedo *"),
        );
        let arguments = [
            "render",
            "atlas",
            "--variant=mesh",
            "--set=technique.shaders=mine",
            "--out=a.png",
            "--validate",
        ];
        exits(0, vklab(folder, &arguments).env("VKLAB_CACHE", folder.join(cache)));
        std::fs::read(folder.join("a.png")).unwrap()
    };
    let entries =
        || Vec::from_iter(folder.join("cache").read_dir().unwrap().map(|entry| entry.unwrap().path()));
    let (bright, kept) = (render("cache", "1.0"), entries().len());
    assert!(render("cache", "1.0") == bright && kept > 0 && entries().len() == kept);
    assert!(render("cache", "0.5") != bright);

    entries().iter().for_each(|entry| write(entry, &std::fs::read(entry).unwrap()[..40]));
    assert!(render("cache", "1.0") == bright);
    assert!(render("a.png/not a folder", "1.0") == bright);
}

#[test]
fn a_kept_bake_follows_its_model_and_its_shaders() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let render = |cache: &str| {
        let set =
            ["scene.model=tree.gltf", "technique.shaders=mine", "technique.tiles=4", "scene.count=2000"];
        let mut command =
            vklab(folder, &["render", "billboards", "--quick", "--variant=tuned", "--out=a.png"]);
        exits(
            0,
            command.args(set.map(|pair| format!("--set={pair}"))).env("VKLAB_CACHE", folder.join(cache)),
        );
        std::fs::read(folder.join("a.png")).unwrap()
    };
    let edit_bake =
        |to: &str| edit_shader(&folder.join("mine"), "forest/tiles/bake_views.comp", "void main() {", to);
    write(&folder.join("tree.gltf"), square_model(1.0, 1.0));
    edit_bake("void main() {");
    let white = render("cache");
    assert!(render("cache") == white);

    write(&folder.join("tree.gltf"), square_model(1.0, 1.0).replace("[1,1,1,", "[1,0,0,"));
    let red = render("cache");
    assert!(red != white && red == render("empty"));

    edit_bake("void main() { if (thread_index() < ~0u) return;");
    assert!(render("cache") != red);
}
