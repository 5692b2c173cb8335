//! Writes a launch and its device time as one row.

use store::{NoTime, PartWriter, Row, Span};

use crate::clock::DeviceClock;

#[derive(Clone, Copy)]
pub struct Submission {
    pub site: u32,
    pub host_ns: u64,
    pub bytes: u64,
}

/// Start and end on the device's clock.
pub type DeviceTime = Result<(u64, u64), NoTime>;

#[inline(always)]
pub fn write(
    pairs: impl IntoIterator<Item = (Submission, DeviceTime)>,
    clock: &mut DeviceClock,
    part: &mut PartWriter,
) {
    for (Submission { site, host_ns, bytes }, time) in pairs {
        let time = time.and_then(|(start, end)| {
            // Drivers mark a time that they did not take with 0.
            let duration_ns =
                end.checked_sub(start).filter(|_| start != 0).ok_or(NoTime::Unavailable)?;
            Ok(Span { start_ns: clock.host_time(start, host_ns), duration_ns })
        });
        part.row(&Row { site, launch_ns: host_ns, bytes, time });
    }
}
