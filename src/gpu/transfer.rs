//! Copies, fills and clears. Sources are in [`Access::COPY_FROM`], and destinations in [`Access::COPY_TO`].

use ash::vk;
use bytemuck::NoUninit;
use glam::UVec2;

use super::{Access, Commands, ImageView, Slice};
use crate::Result;

const FROM: vk::ImageLayout = Access::COPY_FROM.layout;
const TO: vk::ImageLayout = Access::COPY_TO.layout;

fn first_level(view: &ImageView) -> vk::ImageSubresourceLayers {
    let vk::ImageSubresourceRange { aspect_mask, base_mip_level, base_array_layer, layer_count, .. } =
        view.range;
    vk::ImageSubresourceLayers { aspect_mask, mip_level: base_mip_level, base_array_layer, layer_count }
}

fn corner(at: UVec2, z: i32) -> vk::Offset3D {
    vk::Offset3D { x: at.x as i32, y: at.y as i32, z }
}

fn region(buffer: Slice, view: &ImageView, origin: UVec2, size: UVec2) -> [vk::BufferImageCopy; 1] {
    let region =
        vk::BufferImageCopy::default().buffer_offset(buffer.offset).image_subresource(first_level(view));
    [region.image_offset(corner(origin, 0)).image_extent(vk::Extent3D {
        width: size.x,
        height: size.y,
        depth: 1,
    })]
}

impl Commands {
    /// Copies all of `from` to the start of `to`.
    #[track_caller]
    pub fn copy_buffer(&self, from: impl Into<Slice>, to: impl Into<Slice>) {
        let from = from.into();
        let to = to.into().part(0, from.size);
        if from.size > 0 {
            let region = vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size: from.size };
            // SAFETY: both ranges lie inside their buffers.
            unsafe { self.device().cmd_copy_buffer(self.raw(), from.raw, to.raw, &[region]) };
        }
    }

    /// Uploads `data`, and copies it to the start of `to`.
    #[track_caller]
    pub fn write_buffer<T: NoUninit>(&self, to: impl Into<Slice>, data: &[T]) -> Result<()> {
        self.copy_buffer(self.upload(data)?, to);
        Ok(())
    }

    /// Sets every `u32` of a range.
    pub fn fill_buffer(&self, to: impl Into<Slice>, value: u32) {
        let to = to.into();
        if to.size > 0 {
            // SAFETY: the range lies inside its buffer.
            unsafe { self.device().cmd_fill_buffer(self.raw(), to.raw, to.offset, to.size, value) };
        }
    }

    /// Copies tightly packed texels into a rectangle of the view's first level.
    pub fn copy_buffer_to_image(
        &self,
        from: impl Into<Slice>,
        to: impl Into<ImageView>,
        origin: UVec2,
        size: UVec2,
    ) {
        let (from, to) = (from.into(), to.into());
        // SAFETY: the command buffer is recording.
        unsafe {
            self.device().cmd_copy_buffer_to_image(
                self.raw(),
                from.raw,
                to.image,
                TO,
                &region(from, &to, origin, size),
            )
        };
    }

    /// Copies the view's first level into tightly packed texels.
    pub fn copy_image_to_buffer(&self, from: impl Into<ImageView>, to: impl Into<Slice>) {
        let (from, to) = (from.into(), to.into());
        let region = region(to, &from, UVec2::ZERO, from.size);
        // SAFETY: the command buffer is recording.
        unsafe { self.device().cmd_copy_image_to_buffer(self.raw(), from.image, FROM, to.raw, &region) };
    }

    /// Scales all of `from` into a rectangle of `to`, converting the format.
    pub fn blit(
        &self,
        from: impl Into<ImageView>,
        to: impl Into<ImageView>,
        origin: UVec2,
        size: UVec2,
        filter: vk::Filter,
    ) {
        let (from, to) = (from.into(), to.into());
        let region = vk::ImageBlit {
            src_subresource: first_level(&from),
            src_offsets: [corner(UVec2::ZERO, 0), corner(from.size, 1)],
            dst_subresource: first_level(&to),
            dst_offsets: [corner(origin, 0), corner(origin + size, 1)],
        };
        // SAFETY: the command buffer is recording.
        unsafe {
            self.device().cmd_blit_image(self.raw(), from.image, FROM, to.image, TO, &[region], filter)
        };
    }

    /// Sets every texel of a colour image.
    pub fn clear_image(&self, view: impl Into<ImageView>, value: vk::ClearColorValue) {
        let view = view.into();
        // SAFETY: the command buffer is recording.
        unsafe { self.device().cmd_clear_color_image(self.raw(), view.image, TO, &value, &[view.range]) };
    }
}
