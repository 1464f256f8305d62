//! What the boards and the text both give their shaders.

use glam::Vec3;

use super::sign::{BOUNDING_RADIUS, Sign, VIEW_DISTANCE};
use crate::gpu::{Buffer, Defines, Gpu, Rendering, vk};
use crate::{Result, shader_struct};

/// Invocations in a workgroup of a culling shader.
pub const WORKGROUP_SIZE: u32 = 64;

/// The constants of `signs/sign.glsl`.
pub fn defines() -> Defines {
    Defines::new()
        .with("WORKGROUP_SIZE", WORKGROUP_SIZE)
        .with("MAX_PARTS", super::boards::MAX_PARTS)
        .with("VIEW_DISTANCE", VIEW_DISTANCE)
        .with("BOUNDING_RADIUS", BOUNDING_RADIUS)
}

shader_struct! {
    /// Where a sign is.
    pub struct Placement {
        centre: Vec3,
        /// The rotation in the low four bits, and the kind above them.
        pose: u32,
    }
}

impl From<&Sign> for Placement {
    fn from(sign: &Sign) -> Self {
        Self { centre: sign.centre(), pose: u32::from(sign.rotation) | (sign.kind as u32) << 4 }
    }
}

/// Indices that make two triangles of every four vertices: top left, bottom left, top right, bottom right.
pub struct QuadIndices(Buffer);

impl QuadIndices {
    pub fn new(gpu: &Gpu, quads: usize) -> Result<Self> {
        let indices: Vec<_> =
            (0..quads as u32).map(|quad| [0, 1, 2, 2, 1, 3].map(|at| 4 * quad + at)).collect();
        Buffer::with_data(gpu, "quad indices", &indices).map(Self)
    }

    pub fn bind(&self, rendering: &Rendering<'_>) {
        rendering.index_buffer(&self.0, vk::IndexType::UINT32);
    }
}

shader_struct! {
    /// A `VkDrawIndexedIndirectCommand`.
    pub struct IndexedDraw {
        pub index_count: u32,
        pub instance_count: u32,
        pub first_index: u32,
        pub vertex_offset: i32,
        pub first_instance: u32,
    }
}

impl IndexedDraw {
    /// One instance of no quads, for a shader to add to.
    pub const EMPTY: Self =
        Self { index_count: 0, instance_count: 1, first_index: 0, vertex_offset: 0, first_instance: 0 };
}

#[test]
fn the_structs_match_their_glsl() {
    crate::gpu::check_layout::<Placement>("signs/sign.glsl", &defines()).unwrap();
    crate::gpu::check_layout::<IndexedDraw>("signs/sign.glsl", &defines()).unwrap();
}
