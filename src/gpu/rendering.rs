//! A dynamic rendering scope, and the draws inside it.

use std::ops::{Deref, Range};

use ash::vk;
use glam::{UVec2, Vec4};

use super::counters::DeviceCount;
use super::{Commands, ImageView, Pass, Slice};
use crate::Result;

/// What an attachment holds when rendering begins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load {
    /// What it held before.
    Keep,
    /// This linear colour, or for depth its `x`.
    Clear(Vec4),
    /// Anything, since every pixel is about to be written.
    DontCare,
}

/// An image that is drawn into. It must be in [`Access::COLOUR`](super::Access::COLOUR) or
/// [`Access::DEPTH`](super::Access::DEPTH).
#[derive(Clone, Copy, Debug)]
pub struct Attachment {
    /// The image.
    pub view: ImageView,
    /// What it starts from.
    pub load: Load,
    /// Where the mean of a multisampled colour goes.
    pub resolve: Option<ImageView>,
}

impl Attachment {
    /// An attachment that is not resolved.
    pub fn new(view: impl Into<ImageView>, load: Load) -> Self {
        Self { view: view.into(), load, resolve: None }
    }

    fn info(&self, layout: vk::ImageLayout) -> vk::RenderingAttachmentInfo<'static> {
        let info = vk::RenderingAttachmentInfo::default().image_view(self.view.raw).image_layout(layout);
        let info = self.resolve.map_or(info, |to| {
            info.resolve_mode(vk::ResolveModeFlags::AVERAGE)
                .resolve_image_view(to.raw)
                .resolve_image_layout(layout)
        });
        info.store_op(vk::AttachmentStoreOp::STORE).clear_value(clear_value(self.load)).load_op(
            match self.load {
                Load::Keep => vk::AttachmentLoadOp::LOAD,
                Load::Clear(_) => vk::AttachmentLoadOp::CLEAR,
                Load::DontCare => vk::AttachmentLoadOp::DONT_CARE,
            },
        )
    }
}

// The union's depth shares its place with red.
fn clear_value(load: Load) -> vk::ClearValue {
    let float32 = if let Load::Clear(value) = load { value.to_array() } else { [0.0; 4] };
    vk::ClearValue { color: vk::ClearColorValue { float32 } }
}

fn rectangle(origin: UVec2, size: UVec2) -> vk::Rect2D {
    let offset = vk::Offset2D { x: origin.x as i32, y: origin.y as i32 };
    vk::Rect2D { offset, extent: vk::Extent2D { width: size.x, height: size.y } }
}

/// An open rendering scope, which ends when this is dropped. It also records like [`Commands`].
#[must_use]
pub struct Rendering<'a> {
    commands: &'a Commands,
    size: UVec2,
    _pass: Option<Pass<'a>>,
}

impl Commands {
    /// Begins rendering into up to eight colour attachments and a depth one, with a viewport that covers them.
    pub fn render(&self, colours: &[Attachment], depth: Option<Attachment>) -> Rendering<'_> {
        let size =
            colours.iter().chain(&depth).map(|each| each.view.size).reduce(UVec2::min).unwrap_or(UVec2::ONE);
        let mut colour_infos = [vk::RenderingAttachmentInfo::default(); 8];
        for (info, colour) in colour_infos.iter_mut().zip(colours) {
            *info = colour.info(vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL);
        }
        let depth_info = depth.map(|depth| depth.info(vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL));
        let info = vk::RenderingInfo::default()
            .render_area(rectangle(UVec2::ZERO, size))
            .layer_count(1)
            .color_attachments(&colour_infos[..colours.len()]);
        let info = depth_info.as_ref().map_or(info, |depth| info.depth_attachment(depth));
        assert!(!self.is_rendering.replace(true), "rendering began twice");
        // SAFETY: the command buffer is recording, outside any rendering scope.
        unsafe { self.device().cmd_begin_rendering(self.raw(), &info) };
        let rendering = Rendering { commands: self, size, _pass: None };
        rendering.viewport(UVec2::ZERO, size);
        rendering
    }
}

impl<'a> Pass<'a> {
    /// Begins rendering, as [`Commands::render`] does, for the rest of this pass.
    pub fn into_rendering(self, colours: &[Attachment], depth: Option<Attachment>) -> Rendering<'a> {
        let mut rendering = self.commands().render(colours, depth);
        rendering._pass = Some(self);
        rendering
    }
}

impl Deref for Rendering<'_> {
    type Target = Commands;

    fn deref(&self) -> &Commands {
        self.commands
    }
}

impl Drop for Rendering<'_> {
    fn drop(&mut self) {
        // SAFETY: `Commands::render` began this scope.
        unsafe { self.device().cmd_end_rendering(self.raw()) };
        self.is_rendering.set(false);
        self.copy_counts_out();
    }
}

type Draw = unsafe fn(&ash::Device, vk::CommandBuffer, vk::Buffer, u64, u32, u32);
type DrawCounted = unsafe fn(&ash::Device, vk::CommandBuffer, vk::Buffer, u64, vk::Buffer, u64, u32, u32);

impl Rendering<'_> {
    /// Sets the viewport and the scissor to a rectangle of the attachments.
    pub fn viewport(&self, origin: UVec2, size: UVec2) {
        let ([x, y], [width, height]) = (origin.as_vec2().into(), size.as_vec2().into());
        let viewport = vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 };
        // SAFETY: the command buffer is recording.
        unsafe { self.device().cmd_set_viewport(self.raw(), 0, &[viewport]) };
        self.scissor(origin, size);
    }

    /// Sets the scissor alone.
    pub fn scissor(&self, origin: UVec2, size: UVec2) {
        // SAFETY: the command buffer is recording.
        unsafe { self.device().cmd_set_scissor(self.raw(), 0, &[rectangle(origin, size)]) };
    }

    /// Clears the whole depth attachment to infinitely far.
    pub fn clear_depth(&self) {
        let depth = vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::DEPTH);
        let area =
            vk::ClearRect { rect: rectangle(UVec2::ZERO, self.size), base_array_layer: 0, layer_count: 1 };
        // SAFETY: the area is the render area.
        unsafe { self.device().cmd_clear_attachments(self.raw(), &[depth], &[area]) };
    }

    /// Binds the vertex buffer of the pipeline's stream with this number.
    pub fn vertex_buffer(&self, stream: u32, vertices: impl Into<Slice>) {
        let vertices = vertices.into();
        // SAFETY: the command buffer is recording.
        unsafe {
            self.device().cmd_bind_vertex_buffers(self.raw(), stream, &[vertices.raw], &[vertices.offset])
        };
    }

    /// Binds the index buffer.
    pub fn index_buffer(&self, indices: impl Into<Slice>, kind: vk::IndexType) {
        let indices = indices.into();
        // SAFETY: the command buffer is recording.
        unsafe { self.device().cmd_bind_index_buffer(self.raw(), indices.raw, indices.offset, kind) };
    }

    fn count_draw(&self, vertices: usize) {
        self.counters.draws.update(|draws| draws + 1);
        self.counters.vertices.update(|total| total + vertices as u64);
    }

    /// Draws instances of a range of vertices.
    pub fn draw(&self, vertices: Range<u32>, instances: Range<u32>) {
        self.count_draw(vertices.len() * instances.len());
        let (count, copies) = (vertices.len() as u32, instances.len() as u32);
        // SAFETY: a rendering scope is open.
        unsafe { self.device().cmd_draw(self.raw(), count, copies, vertices.start, instances.start) };
    }

    /// Draws instances of a range of indices. Each index counts as a vertex in `vertices`.
    pub fn draw_indexed(&self, indices: Range<u32>, vertex_offset: i32, instances: Range<u32>) {
        self.count_draw(indices.len() * instances.len());
        let (count, copies) = (indices.len() as u32, instances.len() as u32);
        // SAFETY: a rendering scope is open.
        unsafe {
            self.device().cmd_draw_indexed(
                self.raw(),
                count,
                copies,
                indices.start,
                vertex_offset,
                instances.start,
            )
        };
    }

    /// Draws every `VkDrawIndirectCommand` in `arguments`, or as many as the `u32` in `count` says.
    pub fn draw_indirect(&self, arguments: impl Into<Slice>, count: Option<Slice>) -> Result<()> {
        let commands = (ash::Device::cmd_draw_indirect as _, ash::Device::cmd_draw_indirect_count as _);
        self.indirect(arguments.into(), size_of::<vk::DrawIndirectCommand>(), count, commands)
    }

    /// Draws every `VkDrawIndexedIndirectCommand` in `arguments`, or as many as the `u32` in `count` says.
    pub fn draw_indexed_indirect(&self, arguments: impl Into<Slice>, count: Option<Slice>) -> Result<()> {
        let commands =
            (ash::Device::cmd_draw_indexed_indirect as _, ash::Device::cmd_draw_indexed_indirect_count as _);
        self.indirect(arguments.into(), size_of::<vk::DrawIndexedIndirectCommand>(), count, commands)
    }

    fn indirect(
        &self,
        arguments: Slice,
        stride: usize,
        count: Option<Slice>,
        (draw, draw_counted): (Draw, DrawCounted),
    ) -> Result<()> {
        let most = (arguments.size / stride as u64) as u32;
        self.count_draw(0);
        if most > 0 {
            let arguments = arguments.part(0, u64::from(most) * stride as u64);
            self.count_later(DeviceCount::Draws {
                arguments,
                stride,
                count: count.map(|count| count.part(0, 4)),
            });
        }
        // lavapipe goes on applying a count buffer to later draws that have none, and so drops some of them.
        let has_stale_count = self.has_counted_draw.get() && self.gpu().is_software();
        let count = if count.is_none() && has_stale_count { Some(self.upload(&[most])?) } else { count };
        self.has_counted_draw.set(self.has_counted_draw.get() || count.is_some());

        let (device, Slice { raw, offset, .. }, stride) = (self.device(), arguments, stride as u32);
        // SAFETY: a rendering scope is open, and the draws lie inside `arguments`.
        unsafe {
            match count {
                None => draw(device, self.raw(), raw, offset, most, stride),
                Some(count) => {
                    draw_counted(device, self.raw(), raw, offset, count.raw, count.offset, most, stride)
                }
            }
        }
        Ok(())
    }

    /// Runs this many task workgroups, or mesh workgroups if the pipeline has no task shader. What they emit is
    /// not counted in `vertices`.
    pub fn draw_mesh_tasks(&self, [x, y, z]: [u32; 3]) {
        self.count_draw(0);
        // SAFETY: a mesh pipeline can only have been made where the extension is on.
        unsafe { self.gpu().0.mesh_shader.cmd_draw_mesh_tasks(self.raw(), x, y, z) };
    }

    /// The same, for every `VkDrawMeshTasksIndirectCommandEXT` in `arguments`.
    pub fn draw_mesh_tasks_indirect(&self, arguments: impl Into<Slice>) {
        let (Slice { raw, offset, size, .. }, stride) =
            (arguments.into(), size_of::<vk::DrawMeshTasksIndirectCommandEXT>() as u32);
        self.count_draw(0);
        // SAFETY: as above, and the draws lie inside `arguments`.
        unsafe {
            self.gpu().0.mesh_shader.cmd_draw_mesh_tasks_indirect(
                self.raw(),
                raw,
                offset,
                size as u32 / stride,
                stride,
            )
        };
    }
}
