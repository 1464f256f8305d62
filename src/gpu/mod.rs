//! A thin layer over Vulkan 1.3 that owns lifetimes and holds the `unsafe`.
//!
//! It speaks Vulkan's words and hides no barrier. Every object has a `raw` method that gives its ash
//! handle, so an extension can be tried without touching this layer. An object must outlive the
//! submissions that use it: keep it in the technique, or hand it to [`Commands::keep_alive`].

mod access;
mod adapter;
mod buffer;
mod commands;
mod compiler;
mod counters;
mod descriptor;
mod device;
mod extension;
mod gate;
mod image;
mod instance;
mod layout;
mod memory;
mod pipeline;
mod pipeline_build;
mod pipeline_cache;
mod rendering;
mod shader;
mod spirv;
pub(crate) mod swapchain;
mod table;
mod timers;
mod transfer;
mod upload;

pub use access::Access;
pub(crate) use adapter::list_devices;
pub use adapter::{DeviceInfo, DeviceKind, Feature};
#[doc(no_inline)]
pub use ash::vk;
pub use buffer::{Buffer, Slice, TexelView};
pub use commands::{Commands, Finished, Instruments, Pass};
pub(crate) use compiler::includes;
pub use counters::Zone;
pub use descriptor::{Bind, Descriptor};
pub use device::{Gpu, GpuOptions, Owned};
pub use extension::Extension;
pub use image::{Image, ImageDesc, ImageView, Sampler};
pub use instance::Validation;
pub use layout::{ShaderStruct, check_layout};
pub(crate) use memory::UploadMemory;
pub use memory::{Account, Memory};
pub use pipeline::{Blend, COLOUR_FORMAT, DEPTH_FORMAT, Depth, Graphics, Pipeline, VertexStream};
pub use rendering::{Attachment, Load, Rendering};
pub(crate) use shader::StoredModule;
pub use shader::{Defines, Module, Shaders};
pub use spirv::CodeHash;
pub use table::Table;
pub use timers::PassTime;

use crate::Error;

impl From<vk::Result> for Error {
    fn from(result: vk::Result) -> Self {
        match result {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                Error::out_of_memory(format!("Vulkan reported {result:?}"))
            }
            vk::Result::ERROR_DEVICE_LOST => Error::failed("the device was lost"),
            vk::Result::TIMEOUT => Error::failed("the device stopped answering"),
            _ => Error::failed(format!("Vulkan reported {result:?}")),
        }
    }
}
