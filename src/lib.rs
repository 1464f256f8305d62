//! A Vulkan testbed that tells which way of drawing something is faster, by how much, how surely, and
//! what it costs in picture quality.

mod console;
mod error;
mod files;
pub mod gpu;
pub mod measure;
pub mod profile;
pub mod scene;
pub mod studies;
pub mod study;
mod viewer;

pub use console::warn;
pub use error::{Error, ErrorKind, Place, Result};
