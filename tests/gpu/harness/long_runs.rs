//! Runs that are killed, run out of disk, or are spread over machines.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use rand::{RngExt, SeedableRng};

use super::{brief, column, manifest, rows};
use crate::support::{exits, notes, vklab};

fn sweep<'a>(more: &[&'a str]) -> Vec<&'a str> {
    brief(&[&["--only=double", "--set=measure.rounds=12", "--set=scene.steps=[100,200,300]"], more].concat())
}

/// Every file's rows, less what depends on the clock.
fn untimed_rows(out: &Path) -> Vec<Vec<String>> {
    let is_timed = |column: &str| {
        ["_ms", "speedup", "verdict", "settle", "bound", "order", "tries"]
            .iter()
            .any(|part| column.contains(part))
    };
    let all = ["frames.csv", "passes.csv", "turns.csv", "views.csv", "summary.csv"]
        .into_iter()
        .flat_map(|name| rows(&out.join(name)));
    all.map(|row| row.into_iter().filter(|(column, _)| !is_timed(column)).map(|(_, cell)| cell).collect())
        .collect()
}

fn frame_bytes(out: &Path) -> u64 {
    out.join("frames.csv").metadata().map_or(0, |file| file.len())
}

#[test]
fn a_run_killed_again_and_again_ends_with_the_rows_of_a_whole_one() {
    let folder = tempfile::tempdir().unwrap();
    let (whole, killed) = (folder.path().join("whole"), folder.path().join("killed"));
    exits(0, &mut vklab(folder.path(), &sweep(&["--out=whole"])));

    let mut random = rand_pcg::Pcg32::seed_from_u64(1);
    let mut interruptions = 0;
    for tenth in [0, 1, 3, 4, 6, 7] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vklab"));
        command
            .current_dir(folder.path())
            .args(sweep(&["--out=killed", "--resume"]))
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        while (!killed.join("run.json").exists() || frame_bytes(&killed) < frame_bytes(&whole) * tenth / 10)
            && child.try_wait().unwrap().is_none()
        {
            std::thread::sleep(Duration::from_micros(200));
        }
        std::thread::sleep(Duration::from_micros(random.random_range(0..3000)));
        child.kill().unwrap();
        child.wait().unwrap();
        interruptions += usize::from(manifest(&killed)["complete"] == false);
    }
    assert!(interruptions >= 3);

    let changed =
        exits(2, &mut vklab(folder.path(), &sweep(&["--out=killed", "--resume", "--set=measure.frames=2"])));
    assert!(changed.contains("measure.frames was 3, and is now 2"), "{changed}");
    let early = rows(&killed.join("frames.csv"))[..9].to_vec();
    exits(0, &mut vklab(folder.path(), &sweep(&["--out=killed", "--resume"])));
    assert_eq!(untimed_rows(&killed), untimed_rows(&whole));
    assert_eq!(rows(&killed.join("frames.csv"))[..9], early);
    assert!(!killed.join("progress.json").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_can_write_no_more_keeps_whole_rounds_and_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out");
    exits(0, &mut vklab(folder.path(), &["init", "."]));
    let endless = ["--set=measure.rounds=100000", "--set=scene.passes=40", "--set=technique.shaders=shaders"];
    let arguments = sweep(&[&["--out=out", "--resume"], &endless[..]].concat());
    // To the program, a limit on a file's size is a disk that fills in the middle of a write. It is set only once
    // rounds are being written, since newer lavapipes keep their memory in a file.
    let run_until_full = || {
        let (before, mut command) = (frame_bytes(&out), Command::new("bash"));
        command.current_dir(folder.path()).args([
            "-c",
            "trap '' XFSZ; exec \"$0\" \"$@\"",
            env!("CARGO_BIN_EXE_vklab"),
        ]);
        let mut child = command.args(&arguments).stderr(Stdio::piped()).spawn().unwrap();
        while frame_bytes(&out) <= before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        let limit =
            format!("--fsize={}", out.join("passes.csv").metadata().map_or(0, |file| file.len()) + 50_000);
        assert!(
            Command::new("prlimit")
                .args([&limit, "--pid", &child.id().to_string()])
                .status()
                .unwrap()
                .success()
        );
        let ended = child.wait_with_output().unwrap();
        assert!(
            ended.status.code() == Some(2) && String::from_utf8_lossy(&ended.stderr).contains("passes.csv"),
            "{ended:?}"
        );
        let frames = rows(&out.join("frames.csv"));
        assert!(frames.len().is_multiple_of(9) && rows(&out.join("passes.csv")).len() == frames.len() * 40);
        frames
    };
    let kept = run_until_full();

    let shader = folder.path().join("shaders/calibrate/work.comp");
    let source = std::fs::read_to_string(&shader).unwrap();
    std::fs::write(&shader, format!("{source}// edited\n")).unwrap();
    assert!(exits(2, &mut vklab(folder.path(), &arguments)).contains("calibrate/work.comp was"));
    std::fs::write(&shader, source).unwrap();

    let record = std::fs::read_to_string(out.join("run.json")).unwrap();
    std::fs::write(out.join("run.json"), record.replace("\"driver\": \"", "\"driver\": \"older ")).unwrap();
    assert!(exits(2, &mut vklab(folder.path(), &arguments)).contains("driver was older"));
    std::fs::write(out.join("run.json"), record).unwrap();

    let resumed = run_until_full();
    assert!(!kept.is_empty() && resumed.len() > kept.len() && resumed.starts_with(&kept));
    assert!(resumed.iter().enumerate().all(|(at, row)| row["round"] == (at / 9).to_string()));
}

#[test]
fn shards_share_out_whole_cases() {
    let folder = tempfile::tempdir().unwrap();
    let cases = |shard: &str| {
        let out = folder.path().join(shard);
        exits(0, &mut vklab(folder.path(), &sweep(&["--shard", shard, "--out", shard])));
        (column(&out.join("summary.csv"), "case").concat(), manifest(&out)["experiment_hash"].clone())
    };
    let [first, second, empty] = ["1/2", "2/2", "4/4"].map(cases);
    assert_eq!([first.0, second.0, empty.0], ["000222", "111", ""]);
    assert_eq!(first.1, second.1);
    assert!(notes(&folder.path().join("4/4")).contains("Shard 4/4 has no case to measure"));
}

#[test]
fn a_record_larger_than_any_experiment_is_read_back() {
    let folder = tempfile::tempdir().unwrap();
    let lines = "['The harbour is', 'two hundred', 'blocks north', 'of this sign']";
    let sign =
        |at: u32| format!("{{ at = [{}, 0, {}], front = {lines}, back = {lines} }},\n", at % 400, at / 400);
    let signs: String = (0..110_000).map(sign).collect();
    let measure = "measure = { size = [16, 16], rounds = 1, frames = 1, views = 0, warm_up_ms = 0 }";
    let experiment = format!("study = 'signs'\n{measure}\nvariant.a.text = false\nscene.signs = [{signs}]");
    std::fs::write(folder.path().join("many.toml"), experiment).unwrap();
    exits(0, &mut vklab(folder.path(), &["run", "many.toml", "--out=out"]));
    assert!(folder.path().join("out/run.json").metadata().unwrap().len() > 32 << 20);
    exits(0, &mut vklab(folder.path(), &["compare", "out", "out"]));
}
