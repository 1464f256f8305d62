//! Triangle models: what they hold, how glTF files become them, and how they are drawn.

mod data;

pub use data::{Alpha, Bounds, Material, Model, Part, Sphere, Texture, Vertex, Wrap};
