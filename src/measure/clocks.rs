//! GPU clocks and throttling, where NVML reports them. Nothing here changes a device's settings.

use nvml_wrapper::Nvml;
use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};

use crate::gpu::Gpu;
use crate::results::ClockRow;

pub(super) struct Clocks {
    nvml: Nvml,
    uuid: String,
}

impl Clocks {
    /// `None` unless NVML is installed and knows this very device.
    pub fn open(gpu: &Gpu) -> Option<Self> {
        let clocks = Self { nvml: Nvml::init().ok()?, uuid: nvml_uuid(gpu.uuid()) };
        clocks.nvml.device_by_uuid(&*clocks.uuid).is_ok().then_some(clocks)
    }

    pub fn read(&self, case: usize, round: u32) -> Option<ClockRow> {
        let device = self.nvml.device_by_uuid(&*self.uuid).ok()?;
        Some(ClockRow {
            case,
            round,
            graphics_mhz: device.clock_info(Clock::Graphics).ok(),
            memory_mhz: device.clock_info(Clock::Memory).ok(),
            temperature_c: device.temperature(TemperatureSensor::Gpu).ok(),
            throttled: device.current_throttle_reasons().ok().map(is_throttled),
        })
    }
}

/// Idling, and clocks that the user has pinned, are not throttling.
fn is_throttled(reasons: ThrottleReasons) -> bool {
    let harmless = ThrottleReasons::GPU_IDLE
        | ThrottleReasons::APPLICATIONS_CLOCKS_SETTING
        | ThrottleReasons::DISPLAY_CLOCK_SETTING;
    !reasons.difference(harmless).is_empty()
}

fn nvml_uuid(bytes: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    format!("GPU-{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vulkan_uuid_is_spelled_as_nvml_spells_it() {
        assert_eq!(nvml_uuid(std::array::from_fn(|at| at as u8)), "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f");
    }

    #[test]
    fn heat_and_power_throttle_and_idling_does_not() {
        assert!(
            is_throttled(ThrottleReasons::SW_THERMAL_SLOWDOWN) && is_throttled(ThrottleReasons::SW_POWER_CAP)
        );
        assert!(!is_throttled(ThrottleReasons::GPU_IDLE) && !is_throttled(ThrottleReasons::empty()));
    }
}
