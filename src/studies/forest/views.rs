//! What `billboard = "tiles"` works out once from the atlases: the table of views, and the stencils.
//!
//! `shaders/forest/views.glsl` and `stencils.glsl` say what they hold.

use bytemuck::Zeroable;

use super::Forest;
use super::atlases::Atlases;
use super::cells::MAX_SPECIES;
use super::table::Table;
use super::visible::{GROUP, then};
use crate::gpu::{Buffer, Commands};
use crate::study::Setup;
use crate::{Result, shader_struct};

const VIEWS: u32 = 21 * 21;
const SIZES: usize = 12;
const TEXELS_A_PIXEL: f32 = 1.4;
/// The radius in pixels of the trees that the largest pictures are for.
const LARGEST: f32 = 26.0;
const HEDGE_HEIGHT: u32 = 24;
/// One for the atlas, one for the corners and one for each reach.
const STENCIL_STEPS: u32 = 6;

shader_struct! {
    struct Pictures {
        first_texel: u32,
        width: u32,
        height: u32,
        texels_a_radius: f32,
    }
}

shader_struct! {
    struct Bake {
        picture: Pictures,
        species: u32,
        samples: u32,
        is_hedge: u32,
    }
}

/// The table of views and the stencils of all species.
pub struct Views {
    /// The largest radius on the screen that the table has a picture for.
    pub most_pixels_a_radius: f32,
    pictures: Buffer,
    texels: Table<1>,
    boxes: Table<1>,
    stencils: Table<1>,
}

impl Views {
    /// Bakes them on the device.
    pub fn bake(forest: &Forest, atlases: &Atlases, setup: &Setup<'_>) -> Result<Self> {
        let (gpu, defines, bake) = (setup.gpu, atlases.defines(), atlases.switches.bake);
        // Beyond about half of the atlas's own size, a picture would hold nothing that the stencils do not.
        let largest = LARGEST.min(bake.tile_size as f32 / 4.0);
        let (bakes, texel_count) = lay_out(forest, largest);
        let mut pictures = [Pictures::zeroed(); MAX_SPECIES * (SIZES + 1)];
        pictures.iter_mut().zip(&bakes).for_each(|(picture, bake)| *picture = bake.picture);
        let views = Self {
            most_pixels_a_radius: largest * 1.19,
            pictures: Buffer::with_data(gpu, "view pictures", &pictures)?,
            texels: Table::new(gpu, "views", texel_count.into())?,
            boxes: Table::new(gpu, "view boxes", u64::from(VIEWS) * bakes.len() as u64)?,
            stencils: bake_stencils(forest, atlases, setup)?,
        };

        let bake_views = setup.compute("forest/bake_views.comp", &defines)?;
        let bake_boxes = setup.compute("forest/bake_view_boxes.comp", &defines)?;
        gpu.run("bake views", |commands| {
            atlases.provide(commands);
            views.provide(commands);
            commands.bind(&bake_views, &[("Views", &views.texels.buffer)])?;
            for bake in &bakes {
                then(commands);
                commands.push(bake);
                commands.dispatch_threads(VIEWS * bake.picture.width * bake.picture.height, GROUP);
            }
            then(commands);
            commands.bind(&bake_boxes, &[("ViewBoxes", &views.boxes.buffer)])?;
            commands.dispatch_threads(VIEWS * bakes.len() as u32, GROUP);
            Ok(())
        })?;
        Ok(views)
    }

    /// Offers them to every pipeline that is bound from now on.
    pub fn provide(&self, commands: &Commands) {
        commands.provide("ViewTable", &self.pictures);
        commands.provide("views", &self.texels.texels);
        commands.provide("view_boxes", &self.boxes.texels);
        commands.provide("stencils", &self.stencils.texels);
    }
}

fn bake_stencils(forest: &Forest, atlases: &Atlases, setup: &Setup<'_>) -> Result<Table<1>> {
    let bake = atlases.switches.bake;
    let texels = forest.species.len() as u32 * ((bake.tiles - 1) * bake.tile_size).pow(2);
    let table = || Table::new(setup.gpu, "stencils", texels.into());
    let (mut before, mut after) = (table()?, table()?);
    let pipelines =
        (0..3).map(|step| setup.compute("forest/bake_stencils.comp", &atlases.defines().with("STEP", step)));
    let pipelines = pipelines.collect::<Result<Vec<_>>>()?;
    for step in 0..STENCIL_STEPS {
        setup.gpu.run("bake stencils", |commands| {
            atlases.provide(commands);
            commands.bind(
                &pipelines[step.min(2) as usize],
                &[("before", &before.texels), ("After", &after.buffer)],
            )?;
            commands.push(&step);
            commands.dispatch_threads(texels, GROUP);
            Ok(())
        })?;
        std::mem::swap(&mut before, &mut after);
    }
    Ok(before)
}

/// Every set of pictures, species by species, and how many texels they have in all.
fn lay_out(forest: &Forest, largest: f32) -> (Vec<Bake>, u32) {
    let (mut bakes, mut first_texel) = (Vec::new(), 0);
    for (species, shape) in (0..).zip(&forest.species) {
        for size in 0..=SIZES {
            let pixels = (largest * 0.5f32.powf(size as f32 / 2.0)).max(0.6);
            // A pixel's filter reaches a texel past the tree on each side.
            let side = |reach: f32| (2.0 * reach * pixels * TEXELS_A_PIXEL).ceil() as u32 + 2;
            let (width, height, texels_a_radius, samples) = match size {
                SIZES => (1, HEDGE_HEIGHT, HEDGE_HEIGHT as f32 / 2.0, 377),
                _ => (
                    side(shape.half_width),
                    side(1.0),
                    pixels * TEXELS_A_PIXEL,
                    [5, 5, 8, 8, 13, 13, 21][size.min(6)],
                ),
            };
            let picture = Pictures { first_texel, width, height, texels_a_radius };
            bakes.push(Bake { picture, species, samples, is_hedge: u32::from(size == SIZES) });
            first_texel += VIEWS * width * height;
        }
    }
    (bakes, first_texel)
}

#[test]
fn the_structs_match_their_glsl() {
    let defines =
        crate::scene::impostor::ImpostorSwitches::default().defines().with("ATLAS_TILE_SIZE", "128u");
    crate::gpu::check_layout::<Bake>("forest/bake_views.comp", &defines).unwrap();
    crate::gpu::check_layout::<Pictures>("forest/views.glsl", &defines).unwrap();
}
