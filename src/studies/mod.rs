//! The shipped studies. Those that another can be composed of are public.

mod calibrate;
pub mod features;
pub mod forest;
mod impostor;
pub mod signs;
mod world;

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
