//! `billboard = "tiles"`: sorted trees are binned into tiles of the screen, and each pixel blends its own.
//!
//! No triangle is set up, and a pixel stops at the first trees that cover it. `shaders/forest/tiles.glsl` has the
//! layout of the lists.

use std::rc::Rc;

use glam::UVec2;

use super::atlases::Atlases;
use super::budget::{Budget, TILE};
use super::table::Table;
use super::views::Views;
use super::visible::{CHUNKS, GROUP, SORTED, Visible, then};
use super::{Forest, Switches};
use crate::gpu::{Access, Bind, Blend, Buffer, Depth, Graphics, Memory, Pipeline, TexelView, vk};
use crate::scene::Frame;
use crate::study::{Setup, Technique};
use crate::{Error, Result, shader_struct};

const CHUNK: u64 = 32;
const CHUNK_WORDS: u32 = 64;
/// Sprites in one texel of a line's bits.
const QUAD: u32 = 128;
/// The most chunks: as many as fit in the smallest storage buffer range that Vulkan allows, with room to grow.
const MAX_CHUNKS: u64 = 450_000;

shader_struct! {
    struct Tiles {
        count: UVec2,
        near_distance: f32,
        chunk_capacity: u32,
    }
}

/// The near or the far trees.
struct Layer {
    /// Its `LAYER` in the shaders.
    number: usize,
    passes: [&'static str; 2],
    lists: Pipeline,
    masks: Pipeline,
    blend: Pipeline,
}

/// The technique.
pub struct TiledForest {
    forest: Rc<Forest>,
    atlases: Atlases,
    views: Rc<Views>,
    use_views: bool,
    visible: Visible,
    make_sprites: Pipeline,
    find_spans: Pipeline,
    /// In the order of drawing: far, then near over it.
    layers: [Layer; 2],

    sprites: Table<4>,
    boxes: Table<2>,
    lines: Table<4>,
    spans: Table<2>,
    runs: Table<2>,
    chunks: Table<1>,
    near_count: Buffer,
    backdrop_depth: TexelView,
    backdrop_depth_buffer: Buffer,
}

impl TiledForest {
    /// Bakes the table of views, and compiles the passes.
    pub fn new(
        forest: &Rc<Forest>,
        atlases: Atlases,
        switches: &Switches,
        setup: &Setup<'_>,
    ) -> Result<Self> {
        let gpu = setup.gpu;
        let defines = atlases.defines().flag("MASKS", switches.masks).flag("EARLY_OUT", switches.early_out);
        let layer = |number, passes, blend| -> Result<Layer> {
            let defines = defines.clone().with("LAYER", number);
            let shaders = ["common/fullscreen.vert", blend];
            Ok(Layer {
                number,
                passes,
                lists: setup.compute("forest/tile_lists.comp", &defines)?,
                masks: setup.compute("forest/tile_masks.comp", &defines)?,
                blend: setup.graphics(&Graphics {
                    defines,
                    blend: Blend::Premultiplied,
                    depth: Depth { test: vk::CompareOp::ALWAYS, write: true },
                    ..Graphics::new(&shaders)
                })?,
            })
        };
        let pixels = u64::from(setup.size.element_product());
        let backdrop_depth_buffer = Buffer::new(gpu, "backdrop depth", 4 * pixels, Memory::Device)?;
        Ok(Self {
            forest: forest.clone(),
            views: setup.shared(("views", &atlases.key), |setup| Views::bake(forest, &atlases, setup))?,
            use_views: switches.view_table,
            visible: Visible::new(forest, switches.detail(), setup)?,
            make_sprites: setup.compute("forest/tile_sprites.comp", &defines)?,
            find_spans: setup.compute("forest/tile_spans.comp", &defines)?,
            layers: [
                layer(1, ["bin far", "blend far"], "forest/blend_far.frag")?,
                layer(0, ["bin near", "blend near"], "forest/blend_near.frag")?,
            ],
            atlases,
            sprites: Table::new(gpu, "sprites", 0)?,
            boxes: Table::new(gpu, "boxes", 0)?,
            lines: Table::new(gpu, "lines", 0)?,
            spans: Table::new(gpu, "spans", 0)?,
            runs: Table::new(gpu, "runs", 0)?,
            chunks: Table::new(gpu, "chunks", 0)?,
            near_count: Buffer::new(gpu, "near count", 4, Memory::Device)?,
            backdrop_depth: TexelView::new(
                gpu,
                "backdrop depth",
                &backdrop_depth_buffer,
                vk::Format::R32_SFLOAT,
                pixels,
            )?,
            backdrop_depth_buffer,
        })
    }

    fn tiles(&self, frame: &Frame<'_>, budget: &Budget) -> Result<Tiles> {
        let count = (frame.view.size + TILE - 1) / TILE;
        let chunks = budget.tile_entries / CHUNK + u64::from(count.element_product());
        let largest = self.forest.largest_radius() * frame.view.focal_pixels();
        let near_distance = if self.use_views { largest / self.views.most_pixels_a_radius } else { f32::MAX };
        if count.element_product() >= 1 << 20 {
            return Err(Error::unsupported("the picture has over a million tiles"));
        }
        // The budget is many times the real need, so a frame may well fit in less. If not, `Visible::check` fails it.
        Ok(Tiles { count, near_distance, chunk_capacity: chunks.min(MAX_CHUNKS) as u32 })
    }

    fn make_sprites(&mut self, frame: &Frame<'_>, instances: u32, tiles: &Tiles) -> Result<()> {
        let pass = frame.pass("sprites");
        let quads = instances.div_ceil(QUAD);
        self.sprites.fit(&pass, 2 * instances)?;
        self.boxes.fit(&pass, instances)?;
        self.runs.fit(&pass, tiles.count.element_product())?;
        self.chunks.fit(&pass, tiles.chunk_capacity * CHUNK_WORDS)?;
        self.lines.clear(&pass, quads * tiles.count.element_sum())?;
        self.spans.clear(&pass, tiles.count.y)?;
        pass.fill_buffer(&self.near_count, 0);

        // A shader cannot read the depth that it writes.
        let depth = &frame.target.depth;
        pass.image_barrier(depth, Access::DEPTH, Access::COPY_FROM);
        pass.copy_image_to_buffer(depth, &self.backdrop_depth_buffer);
        pass.image_barrier(depth, Access::COPY_FROM, Access::DEPTH);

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
            ("Chunks", &self.chunks.buffer),
            ("chunks", &self.chunks.texels),
            ("chunk_texels", &self.chunks.texels),
            ("NearCount", &self.near_count),
            ("backdrop_depth", &self.backdrop_depth),
        ];
        resources.into_iter().for_each(|(name, resource)| pass.provide(name, resource));
        then(&pass);
        pass.bind(&self.make_sprites, &[])?;
        pass.push(tiles);
        pass.dispatch_indirect(self.visible.dispatch(SORTED));
        then(&pass);
        pass.bind(&self.find_spans, &[])?;
        pass.push(tiles);
        pass.dispatch_threads(tiles.count.y * quads.div_ceil(16), GROUP);
        Ok(())
    }

    fn draw_layer(&self, frame: &Frame<'_>, layer: &Layer, tiles: &Tiles) -> Result<()> {
        let pass = frame.pass(layer.passes[0]);
        // The layers take turns with one list of chunks.
        pass.barrier(Access::COMPUTE | Access::FRAGMENT_READ, Access::COMPUTE);
        pass.bind(&layer.lists, &[])?;
        pass.push(tiles);
        pass.dispatch_threads(tiles.count.element_product(), GROUP);
        then(&pass);
        pass.bind(&layer.masks, &[])?;
        pass.push(tiles);
        pass.dispatch_indirect(self.visible.dispatch(CHUNKS + layer.number));
        pass.barrier(Access::COMPUTE | Access::COPY_TO, Access::FRAGMENT_READ);
        drop(pass);
        frame.count_on_device("chunks", self.visible.length(CHUNKS + layer.number));

        let pass = frame.render(layer.passes[1]);
        pass.bind(&layer.blend, &[])?;
        pass.push(tiles);
        pass.draw(0..3, 0..1);
        Ok(())
    }
}

impl Technique for TiledForest {
    fn draw(&mut self, frame: &Frame<'_>) -> Result<()> {
        frame.clear();
        self.forest.provide(frame)?;
        self.atlases.provide(frame);
        self.views.provide(frame);

        let budget = self.visible.find(frame)?;
        let tiles = self.tiles(frame, &budget)?;
        self.make_sprites(frame, budget.instances as u32, &tiles)?;
        for layer in &self.layers {
            self.draw_layer(frame, layer, &tiles)?;
        }

        let own = [&self.sprites.buffer, &self.boxes.buffer, &self.lines.buffer, &self.chunks.buffer];
        frame.count(
            "list_bytes",
            self.visible.list_bytes() + own.iter().map(|buffer| buffer.size()).sum::<u64>(),
        );
        self.visible.check(frame)
    }
}

#[test]
fn the_push_constants_match_their_glsl() {
    crate::gpu::check_layout::<Tiles>("forest/tiles.glsl", &crate::gpu::Defines::new()).unwrap();
}
