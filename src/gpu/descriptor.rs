//! Giving a pipeline its buffers and images by name, through push descriptors.

use ash::vk;
use serde::{Deserialize, Serialize};
use spirq::ty::{DescriptorType, Type};
use spirq::var::Variable;

use super::compiler::Compiled;
use super::spirv::Spirv;
use super::{Buffer, Commands, Image, ImageView, Pipeline, Sampler, Slice, TexelView};
use crate::{Error, Result};

/// The least `maxPushDescriptors` that Vulkan allows.
const MAX_BINDINGS: usize = 32;

/// What a shader's buffer block or image is given.
#[derive(Clone, Copy, Debug)]
pub enum Descriptor {
    /// A uniform or storage buffer.
    Buffer(Slice),
    /// A `sampler2D` or the like, or a storage image.
    Image(vk::DescriptorImageInfo),
    /// A `samplerBuffer`.
    Texels(vk::BufferView),
}

/// Anything that a shader can be given. An image alone is a storage image; see [`Sampler::of`] for a texture.
pub trait Bind {
    /// This, as a descriptor.
    fn descriptor(&self) -> Descriptor;
}

impl Bind for Descriptor {
    fn descriptor(&self) -> Descriptor {
        *self
    }
}

impl Bind for Slice {
    fn descriptor(&self) -> Descriptor {
        Descriptor::Buffer(*self)
    }
}

impl Bind for Buffer {
    fn descriptor(&self) -> Descriptor {
        Descriptor::Buffer(self.into())
    }
}

impl Bind for TexelView {
    fn descriptor(&self) -> Descriptor {
        Descriptor::Texels(self.raw())
    }
}

impl Bind for ImageView {
    fn descriptor(&self) -> Descriptor {
        Descriptor::Image(
            vk::DescriptorImageInfo::default().image_view(self.raw).image_layout(vk::ImageLayout::GENERAL),
        )
    }
}

impl Bind for Image {
    fn descriptor(&self) -> Descriptor {
        ImageView::from(self).descriptor()
    }
}

impl Sampler {
    /// An image seen through this sampler, after a barrier to [`Access::SAMPLED`](super::Access::SAMPLED) or
    /// another read.
    pub fn of(&self, view: impl Into<ImageView>) -> Descriptor {
        self.of_in(view, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL)
    }

    /// The same, for an image in another layout.
    pub fn of_in(&self, view: impl Into<ImageView>, image_layout: vk::ImageLayout) -> Descriptor {
        Descriptor::Image(vk::DescriptorImageInfo {
            sampler: self.raw(),
            image_view: view.into().raw,
            image_layout,
        })
    }
}

/// A descriptor that a pipeline's shaders use.
pub(super) struct Binding {
    /// The variable's name, or the block's if it has none.
    name: String,
    pub layout: vk::DescriptorSetLayoutBinding<'static>,
}

/// A descriptor that one shader uses.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct UsedDescriptor {
    name: String,
    binding: u32,
    /// A `VkDescriptorType`.
    kind: i32,
}

pub(super) fn used_descriptors(spirv: &Spirv) -> Result<Vec<UsedDescriptor>> {
    let mut used = Vec::new();
    for variable in spirv.used_variables()? {
        let Variable::Descriptor { name, desc_bind, desc_ty, ty, nbind } = variable else { continue };
        let block = if let Type::Struct(block) = ty { block.name } else { None };
        let name = name.filter(|name| !name.is_empty()).or(block).unwrap_or_default();
        let kind = match desc_ty {
            DescriptorType::UniformBuffer() => vk::DescriptorType::UNIFORM_BUFFER,
            DescriptorType::StorageBuffer(_) => vk::DescriptorType::STORAGE_BUFFER,
            DescriptorType::CombinedImageSampler() => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
            DescriptorType::StorageImage(_) => vk::DescriptorType::STORAGE_IMAGE,
            DescriptorType::UniformTexelBuffer() => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
            other => {
                return Err(Error::input(format!("`{name}` is a {other:?}, which cannot be bound by name")));
            }
        };
        if desc_bind.set() != 0 || nbind != 1 {
            return Err(Error::input(format!("`{name}` must be a single descriptor in set 0")));
        }
        used.push(UsedDescriptor { name, binding: desc_bind.bind(), kind: kind.as_raw() });
    }
    Ok(used)
}

/// Gathers the descriptors that the stages of the pipeline `name` use.
pub(super) fn merge_bindings(name: &str, stages: &[&Compiled]) -> Result<Vec<Binding>> {
    let refuse = |why: String| Err(Error::input(format!("{name}: {why}")));
    let mut bindings: Vec<Binding> = Vec::new();
    for Compiled { stage, descriptors, .. } in stages {
        for used in descriptors.as_ref().map_err(|error| error.clone().context(name))? {
            let UsedDescriptor { name, binding, kind } = used;
            match bindings.iter_mut().find(|known| known.layout.binding == *binding) {
                Some(known) if known.name == *name => known.layout.stage_flags |= *stage,
                Some(known) => {
                    return refuse(format!("`{}` and `{name}` both have binding {binding}", known.name));
                }
                None => {
                    let layout = vk::DescriptorSetLayoutBinding::default()
                        .binding(*binding)
                        .descriptor_count(1)
                        .descriptor_type(vk::DescriptorType::from_raw(*kind))
                        .stage_flags(*stage);
                    bindings.push(Binding { name: name.clone(), layout });
                }
            }
        }
    }
    if bindings.len() > MAX_BINDINGS {
        return refuse(format!("it has more than {MAX_BINDINGS} bindings"));
    }
    Ok(bindings)
}

impl Commands {
    /// Offers `resource` to every pipeline that is bound from now until the end of these commands.
    pub fn provide(&self, name: &'static str, resource: &dyn Bind) {
        let mut provided = self.provided.borrow_mut();
        provided.retain(|(known, _)| *known != name);
        provided.push((name, resource.descriptor()));
    }

    /// Binds a pipeline, and gives each descriptor that its shaders use the resource of that name, from
    /// `resources` or else from [`Commands::provide`]. A block with no variable name goes by its own.
    pub fn bind(&self, pipeline: &Pipeline, resources: &[(&str, &dyn Bind)]) -> Result<()> {
        let built = pipeline.built()?;
        if self.bound.replace((built.pipeline, built.layout)).0 != built.pipeline {
            self.counters.pipeline_binds.update(|binds| binds + 1);
            // SAFETY: the command buffer is recording.
            unsafe { self.device().cmd_bind_pipeline(self.raw(), pipeline.bind_point, built.pipeline) };
        }
        if built.bindings.is_empty() {
            return Ok(());
        }

        let provided = self.provided.borrow();
        let mut infos =
            <[(vk::DescriptorBufferInfo, vk::DescriptorImageInfo, vk::BufferView); MAX_BINDINGS]>::default();
        let mut writes = [vk::WriteDescriptorSet::default(); MAX_BINDINGS];
        let places = writes.iter_mut().zip(&mut infos);
        for (Binding { name, layout }, (write, (buffer, image, texels))) in built.bindings.iter().zip(places)
        {
            let given =
                resources.iter().find(|(known, _)| known == name).map(|(_, resource)| resource.descriptor());
            let given =
                given.or_else(|| provided.iter().find(|(known, _)| known == name).map(|(_, given)| *given));
            let range_limit = match layout.descriptor_type {
                vk::DescriptorType::UNIFORM_BUFFER => Some(self.gpu().limits().max_uniform_buffer_range),
                vk::DescriptorType::STORAGE_BUFFER => Some(self.gpu().limits().max_storage_buffer_range),
                _ => None,
            };
            let wants_texels = layout.descriptor_type == vk::DescriptorType::UNIFORM_TEXEL_BUFFER;
            *write = write.dst_binding(layout.binding).descriptor_type(layout.descriptor_type);
            match (given, range_limit) {
                (Some(Descriptor::Buffer(slice)), Some(limit)) if slice.size > limit.into() => {
                    return Err(Error::unsupported(format!(
                        "`{name}` has {} bytes, and a shader can bind {limit}",
                        slice.size
                    )));
                }
                (Some(Descriptor::Buffer(slice)), Some(_)) => {
                    *buffer = buffer.buffer(slice.raw).offset(slice.offset).range(slice.size.max(1));
                    *write = write.buffer_info(std::slice::from_ref(buffer));
                }
                (Some(Descriptor::Texels(view)), None) if wants_texels => {
                    *texels = view;
                    *write = write.texel_buffer_view(std::slice::from_ref(texels));
                }
                (Some(Descriptor::Image(info)), None) if !wants_texels => {
                    *image = info;
                    *write = write.image_info(std::slice::from_ref(image));
                }
                _ => {
                    let (pipeline, kind) = (pipeline.name(), layout.descriptor_type);
                    return Err(Error::input(format!(
                        "{pipeline} uses the {kind:?} `{name}`, which it was not given"
                    )));
                }
            }
        }
        let (push, writes) = (&self.gpu().0.push_descriptor, &writes[..built.bindings.len()]);
        // SAFETY: each write matches the layout that was reflected from the same shaders.
        unsafe { push.cmd_push_descriptor_set(self.raw(), pipeline.bind_point, built.layout, 0, writes) };
        Ok(())
    }

    /// Sets the push constants of the pipeline that was last bound. They have at most 128 bytes.
    pub fn push<T: bytemuck::NoUninit>(&self, constants: &T) {
        const { assert!(size_of::<T>() <= super::pipeline::PUSH_CONSTANT_BYTES as usize) };
        let ((_, layout), bytes) = (self.bound.get(), bytemuck::bytes_of(constants));
        assert!(layout != vk::PipelineLayout::null(), "bind a pipeline before pushing constants");
        // SAFETY: every pipeline layout has this range for all stages.
        unsafe { self.device().cmd_push_constants(self.raw(), layout, vk::ShaderStageFlags::ALL, 0, bytes) };
    }
}
