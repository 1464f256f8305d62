//! Graphics and compute pipelines. Their layouts are reflected from their shaders.

use std::sync::Arc;

use ash::vk;

use super::pipeline_build::{Build, Built, Create};
use super::{Defines, Feature, Gpu, Shaders};
use crate::Result;

/// The format of a frame's colour. Shaders write linear values.
pub const COLOUR_FORMAT: vk::Format = vk::Format::R8G8B8A8_SRGB;
/// The format of a frame's depth, which is reversed: 1 at the near plane, and 0 at infinity.
pub const DEPTH_FORMAT: vk::Format = vk::Format::D32_SFLOAT;
/// The least `maxPushConstantsSize` that Vulkan allows.
pub(super) const PUSH_CONSTANT_BYTES: u32 = 128;

/// The depth test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Depth {
    /// A fragment passes if its depth compares so with the stored one.
    pub test: vk::CompareOp,
    /// Whether a fragment that passes stores its depth.
    pub write: bool,
}

impl Depth {
    /// The nearer fragment wins, and at equal depth the later one.
    pub const WRITE: Self = Self { test: vk::CompareOp::GREATER_OR_EQUAL, write: true };
    /// Tested like [`Depth::WRITE`], and not stored.
    pub const READ: Self = Self { write: false, ..Self::WRITE };
    /// Only the fragment that an earlier pass stored.
    pub const EQUAL: Self = Self { test: vk::CompareOp::EQUAL, write: false };
    /// Neither tested nor stored.
    pub const OFF: Self = Self { test: vk::CompareOp::ALWAYS, write: false };
}

/// How a fragment's colour meets the stored one.
#[derive(Clone, Copy, Debug)]
pub enum Blend {
    /// It replaces it.
    Replace,
    /// It goes over it, and the shader has not multiplied it by its alpha.
    Alpha,
    /// It goes over it, and is already multiplied by its alpha.
    Premultiplied,
    /// It goes under it, for drawing front to back. Both are multiplied by their alphas.
    Under,
    /// It is added.
    Add,
    /// No colour is written.
    Keep,
    /// Anything else.
    Custom(vk::PipelineColorBlendAttachmentState),
}

impl Blend {
    fn state(self) -> vk::PipelineColorBlendAttachmentState {
        use vk::BlendFactor as Factor;
        let replace =
            vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA);
        let (source, source_alpha, stored) = match self {
            Self::Replace => return replace,
            Self::Keep => return Default::default(),
            Self::Custom(state) => return state,
            Self::Alpha => (Factor::SRC_ALPHA, Factor::ONE, Factor::ONE_MINUS_SRC_ALPHA),
            Self::Premultiplied => (Factor::ONE, Factor::ONE, Factor::ONE_MINUS_SRC_ALPHA),
            Self::Under => (Factor::ONE_MINUS_DST_ALPHA, Factor::ONE_MINUS_DST_ALPHA, Factor::ONE),
            Self::Add => (Factor::ONE, Factor::ONE, Factor::ONE),
        };
        let colour = replace.blend_enable(true).src_color_blend_factor(source).dst_color_blend_factor(stored);
        colour.src_alpha_blend_factor(source_alpha).dst_alpha_blend_factor(stored)
    }
}

/// One vertex buffer. Attributes take consecutive locations, through all the streams of a pipeline.
#[derive(Clone, Copy, Debug)]
pub struct VertexStream<'a> {
    /// The bytes from one element to the next.
    pub stride: usize,
    /// Whether it advances with each vertex or each instance.
    pub rate: vk::VertexInputRate,
    /// Each attribute's format and offset.
    pub attributes: &'a [(vk::Format, usize)],
}

/// What a graphics pipeline is. Start from [`Graphics::new`], and change what differs.
#[derive(Clone, Debug)]
pub struct Graphics<'a> {
    /// The shaders. Each one's stage is its file extension.
    pub shaders: &'a [&'a str],
    /// Definitions for all of them.
    pub defines: Defines,
    /// The vertex buffers.
    pub streams: &'a [VertexStream<'a>],
    /// How vertices form primitives. In a strip or a fan, the largest index restarts it.
    pub topology: vk::PrimitiveTopology,
    /// Which faces are dropped. A front face is counter-clockwise on the screen.
    pub cull: vk::CullModeFlags,
    /// The depth test.
    pub depth: Depth,
    /// The constant and the slope factor of the depth bias. Positive is nearer.
    pub depth_bias: Option<(f32, f32)>,
    /// The blending of every colour attachment.
    pub blend: Blend,
    /// The formats of the colour attachments.
    pub colour_formats: &'a [vk::Format],
    /// The format of the depth attachment, if there is one.
    pub depth_format: Option<vk::Format>,
    /// Samples a pixel.
    pub samples: vk::SampleCountFlags,
    /// Whether alpha decides how many of them are covered.
    pub alpha_to_coverage: bool,
}

impl<'a> Graphics<'a> {
    /// Opaque, two-sided triangles with no vertex buffer, drawn into the frame.
    pub fn new(shaders: &'a [&'a str]) -> Self {
        Self {
            shaders,
            defines: Defines::new(),
            streams: &[],
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            cull: vk::CullModeFlags::NONE,
            depth: Depth::WRITE,
            depth_bias: None,
            blend: Blend::Replace,
            colour_formats: &[COLOUR_FORMAT],
            depth_format: Some(DEPTH_FORMAT),
            samples: vk::SampleCountFlags::TYPE_1,
            alpha_to_coverage: false,
        }
    }

    fn draws_into_frame(&self) -> bool {
        self.colour_formats == [COLOUR_FORMAT] && self.depth_format == Some(DEPTH_FORMAT)
    }
}

/// A graphics or compute pipeline.
///
/// While a scene is loaded or a variant prepared, pipelines compile on other threads. A fault in one then shows when it
/// is first bound, or else when the preparing ends.
pub struct Pipeline {
    pub(super) bind_point: vk::PipelineBindPoint,
    build: Arc<Build>,
    gpu: Gpu,
}

impl Pipeline {
    /// Compiles a compute pipeline.
    pub fn compute(gpu: &Gpu, shaders: &Shaders, name: &str, defines: &Defines) -> Result<Self> {
        let create: Create = Box::new(|device, cache, layout, stages| {
            let info = vk::ComputePipelineCreateInfo::default().layout(layout).stage(stages[0]);
            // SAFETY: the layout was reflected from this stage.
            unsafe { device.create_compute_pipelines(cache, &[info], None) }
        });
        let build = Build::start(gpu, vec![shaders.compilation(name, defines)], create)?;
        Ok(Self { bind_point: vk::PipelineBindPoint::COMPUTE, build, gpu: gpu.clone() })
    }

    /// Compiles a graphics pipeline. Its viewport and scissor are dynamic.
    pub fn graphics(gpu: &Gpu, shaders: &Shaders, desc: &Graphics<'_>) -> Result<Self> {
        let mut desc = desc.clone();
        let mut names = desc.shaders.to_vec();
        if shaders.show_overdraw && desc.draws_into_frame() {
            names.retain(|name| !name.ends_with(".frag"));
            names.push("common/overdraw.frag");
            (desc.blend, desc.depth) = (Blend::Add, Depth::OFF);
        }
        if names.iter().any(|name| name.ends_with(".mesh")) {
            gpu.require(Feature::MeshShaders)?;
        }
        let stages = names.iter().map(|name| shaders.compilation(name, &desc.defines)).collect();
        let build = Build::start(gpu, stages, create_graphics(&desc))?;
        Ok(Self { bind_point: vk::PipelineBindPoint::GRAPHICS, build, gpu: gpu.clone() })
    }

    pub(super) fn name(&self) -> &str {
        &self.build.name
    }

    pub(super) fn built(&self) -> Result<&Built> {
        self.build.wait()
    }

    /// The ash handle, which is null if the pipeline did not compile.
    pub fn raw(&self) -> vk::Pipeline {
        self.built().map(|built| built.pipeline).unwrap_or_default()
    }

    /// The same for its layout.
    pub fn raw_layout(&self) -> vk::PipelineLayout {
        self.built().map(|built| built.layout).unwrap_or_default()
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        if let Ok(built) = self.built() {
            // SAFETY: only this pipeline uses these objects.
            unsafe { built.destroy(self.gpu.raw()) };
        }
    }
}

fn create_graphics(desc: &Graphics<'_>) -> Create {
    let (mut buffers, mut attributes) = (Vec::new(), Vec::new());
    for (binding, stream) in (0..).zip(desc.streams) {
        buffers.push(vk::VertexInputBindingDescription {
            binding,
            stride: stream.stride as u32,
            input_rate: stream.rate,
        });
        for &(format, offset) in stream.attributes {
            let location = attributes.len() as u32;
            attributes.push(vk::VertexInputAttributeDescription {
                location,
                binding,
                format,
                offset: offset as u32,
            });
        }
    }
    let Graphics {
        topology, cull, depth, depth_bias, blend, depth_format, samples, alpha_to_coverage, ..
    } = *desc;
    let colour_formats = desc.colour_formats.to_vec();

    Box::new(move |device, cache, layout, stages| {
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let restarts =
            matches!(topology, vk::PrimitiveTopology::TRIANGLE_STRIP | vk::PrimitiveTopology::TRIANGLE_FAN);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(topology)
            .primitive_restart_enable(restarts);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let (constant_bias, slope_bias) = depth_bias.unwrap_or_default();
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .cull_mode(cull)
            .front_face(vk::FrontFace::COUNTER_CLOCKWISE)
            .depth_bias_enable(depth_bias.is_some())
            .depth_bias_constant_factor(constant_bias)
            .depth_bias_slope_factor(slope_bias)
            .line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(samples)
            .alpha_to_coverage_enable(alpha_to_coverage);
        let depth_stencil = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(depth != Depth::OFF)
            .depth_write_enable(depth.write)
            .depth_compare_op(depth.test);
        let blends = vec![blend.state(); colour_formats.len()];
        let colour_blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&colour_formats)
            .depth_attachment_format(depth_format.unwrap_or_default());

        let info = vk::GraphicsPipelineCreateInfo::default()
            .layout(layout)
            .stages(stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth_stencil)
            .color_blend_state(&colour_blend)
            .dynamic_state(&dynamic)
            .push_next(&mut formats);
        // SAFETY: the layout was reflected from these stages, and all state outlives the call.
        unsafe { device.create_graphics_pipelines(cache, &[info], None) }
    })
}
