//! A build of vklab in a process of its own, which does what another one asks: both ends of `run --against`.
//!
//! Requests and replies are lines of JSON on standard input and output. Any change to them, or to the types in them,
//! that an older build could misread needs a new [`PROTOCOL`].

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use indexmap::IndexMap;
use indicatif::ProgressBar;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::bench::{Bench, CopyRequest, Local, Pictured, TurnRequest};
use crate::console::Warnings;
use crate::experiment::Experiment;
use crate::gpu::Gpu;
use crate::results::{Effects, Manifest, Round};
use crate::snapshot::Snapshot;
use crate::{Error, Result, warn};

const PROTOCOL: &str = "1";
/// Starts each line of the protocol, since a study may print too.
const MARK: &str = "vklab-worker ";
const GREETING_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
enum Request {
    Describe(PathBuf),
    Prepare(usize),
    TakePictures(PathBuf, Effects),
    PrepareCopy(CopyRequest),
    Turn(TurnRequest),
    TakeDropped,
}

#[derive(Serialize, Deserialize)]
struct Reply<T> {
    result: Result<T>,
    warnings: Vec<String>,
}

fn send(line: &str) -> Result<()> {
    writeln!(std::io::stdout(), "\n{MARK}{line}").map_err(Error::failed)
}

/// Tells the process that started this one that it is a worker.
pub(crate) fn greet() -> Result<()> {
    send(PROTOCOL)
}

/// Answers requests until standard input ends.
pub(crate) fn serve(experiment: &Experiment, gpu: &Gpu, warnings: &Warnings) -> Result<()> {
    fn json<T: Serialize>(result: Result<T>, warnings: &Warnings) -> Result<String> {
        serde_json::to_string(&Reply { result, warnings: warnings.after(0) }).map_err(Error::failed)
    }
    let _snapshot = Snapshot::begin();
    let mut bench = Local::new(experiment, gpu, ProgressBar::hidden())?;
    for line in std::io::stdin().lines() {
        send(&match serde_json::from_str(&line.map_err(Error::failed)?).map_err(Error::failed)? {
            Request::Describe(folder) => json(bench.describe(&folder), warnings),
            Request::Prepare(case) => json(bench.prepare(case), warnings),
            Request::TakePictures(folder, effects) => json(bench.take_pictures(&folder, effects), warnings),
            Request::PrepareCopy(copy) => json(bench.prepare_copy(&copy), warnings),
            Request::Turn(turn) => json(bench.turn(&turn), warnings),
            Request::TakeDropped => json(bench.take_dropped(), warnings),
        }?)?;
    }
    Ok(())
}

struct Process {
    child: Child,
    replies: BufReader<ChildStdout>,
    /// Its standard error.
    log: File,
}

/// The next line of the protocol, unless the process has ended.
fn next_line(replies: &mut BufReader<ChildStdout>) -> Option<String> {
    let mut lines = replies.split(b'\n').map_while(Result::ok);
    lines.find_map(|line| String::from_utf8(line.strip_prefix(MARK.as_bytes())?.to_vec()).ok())
}

impl Process {
    fn start(program: &Path, arguments: &[OsString]) -> Result<Self> {
        let spawn = || -> std::io::Result<_> {
            let (log, mut command) = (tempfile::tempfile()?, Command::new(program));
            command.arg("worker").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
            Ok((command.stderr(log.try_clone()?).spawn()?, log))
        };
        let (mut child, log) = spawn().map_err(|cause| Error::input(format!("cannot run it: {cause}")))?;
        let mut replies = BufReader::new(child.stdout.take().expect("it is piped"));
        // Some other program might never answer.
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || drop(sender.send((next_line(&mut replies), replies))));
        let fault = match receiver.recv_timeout(GREETING_TIMEOUT) {
            Ok((Some(protocol), replies)) if protocol == PROTOCOL => return Ok(Self { child, replies, log }),
            Ok((Some(protocol), _)) => {
                format!("it takes turns by protocol {protocol}, and this vklab by {PROTOCOL}")
            }
            _ => "it is not a vklab that has --against".to_owned(),
        };
        let _ = child.kill().and_then(|()| child.wait());
        Err(Error::input(fault).help("run the experiment with each program, and use `vklab compare`"))
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        let line = serde_json::to_string(request).map_err(Error::input)? + "\n";
        // If this fails the process has ended, and its log says why.
        let _ = self.child.stdin.as_mut().map(|stdin| stdin.write_all(line.as_bytes()));
        let Some(line) = next_line(&mut self.replies) else { return Err(self.why_it_ended()) };
        let Reply { result, warnings } = serde_json::from_str(&line).map_err(Error::failed)?;
        warnings.into_iter().for_each(warn);
        result
    }

    fn why_it_ended(&mut self) -> Error {
        let (status, mut log) = (self.child.wait(), Vec::new());
        let _ = self.log.rewind().and_then(|()| self.log.read_to_end(&mut log));
        let log = String::from_utf8_lossy(&log);
        match (status, log.split_once("error: ")) {
            (Ok(status), Some((_, error))) if status.code() == Some(2) => Error::input(error.trim_end()),
            (Ok(status), _) => Error::failed(format!("it ended with {status}\n{log}").trim_end()),
            (Err(cause), _) => Error::failed(cause),
        }
    }

    /// Lets it close its device, which may bring a last message from validation.
    fn finish(&mut self) -> Result<()> {
        if self.child.wait().is_ok_and(|status| status.success()) { Ok(()) } else { Err(self.why_it_ended()) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes its standard input, which ends it.
        let _ = self.child.wait();
    }
}

/// A build in another process. A process has a bias of its own, so each copy gets a new one.
pub(super) struct Worker {
    program: PathBuf,
    arguments: Vec<OsString>,
    process: Process,
    /// What the first process said of itself.
    first: Manifest,
}

impl Worker {
    pub fn start(program: &Path, arguments: &[OsString]) -> Result<Self> {
        let start = || -> Result<_> {
            let mut process = Process::start(program, arguments)?;
            Ok((process.ask(&Request::Describe(".".into()))?, process))
        };
        let (first, process) = start().map_err(|error| error.context(program.display()))?;
        Ok(Self { program: program.to_owned(), arguments: arguments.to_vec(), process, first })
    }

    fn ask<T: DeserializeOwned>(&mut self, request: Request) -> Result<T> {
        self.process.ask(&request).map_err(|error| error.context(self.program.display()))
    }

    fn restart(&mut self) -> Result<()> {
        self.process.finish().map_err(|error| error.context(self.program.display()))?;
        let fresh = Self::start(&self.program, &self.arguments)?;
        if let Some(change) = fresh.first.differences(&self.first).first() {
            return Err(Error::file(
                &self.program,
                format!("{} has changed since the run began", change.what),
            ));
        }
        *self = fresh;
        Ok(())
    }
}

impl Bench for Worker {
    fn describe(&mut self, folder: &Path) -> Result<Manifest> {
        self.ask(Request::Describe(folder.into()))
    }

    fn prepare(&mut self, case: usize) -> Result<()> {
        self.ask(Request::Prepare(case))
    }

    fn take_pictures(&mut self, folder: &Path, effects: Effects) -> Result<Pictured> {
        self.ask(Request::TakePictures(folder.into(), effects))
    }

    fn prepare_copy(&mut self, copy: &CopyRequest) -> Result<IndexMap<String, f64>> {
        self.restart()?;
        self.ask(Request::PrepareCopy(copy.clone()))
    }

    fn turn(&mut self, turn: &TurnRequest) -> Result<Round> {
        self.ask(Request::Turn(turn.clone()))
    }

    fn take_dropped(&mut self) -> Result<Vec<(String, Error)>> {
        self.ask(Request::TakeDropped)
    }
}
