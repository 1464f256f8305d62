//! The pipelines and textures that every variant draws its vertices with.

use std::mem::offset_of;

use glam::UVec2;
use image::{Rgba, RgbaImage};

use crate::Result;
use crate::gpu::{
    self, Buffer, Defines, Depth, Gpu, Graphics, Image, ImageDesc, Pipeline, Rendering, Sampler, Shaders,
    VertexStream, vk,
};
use crate::scene::text::{AtlasTexture, GlyphAtlas};
use crate::studies::features::assets::{Assets, Blend, MAX_MESH_QUADS, TILE};
use crate::studies::features::node::Vertex;
use crate::studies::features::storage::PAGE_ELEMENTS;

/// The most faces in one draw, which the index buffer is made for.
pub const MAX_DRAW_FACES: usize = PAGE_ELEMENTS * MAX_MESH_QUADS;

pub struct Painter {
    /// One for each [`Blend`].
    pipelines: Vec<Pipeline>,
    indices: Buffer,
    atlas: Image,
    blocky: Sampler,
    glyphs: AtlasTexture,
}

impl Painter {
    pub fn new(gpu: &Gpu, shaders: &Shaders, assets: &Assets, glyph_atlas: &GlyphAtlas) -> Result<Self> {
        let blends = [Blend::Solid, Blend::Cutout, Blend::Translucent, Blend::Text, Blend::SeeThroughText];
        let faces = 0..MAX_DRAW_FACES as u32;
        let indices: Vec<[u32; 6]> =
            faces.map(|face| [0, 1, 2, 0, 2, 3].map(|corner| 4 * face + corner)).collect();

        let levels = std::iter::successors(Some(assets.library.atlas.clone()), |level| Some(halved(level)));
        let levels: Vec<_> = levels.take(TILE.ilog2() as usize + 1).map(RgbaImage::into_raw).collect();
        let desc =
            ImageDesc::texture(UVec2::from(assets.library.atlas.dimensions()), vk::Format::R8G8B8A8_SRGB);
        let mut glyphs = AtlasTexture::new(gpu)?;
        gpu.run("upload glyphs", |commands| glyphs.update(commands, glyph_atlas))?;
        Ok(Self {
            pipelines: blends.iter().map(|&blend| pipeline(gpu, shaders, blend)).collect::<Result<_>>()?,
            indices: Buffer::with_data(gpu, "feature indices", &indices)?,
            atlas: Image::with_data(gpu, "feature atlas", desc, &levels)?,
            blocky: Sampler::nearest(gpu, vk::SamplerAddressMode::CLAMP_TO_EDGE)?,
            glyphs,
        })
    }

    /// Gets ready to draw faces from whatever vertex buffer is bound.
    pub fn bind(&self, rendering: &Rendering, blend: Blend) -> Result<()> {
        let atlas = if blend >= Blend::Text { self.glyphs.descriptor() } else { self.blocky.of(&self.atlas) };
        rendering.index_buffer(&self.indices, vk::IndexType::UINT32);
        rendering.bind(&self.pipelines[blend as usize], &[("atlas", &atlas)])
    }
}

fn pipeline(gpu: &Gpu, shaders: &Shaders, blend: Blend) -> Result<Pipeline> {
    let attributes = &[
        (vk::Format::R32G32B32_SFLOAT, offset_of!(Vertex, position)),
        (vk::Format::R16G16_UINT, offset_of!(Vertex, uv)),
        (vk::Format::R8G8B8A8_UNORM, offset_of!(Vertex, colour)),
        (vk::Format::R8G8B8A8_UNORM, offset_of!(Vertex, shading)),
    ];
    let blends = blend >= Blend::Translucent;
    let desc = Graphics {
        defines: Defines::new()
            .flag("CUTOUT", blend == Blend::Cutout)
            .flag("BLENDS", blends)
            .flag("TEXT", blend >= Blend::Text),
        streams: &[VertexStream {
            stride: size_of::<Vertex>(),
            rate: vk::VertexInputRate::VERTEX,
            attributes,
        }],
        cull: vk::CullModeFlags::BACK,
        depth: match blend {
            Blend::Solid | Blend::Cutout => Depth::WRITE,
            Blend::Translucent | Blend::Text => Depth::READ,
            Blend::SeeThroughText => Depth::OFF,
        },
        blend: if blends { gpu::Blend::Alpha } else { gpu::Blend::Replace },
        ..Graphics::new(&["features/feature.vert", "features/feature.frag"])
    };
    Pipeline::graphics(gpu, shaders, &desc)
}

/// The next mip level. Colours are weighted by their alpha, so that holes do not tint their edges.
fn halved(image: &RgbaImage) -> RgbaImage {
    RgbaImage::from_fn(image.width() / 2, image.height() / 2, |x, y| {
        let texels =
            [0, 1, 2, 3].map(|corner| image[(2 * x + corner % 2, 2 * y + corner / 2)].0.map(u32::from));
        let alpha: u32 = texels.iter().map(|texel| texel[3]).sum();
        let mean =
            |channel: usize| texels.iter().map(|texel| texel[channel] * texel[3]).sum::<u32>() / alpha.max(1);
        Rgba([mean(0), mean(1), mean(2), alpha.div_ceil(4)].map(|value| value as u8))
    })
}
