//! Exact statistics, in memory that grows with the distinct durations and not with their number.

use foldhash::HashMap;
use serde::Serialize;

#[derive(Default)]
pub struct Durations {
    counts: HashMap<u64, u64>,
}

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
        *self.counts.entry(duration_ns).or_default() += 1;
    }

    pub fn merge(&mut self, other: &Self) {
        for (&duration_ns, &count) in &other.counts {
            *self.counts.entry(duration_ns).or_default() += count;
        }
    }

    /// The median of an even number is the mean of the middle two. p95 is by nearest rank.
    pub fn timing(&self) -> Timing {
        let mut sorted: Vec<_> =
            self.counts.iter().map(|(&value, &count)| (value, count)).collect();
        sorted.sort_unstable();
        let count: u64 = sorted.iter().map(|(_, count)| count).sum();
        let ranked = |rank: u64| {
            let mut seen = 0;
            sorted.iter().find_map(|&(value, count)| {
                seen += count;
                (seen >= rank).then_some(value)
            })
        };
        let middle = ranked(count.div_ceil(2)).zip(ranked(count / 2 + 1));
        let totals = sorted.iter().map(|&(value, count)| value.saturating_mul(count));
        Timing {
            total_ns: totals.fold(0, u64::saturating_add),
            median_ns: middle.map(|(low, high)| low.midpoint(high)),
            p95_ns: ranked((count * 95).div_ceil(100)),
            min_ns: ranked(1),
            max_ns: ranked(count),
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
