//! A result folder that a spreadsheet has saved gives the same answer, or a message that names the cause.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{brief, column, probe};
use crate::support::{copy_folder, exits, vklab, write};

type Change = fn(&str) -> String;

fn with_rows(text: &str, change: impl Fn(&mut Vec<&str>)) -> String {
    let (header, rows) = text.split_once('\n').unwrap();
    let mut rows = Vec::from_iter(rows.lines());
    change(&mut rows);
    format!("{header}\n{}\n", rows.join("\n"))
}

fn with_cells(text: &str, change: impl Fn(Vec<&str>) -> Vec<&str>) -> String {
    text.lines().map(|line| change(line.split(',').collect()).join(",") + "\n").collect()
}

const HARMLESS: [Change; 6] = [
    |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
    |text| text.trim_end().into(),
    |text| with_rows(text, |rows| rows.sort_by_key(|row| row.chars().rev().collect::<String>())),
    |text| with_cells(text, |cells| cells.into_iter().rev().collect()),
    |text| text.replace(",0.0,", ",0,").replace(",true,", ",TRUE,").replace(",false,", ",FALSE,"),
    |text| format!("{text},,,,,\n\n"),
];

fn change_tables(folder: &Path, change: Change) {
    for file in contents(folder)
        .into_keys()
        .filter(|file| file.extension().is_some_and(|extension| extension == "csv"))
    {
        write(&file, change(&std::fs::read_to_string(&file).unwrap()));
    }
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    files.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

#[test]
fn compare_gives_the_same_answer_or_names_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let sweep = [
        "--only=double",
        "--set=technique.timers=[true, false]",
        "--set=measure.tolerance=[0, 0.5]",
        "--out=old",
    ];
    exits(0, &mut vklab(folder.path(), &brief(&sweep)));
    let compare = |status, change| {
        copy_folder(&folder.path().join("old"), &folder.path().join("new"));
        change_tables(&folder.path().join("new"), change);
        exits(status, &mut vklab(folder.path(), &["compare", "old", "new"]))
    };
    let clean = compare(0, |text| text.into());
    // Sums in another order may round to the other side of zero.
    let plain = |printed: String| printed.replace("-0.0%", "+0.0%");
    for change in HARMLESS {
        assert_eq!(plain(compare(0, change)), plain(clean.clone()));
    }

    let harmful: [(Change, &str); 5] = [
        (|text| text.replace(',', ";").replace('.', ","), "separated by semicolons"),
        (|text| text.replace("double", "Double"), "`Double` in case 0"),
        (
            |text| {
                if text.contains("round,frame,frame_ms") {
                    with_rows(text, |rows| rows.truncate(100))
                } else {
                    text.into()
                }
            },
            "7 of the 9 frames",
        ),
        (|text| with_rows(text, |rows| rows.push(rows[0])), "two rows"),
        (|text| text.replace("\n0,base,0,1,", "\n0,base,0,one,"), "line 3: `frame` cannot be \"one\""),
    ];
    for (change, cause) in harmful {
        let printed = compare(2, change);
        assert!(printed.contains(cause) && printed.contains(".csv"), "{printed}");
    }
}

#[test]
fn resuming_finishes_the_run_or_changes_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let (out, stopped) = (folder.path().join("out"), folder.path().join("stopped"));
    // Each case prepares three for its pictures and two for each round. So the second stops before its fourth round.
    let run = || probe::run(folder.path(), "", &["measure.rounds=[2, 4]"]);
    probe::LOST_AFTER.set(Some(7 + 9));
    run().unwrap_err();
    probe::LOST_AFTER.set(None);
    copy_folder(&out, &stopped);
    let restore = |change: Change| {
        std::fs::remove_dir_all(&out).unwrap();
        copy_folder(&stopped, &out);
        change_tables(&out, change);
    };
    let earlier = column(&stopped.join("frames.csv"), "frame_ms");
    assert_eq!(earlier.len(), 20);

    let cut_short: Change = |text| format!("{text}1,pla");
    for change in HARMLESS.into_iter().chain([cut_short]) {
        restore(change);
        run().unwrap();
        let all = column(&out.join("frames.csv"), "frame_ms");
        assert!(all.len() == 24 && earlier.iter().all(|ms| all.contains(ms)));
        assert_eq!(column(&out.join("summary.csv"), "case").concat(), "0011");
    }

    let harmful: [(Change, &str); 3] = [
        (|text| text.replace(',', ";"), "separated by semicolons"),
        (
            |text| {
                if text.contains("verdict") {
                    text.into()
                } else {
                    with_rows(text, |rows| drop(rows.drain(..1)))
                }
            },
            "added, removed or rounded",
        ),
        (
            |text| if text.contains("verdict") { text.into() } else { text.replace('\n', ",mine\n") },
            "gained the column `mine`",
        ),
    ];
    for (change, cause) in harmful {
        restore(change);
        let before = contents(&out);
        let error = run().unwrap_err();
        assert!(error.message().contains(cause), "{error}");
        assert!(contents(&out) == before);
    }
}
