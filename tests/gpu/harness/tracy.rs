//! What `--tracy` opens, and that nothing is opened without it. These read Linux's `/proc`.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::{brief, manifest};

struct Seen {
    /// The local addresses of its TCP and UDP sockets, as `/proc/net` writes them.
    addresses: Vec<String>,
    has_profiler_thread: bool,
    profiled: bool,
}

/// Looks at a run while it is timing rounds.
fn watch(flags: &[&str]) -> Seen {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_vklab"));
    command.current_dir(folder.path()).args(brief(&["--set=measure.rounds=100000", "--out=out"])).args(flags);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while folder.path().join("out/frames.csv").metadata().map_or(0, |file| file.len()) < 5000 {
        assert!(child.try_wait().unwrap().is_none(), "the run ended");
        std::thread::sleep(Duration::from_millis(10));
    }

    let entries = |name: &str| {
        fs::read_dir(format!("/proc/{}/{name}", child.id())).unwrap().flatten().map(|entry| entry.path())
    };
    let open: Vec<_> = entries("fd").filter_map(|path| fs::read_link(path).ok()).collect();
    let tables = ["tcp", "tcp6", "udp", "udp6"]
        .map(|name| fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default())
        .concat();
    let sockets = tables.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let own = sockets.filter(|fields| open.contains(&format!("socket:[{}]", fields[9]).into()));
    let seen = Seen {
        addresses: own.map(|fields| fields[1].split(':').next().unwrap().to_owned()).collect(),
        has_profiler_thread: entries("task")
            .any(|task| fs::read_to_string(task.join("comm")).is_ok_and(|name| name.contains("Tracy"))),
        profiled: manifest(&folder.path().join("out"))["profiled"] == true,
    };
    child.kill().unwrap();
    child.wait().unwrap();
    seen
}

#[test]
fn without_the_flag_there_is_no_socket_and_no_thread() {
    let seen = watch(&[]);
    assert_eq!((seen.addresses.len(), seen.has_profiler_thread, seen.profiled), (0, false, false));
}

#[test]
fn with_the_flag_it_listens_on_loopback_alone() {
    let seen = watch(&["--tracy"]);
    let loopback = ["0100007F", "00000000000000000000000001000000"];
    assert!(
        !seen.addresses.is_empty()
            && seen.addresses.iter().all(|address| loopback.contains(&address.as_str())),
        "{:?}",
        seen.addresses
    );
    assert!(seen.has_profiler_thread && seen.profiled);
}
