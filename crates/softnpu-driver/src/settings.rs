//! The `SOFTNPU_*` variables.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

use crate::chip::{CHIPS, Chip};

/// What the firmware claims, which decides how the runtime writes a mixed kernel's ids.
#[derive(Clone, Copy, PartialEq)]
pub enum Firmware {
    Plain,
    Swapped,
    Expanded,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Free,
    Refused,
    Held,
}

pub struct Settings {
    pub chip: Chip,
    pub devices: u32,
    pub firmware: Firmware,
    /// Tasks finish inside the send, so their times may run ahead of the counter.
    pub instant: bool,
    pub counter_start: u64,
    pub drift_ppm: i64,
    pub core_mhz: u64,
    pub memory_bytes: usize,
    pub l2_bytes: usize,
    pub channel_access: Access,
    pub buffer_bytes: usize,
    pub delay: Duration,
    pub dropped: Vec<RangeInclusive<u64>>,
    pub tally: Option<PathBuf>,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let chip = choice("SOFTNPU_CHIP", &CHIPS);
    let firmwares = [
        ("swapped", Firmware::Swapped),
        ("plain", Firmware::Plain),
        ("expanded", Firmware::Expanded),
    ];
    let accesses = [("free", Access::Free), ("refused", Access::Refused), ("held", Access::Held)];
    Settings {
        chip,
        devices: number("SOFTNPU_DEVICES", 2, 1..=64),
        firmware: choice("SOFTNPU_FIRMWARE", &firmwares),
        instant: choice("SOFTNPU_PACE", &[("real", false), ("instant", true)]),
        // No chip's counter is at zero by the time a program runs.
        counter_start: number("SOFTNPU_COUNTER_START", 1 << 36, 0..=u64::MAX),
        drift_ppm: number("SOFTNPU_DRIFT_PPM", 0, -500_000..=500_000),
        core_mhz: number("SOFTNPU_CORE_MHZ", chip.rated_mhz, 1..=chip.rated_mhz),
        memory_bytes: number("SOFTNPU_MEMORY_BYTES", 64 << 30, 1..=1 << 40),
        l2_bytes: number("SOFTNPU_L2_BYTES", chip.l2_bytes, 1..=1 << 40),
        channel_access: choice("SOFTNPU_CHANNEL", &accesses),
        buffer_bytes: number("SOFTNPU_BUFFER_BYTES", 4 << 20, 128..=1 << 30),
        delay: Duration::from_millis(number("SOFTNPU_DELAY_MS", 0, 0..=3_600_000)),
        dropped: variable("SOFTNPU_DROP", |text| text.split(',').map(range).collect())
            .unwrap_or_default(),
        tally: std::env::var_os("SOFTNPU_TALLY").filter(|it| !it.is_empty()).map(PathBuf::from),
    }
});

/// A test with a mistyped switch must not pass as if the switch had worked.
fn variable<T>(name: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty())?;
    parse(&text).or_else(|| {
        eprintln!("softnpu: {name} cannot be {text:?}");
        std::process::abort()
    })
}

/// The first is the default.
fn choice<T: Copy>(name: &str, choices: &[(&str, T)]) -> T {
    variable(name, |text| choices.iter().find(|it| it.0 == text)).unwrap_or(&choices[0]).1
}

fn number<T: FromStr + PartialOrd>(name: &str, default: T, allowed: RangeInclusive<T>) -> T {
    variable(name, |text| text.parse().ok().filter(|it| allowed.contains(it))).unwrap_or(default)
}

fn range(text: &str) -> Option<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(first.parse().ok()?..=last.parse().ok()?).filter(|range| !range.is_empty())
}
