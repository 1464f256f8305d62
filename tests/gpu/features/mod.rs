//! Pictures of the `features` study, drawn through its public API under validation.

mod crowd;
mod faults;
mod kinds;
mod rig;
