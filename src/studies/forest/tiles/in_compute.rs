//! `compute_pixels = true`: both layers go into an image, which one triangle then puts into the frame.

use super::{Bins, LayerDefines, Pixels, over_the_frame};
use crate::Result;
use crate::gpu::{Access, Commands, Image, ImageDesc, Pipeline, Sampler, vk};
use crate::scene::Frame;
use crate::study::Setup;

/// The side of a workgroup of `layer.comp`.
const GROUP_SIDE: u32 = 8;

pub struct InCompute {
    near: Pipeline,
    /// Without and with a near layer.
    far: [Pipeline; 2],
    composite: Pipeline,
    layers: Image,
    exact: Sampler,
}

impl InCompute {
    pub fn new(defines: &LayerDefines, setup: &Setup<'_>) -> Result<Self> {
        let layer = |defines| setup.compute("forest/tiles/layer.comp", defines);
        let composite = ["common/fullscreen.vert", "forest/tiles/composite.frag"];
        let layers = ImageDesc::storage(setup.size, vk::Format::R32G32B32A32_UINT);
        Ok(Self {
            near: layer(&defines.near)?,
            far: [layer(&defines.far[0])?, layer(&defines.far[1])?],
            composite: setup.graphics(&over_the_frame(&composite, &defines.near))?,
            layers: Image::new(setup.gpu, "layers", layers)?,
            exact: Sampler::nearest(setup.gpu, vk::SamplerAddressMode::CLAMP_TO_EDGE)?,
        })
    }

    fn draw(&self, pass: &Commands, bins: &Bins, pipeline: &Pipeline) -> Result<()> {
        pass.provide("layers", &self.layers);
        bins.step(pass, pipeline)?;
        let groups = self.layers.desc().size.map(|side| side.div_ceil(GROUP_SIDE));
        pass.dispatch([groups.x, groups.y, 1]);
        Ok(())
    }
}

impl Pixels for InCompute {
    fn start(&self, frame: &Frame<'_>) -> Result<()> {
        frame.image_barrier(&frame.target.depth, Access::DEPTH, Access::COMPUTE_READ);
        frame.image_barrier(&self.layers, Access::DISCARD, Access::COMPUTE);
        frame.provide("backdrop_depth", &self.exact.of(&frame.target.depth));
        Ok(())
    }

    fn near(&self, frame: &Frame<'_>, near: &Bins) -> Result<()> {
        self.draw(&frame.pass("near pixels"), near, &self.near)
    }

    fn far(&self, frame: &Frame<'_>, far: &Bins, has_near: bool) -> Result<()> {
        self.draw(&frame.pass("far pixels"), far, &self.far[usize::from(has_near)])
    }

    fn finish(&self, frame: &Frame<'_>, _: Option<&Bins>) -> Result<()> {
        frame.image_barrier(&frame.target.depth, Access::COMPUTE_READ, Access::DEPTH);
        frame.image_barrier(&self.layers, Access::COMPUTE, Access::FRAGMENT_READ);
        let pass = frame.render("composite");
        pass.bind(&self.composite, &[("layers", &self.exact.of(&self.layers))])?;
        pass.draw(0..3, 0..1);
        Ok(())
    }
}
