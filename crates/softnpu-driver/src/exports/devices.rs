//! What the devices are.

use crate::bus::Address;
use crate::settings::{Firmware, SETTINGS};
use crate::{clock, device};

const SYSTEM: i32 = 0;
const AI_CPU: i32 = 1;
const CUBE: i32 = 4;
const VECTOR: i32 = 7;

export! {
    fn drvGetDevNum(count: Address) {
        count.set(0, SETTINGS.devices);
        Some(0)
    }

    fn drvGetDevIDs(ids: Address, room: u32) {
        (0..SETTINGS.devices.min(room)).for_each(|id| ids.set(id as usize * 4, id));
        Some(0)
    }

    fn drvDeviceGetPhyIdByIndex(index: u32, id: Address) {
        id.set(0, device::get(index)?.id);
        Some(0)
    }

    fn drvDeviceGetIndexByPhyId(id: u32, index: Address) {
        index.set(0, device::get(id)?.id);
        Some(0)
    }

    fn drvDeviceGetBareTgid() {
        Some(std::process::id() as i32)
    }

    /// A host with devices attached.
    fn drvGetPlatformInfo(platform: Address) {
        platform.set(0, 1u32);
        Some(0)
    }

    fn halGetAPIVersion(version: Address) {
        version.set(0, 0x07_2318u32);
        Some(0)
    }

    fn halGetSocVersion(_id: u32, name: Address, room: u32) {
        (SETTINGS.chip.name.len() < room as usize).then(|| name.set_text(SETTINGS.chip.name))?;
        Some(0)
    }

    /// Returns a C `bool`. These two let the runtime announce the expanded form of ids.
    fn halSupportFeature(_id: u32, feature: u32) {
        Some((SETTINGS.firmware == Firmware::Expanded && matches!(feature, 4 | 7)).into())
    }

    fn halGetDeviceInfo(id: u32, module: i32, info: i32, value: Address) {
        let (id, chip) = (device::get(id)?.id, &SETTINGS.chip);
        let answer = match (module, info) {
            (SYSTEM, 0) => 3,
            (SYSTEM, 1) => chip.number << 8,
            (SYSTEM, 3) => 1,
            (SYSTEM, 13) => clock::counter(id, clock::now()),
            (SYSTEM, 25) => chip.counter_khz,
            (AI_CPU, 3) => 6,
            (CUBE, 3) => chip.cube_cores,
            (VECTOR, 3) => chip.vector_cores,
            (CUBE | VECTOR, 4) => chip.rated_mhz,
            _ => 0,
        };
        value.set(0, answer);
        Some(0)
    }

    fn halGetDeviceInfoByBuff(id: u32, module: i32, info: i32, buffer: Address, size: Address) {
        device::get(id)?;
        if (module, info) != (CUBE, 32) {
            return Some(super::UNSUPPORTED);
        }
        (size.get::<i32>(0) >= 4).then(|| buffer.set(0, SETTINGS.core_mhz as u32))?;
        size.set(0, 4u32);
        Some(0)
    }

    /// For the stand-in runtime. The real one reads this from its table of chips.
    fn softnpu_l2_bytes(bytes: Address) {
        bytes.set(0, SETTINGS.l2_bytes);
        Some(0)
    }
}
