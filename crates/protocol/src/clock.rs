//! Ties the clock of all records, `CLOCK_MONOTONIC`, to the wall clock that hosts share.

use rustix::time::{ClockId, clock_gettime};

pub fn monotonic_ns() -> u64 {
    read(ClockId::Monotonic) as u64
}

/// The wall clock's time when the monotonic clock stood at 0.
pub fn origin_ns() -> i64 {
    let sample = |_| {
        let [before, wall, after] =
            [ClockId::Monotonic, ClockId::Realtime, ClockId::Monotonic].map(read);
        (after - before, wall - before.midpoint(after))
    };
    // The quickest was not interrupted.
    (0..5).map(sample).min().map_or(0, |(_, origin)| origin)
}

/// The kernel's bound on the wall clock's error. `None` unless NTP or PTP keeps that clock.
pub fn wall_error_ns() -> Option<u64> {
    // SAFETY: all zeros is a valid `timex`, and asks to change nothing.
    let mut state: libc::timex = unsafe { std::mem::zeroed() };
    // SAFETY: the pointer is to a live local.
    let verdict = unsafe { libc::adjtimex(&mut state) };
    (![-1, libc::TIME_ERROR].contains(&verdict)).then_some(state.maxerror as u64 * 1000)
}

fn read(clock: ClockId) -> i64 {
    let time = clock_gettime(clock);
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}
