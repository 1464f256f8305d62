//! Measuring an experiment: shuffled rounds, image error and verdicts. `docs/method.md` explains the method.

mod clocks;
pub mod flip;
mod image_error;
mod pictures;
mod preflight;
mod reference;
mod rounds;
mod run;
mod summarise;

pub use image_error::changed_pixels;
pub(crate) use preflight::preflight;
pub use reference::{Reference, ReferenceRenderer};
pub(crate) use run::{RunOptions, run};
