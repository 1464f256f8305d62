//! Device memory, and whose it is.

use std::cell::Cell;
use std::rc::Rc;

use ash::vk;
use gpu_allocator::vulkan::{AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc};
use gpu_allocator::{AllocationSizes, MemoryLocation};

use super::Gpu;
use crate::profile::GpuAllocation;
use crate::{Error, Result};

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Fastest for the device.
    Device,
    /// Mapped and coherent, for the CPU to write. Do not read it: it may be uncached.
    Upload,
    /// Mapped and cached, for the CPU to read.
    Readback,
}

/// The live bytes that were allocated on behalf of one owner, such as a variant.
#[derive(Clone, Debug, Default)]
pub struct Account(Rc<Cell<u64>>);

impl Account {
    /// The bytes that are still allocated.
    pub fn bytes(&self) -> u64 {
        self.0.get()
    }
}

pub(super) struct Heap {
    allocator: Allocator,
    payer: Account,
}

impl Heap {
    pub fn new(
        instance: &ash::Instance,
        device: &ash::Device,
        physical_device: vk::PhysicalDevice,
    ) -> Result<Self> {
        const BLOCK_BYTES: u64 = 32 << 20;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: device.clone(),
            physical_device,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: AllocationSizes::new(BLOCK_BYTES, BLOCK_BYTES),
        });
        Ok(Self { allocator: allocator.map_err(Error::input)?, payer: Account::default() })
    }
}

pub(super) struct Allocation {
    gpu: Gpu,
    account: Account,
    _profiled: Option<GpuAllocation>,
    pub raw: gpu_allocator::vulkan::Allocation,
}

impl Gpu {
    /// Charges whatever `work` allocates to `account`.
    pub fn charging<T>(&self, account: &Account, work: impl FnOnce() -> T) -> T {
        let outer = std::mem::replace(&mut self.0.heap.borrow_mut().payer, account.clone());
        let value = work();
        self.0.heap.borrow_mut().payer = outer;
        value
    }

    pub(super) fn allocate(
        &self,
        name: &str,
        requirements: vk::MemoryRequirements,
        memory: Memory,
        linear: bool,
    ) -> Result<Allocation> {
        let mut heap = self.0.heap.borrow_mut();
        let location = match memory {
            Memory::Device => MemoryLocation::GpuOnly,
            Memory::Upload => MemoryLocation::CpuToGpu,
            Memory::Readback => MemoryLocation::GpuToCpu,
        };
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let raw = heap.allocator.allocate(&AllocationCreateDesc {
            name,
            requirements,
            location,
            linear,
            allocation_scheme,
        });
        let raw = raw.map_err(|cause| {
            let mebibytes = requirements.size.div_ceil(1 << 20);
            Error::out_of_memory(format!("`{name}` needs {mebibytes} MiB ({cause})"))
        })?;
        heap.payer.0.update(|bytes| bytes + raw.size());
        Ok(Allocation {
            gpu: self.clone(),
            account: heap.payer.clone(),
            _profiled: GpuAllocation::new(raw.size()),
            raw,
        })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.account.0.update(|bytes| bytes - self.raw.size());
        // Freeing fails only for an allocation of another allocator.
        let _ = self.gpu.0.heap.borrow_mut().allocator.free(std::mem::take(&mut self.raw));
    }
}
