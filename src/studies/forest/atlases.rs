//! The impostor atlases of all species, as the layers of one pair of textures: no descriptor indexing is needed.

use std::rc::Rc;

use super::Forest;
use crate::Result;
use crate::gpu::{Commands, Defines};
use crate::scene::impostor::{Impostor, ImpostorSwitches};
use crate::studies::impostor::prepare_atlas;
use crate::study::Setup;

/// The baked species of a forest.
pub struct Atlases {
    /// Tells these from all others.
    pub key: String,
    /// How they were baked, and are drawn.
    pub switches: ImpostorSwitches,
    textures: Rc<Impostor>,
}

impl Atlases {
    /// Bakes them, unless another variant or case has.
    pub fn new(forest: &Forest, switches: &ImpostorSwitches, setup: &Setup<'_>) -> Result<Self> {
        let subjects = || forest.species.iter().map(|species| &species.subject);
        let models: Vec<_> = subjects().map(|subject| subject.identity()).collect();
        let key = format!("{models:?} {switches:?}");
        let textures = setup.shared(&key, |setup| {
            let atlases = subjects()
                .map(|subject| prepare_atlas(subject, switches, setup))
                .collect::<Result<Vec<_>>>()?;
            Impostor::stacked(setup.gpu, &atlases.iter().map(Rc::as_ref).collect::<Vec<_>>(), switches)
        })?;
        Ok(Self { key, switches: *switches, textures })
    }

    /// What the shaders that read them need defined.
    pub fn defines(&self) -> Defines {
        self.switches.defines().with("ATLAS_TILE_SIZE", format!("{}u", self.switches.bake.tile_size))
    }

    /// Gives shaders `impostor/atlas.glsl`.
    pub fn provide(&self, commands: &Commands) {
        self.textures.provide(commands);
    }
}
