//! Images, their views, and samplers.

use std::cell::RefCell;
use std::collections::HashMap;

use ash::vk;
use bytemuck::Pod;
use glam::UVec2;

use super::memory::Allocation;
use super::{Access, Buffer, Gpu, Memory, Owned};
use crate::{Error, Result};

/// What an [`Image`] is. Every image can also be copied from and to.
#[derive(Clone, Copy, Debug)]
pub struct ImageDesc {
    /// Width and height of the first level.
    pub size: UVec2,
    /// The format of a texel.
    pub format: vk::Format,
    /// What it is used for.
    pub usage: vk::ImageUsageFlags,
    /// The number of mip levels.
    pub levels: u32,
    /// The number of layers, if shaders see it as an array.
    pub layers: Option<u32>,
    /// Samples a texel.
    pub samples: vk::SampleCountFlags,
}

impl ImageDesc {
    /// A texture of one level and one layer.
    pub fn texture(size: UVec2, format: vk::Format) -> Self {
        let usage = vk::ImageUsageFlags::SAMPLED;
        Self { size, format, usage, levels: 1, layers: None, samples: vk::SampleCountFlags::TYPE_1 }
    }

    /// A texture that is also a colour or depth attachment, as its format says.
    pub fn attachment(size: UVec2, format: vk::Format) -> Self {
        Self::texture(size, format).also(if is_depth(format) {
            vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT
        } else {
            vk::ImageUsageFlags::COLOR_ATTACHMENT
        })
    }

    /// A texture that shaders also write.
    pub fn storage(size: UVec2, format: vk::Format) -> Self {
        Self::texture(size, format).also(vk::ImageUsageFlags::STORAGE)
    }

    /// The same, with a further use.
    #[must_use]
    pub fn also(self, usage: vk::ImageUsageFlags) -> Self {
        Self { usage: self.usage | usage, ..self }
    }

    /// Width and height of a mip level.
    pub fn level_size(&self, level: u32) -> UVec2 {
        (self.size >> level).max(UVec2::ONE)
    }
}

fn is_depth(format: vk::Format) -> bool {
    matches!(format, vk::Format::D16_UNORM | vk::Format::X8_D24_UNORM_PACK32 | vk::Format::D32_SFLOAT)
}

/// A view of some levels and layers of an image. It does not keep the image alive.
#[derive(Clone, Copy, Debug)]
pub struct ImageView {
    /// The ash handle of the view.
    pub raw: vk::ImageView,
    /// The ash handle of its image.
    pub image: vk::Image,
    /// The levels and layers that it shows.
    pub range: vk::ImageSubresourceRange,
    /// Width and height of the first of those levels.
    pub size: UVec2,
}

impl From<&Image> for ImageView {
    fn from(image: &Image) -> Self {
        image.whole
    }
}

type Part = (u32, Option<u32>);

/// A two-dimensional image or array of them, in device memory.
pub struct Image {
    name: String,
    desc: ImageDesc,
    whole: ImageView,
    parts: RefCell<HashMap<Part, ImageView>>,
    views: RefCell<Vec<Owned<vk::ImageView>>>,
    handle: Owned<vk::Image>,
    _allocation: Allocation,
}

impl Image {
    /// An image with undefined contents. Its first barrier starts from [`Access::DISCARD`].
    pub fn new(gpu: &Gpu, name: &str, desc: ImageDesc) -> Result<Self> {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(desc.format)
            .extent(vk::Extent3D { width: desc.size.x, height: desc.size.y, depth: 1 })
            .mip_levels(desc.levels)
            .array_layers(desc.layers.unwrap_or(1))
            .samples(desc.samples)
            .usage(desc.usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        check_support(gpu, name, &info)?;

        let device = gpu.raw();
        // SAFETY: the device supports this image. It is new, and is bound once to memory that suits it.
        let (handle, allocation) = unsafe {
            let handle = gpu.own(name, device.create_image(&info, None)?, ash::Device::destroy_image);
            let requirements = device.get_image_memory_requirements(handle.raw());
            let allocation = gpu.allocate(name, requirements, Memory::Device, false)?;
            device.bind_image_memory(handle.raw(), allocation.raw.memory(), allocation.raw.offset())?;
            (handle, allocation)
        };
        let aspect =
            if is_depth(desc.format) { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(aspect)
            .level_count(desc.levels)
            .layer_count(info.array_layers);
        let whole = ImageView { raw: vk::ImageView::null(), image: handle.raw(), range, size: desc.size };
        let (parts, views) = Default::default();
        let mut image =
            Self { name: name.to_owned(), desc, whole, parts, views, handle, _allocation: allocation };
        image.whole = image.create_view(range, desc.layers.is_some())?;
        Ok(image)
    }

    /// A texture filled from `levels`, each of which holds all layers, and left ready to be sampled.
    pub fn with_data(gpu: &Gpu, name: &str, desc: ImageDesc, levels: &[impl AsRef<[u8]>]) -> Result<Self> {
        let image = Self::new(gpu, name, ImageDesc { levels: levels.len() as u32, ..desc })?;
        gpu.run("write image", |commands| {
            commands.image_barrier(&image, Access::DISCARD, Access::COPY_TO);
            for (level, texels) in (0..).zip(levels) {
                let view = image.part(level, None)?;
                commands.copy_buffer_to_image(
                    commands.upload(texels.as_ref())?,
                    view,
                    UVec2::ZERO,
                    view.size,
                );
            }
            commands.image_barrier(&image, Access::COPY_TO, Access::SAMPLED);
            Ok(())
        })?;
        Ok(image)
    }

    /// One level: of one layer, or with `None` of all that the image has.
    pub fn part(&self, level: u32, layer: Option<u32>) -> Result<ImageView> {
        if let Some(view) = self.parts.borrow().get(&(level, layer)) {
            return Ok(*view);
        }
        let range = self.whole.range.base_mip_level(level).level_count(1);
        let range = layer.map_or(range, |layer| range.base_array_layer(layer).layer_count(1));
        let view = self.create_view(range, self.desc.layers.is_some() && layer.is_none())?;
        self.parts.borrow_mut().insert((level, layer), view);
        Ok(view)
    }

    fn create_view(&self, range: vk::ImageSubresourceRange, is_array: bool) -> Result<ImageView> {
        let gpu = &self.handle.gpu;
        let info = vk::ImageViewCreateInfo::default()
            .image(self.raw())
            .view_type(if is_array { vk::ImageViewType::TYPE_2D_ARRAY } else { vk::ImageViewType::TYPE_2D })
            .format(self.desc.format)
            .subresource_range(range);
        // SAFETY: the view is new, and is dropped before its image.
        let view = unsafe {
            gpu.own(&self.name, gpu.raw().create_image_view(&info, None)?, ash::Device::destroy_image_view)
        };
        let raw = view.raw();
        self.views.borrow_mut().push(view);
        Ok(ImageView { raw, image: self.raw(), range, size: self.desc.level_size(range.base_mip_level) })
    }

    /// Copies out all layers of a level, after all work submitted so far. `T` is one whole texel, and
    /// `resting` is the use that the image was left in and is returned to.
    pub fn read<T: Pod>(&self, level: u32, resting: Access) -> Result<Vec<T>> {
        let (gpu, view) = (&self.handle.gpu, self.part(level, None)?);
        let texels = view.size.as_u64vec2().element_product() * u64::from(view.range.layer_count);
        let mut staging = Buffer::new(gpu, "read image", texels * size_of::<T>() as u64, Memory::Readback)?;
        gpu.run("read image", |commands| {
            commands.image_barrier(view, resting, Access::COPY_FROM);
            commands.copy_image_to_buffer(view, &staging);
            commands.image_barrier(view, Access::COPY_FROM, resting);
            Ok(())
        })?;
        Ok(staging.mapped().to_vec())
    }

    /// What the image was made as.
    pub fn desc(&self) -> &ImageDesc {
        &self.desc
    }

    /// The ash handle.
    pub fn raw(&self) -> vk::Image {
        self.handle.raw()
    }
}

fn check_support(gpu: &Gpu, name: &str, info: &vk::ImageCreateInfo<'_>) -> Result<()> {
    let vk::ImageCreateInfo {
        format, image_type, tiling, usage, flags, extent, array_layers, samples, ..
    } = *info;
    let (instance, device) = (gpu.raw_instance().1, gpu.raw_physical_device());
    // SAFETY: a query about the open device.
    let most = unsafe {
        instance.get_physical_device_image_format_properties(device, format, image_type, tiling, usage, flags)
    };
    let most = most.ok().filter(|most| most.sample_counts.contains(samples)).ok_or_else(|| {
        Error::unsupported(format!("`{name}` needs {format:?} for {usage:?} at {} samples", samples.as_raw()))
    })?;
    let wanted = [extent.width, extent.height, array_layers];
    let limit = [most.max_extent.width, most.max_extent.height, most.max_array_layers];
    if wanted.iter().zip(limit).any(|(&wanted, limit)| wanted == 0 || wanted > limit) {
        return Err(Error::unsupported(format!(
            "`{name}` needs an image of {wanted:?}, and the largest is {limit:?}"
        )));
    }
    Ok(())
}

/// How a texture is filtered and addressed.
pub struct Sampler(Owned<vk::Sampler>);

impl Sampler {
    /// Filters linearly, within levels and between them.
    pub fn trilinear(gpu: &Gpu, address: vk::SamplerAddressMode) -> Result<Self> {
        let info = Self::info(vk::Filter::LINEAR, address).mipmap_mode(vk::SamplerMipmapMode::LINEAR);
        Self::new(gpu, "trilinear", &info)
    }

    /// Filters linearly within the nearest level.
    pub fn bilinear(gpu: &Gpu, address: vk::SamplerAddressMode) -> Result<Self> {
        Self::new(gpu, "bilinear", &Self::info(vk::Filter::LINEAR, address))
    }

    /// Takes the nearest texel of the nearest level.
    pub fn nearest(gpu: &Gpu, address: vk::SamplerAddressMode) -> Result<Self> {
        Self::new(gpu, "nearest", &Self::info(vk::Filter::NEAREST, address))
    }

    /// A starting point for [`Sampler::new`], which reaches every level and takes the nearest.
    pub fn info(filter: vk::Filter, address: vk::SamplerAddressMode) -> vk::SamplerCreateInfo<'static> {
        let info = vk::SamplerCreateInfo::default()
            .min_filter(filter)
            .mag_filter(filter)
            .max_lod(vk::LOD_CLAMP_NONE);
        info.address_mode_u(address).address_mode_v(address).address_mode_w(address)
    }

    /// Any other sampler.
    pub fn new(gpu: &Gpu, name: &str, info: &vk::SamplerCreateInfo<'_>) -> Result<Self> {
        // SAFETY: the sampler is new.
        Ok(Self(unsafe {
            gpu.own(name, gpu.raw().create_sampler(info, None)?, ash::Device::destroy_sampler)
        }))
    }

    /// The ash handle.
    pub fn raw(&self) -> vk::Sampler {
        self.0.raw()
    }
}
