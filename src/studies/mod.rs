//! The shipped studies.

pub mod calibrate;
pub mod features;
pub mod forest;
pub mod impostor;
pub mod signs;
