//! What studies draw with: cameras, models, impostors, landscape and text.

pub mod impostor;
pub mod landscape;
pub mod model;
pub mod text;
pub mod trees;
