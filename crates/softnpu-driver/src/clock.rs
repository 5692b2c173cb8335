//! Device time, in ticks since the driver was first used.

use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use crate::settings::SETTINGS;

const FRACTION_BITS: u32 = 56;
/// Devices disagree, so that a clock anchored on the wrong one shows.
const TICKS_BETWEEN_DEVICES: u64 = 1 << 32;

struct Clock {
    origin: Instant,
    /// In fixed point, with the drift.
    ticks_per_ns: u128,
}

static CLOCK: LazyLock<Clock> = LazyLock::new(|| {
    let millihertz = SETTINGS.chip.counter_khz as u128 * (1_000_000 + SETTINGS.drift_ppm) as u128;
    Clock { origin: Instant::now(), ticks_per_ns: (millihertz << FRACTION_BITS) / 10u128.pow(12) }
});

pub fn now() -> u64 {
    let clock = &*CLOCK;
    ((clock.origin.elapsed().as_nanos() * clock.ticks_per_ns) >> FRACTION_BITS) as u64
}

/// What the device's system counter reads at that time.
pub fn counter(device: u32, time: u64) -> u64 {
    SETTINGS.counter_start.wrapping_add(u64::from(device) * TICKS_BETWEEN_DEVICES + time)
}

/// At the rated frequency, so that drift leaves a task's tick count alone.
pub fn ticks(ns: u64) -> u64 {
    let khz = SETTINGS.chip.counter_khz;
    ns / 1_000_000 * khz + ns % 1_000_000 * khz / 1_000_000
}

pub fn sleep_until(time: u64) {
    while let Some(left @ 1..) = time.checked_sub(now()) {
        let ns = (u128::from(left) << FRACTION_BITS) / CLOCK.ticks_per_ns;
        thread::sleep(Duration::from_nanos(ns as u64));
    }
}
