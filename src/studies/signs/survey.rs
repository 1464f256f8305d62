//! The first step of culling on the device: which signs are in view, and which pixels the nearer ones cover.
//!
//! The boards and the text then each run a shader over that list, through `signs/surveyed.glsl`.

use super::boards;
use super::settings::Switches;
use super::shared::{self, Placement, WORKGROUP_SIZE};
use super::sign::Sign;
use crate::gpu::{Access, Buffer, Commands, Defines, Memory, Pipeline, Table};
use crate::scene::Frame;
use crate::study::Setup;
use crate::{Result, shader_struct};

shader_struct! {
    struct Sight {
        clip_from_relative: [f32; 16],
        words_a_row: u32,
        min_draw_distance: f32,
    }
}

pub struct Survey {
    pipeline: Pipeline,
    /// Invocations for each sign.
    lanes: u32,
    placements: Table<4>,
    parts: Table<4>,
    in_view: Table<4>,
    /// The workgroups that cover `in_view`, and then its length.
    totals: Buffer,
    mask: Table<4>,
    words_a_row: u32,
}

impl Survey {
    pub fn new(signs: &[Sign], switches: &Switches, setup: &Setup<'_>) -> Result<Self> {
        let (gpu, words_a_row) = (setup.gpu, setup.size.x.div_ceil(32));
        let mask_texels = if switches.occlusion { 2 * words_a_row * setup.size.y } else { 1 };
        // A GPU takes as long as its slowest invocation, so there several share the rows of each board.
        let is_wide = switches.occlusion && !gpu.is_software();
        let lanes = if is_wide { 16 } else { 1 };
        Ok(Self {
            lanes,
            pipeline: setup.compute(
                "signs/survey.comp",
                &shared::defines().flag("OCCLUSION", switches.occlusion).with("LANES", lanes),
            )?,
            placements: Table::with_data(
                gpu,
                "placements",
                &Vec::from_iter(signs.iter().map(Placement::from)),
            )?,
            parts: boards::part_table(gpu)?,
            in_view: Table::new(gpu, "signs in view", signs.len() as u64)?,
            totals: Buffer::new(gpu, "survey totals", 16, Memory::Device)?,
            mask: Table::new(gpu, "occlusion mask", mask_texels.into())?,
            words_a_row,
        })
    }

    /// The constants of `signs/surveyed.glsl`. One invocation tests a whole box, which holds a GPU up if it is large.
    pub fn defines(switches: &Switches, setup: &Setup<'_>) -> Defines {
        let largest_test = if setup.gpu.is_software() { 200 } else { 24 };
        Defines::new().flag("OCCLUSION", switches.occlusion).with("LARGEST_TEST", largest_test)
    }

    /// Surveys `signs`, and provides the result and `parts` to the rest of the frame.
    pub fn run(&self, frame: &Frame<'_>, signs: &[Sign]) -> Result<()> {
        let clip_from_relative =
            frame.view.through(frame.view.cull_camera).clip_from_relative().to_cols_array();
        let pass = frame.pass("survey");
        let min_draw_distance = frame.view.cull_camera.min_draw_distance;
        let sight = Sight { clip_from_relative, words_a_row: self.words_a_row, min_draw_distance };
        pass.provide("sight", &pass.upload(&[sight])?);
        pass.provide("parts", &self.parts.texels);
        pass.write_buffer(&self.totals, &[0_u32, 1, 1, 0])?;
        pass.fill_buffer(&self.mask.buffer, 0);
        pass.barrier(Access::COPY_TO, Access::COMPUTE);
        pass.bind(
            &self.pipeline,
            &[
                ("placements", &self.placements.texels),
                ("InView", &self.in_view.buffer),
                ("Survey", &self.totals),
                ("Mask", &self.mask.buffer),
            ],
        )?;
        pass.dispatch_threads(signs.len() as u32 * self.lanes, WORKGROUP_SIZE);
        pass.barrier(Access::COMPUTE, Access::COMPUTE_READ | Access::INDIRECT);
        pass.provide("in_view", &self.in_view.texels);
        pass.provide("mask", &self.mask.texels);
        pass.provide("survey", &self.totals);
        Ok(())
    }

    /// Runs the bound shader for each sign in view, and makes what it writes ready to be drawn from.
    pub fn for_each_sign(&self, commands: &Commands) {
        commands.dispatch_indirect(&self.totals);
        commands.barrier(Access::COMPUTE, Access::INDIRECT | Access::VERTEX_READ);
    }
}

#[test]
fn the_sight_matches_its_glsl() {
    crate::gpu::check_layout::<Sight>("signs/sight.glsl", &shared::defines()).unwrap();
}
