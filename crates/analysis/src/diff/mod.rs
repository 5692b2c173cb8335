//! Compares two runs kernel by kernel. Serialised, this is `diff`'s JSON, which scripts rely on.

mod conditions;
mod matching;
pub(crate) mod noise;
mod simulated;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde::Serialize;
use store::Run;

pub use self::noise::Verdict;
use crate::durations::Durations;
use crate::{
    Distribution, KernelResult, LaunchStats, ProfileResult, Summary, Variant, VariantResult,
};

#[derive(Serialize)]
pub struct Diff {
    pub before: String,
    pub after: String,
    /// Whether either run is.
    pub simulated: bool,
    pub warnings: Vec<String>,
    /// Of all kernels, before and after.
    pub total_ns: [u64; 2],
    /// By verdict, then by the time at stake.
    pub kernels: Vec<Comparison>,
    pub appeared: Vec<Unmatched>,
    pub vanished: Vec<Unmatched>,
}

#[derive(Serialize)]
pub struct Comparison {
    /// As in the second run.
    pub name: String,
    pub demangled: String,
    pub basis: Basis,
    pub before: Side,
    pub after: Side,
    /// Of the median: 0.2 for a fifth more.
    pub change: Option<f64>,
    pub verdict: Verdict,
    pub metrics: Vec<MetricChange>,
}

/// What the samples are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Launches,
    Replays,
    /// Variants that each have too few launches, compared in pairs.
    Variants,
    Simulation,
}

#[derive(Serialize)]
pub struct Side {
    /// Absent for several.
    #[serde(flatten)]
    pub variant: Option<Variant>,
    pub samples: u64,
    pub median_ns: Option<u64>,
    /// Of the program's own launches.
    pub launches: u64,
    pub total_ns: u64,
}

#[derive(Serialize)]
pub struct MetricChange {
    pub name: String,
    pub before: Option<f64>,
    pub after: Option<f64>,
    pub change: Option<f64>,
}

#[derive(Serialize)]
pub struct Unmatched {
    pub name: String,
    pub demangled: String,
    /// Absent where the whole kernel is.
    #[serde(flatten)]
    pub variant: Option<Variant>,
    pub launches: u64,
    pub total_ns: u64,
}

/// One run's profiles, by kernel.
type Profiles<'a> = HashMap<&'a str, Vec<&'a ProfileResult>>;

pub fn compare(sides: [(&Run, &Summary); 2]) -> Diff {
    let summaries = sides.map(|(_, summary)| summary);
    let imported = sides.map(|(run, summary)| {
        run.is_of_simulator().then(Vec::new).or_else(|| imported_kernels(summary))
    });
    let lists = [0, 1].map(|side| imported[side].as_deref().unwrap_or(&summaries[side].kernels));
    let kernels = matching::kernels(lists);
    let variants =
        kernels.pairs.iter().map(|pair| matching::variants(pair.map(|it| &it.variants[..])));
    let variants: Vec<_> = variants.collect();
    let profiles = summaries.map(|summary| {
        let mut by_kernel = Profiles::default();
        summary.profiles.iter().for_each(|it| by_kernel.entry(&it.kernel).or_default().push(it));
        by_kernel
    });
    let is_judged = |pair: &&[&VariantResult; 2]| pair.iter().all(|it| it.stats.launches > 2);
    let count = variants.iter().map(|it| it.pairs.iter().filter(is_judged).count().max(1)).sum();

    let mut unmatched =
        kernels.rest.map(|side| Vec::from_iter(side.into_iter().map(Unmatched::kernel)));
    let mut comparisons =
        simulated::compare(summaries.map(|it| &it.simulations[..]), &mut unmatched);
    for (&pair, variants) in kernels.pairs.iter().zip(variants) {
        let compare = |&variants| Comparison::of_variant(pair, variants, &profiles, count);
        let (rare, judged): (Vec<_>, _) =
            variants.pairs.iter().map(compare).partition(|it| it.verdict == Verdict::TooFew);
        comparisons.extend(judged);
        comparisons.extend(Comparison::pooled(rare, count));
        for ((all, rest), kernel) in unmatched.iter_mut().zip(variants.rest).zip(pair) {
            all.extend(rest.into_iter().map(|variant| Unmatched::variant(kernel, variant)));
        }
    }
    comparisons.sort_by_key(|it| {
        (it.verdict, std::cmp::Reverse(it.before.total_ns.max(it.after.total_ns)))
    });
    let totals = |kernels: &[KernelResult]| {
        kernels.iter().map(|it| it.stats.timing.total_ns).fold(0, u64::saturating_add)
    };
    let [vanished, appeared] = unmatched;
    Diff {
        before: summaries[0].run.clone(),
        after: summaries[1].run.clone(),
        simulated: summaries.iter().any(|it| it.is_from_software()),
        warnings: conditions::warnings(sides),
        total_ns: lists.map(totals),
        kernels: comparisons,
        appeared,
        vanished,
    }
}

/// A run that was made from dumps knows of no launches but the profiled ones.
fn imported_kernels(summary: &Summary) -> Option<Vec<KernelResult>> {
    summary.kernels.is_empty().then_some(())?;
    let mut by_name = BTreeMap::<_, Durations>::new();
    for profile in &summary.profiles {
        let durations = by_name.entry((&profile.kernel, &profile.demangled)).or_default();
        profile.duration_ns.into_iter().for_each(|ns| durations.add(ns));
    }
    let kernel = |((name, demangled), durations): ((&String, &String), Durations)| {
        let stats = || {
            let distribution = durations.sorted();
            LaunchStats {
                launches: distribution.count(),
                share: 0.0,
                timing: distribution.timing(),
                distribution,
            }
        };
        let variants = vec![VariantResult { variant: Variant::default(), stats: stats() }];
        KernelResult { name: name.clone(), demangled: demangled.clone(), stats: stats(), variants }
    };
    Some(by_name.into_iter().map(kernel).collect())
}

impl Diff {
    /// Those that are surely slower, by more than `limit`.
    pub fn slower_than(&self, limit: f64) -> impl Iterator<Item = &Comparison> {
        self.kernels
            .iter()
            .filter(move |it| it.verdict == Verdict::Slower && it.change > Some(limit))
    }

    pub fn judged_any(&self) -> bool {
        self.kernels.iter().any(|it| it.verdict != Verdict::TooFew)
    }

    pub fn total_change(&self) -> Option<f64> {
        noise::change(self.total_ns[0] as f64, self.total_ns[1] as f64)
    }
}

impl Comparison {
    fn of_variant(
        kernels: [&KernelResult; 2],
        variants: [&VariantResult; 2],
        profiles: &[Profiles; 2],
        comparisons: usize,
    ) -> Self {
        let profiles = [0, 1].map(|side| {
            let all = profiles[side].get(&*kernels[side].name).into_iter().flatten().copied();
            Vec::from_iter(
                all.filter(|it| it.variant.clone().unwrap_or_default() == variants[side].variant),
            )
        });
        let replays = profiles.each_ref().map(|side| {
            Durations::from_iter(side.iter().flat_map(|it| it.samples_ns.iter().copied())).sorted()
        });
        let judge = |basis, samples: [&Distribution; 2]| {
            let verdict = noise::of_samples(samples[0], samples[1], comparisons);
            let sides = [0, 1].map(|side| Side::new(variants[side], samples[side]));
            (basis, sides, verdict)
        };
        let launches = variants.map(|it| &it.stats.distribution);
        let (basis, [before, after], verdict) = Some(judge(Basis::Replays, replays.each_ref()))
            .filter(|(.., verdict)| *verdict != Verdict::TooFew)
            .unwrap_or_else(|| judge(Basis::Launches, launches));
        let metrics = profiles.map(|side| Vec::from_iter(side.into_iter().map(|it| &it.metrics)));
        let medians = before.median_ns.zip(after.median_ns);
        Self {
            name: kernels[1].name.clone(),
            demangled: kernels[1].demangled.clone(),
            change: medians
                .and_then(|(old, new)| noise::change(old.max(1) as f64, new.max(1) as f64)),
            metrics: MetricChange::between([&metrics[0], &metrics[1]]),
            basis,
            before,
            after,
            verdict,
        }
    }

    /// A kernel whose sizes change from launch to launch has many variants, and few samples of each.
    fn pooled(rare: Vec<Self>, comparisons: usize) -> Vec<Self> {
        let (mut rest, pooled): (Vec<_>, Vec<_>) =
            rare.into_iter().partition(|it| it.change.is_none() || !it.metrics.is_empty());
        if pooled.len() < noise::FEWEST_PAIRS {
            rest.extend(pooled);
            return rest;
        }
        let (change, verdict) =
            noise::of_pairs(pooled.iter().filter_map(|it| it.change).collect(), comparisons);
        let side = |pick: fn(&Self) -> &Side| {
            let sides = pooled.iter().map(pick);
            Side {
                variant: None,
                samples: pooled.len() as u64,
                median_ns: Durations::from_iter(sides.clone().filter_map(|it| it.median_ns))
                    .timing()
                    .median_ns,
                launches: sides.clone().map(|it| it.launches).sum(),
                total_ns: sides.map(|it| it.total_ns).fold(0, u64::saturating_add),
            }
        };
        rest.push(Self {
            name: pooled[0].name.clone(),
            demangled: pooled[0].demangled.clone(),
            basis: Basis::Variants,
            before: side(|it| &it.before),
            after: side(|it| &it.after),
            change: Some(change),
            verdict,
            metrics: Vec::new(),
        });
        rest
    }
}

impl MetricChange {
    /// Of the means over each side's launches. Empty unless both sides have some.
    fn between(sides: [&[&BTreeMap<String, f64>]; 2]) -> Vec<Self> {
        let both = sides.into_iter().flatten().filter(|_| sides.iter().all(|it| !it.is_empty()));
        let names: BTreeSet<_> = both.flat_map(|metrics| metrics.keys()).collect();
        let compare = |name: &String| {
            let [before, after] =
                sides.map(|side| mean(side.iter().filter_map(|it| it.get(name).copied())));
            let change = before.zip(after).and_then(|(before, after)| noise::change(before, after));
            Self { name: name.clone(), before, after, change }
        };
        names.into_iter().map(compare).collect()
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

impl Side {
    fn new(VariantResult { variant, stats }: &VariantResult, samples: &Distribution) -> Self {
        Self {
            variant: Some(variant.clone()),
            samples: samples.count(),
            median_ns: samples.median(),
            launches: stats.launches,
            total_ns: stats.timing.total_ns,
        }
    }
}

impl Unmatched {
    fn kernel(KernelResult { name, demangled, stats, .. }: &KernelResult) -> Self {
        let (launches, total_ns) = (stats.launches, stats.timing.total_ns);
        Self { name: name.clone(), demangled: demangled.clone(), variant: None, launches, total_ns }
    }

    fn variant(kernel: &KernelResult, VariantResult { variant, stats }: &VariantResult) -> Self {
        let (launches, total_ns) = (stats.launches, stats.timing.total_ns);
        Self { variant: Some(variant.clone()), launches, total_ns, ..Self::kernel(kernel) }
    }
}
