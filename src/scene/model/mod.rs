//! Triangle models: what they hold, how glTF files become them, and how they are drawn.

mod data;
mod gltf;

use std::path::Path;

pub use data::{Alpha, Bounds, Material, Model, Part, Sphere, Texture, Vertex, Wrap};

use crate::Result;

impl Model {
    /// Opens a `.gltf` or `.glb` file, or grows the tree that `builtin:NAME` names from `seed`.
    pub fn open(source: &Path, seed: u64) -> Result<Self> {
        match source.to_str().and_then(|source| source.strip_prefix("builtin:")) {
            Some(name) => super::trees::builtin(name, seed),
            None => gltf::load(source),
        }
    }
}
