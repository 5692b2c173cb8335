//! What the devices are.

use super::INVALID;
use crate::bus::Address;
use crate::clock;
use crate::settings::{Firmware, SETTINGS};

// Tells a profiler that no figure comes from hardware.
answer!(1 => softnpu_simulated);

answer!(std::process::id() as i32 => drvDeviceGetBareTgid);

#[unsafe(no_mangle)]
extern "C" fn halSupportFeature(_device: u32, feature: u32) -> bool {
    SETTINGS.firmware == Firmware::Expanded && matches!(feature, 4 | 7)
}

exports! {
    or INVALID;

    fn drvGetDevNum(count: Option<&mut u32>) {
        *count? = SETTINGS.devices;
        Some(0)
    }

    fn drvGetDevIDs(ids: Address, room: u32) {
        (0..SETTINGS.devices.min(room)).for_each(|id| ids.set(id as usize * 4, id));
        Some(0)
    }

    fn drvDeviceGetPhyIdByIndex(device: u32, physical: Option<&mut u32>) {
        *physical? = (device < SETTINGS.devices).then_some(device)?;
        Some(0)
    }

    fn drvDeviceGetIndexByPhyId(physical: u32, device: Option<&mut u32>) {
        *device? = (physical < SETTINGS.devices).then_some(physical)?;
        Some(0)
    }

    fn drvGetPlatformInfo(host_with_device: Option<&mut u32>) {
        *host_with_device? = 1;
        Some(0)
    }

    fn halGetAPIVersion(version: Option<&mut i32>) {
        *version? = 0x07_1905;
        Some(0)
    }

    fn halGetSocVersion(_device: u32, name: Address, room: u32) {
        (SETTINGS.chip.name.len() < room as usize).then(|| name.set_text(SETTINGS.chip.name))?;
        Some(0)
    }

    fn halGetDeviceInfo(device: u32, module: i32, info: i32, value: Option<&mut i64>) {
        (device < SETTINGS.devices).then_some(())?;
        *value? = match (module, info) {
            (0, 0) => 3,
            (0, 1) => SETTINGS.chip.number << 8,
            (0, 3) => 1,
            (0, 13) => clock::now() as i64,
            (0, 25) => SETTINGS.chip.counter_khz as i64,
            (1, 3) => 6,
            (4, 3) => 24,
            (4, 4) => 1850,
            (7, 3) => 48,
            _ => 0,
        };
        Some(0)
    }
}
