//! Turns a device's counter into nanoseconds.

const FRACTION_BITS: u32 = 48;
/// Where the first reading lies on the nanosecond scale, on which 0 means no time.
const ORIGIN_NS: u64 = 1 << 62;

/// Counts from the first reading, so the counter may have any value, and wrap.
pub struct Ticks {
    origin: Option<u64>,
    ns_per_tick: i128,
}

impl Ticks {
    pub fn new(khz: u32) -> Self {
        Self { origin: None, ns_per_tick: (1_000_000 << FRACTION_BITS) / i128::from(khz.max(1000)) }
    }

    #[inline(always)]
    pub fn time_ns(&mut self, ticks: u64) -> u64 {
        let origin = *self.origin.get_or_insert(ticks);
        ORIGIN_NS.wrapping_add_signed(self.between_ns(origin, ticks))
    }

    /// Rounded to the nearest.
    #[inline(always)]
    pub fn between_ns(&self, start: u64, end: u64) -> i64 {
        let ticks = i128::from(end.wrapping_sub(start) as i64);
        ((ticks * self.ns_per_tick + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS) as i64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_across_the_wrap_is_exact_to_a_few_nanoseconds() {
        const YEAR_MS: u64 = 365 * 86_400_000;
        for khz in [38_400, 50_000, 1_000_000] {
            let (mut ticks, first) = (Ticks::new(khz), u64::MAX - 5);
            let start = ticks.time_ns(first);
            let end = ticks.time_ns(first.wrapping_add(YEAR_MS * u64::from(khz)));
            assert!((end - start).abs_diff(YEAR_MS * 1_000_000) <= 5);
        }
        assert_eq!(Ticks::new(38_400).between_ns(7, 7 + 96), 2500);
    }
}
