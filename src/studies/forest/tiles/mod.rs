//! `billboard = "tiles"`: sorted trees are binned into tiles of the screen, and each pixel blends its own.
//!
//! No triangle is set up for a tree, and a pixel stops at the first trees that cover it. There are two layers, and
//! the near one is found first, so that it can hide the far one.

mod bins;
mod in_compute;
mod in_fragments;
mod views;

use std::cell::RefCell;
use std::rc::Rc;

use self::bins::{Bins, tile_count};
use self::in_compute::InCompute;
use self::in_fragments::InFragments;
use self::views::Views;
use super::budget::{Budget, Detail, EVERYWHERE};
use super::visible::Visible;
use super::{Forest, Switches};
use crate::Result;
use crate::gpu::{Blend, Defines, Depth, Graphics, Table, vk};
use crate::scene::Frame;
use crate::scene::impostor::{ImpostorSwitches, TileChoice};
use crate::study::{Setup, Technique};

/// Where the work for each pixel runs. A frame calls these in order, leaving out a layer that has no trees.
trait Pixels {
    /// Provides `backdrop_depth`: the depth of all that the frame holds so far.
    fn start(&self, frame: &Frame<'_>) -> Result<()>;
    /// Finds what the near trees cover, and so which tiles are open.
    fn near(&self, frame: &Frame<'_>, near: &Bins) -> Result<()>;
    fn far(&self, frame: &Frame<'_>, far: &Bins, has_near: bool) -> Result<()>;
    /// Leaves both layers in the frame.
    fn finish(&self, frame: &Frame<'_>, near: Option<&Bins>) -> Result<()>;
}

/// The definitions of each layer's shaders.
struct LayerDefines {
    near: Defines,
    /// Without and with a near layer.
    far: [Defines; 2],
}

/// A pipeline that blends a layer over the frame, and gives it the layer's depth.
fn over_the_frame<'a>(shaders: &'a [&'a str], defines: &Defines) -> Graphics<'a> {
    Graphics {
        defines: defines.clone(),
        blend: Blend::Premultiplied,
        depth: Depth { test: vk::CompareOp::ALWAYS, write: true },
        ..Graphics::new(shaders)
    }
}

/// The technique.
pub struct TiledForest {
    forest: Rc<Forest>,
    switches: Switches,
    views: Rc<Views>,
    near: Bins,
    far: Bins,
    pixels: Box<dyn Pixels>,
    /// For each tile, whether any of its pixels sees past the near trees.
    open_tiles: Table<1>,
}

impl TiledForest {
    /// Bakes the table of views, and compiles the passes.
    pub fn new(forest: &Rc<Forest>, switches: &Switches, setup: &Setup<'_>) -> Result<Self> {
        let gpu = setup.gpu;
        let [is_wide, in_compute] = switches.tile_paths(gpu);
        // These two are about polygons, and must not make another table of views.
        let impostor =
            ImpostorSwitches { cutout: false, tile_choice: TileChoice::Pixel, ..switches.impostor };
        let views = Views::shared(forest, &impostor, setup)?;
        let common =
            views.defines.clone().flag("MASKS", switches.masks).flag("EARLY_OUT", switches.early_out);
        let common = common.flag("WIDE", is_wide).flag("IN_COMPUTE", in_compute);
        let far = common.clone().flag("NEAR", false).flag("OCCLUSION", switches.occlusion);
        let defines = LayerDefines {
            near: common.flag("NEAR", true).flag("OCCLUSION", false),
            far: [false, true].map(|has_near| far.clone().flag("HAS_NEAR", has_near)),
        };

        let chunks = Rc::new(RefCell::new(Table::new(gpu, "chunks", 0)?));
        let bins = |passes, occlusion, defines| {
            let visible = Visible::new(forest, switches.cull, occlusion, setup)?;
            Bins::new(visible, chunks.clone(), passes, is_wide, defines, setup)
        };
        Ok(Self {
            forest: forest.clone(),
            switches: *switches,
            views,
            near: bins(["near cull", "near sort", "near sprites", "near bins"], false, &defines.near)?,
            far: bins(["far cull", "far sort", "far sprites", "far bins"], switches.occlusion, &far)?,
            pixels: match in_compute {
                true => Box::new(InCompute::new(&defines, setup)?),
                false => Box::new(InFragments::new(&defines, setup)?),
            },
            open_tiles: Table::new(gpu, "open tiles", tile_count(setup.size).element_product().into())?,
        })
    }
}

impl Technique for TiledForest {
    fn draw(&mut self, frame: &Frame<'_>) -> Result<()> {
        let Switches { cull, merge_pixels, view_table, .. } = self.switches;
        let largest = self.forest.largest_radius() * frame.view.focal_pixels();
        let near_distance = if view_table { largest / self.views.most_pixels_a_radius } else { EVERYWHERE };
        let budget = |range, proxies| {
            let _zone = frame.zone("budget");
            Budget::new(&self.forest, &frame.view, Detail { cull, merge_pixels, range, proxies })
        };
        let (near, far) = (budget([0.0, near_distance], false), budget([near_distance, EVERYWHERE], true));
        if !near.may_show && !far.may_show {
            return Ok(());
        }

        frame.clear();
        self.forest.provide(frame)?;
        self.views.provide(frame);
        frame.provide("OpenTiles", &self.open_tiles.buffer);
        frame.provide("open_tiles", &self.open_tiles.texels);
        frame.fill_buffer(&self.open_tiles.buffer, u32::from(!near.may_show));
        self.pixels.start(frame)?;
        if near.may_show {
            self.near.fill(frame, &near, near_distance)?;
            self.pixels.near(frame, &self.near)?;
        }
        if far.may_show {
            self.far.fill(frame, &far, near_distance)?;
            self.pixels.far(frame, &self.far, near.may_show)?;
        }
        self.pixels.finish(frame, near.may_show.then_some(&self.near))
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
