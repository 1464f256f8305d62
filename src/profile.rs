//! Tracy. Nothing here costs more than one atomic load until [`start`] is called.

use std::panic::Location;

use tracy_client::{Client, Span};

/// Opens a CPU zone, which closes when the result is dropped.
#[track_caller]
#[must_use]
pub fn zone(name: &str) -> Option<Span> {
    let caller = Location::caller();
    Some(Client::running()?.span_alloc(Some(name), "", caller.file(), caller.line(), 0))
}

/// Starts serving the profile on loopback.
pub fn start() {
    Client::start();
}

/// Whether the profile is being served.
pub fn is_on() -> bool {
    Client::is_running()
}
