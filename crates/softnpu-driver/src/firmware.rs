//! What the firmware tells the runtime about itself.

use crate::bus::Address;
use crate::settings::{Firmware, SETTINGS};

const CLAIM_OFFSET: usize = 2021 * 1024;

pub fn version() -> u32 {
    if SETTINGS.firmware == Firmware::Plain { 32 } else { 36 }
}

pub fn tell_features(buffer: Address) {
    let features = match SETTINGS.firmware {
        Firmware::Plain => return,
        Firmware::Swapped => 45,
        Firmware::Expanded => 46,
    };
    buffer.set(CLAIM_OFFSET, [0xa55a_2022u32, 0, 8, 10208]);
    buffer.set(CLAIM_OFFSET + 32, (1u64 << features) - 1);
}
