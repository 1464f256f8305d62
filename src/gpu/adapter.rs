//! Physical devices: what each can do, and which one to use.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use serde::{Deserialize, Serialize};

use super::instance::{Instance, no_driver};
use crate::{Error, Result};

/// What a device is, in order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    Discrete,
    /// A GPU that shares the CPU's memory.
    Integrated,
    /// A GPU behind a hypervisor, or one of no stated kind.
    Virtual,
    /// A driver that draws on the CPU.
    Software,
}

/// Something that not every device has. Every core feature that a device has is enabled, listed here or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// Timestamps on the graphics queue.
    Timestamps,
    /// Counts of shader invocations.
    PipelineStatistics,
    /// A draw count that is read from a buffer.
    DrawIndirectCount,
    /// Atomics on 64-bit integers in buffers.
    Int64Atomics,
    /// Block-compressed textures, BC1 to BC7.
    BcTextures,
    /// Anisotropic filtering.
    Anisotropy,
    /// Arrays of textures with an index that differs between invocations.
    DescriptorIndexing,
    /// Task and mesh shaders.
    MeshShaders,
}

/// A device, as `vklab devices` and `run.json` describe it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// The name that the driver gives it.
    pub name: String,
    /// What it is.
    pub kind: DeviceKind,
    /// The driver's name and version.
    pub driver: String,
    /// The Vulkan version.
    pub vulkan: String,
    /// The size of its largest local heap.
    pub memory_bytes: u64,
    /// The optional things that it has.
    pub features: Vec<Feature>,
    /// Why vklab cannot use it, if it cannot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unusable: Option<String>,
}

/// Describes every device, in the order that `--device N` counts.
pub fn list_devices() -> Result<Vec<DeviceInfo>> {
    Ok(Adapter::all(&Instance::new(false, &[])?)?.into_iter().map(|adapter| adapter.info).collect())
}

/// The feature structures of Vulkan 1.0 to 1.3 and of mesh shaders, not linked to each other.
#[derive(Clone, Copy, Default)]
pub(super) struct FeatureSet {
    pub v10: vk::PhysicalDeviceFeatures,
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub v13: vk::PhysicalDeviceVulkan13Features<'static>,
    pub mesh: vk::PhysicalDeviceMeshShaderFeaturesEXT<'static>,
}

impl FeatureSet {
    pub fn chain(&mut self, with_mesh: bool) -> vk::PhysicalDeviceFeatures2<'_> {
        let null = std::ptr::null_mut();
        (self.v11.p_next, self.v12.p_next, self.v13.p_next, self.mesh.p_next) = (null, null, null, null);
        let chain = vk::PhysicalDeviceFeatures2::default().features(self.v10);
        let chain = chain.push_next(&mut self.v11).push_next(&mut self.v12).push_next(&mut self.v13);
        if with_mesh { chain.push_next(&mut self.mesh) } else { chain }
    }
}

pub(super) struct Adapter {
    pub raw: vk::PhysicalDevice,
    pub info: DeviceInfo,
    pub limits: vk::PhysicalDeviceLimits,
    pub features: FeatureSet,
    pub queue_family: u32,
    pub timestamp_bits: u32,
    pub max_allocation: u64,
    pub uuid: [u8; vk::UUID_SIZE],
    extensions: Vec<vk::ExtensionProperties>,
}

impl Adapter {
    fn all(instance: &Instance) -> Result<Vec<Self>> {
        // SAFETY: the instance is alive.
        let devices =
            unsafe { instance.raw.enumerate_physical_devices() }.map_err(|e| no_driver(format!("{e:?}")))?;
        if devices.is_empty() {
            return Err(no_driver("the loader lists no device"));
        }
        devices.into_iter().map(|device| Self::query(&instance.raw, device)).collect()
    }

    /// The device with the given number or part of a name, or else the most capable one.
    pub fn choose(instance: &Instance, wanted: Option<&str>) -> Result<Self> {
        let mut adapters = Self::all(instance)?;
        let infos: Vec<DeviceInfo> = adapters.iter().map(|adapter| adapter.info.clone()).collect();
        Ok(adapters.swap_remove(choose(&infos, wanted)?))
    }

    pub fn offers(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|each| each.extension_name_as_c_str() == Ok(extension))
    }

    fn query(instance: &ash::Instance, raw: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: `raw` came from this instance.
        let (properties, extensions, families, memory) = unsafe {
            (
                instance.get_physical_device_properties(raw),
                instance.enumerate_device_extension_properties(raw)?,
                instance.get_physical_device_queue_family_properties(raw),
                instance.get_physical_device_memory_properties(raw),
            )
        };
        let universal = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let family = families.iter().position(|family| family.queue_flags.contains(universal));
        let heaps = memory.memory_heaps_as_slice().iter();
        let local_heaps = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let version = properties.api_version;
        let mut adapter = Self {
            raw,
            info: DeviceInfo {
                name: text(properties.device_name_as_c_str()),
                kind: match properties.device_type {
                    vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::Discrete,
                    vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::Integrated,
                    vk::PhysicalDeviceType::CPU => DeviceKind::Software,
                    _ => DeviceKind::Virtual,
                },
                driver: String::new(),
                vulkan: [vk::api_version_major, vk::api_version_minor, vk::api_version_patch]
                    .map(|part| part(version).to_string())
                    .join("."),
                memory_bytes: local_heaps.map(|heap| heap.size).max().unwrap_or(0),
                features: Vec::new(),
                unusable: None,
            },
            limits: properties.limits,
            features: FeatureSet::default(),
            queue_family: family.unwrap_or(0) as u32,
            timestamp_bits: family.map_or(0, |family| families[family].timestamp_valid_bits),
            max_allocation: 0,
            uuid: Default::default(),
            extensions,
        };
        if version >= vk::API_VERSION_1_3 {
            adapter.query_abilities(instance);
        }
        let required = [
            (version >= vk::API_VERSION_1_3, "Vulkan 1.3"),
            (family.is_some(), "a graphics and compute queue"),
            (adapter.offers(khr::push_descriptor::NAME), "VK_KHR_push_descriptor"),
            (adapter.features.v12.scalar_block_layout == vk::TRUE, "scalar block layout"),
        ];
        adapter.info.unusable =
            required.iter().find(|(has, _)| !has).map(|(_, what)| format!("it lacks {what}"));
        Ok(adapter)
    }

    fn query_abilities(&mut self, instance: &ash::Instance) {
        let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12);
        let has_mesh = self.offers(ext::mesh_shader::NAME);
        let mut features = self.features.chain(has_mesh);
        // SAFETY: the device has Vulkan 1.3, so it knows every structure in both chains.
        unsafe {
            instance.get_physical_device_properties2(self.raw, &mut properties);
            instance.get_physical_device_features2(self.raw, &mut features);
        }
        self.features.v10 = features.features;
        self.max_allocation = v11.max_memory_allocation_size;
        self.uuid = v11.device_uuid;
        self.info.driver =
            format!("{} {}", text(v12.driver_name_as_c_str()), text(v12.driver_info_as_c_str()));

        let FeatureSet { v10, v12, mesh, .. } = self.features;
        let optional = [
            (Feature::Timestamps, self.timestamp_bits),
            (Feature::PipelineStatistics, v10.pipeline_statistics_query),
            (Feature::DrawIndirectCount, v12.draw_indirect_count),
            (Feature::Int64Atomics, v12.shader_buffer_int64_atomics),
            (Feature::BcTextures, v10.texture_compression_bc),
            (Feature::Anisotropy, v10.sampler_anisotropy),
            (Feature::DescriptorIndexing, v12.shader_sampled_image_array_non_uniform_indexing),
            (Feature::MeshShaders, mesh.mesh_shader & mesh.task_shader),
        ];
        self.info.features =
            optional.into_iter().filter(|(_, has)| *has != 0).map(|(what, _)| what).collect();
    }
}

fn text<E>(name: Result<&CStr, E>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

fn choose(devices: &[DeviceInfo], wanted: Option<&str>) -> Result<usize> {
    let matches = |index: usize, wanted: &str| match wanted.parse::<usize>() {
        // A small number is a position. A large one, such as 4090, is part of a name.
        Ok(number) if number < 64 => number == index,
        _ => format!("{} {}", devices[index].name, devices[index].driver)
            .to_lowercase()
            .contains(&wanted.to_lowercase()),
    };
    let candidates =
        (0..devices.len()).filter(|&index| wanted.is_none_or(|wanted| matches(index, wanted.trim())));
    let Some(best) = candidates.min_by_key(|&index| (devices[index].unusable.is_some(), devices[index].kind))
    else {
        let listed =
            devices.iter().enumerate().map(|(index, device)| format!("{index} or `{}`", device.name));
        return Err(Error::input(format!("unknown device `{}`", wanted.unwrap_or_default()))
            .help(format!("give a number or a part of a name: {}", listed.collect::<Vec<_>>().join(", "))));
    };
    match &devices[best].unusable {
        Some(reason) => Err(Error::input(format!("cannot use {}: {reason}", devices[best].name))),
        None => Ok(best),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn devices() -> Vec<DeviceInfo> {
        let device = |name: &str, kind, unusable: Option<&str>| DeviceInfo {
            name: name.into(),
            kind,
            driver: String::new(),
            vulkan: String::new(),
            memory_bytes: 0,
            features: Vec::new(),
            unusable: unusable.map(Into::into),
        };
        vec![
            device("llvmpipe", DeviceKind::Software, None),
            device("Old Card", DeviceKind::Discrete, Some("it lacks Vulkan 1.3")),
            device("Iris", DeviceKind::Integrated, None),
            device("GeForce RTX 4090", DeviceKind::Discrete, None),
        ]
    }

    #[test]
    fn the_default_is_the_most_capable_usable_device() {
        assert_eq!(choose(&devices(), None), Ok(3));
        assert_eq!(choose(&devices()[..3], None), Ok(2));
        assert_eq!(choose(&devices()[..2], None), Ok(0));
    }

    #[test]
    fn a_device_is_chosen_by_number_or_name() {
        assert_eq!(choose(&devices(), Some("0")), Ok(0));
        assert_eq!(choose(&devices(), Some("IRIS")), Ok(2));
        assert_eq!(choose(&devices(), Some("4090")), Ok(3));
        assert!(choose(&devices(), Some("4")).unwrap_err().to_string().contains("0 or `llvmpipe`"));
        assert!(choose(&devices(), Some("old")).unwrap_err().to_string().contains("lacks Vulkan 1.3"));
    }
}
