//! The impostor atlases of all species, as the layers of one pair of textures: no descriptor indexing is needed.

use std::rc::Rc;

use super::Forest;
use crate::Result;
use crate::gpu::Commands;
use crate::scene::impostor::{Impostor, ImpostorSwitches};
use crate::studies::impostor::prepare_atlas;
use crate::study::Setup;

/// The baked species of a forest.
pub struct Atlases {
    /// How they were baked, and are drawn.
    pub switches: ImpostorSwitches,
    textures: Impostor,
}

impl Atlases {
    /// Uploads them. They are baked once for all variants and cases.
    pub fn new(forest: &Forest, switches: &ImpostorSwitches, setup: &Setup<'_>) -> Result<Self> {
        let atlases = forest.species.iter().map(|species| prepare_atlas(&species.subject, switches, setup));
        let atlases = atlases.collect::<Result<Vec<_>>>()?;
        let textures =
            Impostor::stacked(setup.gpu, &atlases.iter().map(Rc::as_ref).collect::<Vec<_>>(), switches)?;
        Ok(Self { switches: *switches, textures })
    }

    /// Gives shaders `impostor/atlas.glsl`.
    pub fn provide(&self, commands: &Commands) {
        self.textures.provide(commands);
    }
}
