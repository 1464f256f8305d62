//! GPU clocks and throttling, where NVML reports them. Nothing here changes a device's settings.

use nvml_wrapper::Nvml;
use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};

use crate::gpu::Gpu;
use crate::results::ClockRow;

pub(super) struct Clocks {
    nvml: Nvml,
    uuid: String,
    full_mhz: Option<u32>,
}

impl Clocks {
    /// `None` unless NVML is installed and knows this very device.
    pub fn open(gpu: &Gpu) -> Option<Self> {
        let (nvml, uuid) = (Nvml::init().ok()?, nvml_uuid(gpu.uuid()));
        let full_mhz = nvml.device_by_uuid(&*uuid).ok()?.max_clock_info(Clock::Graphics).ok();
        Some(Self { nvml, uuid, full_mhz })
    }

    /// What a reader of the results must know of a round with these clocks.
    pub fn note(&self, row: &ClockRow) -> Option<&'static str> {
        note(row, self.full_mhz)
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

fn note(row: &ClockRow, full_mhz: Option<u32>) -> Option<&'static str> {
    // Under load, a GPU holds well over two thirds of its highest boost.
    let is_slow = row.graphics_mhz.zip(full_mhz).is_some_and(|(now, full)| 3 * now < 2 * full);
    if row.throttled == Some(true) {
        Some("The GPU was throttled during this run. See clocks.csv.")
    } else {
        is_slow.then_some(
            "The GPU ran well below its full clock, as it does when frames leave it idle. See clocks.csv.",
        )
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
    fn a_low_clock_is_noted_even_without_throttling() {
        let noted = |mhz, throttled| {
            let (graphics_mhz, throttled) = (Some(mhz), Some(throttled));
            let row = ClockRow {
                case: 0,
                round: 0,
                graphics_mhz,
                memory_mhz: None,
                temperature_c: None,
                throttled,
            };
            note(&row, Some(1980)).unwrap_or_default()
        };
        assert_eq!(noted(1755, false), "");
        assert!(
            noted(1095, false).contains("below its full clock") && noted(1980, true).contains("throttled")
        );
    }

    #[test]
    fn heat_and_power_throttle_and_idling_does_not() {
        assert!(
            is_throttled(ThrottleReasons::SW_THERMAL_SLOWDOWN) && is_throttled(ThrottleReasons::SW_POWER_CAP)
        );
        assert!(!is_throttled(ThrottleReasons::GPU_IDLE) && !is_throttled(ThrottleReasons::empty()));
    }
}
