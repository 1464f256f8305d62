//! A Vulkan testbed that tells which way of drawing something is faster, by how much, how surely, and
//! what it costs in picture quality.

mod error;
pub mod measure;
pub mod scene;
pub mod studies;
mod viewer;

pub use error::{Error, ErrorKind, Place, Result};
