//! The two sides of a barrier.

use ash::vk::{AccessFlags2 as Mask, ImageLayout as Layout, PipelineStageFlags2 as Stage};

/// A use of memory: the stages, what they do, and the layout that an image needs for it.
///
/// Uses combine with `|`. An image then takes the `GENERAL` layout, unless both agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The pipeline stages.
    pub stages: Stage,
    /// The kinds of read and write.
    pub mask: Mask,
    /// The image layout. Buffers ignore it.
    pub layout: Layout,
}

const fn access(stages: Stage, masks: [Mask; 2], layout: Layout) -> Access {
    Access { stages, mask: Mask::from_raw(masks[0].as_raw() | masks[1].as_raw()), layout }
}

const READ: [Mask; 2] = [Mask::SHADER_READ, Mask::UNIFORM_READ];
const READ_WRITE: [Mask; 2] = [Mask::SHADER_READ, Mask::SHADER_WRITE];
const ALL: [Mask; 2] = [Mask::MEMORY_READ, Mask::MEMORY_WRITE];

impl Access {
    /// As the first side of an image barrier: waits for everything, and throws the contents away.
    pub const DISCARD: Self = access(Stage::ALL_COMMANDS, ALL, Layout::UNDEFINED);
    /// Everything. Always right, and often slow.
    pub const ANY: Self = access(Stage::ALL_COMMANDS, ALL, Layout::GENERAL);
    /// The source of a copy or a blit.
    pub const COPY_FROM: Self =
        access(Stage::ALL_TRANSFER, [Mask::TRANSFER_READ; 2], Layout::TRANSFER_SRC_OPTIMAL);
    /// The destination of a copy, a blit, a fill or a clear.
    pub const COPY_TO: Self =
        access(Stage::ALL_TRANSFER, [Mask::TRANSFER_WRITE; 2], Layout::TRANSFER_DST_OPTIMAL);
    /// Storage buffers and images that a compute shader reads and writes.
    pub const COMPUTE: Self = access(Stage::COMPUTE_SHADER, READ_WRITE, Layout::GENERAL);
    /// Buffers that a compute shader reads, and images that it samples.
    pub const COMPUTE_READ: Self = access(Stage::COMPUTE_SHADER, READ, Layout::SHADER_READ_ONLY_OPTIMAL);
    /// The arguments of an indirect draw or dispatch.
    pub const INDIRECT: Self =
        access(Stage::DRAW_INDIRECT, [Mask::INDIRECT_COMMAND_READ; 2], Layout::GENERAL);
    /// Vertex and index buffers.
    pub const VERTEX_INPUT: Self =
        access(Stage::VERTEX_INPUT, [Mask::VERTEX_ATTRIBUTE_READ, Mask::INDEX_READ], Layout::GENERAL);
    /// What a vertex shader reads.
    pub const VERTEX_READ: Self = access(Stage::VERTEX_SHADER, READ, Layout::SHADER_READ_ONLY_OPTIMAL);
    /// What task and mesh shaders read.
    pub const MESH_READ: Self =
        access(Stage::PRE_RASTERIZATION_SHADERS, READ, Layout::SHADER_READ_ONLY_OPTIMAL);
    /// What a fragment shader reads.
    pub const FRAGMENT_READ: Self = access(Stage::FRAGMENT_SHADER, READ, Layout::SHADER_READ_ONLY_OPTIMAL);
    /// Storage buffers and images that a fragment shader reads and writes.
    pub const FRAGMENT: Self = access(Stage::FRAGMENT_SHADER, READ_WRITE, Layout::GENERAL);
    /// What any shader reads or samples.
    pub const SAMPLED: Self = access(Stage::ALL_COMMANDS, READ, Layout::SHADER_READ_ONLY_OPTIMAL);
    /// A colour attachment.
    pub const COLOUR: Self = access(
        Stage::COLOR_ATTACHMENT_OUTPUT,
        [Mask::COLOR_ATTACHMENT_READ, Mask::COLOR_ATTACHMENT_WRITE],
        Layout::COLOR_ATTACHMENT_OPTIMAL,
    );
    /// A depth attachment.
    pub const DEPTH: Self = access(
        Stage::from_raw(Stage::EARLY_FRAGMENT_TESTS.as_raw() | Stage::LATE_FRAGMENT_TESTS.as_raw()),
        [Mask::DEPTH_STENCIL_ATTACHMENT_READ, Mask::DEPTH_STENCIL_ATTACHMENT_WRITE],
        Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
    );
    /// A swapchain image that is handed to the window.
    pub const PRESENT: Self = access(Stage::ALL_COMMANDS, [Mask::NONE; 2], Layout::PRESENT_SRC_KHR);
    pub(super) const HOST: Self = access(Stage::HOST, [Mask::HOST_READ; 2], Layout::GENERAL);
}

impl std::ops::BitOr for Access {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        let layout = if self.layout == other.layout { self.layout } else { Layout::GENERAL };
        Self { stages: self.stages | other.stages, mask: self.mask | other.mask, layout }
    }
}
