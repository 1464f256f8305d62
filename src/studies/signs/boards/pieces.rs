//! Boards from lists of pieces that a compute shader makes: only faces that are turned to the camera, each
//! finished no better than its size on the screen deserves.
//!
//! A small box is one quad. It lies in the plane of the box's largest face, and is stretched over the other
//! two, which it lights as their own. Two small corners too many are all that it gets wrong. A small side's
//! text is painted on that same quad.

use bytemuck::Zeroable;

use super::{Grain, MAX_PARTS, Part, parts};
use crate::Result;
use crate::gpu::{Access, Bind, Buffer, Defines, Graphics, Memory, Pipeline};
use crate::scene::Frame;
use crate::studies::signs::settings::{BoardStyle, Switches};
use crate::studies::signs::shared::{self, IndexedDraw, QuadIndices, Table, WORKGROUP_SIZE};
use crate::studies::signs::sign::{Kind, Sign};
use crate::studies::signs::text::Store;
use crate::studies::signs::{Layer, Subject};
use crate::study::Setup;

/// How a piece is drawn; `signs/pieces.glsl` has the same numbers.
#[derive(Clone, Copy, PartialEq)]
enum Finish {
    Grained,
    Painted,
    Plain,
    Sliver,
}

pub struct Pieces {
    cull: Pipeline,
    pipelines: Vec<(Finish, Pipeline)>,
    grain: Grain,
    placements: Table,
    parts: Table,
    pieces: Table,
    indices: QuadIndices,
    /// Where each finish's list starts in `pieces`.
    starts: [u32; 4],
    draws: Buffer,
}

impl Pieces {
    pub fn new(signs: &[Sign], switches: &Switches, setup: &Setup<'_>) -> Result<Self> {
        use Finish::*;
        let (gpu, kinds) = (setup.gpu, Kind::ALL.map(parts));
        let table = kinds.each_ref().map(|parts| -> [Part; MAX_PARTS] {
            std::array::from_fn(|index| parts.get(index).copied().unwrap_or(Part::zeroed()))
        });
        let boxes: usize = signs.iter().map(|sign| kinds[sign.kind as usize].len()).sum();
        let mut end = 0;
        let starts = [3 * boxes, signs.len(), 3 * boxes, boxes].map(|capacity| {
            end += capacity;
            (end - capacity) as u32
        });

        let (grain, simplifies) = (Grain::new(gpu)?, switches.boards == BoardStyle::Simplified);
        let text = if switches.paints_sides() { Store::defines(switches) } else { Defines::new() };
        let defines =
            shared::defines().and(&text).with("MAX_PARTS", MAX_PARTS).with("MEAN_GRAIN", grain.mean);
        let pipeline = |finish: Finish| {
            let defines = defines.clone().with("FINISH", finish as u32);
            Ok((
                finish,
                setup.graphics(&Graphics {
                    defines,
                    ..Graphics::new(&["signs/piece.vert", "signs/piece.frag"])
                })?,
            ))
        };
        // Near pieces come first, so that the depth test spares the shading of what they hide.
        let finishes =
            [(Grained, true), (Plain, simplifies), (Painted, switches.paints_sides()), (Sliver, simplifies)];
        Ok(Self {
            pipelines: finishes
                .into_iter()
                .filter(|each| each.1)
                .map(|each| pipeline(each.0))
                .collect::<Result<_>>()?,
            cull: setup.compute("signs/cull_boards.comp", &defines.flag("SIMPLIFY", simplifies))?,
            grain,
            placements: Table::of_placements(gpu, signs)?,
            parts: Table::with_data(gpu, "parts", &table)?,
            pieces: Table::new(gpu, "pieces", end)?,
            indices: QuadIndices::new(gpu, 3 * boxes)?,
            starts,
            draws: Buffer::new(gpu, "piece draws", size_of::<[IndexedDraw; 4]>() as u64, Memory::Device)?,
        })
    }
}

impl Layer for Pieces {
    fn draw(&mut self, frame: &Frame<'_>, subject: &Subject<'_>) -> Result<()> {
        let parts: (_, &dyn Bind) = ("parts", &self.parts.view);
        let pass = frame.pass("cull boards");
        pass.write_buffer(&self.draws, &[IndexedDraw::EMPTY; 4])?;
        pass.barrier(Access::COPY_TO, Access::COMPUTE);
        let lists = [
            parts,
            ("placements", &self.placements.view),
            ("Pieces", &self.pieces.buffer),
            ("Draws", &self.draws),
        ];
        pass.bind(&self.cull, &lists)?;
        pass.push(&self.starts);
        pass.dispatch_threads(subject.signs.len() as u32, WORKGROUP_SIZE);
        shared::culled_to_drawn(&pass);
        drop(pass);

        let pass = frame.render("boards");
        self.indices.bind(&pass);
        for (finish, pipeline) in &self.pipelines {
            let tiles = subject.store.filter(|_| *finish == Finish::Painted).map(Store::tiles);
            let surface = tiles.unwrap_or(self.grain.descriptor());
            pass.bind(pipeline, &[parts, ("pieces", &self.pieces.view), ("surface", &surface)])?;
            pass.push(&self.starts);
            let bytes = size_of::<IndexedDraw>() as u64;
            let draw = self.draws.part(*finish as u64 * bytes, bytes);
            if *finish == Finish::Sliver {
                // An empty draw is the same with indices and without.
                pass.draw_indirect(draw, None);
            } else {
                pass.draw_indexed_indirect(draw, None);
            }
        }
        Ok(())
    }
}
