//! Standard error: warnings and progress, which must not draw over each other.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::{LazyLock, Mutex, PoisonError};

use indicatif::MultiProgress;

pub(crate) static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Prints a warning, unless the same one has been printed already.
pub fn warn(message: impl Display) {
    static SAID: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);
    if SAID.lock().unwrap_or_else(PoisonError::into_inner).insert(message.to_string()) {
        BARS.suspend(|| eprintln!("warning: {message}"));
    }
}
