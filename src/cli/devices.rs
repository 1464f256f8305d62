//! `vklab devices`.

use crate::Result;
use crate::console::print;
use crate::gpu::list_devices;

pub(super) fn run() -> Result<()> {
    for (number, device) in list_devices()?.iter().enumerate() {
        let features: Vec<String> = device.features.iter().map(|feature| format!("{feature:?}")).collect();
        print(format!("{number}  {} ({:?})", device.name, device.kind));
        print(format!("   Vulkan {}, {}, {} MiB", device.vulkan, device.driver, device.memory_bytes >> 20));
        print(match &device.unusable {
            Some(reason) => format!("   cannot be used: {reason}"),
            None => format!("   has {}", features.join(", ")),
        });
    }
    Ok(())
}
