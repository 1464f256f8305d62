//! The shipped studies.

pub mod calibrate;
pub mod features;
pub mod forest;
pub mod impostor;
pub mod signs;
pub mod world;

use crate::study::Registry;

/// Every shipped study.
pub fn shipped() -> Registry {
    Registry::default()
        .with::<calibrate::Calibrate>()
        .with::<impostor::Impostors>()
        .with::<forest::ForestStudy>()
        .with::<signs::Signs>()
        .with::<features::Features>()
        .with::<world::World>()
}
