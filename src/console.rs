//! The terminal: results on standard output, and warnings and progress on standard error.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::Write;
use std::sync::{LazyLock, Mutex, PoisonError};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
/// The parts that each step of a progress bar has.
const STEP: u64 = 1000;

/// Prints a warning, unless the same one has been printed already.
pub fn warn(message: impl Display) {
    static SAID: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);
    if SAID.lock().unwrap_or_else(PoisonError::into_inner).insert(message.to_string()) {
        say(format!("warning: {message}"));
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
pub(crate) fn show_round(bar: &ProgressBar, round: u32, rounds: u32) {
    bar.set_position(bar.position() / STEP * STEP + STEP * u64::from(round) / u64::from(rounds));
    bar.set_message(format!("round {} of {rounds}", round + 1));
}
