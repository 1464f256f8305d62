//! Tests of the harness, whatever the study.

mod bad_input;
mod commands;
mod device;
mod long_runs;
mod pictures;
mod probe;
mod tracy;

use std::collections::BTreeMap;
use std::path::Path;

/// A run of `calibrate` that takes a moment.
const BRIEF: &[&str] =
    &["run", "calibrate", "--set=scene.count=64", "--set=measure.rounds=3", "--set=measure.warm_up_ms=0"];

fn brief<'a>(more: &[&'a str]) -> Vec<&'a str> {
    [BRIEF, more].concat()
}

fn rows(path: &Path) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

fn column(path: &Path, name: &str) -> Vec<String> {
    rows(path).into_iter().map(|row| row[name].clone()).collect()
}

fn manifest(folder: &Path) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(folder.join("run.json")).unwrap()).unwrap()
}
