//! Tells a change from noise.
//!
//! A rank test alone would not do: launches of one run share the machine's mood, so with enough of
//! them any two runs differ. But other load stretches a distribution, while changed code moves it.

use serde::Serialize;

use crate::Distribution;

/// Two runs of one program differ by this much in ways that their samples do not show.
const LEAST_CHANGE: f64 = 0.02;
/// Standard deviations, for a single comparison.
const SURE: f64 = 3.0;
const FEWEST_SAMPLES: u64 = 3;
/// From this many on each side, chance alone keeps two sets apart in 1 case of 12,870.
const ENOUGH_TO_RANK: u64 = 8;
/// From this many on, agreement in sign can reach [`SURE`].
pub const FEWEST_PAIRS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Slower,
    Faster,
    /// The medians differ, but noise may explain it.
    Noise,
    Same,
    TooFew,
}

/// `0.2` for a fifth more.
pub fn change(before: f64, after: f64) -> Option<f64> {
    if before == after { Some(0.0) } else { Some(after / before - 1.0).filter(|it| it.is_finite()) }
}

/// The more `comparisons` a report makes, the surer each must be.
pub fn of_samples(before: &Distribution, after: &Distribution, comparisons: usize) -> Verdict {
    let fewer = before.count().min(after.count());
    if fewer < FEWEST_SAMPLES {
        return Verdict::TooFew;
    }
    let [old, new] = [before, after].map(Quartiles::of);
    let moves = [1, 2, 3].map(|index| new.0[index] / old.0[index] - 1.0);
    let (low, high) = if moves[1] > 0.0 { (old, new) } else { (new, old) };
    let gap = high.0[0] - low.0[4];
    let needed_gap =
        if fewer >= ENOUGH_TO_RANK { 0.0 } else { low.range().max(high.range()) / 2.0 };
    let is_sure =
        gap > needed_gap || rank_score(before, after) * moves[1].signum() > sure(comparisons);
    judge(moves, is_sure)
}

/// For launches that each occur too rarely to judge alone, given the change of each.
pub fn of_pairs(mut changes: Vec<f64>, comparisons: usize) -> (f64, Verdict) {
    changes.sort_by(f64::total_cmp);
    let moves = [1, 2, 3].map(|quarter| changes[(changes.len() * quarter).div_ceil(4) - 1]);
    let agreeing = changes.iter().filter(|&change| change * moves[1] > 0.0).count();
    let score = (2.0 * agreeing as f64 - changes.len() as f64) / (changes.len() as f64).sqrt();
    (moves[1], judge(moves, score > sure(comparisons)))
}

pub fn of_exact(change: f64) -> Verdict {
    match () {
        () if change > 0.0 => Verdict::Slower,
        () if change < 0.0 => Verdict::Faster,
        () => Verdict::Same,
    }
}

fn judge([lower, median, upper]: [f64; 3], is_sure: bool) -> Verdict {
    let moved_whole = lower / median >= 0.5 && upper / median >= 0.5;
    match () {
        () if median.abs() < LEAST_CHANGE => Verdict::Same,
        () if !(is_sure && moved_whole) => Verdict::Noise,
        () if median > 0.0 => Verdict::Slower,
        () => Verdict::Faster,
    }
}

/// A normal tail falls as `exp(-z²/2)`, so this divides the chance by the number of comparisons.
fn sure(comparisons: usize) -> f64 {
    (SURE * SURE + 2.0 * (comparisons.max(1) as f64).ln()).sqrt()
}

/// Mann and Whitney's U, in standard deviations. Ties only make it more cautious.
fn rank_score(before: &Distribution, after: &Distribution) -> f64 {
    let (mut old, mut shorter, mut wins) = (before.counts().peekable(), 0.0, 0.0);
    for (duration, count) in after.counts() {
        while let Some((_, passed)) = old.next_if(|&(value, _)| value < duration) {
            shorter += passed as f64;
        }
        let equal = old.peek().filter(|it| it.0 == duration).map_or(0.0, |it| it.1 as f64);
        wins += count as f64 * (shorter + equal / 2.0);
    }
    let (n, m) = (before.count() as f64, after.count() as f64);
    (wins - n * m / 2.0) / (n * m * (n + m + 1.0) / 12.0).sqrt()
}

/// From the least to the greatest.
#[derive(Clone, Copy)]
struct Quartiles([f64; 5]);

impl Quartiles {
    fn of(samples: &Distribution) -> Self {
        let at = |quarter: u64| samples.ranked((samples.count() * quarter).div_ceil(4).max(1));
        let all = [at(0), at(1), samples.median(), at(3), at(4)];
        Self(all.map(|ns| ns.unwrap_or(0).max(1) as f64))
    }

    fn range(self) -> f64 {
        self.0[4] - self.0[0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::durations::Durations;

    fn samples(values: impl IntoIterator<Item = u64>) -> Distribution {
        Durations::from_iter(values).sorted()
    }

    /// With jitter, a drift of the whole run, and other load on up to a fifth of the launches.
    fn noisy_run(random: &mut fastrand::Rng, nanoseconds: f64, count: usize) -> Distribution {
        let (drift, disturbed) = (1.0 + random.f64() * 0.015, random.f64() * 0.2);
        samples((0..count).map(|_| {
            let load = if random.f64() < disturbed { 1.0 + random.f64() * 4.0 } else { 1.0 };
            (nanoseconds * drift * load * (1.0 + random.f64() * 0.1)) as u64
        }))
    }

    #[test]
    fn noise_is_rarely_a_change_and_a_fifth_more_nearly_always_is() {
        let random = &mut fastrand::Rng::with_seed(1);
        for (count, caught) in [(40, 85), (1000, 100)] {
            let mut slower = |factor: f64| {
                let mut run = |factor: f64| noisy_run(random, 50_000.0 * factor, count);
                (0..100)
                    .filter(|_| of_samples(&run(1.0), &run(factor), 1) == Verdict::Slower)
                    .count()
            };
            assert!(slower(1.0) <= 1 && slower(1.2) >= caught, "{count}: {}", slower(1.2));
        }
    }

    #[test]
    fn a_few_samples_must_lie_well_apart() {
        let verdict =
            |after: &[u64]| of_samples(&samples([100, 101, 104]), &samples(after.to_vec()), 1);
        assert_eq!(verdict(&[120, 121, 123]), Verdict::Slower);
        assert_eq!(verdict(&[80, 81, 83]), Verdict::Faster);
        assert_eq!(verdict(&[120, 121, 190]), Verdict::Noise);
        assert_eq!(verdict(&[100, 102, 190]), Verdict::Same);
        assert_eq!(verdict(&[500, 500]), Verdict::TooFew);
    }

    #[test]
    fn the_rank_score_equals_arithmetic() {
        // Of the 9 pairs, the later is longer in 7 and equal in 1: (7.5 - 4.5) / sqrt(9 * 7 / 12).
        let score = rank_score(&samples([1, 2, 4]), &samples([2, 5, 5]));
        assert_eq!(score, 3.0 / 5.25f64.sqrt());
    }
}
