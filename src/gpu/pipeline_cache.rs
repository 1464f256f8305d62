//! The driver's compiled pipelines, kept between runs.

use ash::vk;
use serde_bytes::{ByteBuf, Bytes};

use super::adapter::Adapter;
use crate::{Result, disk_cache};

/// A cache only grows, so past this it starts again.
const MAX_BYTES: usize = 64 << 20;

pub(super) struct PipelineCache {
    pub raw: vk::PipelineCache,
    entry: disk_cache::Entry,
    loaded_bytes: usize,
}

impl PipelineCache {
    pub fn load(device: &ash::Device, adapter: &Adapter) -> Result<Self> {
        let entry =
            disk_cache::Entry::new(format!("pipelines of {:?}", (&adapter.info.name, &adapter.info.driver)));
        let data = entry.read::<ByteBuf>().filter(|data| data.len() <= MAX_BYTES).unwrap_or_default();
        // SAFETY: the data is as some driver gave it, and this one ignores it if its header is another's.
        let raw = unsafe {
            device.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(&data), None)
        }?;
        Ok(Self { raw, entry, loaded_bytes: data.len() })
    }

    /// # Safety
    /// Nothing uses the cache from now on.
    pub unsafe fn save_and_destroy(&self, device: &ash::Device) {
        // SAFETY: the caller's promise.
        unsafe {
            let data = device.get_pipeline_cache_data(self.raw).ok();
            data.filter(|data| data.len() != self.loaded_bytes)
                .inspect(|data| self.entry.write(&Bytes::new(data)));
            device.destroy_pipeline_cache(self.raw, None);
        }
    }
}
