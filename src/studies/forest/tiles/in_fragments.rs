//! `compute_pixels = false`: fragment shaders blend each layer straight into the frame, the near one last.

use super::bins::tile_count;
use super::{Bins, LayerDefines, Pixels, over_the_frame};
use crate::Result;
use crate::gpu::{
    Access, Attachment, Buffer, Commands, Defines, Depth, Graphics, Image, ImageDesc, Load, Memory, Pipeline,
    Rendering, Sampler, Table, TexelView, vk,
};
use crate::scene::Frame;
use crate::studies::forest::visible::GROUP;
use crate::study::Setup;

const COVER_FORMAT: vk::Format = vk::Format::R32_UINT;
const CORNERS: &str = "forest/tiles/rectangle.vert";

pub struct InFragments {
    near_rectangles: Rectangles,
    far_rectangles: Rectangles,
    open_tiles: Pipeline,
    cover_near: Pipeline,
    /// Without and with a near layer.
    blend_far: [Pipeline; 2],
    shade_near: Pipeline,
    /// For each pixel, which near tree it shows, and how much of it they cover.
    near_cover: Image,
    exact: Sampler,
    /// A copy, since a shader cannot read the depth that it writes.
    backdrop_depth: TexelView,
    backdrop_depth_buffer: Buffer,
}

impl InFragments {
    pub fn new(defines: &LayerDefines, setup: &Setup<'_>) -> Result<Self> {
        let gpu = setup.gpu;
        let layer = |defines| setup.graphics(&over_the_frame(&[CORNERS, "forest/tiles/layer.frag"], defines));
        let pixels = u64::from(setup.size.element_product());
        let depths = Buffer::new(gpu, "backdrop depth", 4 * pixels, Memory::Device)?;
        Ok(Self {
            near_rectangles: Rectangles::new(&defines.near, setup)?,
            far_rectangles: Rectangles::new(&defines.far[0], setup)?,
            open_tiles: setup.compute("forest/tiles/open.comp", &defines.near)?,
            cover_near: setup.graphics(&Graphics {
                defines: defines.near.clone(),
                depth: Depth::OFF,
                colour_formats: &[COVER_FORMAT],
                depth_format: None,
                ..Graphics::new(&[CORNERS, "forest/tiles/cover_near.frag"])
            })?,
            blend_far: [layer(&defines.far[0])?, layer(&defines.far[1])?],
            shade_near: layer(&defines.near)?,
            near_cover: Image::new(gpu, "near cover", ImageDesc::attachment(setup.size, COVER_FORMAT))?,
            exact: Sampler::nearest(gpu, vk::SamplerAddressMode::CLAMP_TO_EDGE)?,
            backdrop_depth: TexelView::new(gpu, "backdrop depth", &depths, vk::Format::R32_SFLOAT, pixels)?,
            backdrop_depth_buffer: depths,
        })
    }
}

impl Pixels for InFragments {
    fn start(&self, frame: &Frame<'_>) -> Result<()> {
        let (pass, depth) = (frame.pass("copy depth"), &frame.target.depth);
        pass.image_barrier(depth, Access::DEPTH, Access::COPY_FROM);
        pass.copy_image_to_buffer(depth, &self.backdrop_depth_buffer);
        pass.image_barrier(depth, Access::COPY_FROM, Access::DEPTH);
        pass.provide("backdrop_depth", &self.backdrop_depth);
        pass.provide("near_cover", &self.exact.of(&self.near_cover));
        Ok(())
    }

    fn near(&self, frame: &Frame<'_>, near: &Bins) -> Result<()> {
        let pass = frame.pass("near cover");
        near.step(&pass, &self.open_tiles)?
            .dispatch_threads(tile_count(frame.view.size).element_product(), GROUP);
        self.near_rectangles.find(&pass, near)?;
        pass.image_barrier(&self.near_cover, Access::DISCARD, Access::COLOUR);
        let cover = Attachment::new(&self.near_cover, Load::Clear(glam::Vec4::ZERO));
        self.near_rectangles.draw(&pass.render(&[cover], None), near, &self.cover_near)?;
        pass.image_barrier(&self.near_cover, Access::COLOUR, Access::FRAGMENT_READ);
        pass.barrier(Access::FRAGMENT, Access::COMPUTE);
        Ok(())
    }

    fn far(&self, frame: &Frame<'_>, far: &Bins, has_near: bool) -> Result<()> {
        let pass = frame.pass("far blend");
        self.far_rectangles.find(&pass, far)?;
        let (colour, depth) = frame.attachments();
        let pipeline = &self.blend_far[usize::from(has_near)];
        self.far_rectangles.draw(&pass.render(&[colour], Some(depth)), far, pipeline)
    }

    fn finish(&self, frame: &Frame<'_>, near: Option<&Bins>) -> Result<()> {
        near.map_or(Ok(()), |near| {
            self.near_rectangles.draw(&frame.render("near shade"), near, &self.shade_near)
        })
    }
}

/// The tiles in which a layer has trees, joined so that fragment shaders run nowhere else.
struct Rectangles {
    join: Pipeline,
    rows: u32,
    rectangles: Table<4>,
    draw: Buffer,
}

impl Rectangles {
    fn new(defines: &Defines, setup: &Setup<'_>) -> Result<Self> {
        let count = tile_count(setup.size);
        Ok(Self {
            join: setup.compute("forest/tiles/rectangles.comp", defines)?,
            rows: count.y,
            rectangles: Table::new(setup.gpu, "rectangles", count.element_product().into())?,
            draw: Buffer::with_data(setup.gpu, "draw rectangles", &[0u32, 1, 0, 0])?,
        })
    }

    fn find(&self, pass: &Commands, bins: &Bins) -> Result<()> {
        pass.fill_buffer(self.draw.part(0, 4), 0);
        pass.provide("Rectangles", &self.rectangles.buffer);
        pass.provide("Draw", &self.draw);
        bins.step(pass, &self.join)?.dispatch_threads(self.rows, GROUP);
        pass.barrier(
            Access::COMPUTE | Access::COPY_TO,
            Access::INDIRECT | Access::VERTEX_READ | Access::FRAGMENT,
        );
        Ok(())
    }

    fn draw(&self, pass: &Rendering<'_>, bins: &Bins, pipeline: &Pipeline) -> Result<()> {
        pass.provide("rectangles", &self.rectangles.texels);
        bins.bind(pass, pipeline)?;
        pass.draw_indirect(&self.draw, None)
    }
}
