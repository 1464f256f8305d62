//! A study in a crate of its own: when does a depth pre-pass pay?
//!
//! `cargo run --release --example prepass -- run examples/prepass/prepass.toml`

use std::process::ExitCode;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vklab::Result;
use vklab::glam::Vec3;
use vklab::gpu::{Blend, Defines, Depth, Graphics, Pipeline};
use vklab::scene::{Frame, Stage};
use vklab::study::{Setup, Study, Technique};

/// The `[scene]` table: a cloud of cards, in no order.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Cards {
    /// How many cards there are.
    #[schemars(range(min = 1, max = 1_000_000))]
    count: u32,
    /// Layers of detail in their pattern, which is what makes a fragment dear.
    #[schemars(range(min = 1, max = 256))]
    octaves: u32,
}

impl Default for Cards {
    fn default() -> Self {
        Self { count: 500, octaves: 16 }
    }
}

/// The `[technique]` table, which each variant changes.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Switches {
    /// Lay down depth first, and then shade only what is in front.
    prepass: bool,
}

impl Study for Cards {
    const NAME: &'static str = "prepass";
    const SHADERS: &'static [(&'static str, &'static str)] =
        &[("prepass/card.vert", include_str!("card.vert")), ("prepass/card.frag", include_str!("card.frag"))];
    type Scene = Self;
    type Switches = Switches;

    fn load(scene: &Self, _: &Setup<'_>) -> Result<Self> {
        Ok(scene.clone())
    }

    fn stage(&self) -> Stage {
        Stage::sphere(Vec3::ZERO, 1.5)
    }

    fn prepare(self: Rc<Self>, switches: &Switches, setup: &Setup<'_>) -> Result<Box<dyn Technique>> {
        let depth_only = Graphics { blend: Blend::Keep, ..Graphics::new(&["prepass/card.vert"]) };
        let shaded = Graphics {
            defines: Defines::new().with("OCTAVES", self.octaves),
            depth: if switches.prepass { Depth::EQUAL } else { Depth::WRITE },
            ..Graphics::new(&["prepass/card.vert", "prepass/card.frag"])
        };
        let mut passes = Vec::new();
        if switches.prepass {
            passes.push(("depth", setup.graphics(&depth_only)?));
        }
        passes.push(("shade", setup.graphics(&shaded)?));
        Ok(Box::new(Passes { passes, count: self.count }))
    }
}

struct Passes {
    passes: Vec<(&'static str, Pipeline)>,
    count: u32,
}

impl Technique for Passes {
    fn draw(&mut self, frame: &Frame<'_>) -> Result<()> {
        for (name, pipeline) in &self.passes {
            let pass = frame.render(name);
            pass.bind(pipeline, &[])?;
            pass.draw(0..6, 0..self.count);
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    vklab::cli::main(&vklab::studies::shipped().with::<Cards>())
}
