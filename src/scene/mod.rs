//! What studies draw with: cameras, frames, models, impostors, landscape and text.

mod camera;
pub mod colour;
mod frame;
pub mod impostor;
pub mod landscape;
pub mod model;
mod overdraw;
pub mod text;
pub mod trees;
mod view;

pub use camera::{Camera, CameraPath, Moment, PathKind, Stage};
pub use frame::{BACKGROUND, Frame, Target};
pub(crate) use overdraw::OverdrawLegend;
pub use view::{Frustum, View};
