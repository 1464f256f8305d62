//! Timing and image error.

pub mod flip;
