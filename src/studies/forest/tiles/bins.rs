//! Bins one layer of sorted trees into the tiles of the screen. `shaders/forest/tiles/tiles.glsl` has the lists' layout.

use std::cell::RefCell;
use std::rc::Rc;

use glam::UVec2;

use crate::gpu::{Bind, Commands, Defines, Pipeline, Table};
use crate::scene::Frame;
use crate::studies::forest::budget::{Budget, TILE};
use crate::studies::forest::visible::{CHUNKS, GROUP, SORTED, Visible, then};
use crate::study::Setup;
use crate::{Result, shader_struct};

const CHUNK: u64 = 32;
const CHUNK_WORDS: u32 = 64;
/// Sprites in one texel of a line's bits.
const QUAD: u32 = 128;
const QUADS_A_SPAN_INVOCATION: u32 = 16;
/// The most chunks: as many as fit in the least storage buffer range that Vulkan allows, with room to grow.
const MAX_CHUNKS: u64 = 450_000;

/// Enough to fill any device. They share the chunks out.
const MASK_WORKGROUPS: u32 = 8192;

shader_struct! {
    struct Tiles {
        count: UVec2,
        near_distance: f32,
        chunk_capacity: u32,
    }
}

/// How many tiles cover a target.
pub fn tile_count(size: UVec2) -> UVec2 {
    (size + TILE - 1) / TILE
}

/// The near or the far trees, from culling to each tile's list.
pub struct Bins {
    visible: Visible,
    /// The names of its passes.
    passes: [&'static str; 4],
    /// Whether a tile and a chunk each have a workgroup, and not one invocation.
    is_wide: bool,
    make_sprites: Pipeline,
    find_spans: Pipeline,
    make_lists: Pipeline,
    make_masks: Pipeline,

    tiles: Tiles,
    sprites: Table<4>,
    boxes: Table<2>,
    lines: Table<4>,
    spans: Table<2>,
    runs: Table<2>,
    /// Only one layer needs its chunks at a time, so they share them.
    chunks: Rc<RefCell<Table<1>>>,
    used: Table<1>,
}

impl Bins {
    /// Compiles the passes. `defines` say which layer this is.
    pub fn new(
        visible: Visible,
        chunks: Rc<RefCell<Table<1>>>,
        passes: [&'static str; 4],
        is_wide: bool,
        defines: &Defines,
        setup: &Setup<'_>,
    ) -> Result<Self> {
        let (gpu, count) = (setup.gpu, tile_count(setup.size));
        let per_tile = u64::from(count.element_product());
        Ok(Self {
            visible,
            passes,
            is_wide,
            make_sprites: setup.compute("forest/tiles/sprites.comp", defines)?,
            find_spans: setup.compute("forest/tiles/spans.comp", defines)?,
            make_lists: setup.compute("forest/tiles/lists.comp", defines)?,
            make_masks: setup.compute("forest/tiles/masks.comp", defines)?,
            tiles: Tiles { count, near_distance: 0.0, chunk_capacity: 0 },
            sprites: Table::new(gpu, "sprites", 0)?,
            boxes: Table::new(gpu, "boxes", 0)?,
            lines: Table::new(gpu, "lines", 0)?,
            spans: Table::new(gpu, "spans", count.y.into())?,
            runs: Table::new(gpu, "runs", per_tile)?,
            chunks,
            used: Table::new(gpu, "used tiles", per_tile)?,
        })
    }

    /// Culls, sorts and bins what `budget` is for.
    pub fn fill(&mut self, frame: &Frame<'_>, budget: &Budget, near_distance: f32) -> Result<()> {
        let [cull, sort, sprites, bin] = self.passes;
        self.visible.find(frame, budget, [cull, sort])?;
        let (instances, count) = (budget.instances as u32, self.tiles.count);
        // The budget is many times the real need, so a frame may well fit in less. If not, it fails below.
        let chunks = (budget.tile_entries / CHUNK + u64::from(count.element_product())).min(MAX_CHUNKS);
        self.tiles = Tiles { count, near_distance, chunk_capacity: chunks as u32 };

        let pass = frame.pass(sprites);
        let quads = instances.div_ceil(QUAD);
        self.sprites.fit(&pass, 2 * instances)?;
        self.boxes.fit(&pass, instances)?;
        self.chunks.borrow_mut().fit(&pass, self.tiles.chunk_capacity * CHUNK_WORDS)?;
        self.lines.clear(&pass, quads * count.element_sum())?;
        self.spans.clear(&pass, count.y)?;
        self.used.clear(&pass, count.element_product())?;
        self.step(&pass, &self.make_sprites)?.dispatch_indirect(self.visible.dispatch(SORTED));
        drop(pass);

        let pass = frame.pass(bin);
        self.step(&pass, &self.find_spans)?
            .dispatch_threads(count.y * quads.div_ceil(QUADS_A_SPAN_INVOCATION), GROUP);
        let lanes = if self.is_wide { GROUP } else { 1 };
        self.step(&pass, &self.make_lists)?.dispatch_threads(count.element_product() * lanes, GROUP);
        self.step(&pass, &self.make_masks)?;
        match self.is_wide {
            true => pass.dispatch([self.tiles.chunk_capacity.min(MASK_WORKGROUPS), 1, 1]),
            false => pass.dispatch_indirect(self.visible.dispatch(CHUNKS)),
        }
        drop(pass);

        frame.count_on_device("chunks", self.visible.length(CHUNKS));
        self.visible.check(frame, chunks == MAX_CHUNKS)
    }

    /// Binds a compute pipeline that sees what the last one wrote.
    pub fn step<'a>(&self, pass: &'a Commands, pipeline: &Pipeline) -> Result<&'a Commands> {
        then(pass);
        self.bind(pass, pipeline).map(|()| pass)
    }

    /// Binds a pipeline, with this layer's lists.
    pub fn bind(&self, pass: &Commands, pipeline: &Pipeline) -> Result<()> {
        let chunks = self.chunks.borrow();
        let resources: [(&str, &dyn Bind); _] = [
            ("Sprites", &self.sprites.buffer),
            ("sprites", &self.sprites.texels),
            ("Boxes", &self.boxes.buffer),
            ("boxes", &self.boxes.texels),
            ("Lines", &self.lines.buffer),
            ("lines", &self.lines.texels),
            ("Spans", &self.spans.buffer),
            ("spans", &self.spans.texels),
            ("Runs", &self.runs.buffer),
            ("runs", &self.runs.texels),
            ("Chunks", &chunks.buffer),
            ("chunks", &chunks.texels),
            ("chunk_texels", &chunks.texels),
            ("UsedTiles", &self.used.buffer),
            ("used_tiles", &self.used.texels),
        ];
        pass.bind(pipeline, &resources)?;
        pass.push(&self.tiles);
        Ok(())
    }
}

#[test]
fn the_push_constants_match_their_glsl() {
    crate::gpu::check_layout::<Tiles>("forest/tiles/tiles.glsl", &Defines::new()).unwrap();
}
