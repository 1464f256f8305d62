//! `billboard = "tiles"`: sorted trees are binned into tiles of the screen, and each pixel blends its own.
//!
//! No triangle is set up for a tree, and a pixel stops at the first trees that cover it. There are two layers. The
//! near one is found first, so that it can hide the far one, and shaded last, over it.

use std::cell::RefCell;
use std::rc::Rc;

use super::bins::{Bins, tile_count};
use super::budget::{Budget, Detail, EVERYWHERE};
use super::table::Table;
use super::views::Views;
use super::visible::Visible;
use super::{Forest, Switches};
use crate::Result;
use crate::gpu::{
    Access, Attachment, Blend, Buffer, Defines, Depth, Graphics, Image, ImageDesc, Load, Memory, Pipeline,
    Sampler, TexelView, vk,
};
use crate::scene::Frame;
use crate::study::{Setup, Technique};

const COVER_FORMAT: vk::Format = vk::Format::R32_UINT;

/// The technique.
pub struct TiledForest {
    forest: Rc<Forest>,
    switches: Switches,
    views: Rc<Views>,

    near: Bins,
    far: Bins,
    cover_near: Pipeline,
    /// Without and with a near layer to hide it.
    blend_far: [Pipeline; 2],
    shade_near: Pipeline,

    /// For each pixel, which near tree it shows, and how much of it they cover.
    near_cover: Image,
    exact: Sampler,
    /// For each tile, whether any of its pixels sees past the near trees.
    open_tiles: Table<1>,
    /// A copy of the depth of all that was drawn before, since a shader cannot read the depth that it writes.
    backdrop_depth: TexelView,
    backdrop_depth_buffer: Buffer,
}

impl TiledForest {
    /// Bakes the table of views, and compiles the passes.
    pub fn new(forest: &Rc<Forest>, switches: &Switches, setup: &Setup<'_>) -> Result<Self> {
        let gpu = setup.gpu;
        let views = Views::shared(forest, &switches.impostor, setup)?;
        let defines = |near, occlusion| {
            let defines =
                views.defines.clone().flag("MASKS", switches.masks).flag("EARLY_OUT", switches.early_out);
            defines.flag("NEAR", near).flag("OCCLUSION", occlusion)
        };
        let chunks = Rc::new(RefCell::new(Table::new(gpu, "chunks", 0)?));
        let bins = |passes, near, occlusion| {
            Bins::new(
                Visible::new(forest, switches.cull, occlusion, setup)?,
                chunks.clone(),
                passes,
                &defines(near, occlusion),
                setup,
            )
        };
        let blend = |shader, defines: Defines| {
            setup.graphics(&Graphics {
                defines,
                blend: Blend::Premultiplied,
                depth: Depth { test: vk::CompareOp::ALWAYS, write: true },
                ..Graphics::new(&["forest/tile_rectangle.vert", shader])
            })
        };
        let blend_far = |occlusion| blend("forest/blend_far.frag", defines(false, occlusion));
        let pixels = u64::from(setup.size.element_product());
        let depths = Buffer::new(gpu, "backdrop depth", 4 * pixels, Memory::Device)?;
        Ok(Self {
            forest: forest.clone(),
            switches: *switches,
            near: bins(["near cull", "near sort", "near sprites", "near bins"], true, false)?,
            far: bins(["far cull", "far sort", "far sprites", "far bins"], false, switches.occlusion)?,
            cover_near: setup.graphics(&Graphics {
                defines: defines(true, false),
                depth: Depth::OFF,
                colour_formats: &[COVER_FORMAT],
                depth_format: None,
                ..Graphics::new(&["forest/tile_rectangle.vert", "forest/cover_near.frag"])
            })?,
            blend_far: [blend_far(false)?, blend_far(switches.occlusion)?],
            shade_near: blend("forest/shade_near.frag", defines(true, false))?,
            views,
            near_cover: Image::new(gpu, "near cover", ImageDesc::attachment(setup.size, COVER_FORMAT))?,
            exact: Sampler::nearest(gpu, vk::SamplerAddressMode::CLAMP_TO_EDGE)?,
            open_tiles: Table::new(gpu, "open tiles", tile_count(setup.size).element_product().into())?,
            backdrop_depth: TexelView::new(gpu, "backdrop depth", &depths, vk::Format::R32_SFLOAT, pixels)?,
            backdrop_depth_buffer: depths,
        })
    }

    fn start(&self, frame: &Frame<'_>) -> Result<()> {
        let (pass, depth) = (frame.pass("copy depth"), &frame.target.depth);
        pass.image_barrier(depth, Access::DEPTH, Access::COPY_FROM);
        pass.copy_image_to_buffer(depth, &self.backdrop_depth_buffer);
        pass.image_barrier(depth, Access::COPY_FROM, Access::DEPTH);
        pass.fill_buffer(&self.open_tiles.buffer, 1);

        pass.provide("backdrop_depth", &self.backdrop_depth);
        pass.provide("near_cover", &self.exact.of(&self.near_cover));
        pass.provide("OpenTiles", &self.open_tiles.buffer);
        pass.provide("open_tiles", &self.open_tiles.texels);
        self.views.provide(&pass);
        self.forest.provide(&pass)
    }

    fn cover_near(&self, frame: &Frame<'_>) -> Result<()> {
        let pass = frame.pass("near cover");
        pass.image_barrier(&self.near_cover, Access::DISCARD, Access::COLOUR);
        let cover = Attachment::new(&self.near_cover, Load::Clear(glam::Vec4::ZERO));
        self.near.draw(&pass.render(&[cover], None), &self.cover_near)?;
        pass.image_barrier(&self.near_cover, Access::COLOUR, Access::FRAGMENT_READ);
        pass.barrier(Access::FRAGMENT, Access::COMPUTE);
        Ok(())
    }
}

impl Technique for TiledForest {
    fn draw(&mut self, frame: &Frame<'_>) -> Result<()> {
        let Switches { cull, merge_pixels, view_table, .. } = self.switches;
        let largest = self.forest.largest_radius() * frame.view.focal_pixels();
        let near_distance = if view_table { largest / self.views.most_pixels_a_radius } else { EVERYWHERE };
        let budget = |range, proxies| {
            Budget::new(&self.forest, &frame.view, Detail { cull, merge_pixels, range, proxies })
        };
        let (near, far) = (budget([0.0, near_distance], false), budget([near_distance, EVERYWHERE], true));
        let [has_near, has_far] = [&near, &far].map(|budget| budget.may_show && budget.instances > 0);

        frame.clear();
        if has_near || has_far {
            self.start(frame)?;
        }
        if has_near {
            self.near.fill(frame, &near, near_distance)?;
            self.cover_near(frame)?;
        }
        if has_far {
            self.far.fill(frame, &far, near_distance)?;
            self.far.draw(&frame.render("far blend"), &self.blend_far[usize::from(has_near)])?;
        }
        if has_near {
            self.near.draw(&frame.render("near shade"), &self.shade_near)?;
        }
        Ok(())
    }
}
