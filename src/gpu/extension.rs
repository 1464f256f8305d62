//! Device extensions that a study asks for.

use std::ffi::{CStr, c_void};

use ash::vk;

/// A device extension to turn on where the device has it. See [`Gpu::require_extension`](super::Gpu::require_extension).
#[derive(Clone, Copy, Debug)]
pub struct Extension {
    pub(super) name: &'static CStr,
    /// The tag and the size of its structure of features.
    features: Option<(vk::StructureType, usize)>,
}

impl Extension {
    /// One that has no features of its own.
    pub const fn named(name: &'static CStr) -> Self {
        Self { name, features: None }
    }

    /// One with a structure of features, such as `vk::PhysicalDeviceShaderClockFeaturesKHR`. Every feature in it that
    /// the device has is turned on.
    pub const fn with_features<T>(name: &'static CStr) -> Self
    where
        T: vk::TaggedStructure + vk::ExtendsPhysicalDeviceFeatures2,
    {
        Self { name, features: Some((T::STRUCTURE_TYPE, size_of::<T>())) }
    }
}

/// The structures of features of some extensions, linked to each other.
pub(super) struct FeatureChain(Vec<Vec<vk::BaseOutStructure<'static>>>);

impl FeatureChain {
    /// Asks a device, which offers all of `extensions`, to fill them in.
    pub fn query(instance: &ash::Instance, device: vk::PhysicalDevice, extensions: &[Extension]) -> Self {
        let mut chain = Self(Vec::new());
        for (s_type, size) in extensions.iter().filter_map(|extension| extension.features) {
            let mut room =
                vec![vk::BaseOutStructure::default(); size.div_ceil(size_of::<vk::BaseOutStructure>())];
            (room[0].s_type, room[0].p_next) = (s_type, chain.head().cast());
            chain.0.push(room);
        }
        let mut features = vk::PhysicalDeviceFeatures2 { p_next: chain.head(), ..Default::default() };
        // SAFETY: each link has the tag and at least the size of a structure that extends this one.
        unsafe { instance.get_physical_device_features2(device, &mut features) };
        chain
    }

    /// The first link, or null.
    pub fn head(&mut self) -> *mut c_void {
        self.0.last_mut().map_or(std::ptr::null_mut(), |link| link.as_mut_ptr().cast())
    }
}
