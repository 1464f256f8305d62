//! What can this machine resolve? Variants do known amounts of the same work, so the true ratios are known.
//!
//! This is also the shortest example of a study.

use std::rc::Rc;

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gpu::{Access, Buffer, Defines, Memory, Pipeline};
use crate::scene::{Frame, Stage};
use crate::study::{Setup, Study, Technique};
use crate::{Result, shader_struct};

const WORKGROUP_SIZE: u32 = 64;

/// The `[scene]` table, which is also all that there is of the scene.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Calibrate {
    /// Invocations a pass. A GPU needs about a million to be busy.
    #[schemars(range(min = 1, max = 16_777_216))]
    pub count: u32,
    /// Steps of a hash chain that each invocation takes at a `work` of 1.
    #[schemars(range(min = 1, max = 10_000))]
    pub steps: u32,
    /// Passes a frame, each of which costs a timestamp.
    #[schemars(range(min = 1, max = 200))]
    pub passes: u32,
}

impl Default for Calibrate {
    fn default() -> Self {
        Self { count: 3072, steps: 1000, passes: 4 }
    }
}

/// The switches.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Switches {
    /// How much work to do, as a multiple of `scene.steps`.
    #[schemars(range(min = 0, max = 6))]
    pub work: f64,
}

impl Default for Switches {
    fn default() -> Self {
        Self { work: 1.0 }
    }
}

impl Study for Calibrate {
    const NAME: &'static str = "calibrate";
    const DEBUG_VIEWS: &'static [&'static str] = &[];
    type Scene = Self;
    type Switches = Switches;

    fn load(scene: &Self, _: &Setup<'_>) -> Result<Self> {
        Ok(scene.clone())
    }

    fn stage(&self) -> Stage {
        Stage::sphere(Vec3::ZERO, 1.0)
    }

    fn prepare(self: Rc<Self>, switches: &Switches, setup: &Setup<'_>) -> Result<Box<dyn Technique>> {
        Ok(Box::new(HashChains {
            pipeline: setup
                .compute("calibrate/work.comp", &Defines::new().with("WORKGROUP_SIZE", WORKGROUP_SIZE))?,
            results: Buffer::new(setup.gpu, "results", 4 * u64::from(self.count), Memory::Device)?,
            work: Work { count: self.count, steps: (f64::from(self.steps) * switches.work).round() as u32 },
            passes: self.passes,
        }))
    }
}

shader_struct! {
    struct Work {
        count: u32,
        steps: u32,
    }
}

struct HashChains {
    pipeline: Pipeline,
    results: Buffer,
    work: Work,
    passes: u32,
}

impl Technique for HashChains {
    fn draw(&mut self, frame: &Frame<'_>) -> Result<()> {
        for _ in 0..self.passes {
            let pass = frame.pass("work");
            pass.barrier(Access::COMPUTE, Access::COMPUTE);
            pass.bind(&self.pipeline, &[("Results", &self.results)])?;
            pass.push(&self.work);
            pass.dispatch_threads(self.work.count, WORKGROUP_SIZE);
            pass.count("steps", u64::from(self.work.count) * u64::from(self.work.steps));
        }
        Ok(())
    }
}

#[test]
fn the_push_constants_match_their_glsl() {
    crate::gpu::check_layout::<Work>("calibrate/work.comp", &Defines::new().with("WORKGROUP_SIZE", 1))
        .unwrap();
}
