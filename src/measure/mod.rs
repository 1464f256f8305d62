//! Measuring an experiment: shuffled rounds, image error and verdicts. `docs/method.md` explains the method.

mod clocks;
mod effects;
pub mod flip;
mod image_error;
mod limits;
mod lineup;
mod notes;
pub(crate) mod picture_verdict;
mod pictures;
mod preflight;
mod reference;
mod rounds;
mod run;
mod shader_folder;
mod summarise;

pub(crate) use effects::camera_warnings;
pub use image_error::changed_pixels;
pub(crate) use image_error::is_same_but_for_rounding;
pub(crate) use preflight::preflight;
pub use reference::{Reference, ReferenceRenderer};
pub(crate) use run::{RunOptions, run};
