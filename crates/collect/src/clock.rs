//! Maps one device's clock onto the host's.

/// Keeps one offset, and moves it only as far as a new observation demands. So it follows drift,
/// and otherwise leaves the gaps between kernels as the device measured them.
#[derive(Default)]
pub struct DeviceClock {
    /// Host minus device, modulo 2^64.
    offset: Option<u64>,
}

impl DeviceClock {
    /// The device's clock read `device_ns` at some moment between the two host times.
    pub fn observe(&mut self, device_ns: u64, host_before: u64, host_after: u64) {
        if self.host_time(device_ns, host_before) > host_after {
            self.offset = Some(host_after.wrapping_sub(device_ns));
        }
    }

    #[inline]
    pub fn estimate(&self, device_ns: u64) -> Option<u64> {
        self.offset.map(|offset| device_ns.wrapping_add(offset))
    }

    /// The host time of something that cannot have happened before `not_before`.
    #[inline]
    pub fn host_time(&mut self, device_ns: u64, not_before: u64) -> u64 {
        match self.estimate(device_ns) {
            Some(host_ns) if host_ns as i64 >= not_before as i64 => host_ns,
            _ => {
                self.offset = Some(not_before.wrapping_sub(device_ns));
                not_before
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_drift_either_way_for_days_from_any_epoch() {
        for (epoch, parts_per_million) in [(0, 200), (1_800_000_000_000_000_000, -200i64)] {
            let device = |host: u64| {
                (epoch + host).wrapping_add_signed(host as i64 / 1_000_000 * parts_per_million)
            };
            let mut clock = DeviceClock::default();
            for host in (1..100_000).map(|step| step * 5_000_000_000) {
                clock.observe(device(host), host - 300, host + 700);
                let mapped = clock.host_time(device(host + 5_000), host - 300);
                assert!(mapped.abs_diff(host + 5_000) <= 700);
            }
        }
    }

    #[test]
    fn a_loose_observation_changes_nothing() {
        let mut clock = DeviceClock::default();
        clock.observe(50, 1_000, 1_010);
        clock.observe(150, 900, 5_000);
        assert_eq!(clock.host_time(250, 1_100), 1_200);
    }
}
