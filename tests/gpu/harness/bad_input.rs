//! Bad input exits with 2, names its cause, and leaves nothing behind.

use super::brief;
use crate::support::{exits, vklab};

#[test]
fn mistakes_are_named_before_anything_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    std::fs::create_dir_all(folder.path().join("edited/calibrate")).unwrap();
    write("edited/calibrate/work.comp", b"#version 460\nvoid main() { oops }");
    write("broken.toml", b"study = \"calibrate\"\n[variant.a\n");
    write("utf16.toml", b"\xff\xfes\0t\0");
    write("damaged.glb", b"glTF\x02\0\0\0 and no more");
    write("future.json", b"{\"format\": 999}");

    let forest = |set| vec!["run", "billboards", "--quick", "--set", set];
    let cases = [
        (vec!["run", "calibrat"], "did you mean `calibrate`"),
        (vec!["run", "missing/calibrate.toml"], "missing/calibrate.toml: no such file"),
        (vec!["run", "broken.toml"], "broken.toml:2"),
        (vec!["run", "utf16.toml"], "save it as UTF-8"),
        (vec!["run", "future.json"], "upgrade vklab"),
        (brief(&["--only=duble"]), "did you mean `double`"),
        (brief(&["--device=abacus"]), "unknown device `abacus`"),
        (brief(&["--set=measure.size=[0,0]"]), "from 1 to 16384"),
        (brief(&["--set=scene.count=1e15"]), "`scene.count` must be"),
        (brief(&["--set=technique.defines.WORKGROUP_SIZ=8"]), "did you mean `WORKGROUP_SIZE`"),
        (brief(&["--set=variant.double.shaders=edited/calibrate"]), "replaces no shipped shader"),
        (brief(&["--set=variant.double.shaders=edited"]), "edited/calibrate/work.comp:2"),
        (brief(&["--shard=0/2"]), "K from 1 to N"),
        (brief(&["--out=broken.toml"]), "cannot make this folder"),
        (forest("scene.count=0"), "`scene.count` must be"),
        (forest("scene.model=absent.glb"), "absent.glb: no such file"),
        (forest("scene.model=['builtin:pine', 'damaged.glb']"), "damaged.glb"),
        (vec!["render", "calibrate", "--variant=bse", "--out=a.png"], "did you mean `base`"),
        (vec!["render", "calibrate", "--out=a.txt"], "must end in .png"),
        (vec!["compare", "edited", "edited"], "run.json"),
    ];
    for (arguments, cause) in cases {
        let printed = exits(2, &mut vklab(folder.path(), &arguments));
        assert!(printed.contains(cause), "{arguments:?} printed {printed}");
        assert!(!folder.path().join("results").exists(), "{arguments:?} left a folder");
    }
}

#[test]
fn a_folder_that_holds_a_run_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    exits(0, &mut vklab(folder.path(), &brief(&["--out=out"])));
    let frames = || std::fs::read(folder.path().join("out/frames.csv")).unwrap();
    let before = frames();
    assert!(exits(2, &mut vklab(folder.path(), &brief(&["--out=out"]))).contains("already holds a run"));
    assert!(exits(0, &mut vklab(folder.path(), &brief(&["--out=out", "--resume"]))).contains("plus_10"));
    assert_eq!(frames(), before);
}

#[test]
fn no_driver_is_said_plainly() {
    let folder = tempfile::tempdir().unwrap();
    for arguments in [vec!["devices"], brief(&[])] {
        let mut command = vklab(folder.path(), &arguments);
        assert!(
            exits(2, command.env("VK_ICD_FILENAMES", "none").env("VK_DRIVER_FILES", "none"))
                .contains("no Vulkan driver")
        );
    }
}

#[test]
fn a_sweep_whose_last_case_cannot_fit_in_memory_does_not_start() {
    let folder = tempfile::tempdir().unwrap();
    let many = (0..250).map(|number| format!("[variant.v{number}]\n")).collect::<String>();
    std::fs::write(folder.path().join("big.toml"), format!("study = 'calibrate'\n{many}")).unwrap();
    let printed =
        exits(2, &mut vklab(folder.path(), &["run", "big.toml", "--set=measure.size=[[8,8],[16384,16384]]"]));
    assert!(printed.contains("not enough memory: the case with measure.size = [16384, 16384]"), "{printed}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_cap_on_the_address_space_is_heeded() {
    let folder = tempfile::tempdir().unwrap();
    let mut capped = assert_cmd::Command::new("bash");
    capped.current_dir(folder.path()).args([
        "-c",
        "ulimit -v 3000000; exec \"$0\" \"$@\"",
        env!("CARGO_BIN_EXE_vklab"),
    ]);
    assert!(exits(2, capped.args(brief(&["--set=measure.size=[5000,5000]"]))).contains("not enough memory"));
}
