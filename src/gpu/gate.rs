//! Holding submissions back, so that the device runs a batch of short frames without a gap.

use std::cell::Cell;

use ash::vk;

use super::Gpu;
use crate::Result;

/// A timeline semaphore that the host signals.
pub(super) struct Gate {
    pub semaphore: vk::Semaphore,
    signalled: Cell<u64>,
    is_closed: Cell<bool>,
}

impl Gate {
    pub fn new(device: &ash::Device) -> Result<Self> {
        let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        // SAFETY: every Vulkan 1.3 device has timeline semaphores.
        let semaphore = unsafe {
            device.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut timeline), None)
        }?;
        Ok(Self { semaphore, signalled: Cell::new(0), is_closed: Cell::new(false) })
    }

    /// What a submission must wait for now.
    pub fn wait(&self) -> Option<vk::SemaphoreSubmitInfo<'static>> {
        let info = vk::SemaphoreSubmitInfo::default().stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS);
        self.is_closed.get().then(|| info.semaphore(self.semaphore).value(self.signalled.get() + 1))
    }

    pub fn open(&self, device: &ash::Device) -> Result<()> {
        if self.is_closed.replace(false) {
            self.signalled.update(|value| value + 1);
            let info =
                vk::SemaphoreSignalInfo::default().semaphore(self.semaphore).value(self.signalled.get());
            // SAFETY: the value has grown, and only the host signals this semaphore.
            unsafe { device.signal_semaphore(&info) }?;
        }
        Ok(())
    }
}

impl Gpu {
    /// The device starts on what `submit` submits only once that returns, or waits for a fence.
    pub(crate) fn batch(&self, submit: impl FnOnce() -> Result<()>) -> Result<()> {
        self.0.gate.is_closed.set(true);
        let submitted = submit();
        self.0.gate.open(self.raw()).and(submitted)
    }
}
