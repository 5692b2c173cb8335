//! The page's table of kernels.

use analysis::{KernelResult, LaunchStats, Summary, VariantResult};
use serde_json::{Value, json};

use crate::shorten;
use crate::text::work_sizes;

const BINS: usize = 32;
/// The costliest kernels show more of their variants, which leaves room for all the others.
const COSTLIEST: usize = 100;
pub const SHORT_NAME: usize = 64;

pub fn data(summary: &Summary) -> impl ExactSizeIterator<Item = Value> {
    let names: Vec<_> = summary.kernels.iter().map(|kernel| &*kernel.demangled).collect();
    summary.kernels.iter().zip(shorten::names(&names, SHORT_NAME)).enumerate().map(|(rank, (kernel, short))| {
        let KernelResult { name, demangled, stats, variants } = kernel;
        let variant = |VariantResult { variant, stats }: &VariantResult| {
            json!({"sizes": work_sizes(variant), "build": variant.binary, "stats": stats})
        };
        json!({
            "name": (*demangled != short).then_some(demangled),
            "short": short,
            "symbol": (name != demangled).then_some(name),
            "stats": stats,
            "histogram": histogram(stats),
            "variants": Vec::from_iter(variants.iter().take(if rank < COSTLIEST { 20 } else { 2 }).map(variant)),
            "variant_count": variants.len(),
        })
    })
}

/// From the shortest launch to the longest, on a logarithmic scale.
fn histogram(stats: &LaunchStats) -> Vec<u64> {
    let scale = |ns: u64| (ns.max(1) as f64).ln();
    let Some((low, high)) = stats.timing.min_ns.map(scale).zip(stats.timing.max_ns.map(scale))
    else {
        return Vec::new();
    };
    let mut bins = vec![0; BINS];
    for (ns, count) in stats.distribution.counts() {
        let position = if high > low { (scale(ns) - low) / (high - low) } else { 0.5 };
        bins[((position * BINS as f64) as usize).min(BINS - 1)] += count;
    }
    bins
}
