//! Exact statistics, in memory that grows with the distinct durations and not with their number.

use foldhash::HashMap;
use serde::Serialize;

const SMALLEST_BATCH: usize = 64;

#[derive(Default)]
pub struct Durations {
    counts: HashMap<u64, u64>,
    /// Counted in batches: the tables of many kernels do not fit in the cache together.
    pending: Vec<u64>,
}

/// Each distinct duration, shortest first, with the number of those that are no longer.
#[derive(Clone, Debug, Default)]
pub struct Distribution(Vec<(u64, u64)>);

/// The quantiles are absent where nothing was timed.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Timing {
    pub total_ns: u64,
    pub median_ns: Option<u64>,
    pub p95_ns: Option<u64>,
    pub min_ns: Option<u64>,
    pub max_ns: Option<u64>,
}

impl Durations {
    #[inline]
    pub fn add(&mut self, duration_ns: u64) {
        self.pending.push(duration_ns);
        if self.pending.len() > self.counts.len().max(SMALLEST_BATCH) {
            self.count_pending();
        }
    }

    fn count_pending(&mut self) {
        self.pending.drain(..).for_each(|it| *self.counts.entry(it).or_default() += 1);
    }

    pub fn merge(&mut self, other: &Self) {
        other.pending.iter().for_each(|&it| self.add(it));
        for (&duration_ns, &count) in &other.counts {
            *self.counts.entry(duration_ns).or_default() += count;
        }
    }

    pub fn sorted(&self) -> Distribution {
        let mut values: Vec<_> =
            self.counts.iter().map(|(&value, &count)| (value, count)).collect();
        values.extend(self.pending.iter().map(|&value| (value, 1)));
        values.sort_unstable();
        values.dedup_by(|later, first| {
            let is_same = later.0 == first.0;
            first.1 += if is_same { later.1 } else { 0 };
            is_same
        });
        let mut seen = 0;
        for (_, count) in &mut values {
            seen += *count;
            *count = seen;
        }
        Distribution(values)
    }

    pub fn timing(&self) -> Timing {
        self.sorted().timing()
    }
}

impl Distribution {
    pub fn count(&self) -> u64 {
        self.0.last().map_or(0, |&(_, seen)| seen)
    }

    /// Each duration, shortest first, and how often it occurs.
    pub fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        let before = [0].into_iter().chain(self.0.iter().map(|&(_, seen)| seen));
        self.0.iter().zip(before).map(|(&(value, seen), before)| (value, seen - before))
    }

    /// The `rank`th shortest, from 1.
    pub fn ranked(&self, rank: u64) -> Option<u64> {
        Some(self.0.get(self.0.partition_point(|&(_, seen)| seen < rank))?.0)
    }

    /// Of an even number, the mean of the middle two.
    pub fn median(&self) -> Option<u64> {
        let count = self.count();
        Some(self.ranked(count.div_ceil(2))?.midpoint(self.ranked(count / 2 + 1)?))
    }

    /// p95 is by nearest rank.
    pub fn timing(&self) -> Timing {
        let count = self.count();
        let totals = self.counts().map(|(value, count)| value.saturating_mul(count));
        Timing {
            total_ns: totals.fold(0, u64::saturating_add),
            median_ns: self.median(),
            p95_ns: self.ranked((count * 95).div_ceil(100)),
            min_ns: self.ranked(1),
            max_ns: self.ranked(count),
        }
    }
}

impl FromIterator<u64> for Durations {
    fn from_iter<I: IntoIterator<Item = u64>>(samples: I) -> Self {
        let mut durations = Self::default();
        samples.into_iter().for_each(|sample| durations.add(sample));
        durations
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_equal_arithmetic() {
        let timing = (1..=100).rev().map(|n| n * 10).collect::<Durations>().timing();
        let (min_ns, median_ns, p95_ns, max_ns) = (Some(10), Some(505), Some(950), Some(1000));
        assert_eq!(timing, Timing { total_ns: 50_500, median_ns, p95_ns, min_ns, max_ns });

        let timing = Durations::from_iter([7, 7, 900, 7, 1]).timing();
        assert_eq!((timing.median_ns, timing.p95_ns), (Some(7), Some(900)));
        assert_eq!(Durations::default().timing(), Timing::default());
    }
}
