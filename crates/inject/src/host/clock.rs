//! The host's clock, `CLOCK_MONOTONIC`.

/// In nanoseconds.
#[inline(always)]
pub fn now_ns() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

#[cfg(not(target_arch = "x86_64"))]
pub use now_ns as starting_ns;
#[cfg(target_arch = "x86_64")]
pub use ticking::starting_ns;

/// Reading the clock drains the processor's pipeline, which is a third of a launch's cost. So a
/// thread that launches densely reads it every few microseconds, and counts ticks in between.
#[cfg(target_arch = "x86_64")]
mod ticking {
    use std::cell::Cell;

    /// About 20 microseconds. No fault of the counter can make a larger error.
    const WINDOW: u64 = 1 << 16;
    /// A reading that took longer was interrupted.
    const LONGEST_READING: u64 = 1 << 9;
    /// The ticks over which a rate is measured.
    const SPAN: u64 = 1 << 21;

    #[derive(Clone, Copy)]
    struct Reading {
        ticks: u64,
        ns: u64,
    }

    /// Rates are nanoseconds a tick, times 2^32.
    #[derive(Clone, Copy)]
    struct Ticker {
        last: Reading,
        /// 0 unless the last two spans gave the same.
        rate: u64,
        span_start: Reading,
        span_rate: u64,
    }

    thread_local! {
        static TICKER: Cell<Ticker> = const { Cell::new(Ticker::NEW) };
    }

    /// The time of something about to start: up to 0.2 microseconds early.
    #[inline(always)]
    pub fn starting_ns() -> u64 {
        TICKER.get().estimate(ticks()).unwrap_or_else(read)
    }

    #[cold]
    fn read() -> u64 {
        let (before, ns, ticks) = (ticks(), super::now_ns(), ticks());
        if ticks.wrapping_sub(before) < LONGEST_READING {
            TICKER.set(TICKER.get().after(Reading { ticks, ns }));
        }
        ns
    }

    #[inline(always)]
    fn ticks() -> u64 {
        // SAFETY: every x86-64 processor has the instruction, and the clock itself uses it.
        unsafe { std::arch::x86_64::_rdtsc() }
    }

    impl Ticker {
        const NEW: Self = {
            let none = Reading { ticks: 0, ns: 0 };
            Self { last: none, rate: 0, span_start: none, span_rate: 0 }
        };

        #[inline(always)]
        fn estimate(&self, ticks: u64) -> Option<u64> {
            let passed = ticks.wrapping_sub(self.last.ticks);
            (passed < WINDOW && self.rate != 0).then(|| self.last.ns + ((passed * self.rate) >> 32))
        }

        fn after(self, last: Reading) -> Self {
            let ticks = last.ticks.wrapping_sub(self.span_start.ticks);
            if ticks < SPAN {
                return Self { last, ..self };
            }
            let ns = u128::from(last.ns.wrapping_sub(self.span_start.ns));
            let span_rate = ((ns << 32) / u128::from(ticks)) as u64;
            let steady = span_rate.abs_diff(self.span_rate) < span_rate >> 10;
            Self { last, rate: if steady { span_rate } else { 0 }, span_start: last, span_rate }
        }
    }

    #[cfg(test)]
    mod tests {
        use super::*;
        use crate::host::now_ns;

        #[test]
        fn only_a_steady_counter_is_trusted_and_only_for_a_moment() {
            let at = |ticks, ns| Reading { ticks, ns };
            let start = Ticker::NEW.after(at(SPAN, 7));
            let once = start.after(at(2 * SPAN, 7 + SPAN / 2));
            assert_eq!(once.estimate(2 * SPAN + 100), None);
            let twice = once.after(at(3 * SPAN, 7 + SPAN));
            assert_eq!(twice.estimate(3 * SPAN + 100), Some(7 + SPAN + 50));
            assert_eq!([3 * SPAN - 1, 3 * SPAN + WINDOW].map(|it| twice.estimate(it)), [None; 2]);
            assert_eq!(twice.after(at(4 * SPAN, 7 + 2 * SPAN)).estimate(4 * SPAN), None);
        }

        #[test]
        fn it_stays_with_the_clock_and_never_goes_back() {
            let mut previous = 0;
            for _ in 0..500_000 {
                let (before, ours, after) = (now_ns(), starting_ns(), now_ns());
                assert!((before - 500..=after).contains(&ours) && ours >= previous);
                previous = ours;
            }
        }
    }
}
