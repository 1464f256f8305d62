//! What `billboard = "tiles"` works out once from the atlases: the table of views for far trees, and the
//! stencils and surfaces for near ones. The atlases themselves are then let go.
//!
//! `shaders/forest/tiles/views.glsl`, `stencils.glsl` and `surfaces.glsl` say what they hold.

use std::rc::Rc;

use bytemuck::Zeroable;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::gpu::{Buffer, Commands, Defines, Gpu, Table};
use crate::scene::impostor::ImpostorSwitches;
use crate::studies::forest::Forest;
use crate::studies::forest::atlases::Atlases;
use crate::studies::forest::cells::MAX_SPECIES;
use crate::studies::forest::visible::{GROUP, then};
use crate::study::Setup;
use crate::{Result, shader_struct};

const VIEWS_A_SIDE: u32 = 19;
const VIEWS: u32 = VIEWS_A_SIDE * VIEWS_A_SIDE;
const TEXELS_A_PIXEL: f32 = 1.4;
const SIZES: usize = 12;
/// The radius in pixels of the trees that the largest pictures are for.
const LARGEST: f32 = 26.0;
const HEDGE_HEIGHT: u32 = 24;
/// One for the alphas, one for the corners and one for each reach.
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
        set: u32,
    }
}

/// The table of views, the stencils and the surfaces of all species.
pub struct Views {
    /// What the shaders that read them need.
    pub defines: Defines,
    /// The largest radius on the screen that the table has a picture for.
    pub most_pixels_a_radius: f32,
    pictures: Buffer,
    texels: Table<1>,
    boxes: Table<1>,
    bends: Table<2>,
    stencils: Table<1>,
    surfaces: Table<2>,
}

/// The same on the host, from where each timed copy uploads it.
#[derive(Serialize, Deserialize)]
struct Baked {
    defines: Defines,
    most_pixels_a_radius: f32,
    /// The bytes of each buffer, in the order of the fields of [`Views`].
    buffers: [ByteBuf; 6],
}

impl Views {
    /// Uploads them, after baking them on the device unless another variant, case or run has.
    pub fn shared(forest: &Forest, switches: &ImpostorSwitches, setup: &Setup<'_>) -> Result<Rc<Self>> {
        let models: Vec<_> = forest.species.iter().map(|species| species.subject.identity()).collect();
        let key = (models, switches);
        setup.shared(&key, |setup| {
            let bake = |setup: &Setup<'_>| {
                Self::bake(forest, &Atlases::new(forest, switches, setup)?, setup)?.read_back()
            };
            // A baked folder may have warnings about the switches, which every run must give.
            let baked = match forest.species.iter().any(|species| species.subject.is_baked()) {
                true => setup.shared(&key, bake)?,
                false => setup.stored(&key, &["atlas_bytes", "bake_ms"], bake)?,
            };
            Self::upload(&baked, setup.gpu)
        })
    }

    fn read_back(self) -> Result<Baked> {
        let buffers = [
            self.pictures.read()?,
            self.texels.buffer.read()?,
            self.boxes.buffer.read()?,
            self.bends.buffer.read()?,
            self.stencils.buffer.read()?,
            self.surfaces.buffer.read()?,
        ];
        Ok(Baked {
            defines: self.defines,
            most_pixels_a_radius: self.most_pixels_a_radius,
            buffers: buffers.map(ByteBuf::from),
        })
    }

    fn upload(baked: &Baked, gpu: &Gpu) -> Result<Self> {
        let [pictures, texels, boxes, bends, stencils, surfaces] = &baked.buffers;
        Ok(Self {
            defines: baked.defines.clone(),
            most_pixels_a_radius: baked.most_pixels_a_radius,
            pictures: Buffer::with_data(gpu, "view pictures", pictures)?,
            texels: Table::with_data(gpu, "views", texels)?,
            boxes: Table::with_data(gpu, "view boxes", boxes)?,
            bends: Table::with_data(gpu, "view bends", bends)?,
            stencils: Table::with_data(gpu, "stencils", stencils)?,
            surfaces: Table::with_data(gpu, "surfaces", surfaces)?,
        })
    }

    fn bake(forest: &Forest, atlases: &Atlases, setup: &Setup<'_>) -> Result<Self> {
        let (gpu, bake) = (setup.gpu, atlases.switches.bake);
        let half_width = forest.species.iter().map(|species| species.half_width).fold(0.0, f32::max);
        let width = (2 * (half_width * bake.tile_size as f32 / 2.0).ceil() as u32 + 4).min(bake.tile_size);
        let defines =
            atlases.switches.defines().with("ATLAS_TILE_SIZE", bake.tile_size).with("STENCIL_WIDTH", width);
        let defines = defines.and(&table_defines(atlases.brightest_albedo()));
        let texels = |a_side: u32| forest.species.len() as u32 * a_side * a_side * width * bake.tile_size;

        let surfaces = Table::new(gpu, "surfaces", texels(bake.tiles).into())?;
        let bake_surfaces = setup.compute("forest/tiles/bake_surfaces.comp", &defines)?;
        gpu.run("bake surfaces", |commands| {
            atlases.provide(commands);
            commands.bind(&bake_surfaces, &[("Surfaces", &surfaces.buffer)])?;
            commands.dispatch_threads(texels(bake.tiles), GROUP);
            Ok(())
        })?;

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
            bends: Table::with_data(gpu, "view bends", &vec![[0u32; 2]; VIEWS as usize * bakes.len()])?,
            stencils: bake_stencils(&surfaces, texels(bake.tiles - 1), &defines, setup)?,
            surfaces,
            defines: defines.clone(),
        };

        let bake_views = setup.compute("forest/tiles/bake_views.comp", &defines)?;
        let bake_boxes = setup.compute("forest/tiles/bake_view_boxes.comp", &defines)?;
        gpu.run("bake views", |commands| {
            atlases.provide(commands);
            views.provide(commands);
            commands.bind(&bake_views, &[("Views", &views.texels.buffer), ("Bends", &views.bends.buffer)])?;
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
        commands.provide("view_bends", &self.bends.texels);
        commands.provide("stencils", &self.stencils.texels);
        commands.provide("surfaces", &self.surfaces.texels);
    }
}

fn table_defines(brightest_albedo: Vec3) -> Defines {
    Defines::new()
        .with("VIEWS_A_SIDE", VIEWS_A_SIDE)
        .with("TEXELS_A_PIXEL", TEXELS_A_PIXEL)
        .with("BRIGHTEST_ALBEDO", format!("vec3{:?}", <(_, _, _)>::from(brightest_albedo)))
}

fn bake_stencils(surfaces: &Table<2>, texels: u32, defines: &Defines, setup: &Setup<'_>) -> Result<Table<1>> {
    let table = || Table::new(setup.gpu, "stencils", texels.into());
    let (mut before, mut after) = (table()?, table()?);
    let pipelines = (0..3)
        .map(|step| setup.compute("forest/tiles/bake_stencils.comp", &defines.clone().with("STEP", step)));
    let pipelines = pipelines.collect::<Result<Vec<_>>>()?;
    for step in 0..STENCIL_STEPS {
        setup.gpu.run("bake stencils", |commands| {
            commands.provide("surfaces", &surfaces.texels);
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
                    [5, 8, 8, 13, 13, 21][size.min(5)],
                ),
            };
            let picture = Pictures { first_texel, width, height, texels_a_radius };
            bakes.push(Bake { picture, species, samples, set: bakes.len() as u32 });
            first_texel += VIEWS * width * height;
        }
    }
    (bakes, first_texel)
}

#[test]
fn the_structs_match_their_glsl() {
    let defines = ImpostorSwitches::default().defines().and(&table_defines(Vec3::ONE));
    crate::gpu::check_layout::<Bake>("forest/tiles/bake_views.comp", &defines).unwrap();
    crate::gpu::check_layout::<Pictures>("forest/tiles/views.glsl", &defines).unwrap();
}
