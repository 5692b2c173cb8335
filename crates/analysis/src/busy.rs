//! How long a device had something to do: the union of its spans, in bounded memory.

use store::Span;

#[derive(Default)]
pub struct Busy {
    /// Starts and ends that a span still to come might precede.
    open: Vec<(u64, u64)>,
    settle_at: usize,
    first_ns: Option<u64>,
    last_ns: u64,
    busy_ns: u64,
}

impl Busy {
    #[inline]
    pub fn add(&mut self, span: Span) {
        self.open.push((span.start_ns, span.end_ns()));
    }

    /// No span added later starts before `horizon_ns`.
    pub fn advance(&mut self, horizon_ns: u64) {
        // Waiting for the list to double keeps the work linear when little can be settled.
        if self.open.len() >= self.settle_at {
            self.settle(horizon_ns);
            self.settle_at = 2 * self.open.len();
        }
    }

    /// Busy and idle time, from the first start to the last end.
    pub fn finish(mut self) -> (u64, u64) {
        self.settle(u64::MAX);
        (self.busy_ns, self.last_ns - self.first_ns.unwrap_or(0) - self.busy_ns)
    }

    fn settle(&mut self, horizon_ns: u64) {
        // Each stream's spans are in order already, and the stable sort merges such runs.
        self.open.sort_by_key(|&(start, _)| start);
        let settled = self.open.partition_point(|&(start, _)| start <= horizon_ns);
        for (start, end) in self.open.drain(..settled) {
            self.first_ns = Some(self.first_ns.unwrap_or(start).min(start));
            self.busy_ns += end.saturating_sub(start.max(self.last_ns));
            self.last_ns = self.last_ns.max(end);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn equals_painting_each_nanosecond(mut blocks in vec(vec((0..400u64, 1..20u64), 1..6), 1..10)) {
            let earliest = |block: &Vec<(u64, u64)>| block.iter().min().unwrap().0;
            blocks.sort_by_key(earliest);
            let (mut busy, mut painted) = (Busy::default(), std::collections::BTreeSet::new());
            for block in &blocks {
                busy.advance(earliest(block));
                for &(start_ns, duration_ns) in block {
                    busy.add(Span { start_ns, duration_ns });
                    painted.extend(start_ns..start_ns + duration_ns);
                }
            }
            let span = painted.last().unwrap() + 1 - painted.first().unwrap();
            prop_assert_eq!(busy.finish(), (painted.len() as u64, span - painted.len() as u64));
        }
    }
}
