//! Tests that need a Vulkan driver. They run with validation on, and fail without one.

mod broken;
mod features;
mod forest;
mod harness;
mod impostor;
mod shipped;
mod signs;
mod support;
mod switches;
mod viewer;
mod world;
