//! The terminal: results on standard output, and warnings and progress on standard error.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::io::Write;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use indexmap::IndexSet;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
/// The parts that each step of a progress bar has.
const STEP: u64 = 1000;

/// The warnings that each [`Warnings`] has heard, by its thread.
static HEARD: LazyLock<Mutex<HashMap<ThreadId, IndexSet<String>>>> = LazyLock::new(Mutex::default);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Prints a warning, unless the same one has been printed already. During a run, it also goes into `run.json`.
pub fn warn(message: impl Display) {
    static SAID: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);
    let message = message.to_string();
    let mut heard = lock(&HEARD);
    // A worker thread does not know whose work it is doing, so its warnings go to all.
    let own = Some(thread::current().id()).filter(|thread| heard.contains_key(thread));
    for (_, warnings) in heard.iter_mut().filter(|(thread, _)| own.is_none_or(|own| own == **thread)) {
        warnings.insert(message.clone());
    }
    if lock(&SAID).insert(message.clone()) {
        say(format!("warning: {message}"));
    }
}

/// Collects the warnings of the work that this thread does, for as long as it lives.
pub(crate) struct Warnings(ThreadId);

impl Warnings {
    pub fn collect() -> Self {
        let thread = thread::current().id();
        lock(&HEARD).insert(thread, IndexSet::new());
        Self(thread)
    }

    /// The warnings so far, less the first `skipped`.
    pub fn after(&self, skipped: usize) -> Vec<String> {
        lock(&HEARD)[&self.0][skipped..].iter().cloned().collect()
    }
}

impl Drop for Warnings {
    fn drop(&mut self) {
        lock(&HEARD).remove(&self.0);
    }
}

/// Prints a line to standard error, above any progress bar.
pub(crate) fn say(message: impl Display) {
    let _ = BARS.suspend(|| writeln!(std::io::stderr(), "{}", printable(message)));
}

/// Prints a result to standard output. A reader that has gone, as `head` does, is no fault.
pub(crate) fn print(result: impl Display) {
    let _ = writeln!(std::io::stdout(), "{}", printable(result));
}

/// Users' text must not steer the terminal.
fn printable(text: impl Display) -> String {
    text.to_string().replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), "\u{fffd}")
}

/// A bar that is redrawn only when told, so that no thread wakes while frames are timed.
pub(crate) fn progress_bar(steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:24} {elapsed:>3}  {prefix}: {wide_msg}")
        .expect("the template is valid");
    BARS.add(ProgressBar::new(steps as u64 * STEP).with_style(style).with_finish(ProgressFinish::AndClear))
}

/// Moves a bar to the start of a step. Where no bar can be shown, as in a log, this prints a line.
pub(crate) fn begin_step(bar: &ProgressBar, step: usize, heading: &str, detail: &str) {
    bar.set_position(step as u64 * STEP);
    bar.set_prefix(heading.to_owned());
    if bar.is_hidden() {
        say(format!("{heading}  {detail}").trim_end());
    }
}

/// Moves a bar on within its step.
pub(crate) fn show_part(bar: &ProgressBar, part: f64, message: String) {
    bar.set_position(bar.position() / STEP * STEP + ((part * STEP as f64) as u64).min(STEP - 1));
    bar.set_message(message);
}
