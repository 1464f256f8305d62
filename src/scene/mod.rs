//! What studies draw with: cameras, frames, models, impostors, landscape and text.

mod camera;
pub mod colour;
mod frame;
pub mod impostor;
pub mod landscape;
pub mod model;
pub mod text;
pub mod trees;
mod view;

pub use camera::{Camera, CameraPath, Moment, PathKind, Stage};
pub use frame::{BACKGROUND, Frame, Target};
pub use view::{Frustum, View};
