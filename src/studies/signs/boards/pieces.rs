//! Boards from lists of pieces that a compute shader makes: only faces that are turned to the camera, each
//! finished no better than its size on the screen deserves.
//!
//! A small box is one quad. It lies in the plane of the box's largest face, and is stretched over the other
//! two, which it lights as their own. Two small corners too many are all that it gets wrong. A small side's
//! text is painted on that same quad.

use super::{Grain, MAX_PARTS, parts};
use crate::Result;
use crate::gpu::{Access, Buffer, Defines, Graphics, Memory, Pipeline, Table};
use crate::scene::Frame;
use crate::studies::signs::settings::{BoardStyle, Switches};
use crate::studies::signs::shared::{self, IndexedDraw, QuadIndices};
use crate::studies::signs::sign::{Kind, Sign};
use crate::studies::signs::survey::Survey;
use crate::studies::signs::text::Store;
use crate::studies::signs::{Layer, Subject};
use crate::study::Setup;

/// Pieces are listed by distance, in bands that end here and one beyond. Drawing the nearest first lets the depth
/// test spare the shading of what they hide.
const BAND_ENDS: [f32; 4] = [4.0, 6.0, 9.0, 14.0];
const BANDS: usize = BAND_ENDS.len() + 1;

/// How a piece is drawn; `signs/pieces.glsl` has the same numbers.
#[derive(Clone, Copy, PartialEq)]
enum Finish {
    Grained,
    Painted,
    Plain,
}

pub struct Pieces {
    cull: Pipeline,
    pipelines: Vec<(Finish, Pipeline)>,
    grain: Grain,

    pieces: Table<4>,
    indices: QuadIndices,

    /// A draw for each finish and band, whose first instance is where its list starts in `pieces`.
    empty_draws: [[IndexedDraw; BANDS]; 3],
    draws: Buffer,
}

impl Pieces {
    pub fn new(signs: &[Sign], switches: &Switches, setup: &Setup<'_>) -> Result<Self> {
        use Finish::*;
        let (gpu, parts) = (setup.gpu, Kind::ALL.map(|kind| parts(kind).len()));
        // A box shows at most three faces, of which one in a sign is painted. A block holds at most one sign.
        let faces: usize = signs.iter().map(|sign| 3 * parts[sign.kind as usize]).sum();
        let mut end = 0;
        let empty_draws =
            [(faces, 3 * MAX_PARTS), (signs.len(), 1), (faces, 3 * MAX_PARTS)].map(|(all, each)| {
                std::array::from_fn(|band| {
                    let blocks = BAND_ENDS.get(band).map(|range| 4.2 * (range + 1.0).powi(3));
                    let first_instance = end as u32;
                    end += blocks.map_or(all, |blocks| all.min(each * blocks as usize));
                    IndexedDraw { first_instance, ..IndexedDraw::EMPTY }
                })
            });

        let (grain, simplifies) = (Grain::new(gpu)?, switches.boards == BoardStyle::Simplified);
        let text = if switches.paints_sides() { Store::defines(switches) } else { Defines::new() };
        let defines = shared::defines().and(&text).with("MEAN_GRAIN", grain.mean);
        let defines = defines
            .with("BANDS", BANDS)
            .with("BAND_ENDS", format!("vec4{:?}", <(_, _, _, _)>::from(BAND_ENDS)));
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

        let finishes = [(Grained, true), (Painted, switches.paints_sides()), (Plain, simplifies)];
        Ok(Self {
            pipelines: finishes
                .into_iter()
                .filter(|each| each.1)
                .map(|each| pipeline(each.0))
                .collect::<Result<_>>()?,
            cull: setup.compute(
                "signs/cull_boards.comp",
                &defines.flag("SIMPLIFY", simplifies).and(&Survey::defines(switches, setup)),
            )?,
            grain,

            pieces: Table::new(gpu, "pieces", end as u64)?,
            indices: QuadIndices::new(gpu, faces)?,
            empty_draws,
            draws: Buffer::new(gpu, "piece draws", size_of_val(&empty_draws) as u64, Memory::Device)?,
        })
    }
}

impl Layer for Pieces {
    fn draw(&mut self, frame: &Frame<'_>, subject: &Subject<'_>) -> Result<()> {
        let pass = frame.pass("cull boards");
        pass.write_buffer(&self.draws, &self.empty_draws)?;
        pass.barrier(Access::COPY_TO, Access::COMPUTE);
        pass.bind(&self.cull, &[("Pieces", &self.pieces.buffer), ("Draws", &self.draws)])?;

        subject.survey.expect("pieces come from a survey").for_each_sign(&pass);
        drop(pass);

        let pass = frame.render("boards");
        self.indices.bind(&pass);
        for (finish, pipeline) in &self.pipelines {
            pass.bind(pipeline, &[("pieces", &self.pieces.texels), ("grain", &self.grain.descriptor())])?;

            let bytes = size_of::<[IndexedDraw; BANDS]>() as u64;
            pass.draw_indexed_indirect(self.draws.part(*finish as u64 * bytes, bytes), None)?;
        }
        Ok(())
    }
}
