//! Records the commit that the binary is built from, and rebuilds it when an embedded file changes.

use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() {
    for embedded in ["shaders", "experiments", "scripts"] {
        println!("cargo::rerun-if-changed={embedded}");
    }
    println!("cargo::rustc-env=VKLAB_PROFILE={}", std::env::var("PROFILE").unwrap_or_default());

    // An unpacked crate may sit inside somebody else's repository, whose commit is not ours.
    if git(&["rev-parse", "--show-prefix"]).is_some_and(|prefix| prefix.is_empty()) {
        println!("cargo::rerun-if-changed=src");
        if let Some(log) = git(&["rev-parse", "--git-path", "logs/HEAD"]) {
            println!("cargo::rerun-if-changed={log}");
        }
        if let Some(commit) = git(&["describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"]) {
            println!("cargo::rustc-env=VKLAB_COMMIT={commit}");
        }
    }
}
