//! Compares launches on Ascend's simulator, which gives the same cycles each time.

use std::collections::BTreeMap;

use super::{Basis, Comparison, MetricChange, Side, Unmatched, noise};
use crate::simulator::SimulationResult;

/// A kernel's launches are paired in their order. Those left over are added to `unmatched`.
pub fn compare(
    sides: [&[SimulationResult]; 2],
    unmatched: &mut [Vec<Unmatched>; 2],
) -> Vec<Comparison> {
    let mut by_kernel = BTreeMap::<_, [Vec<_>; 2]>::new();
    for (side, launches) in sides.into_iter().enumerate() {
        launches.iter().for_each(|it| by_kernel.entry(&it.kernel).or_default()[side].push(it));
    }
    let mut comparisons = Vec::new();
    for [before, after] in by_kernel.values() {
        comparisons.extend(before.iter().zip(after).map(|(&before, &after)| pair([before, after])));
        for (all, launches) in unmatched.iter_mut().zip([before, after]) {
            all.extend(launches[before.len().min(after.len())..].iter().map(|it| Unmatched {
                name: it.kernel.clone().unwrap_or_default(),
                demangled: it.title(),
                variant: None,
                launches: 1,
                total_ns: it.duration_ns,
            }));
        }
    }
    comparisons
}

fn pair(launches: [&SimulationResult; 2]) -> Comparison {
    let [before, after] = launches.map(|it| Side {
        variant: Some(Default::default()),
        samples: 1,
        median_ns: Some(it.duration_ns),
        launches: 1,
        total_ns: it.duration_ns,
    });
    let change = noise::change(before.total_ns.max(1) as f64, after.total_ns.max(1) as f64);
    let metrics = launches.map(|launch| {
        let figures = launch.pipe_totals().into_iter().flat_map(|pipe| {
            let name = pipe.name.replace(' ', "_");
            [
                (format!("{name}_instructions"), pipe.instructions as f64),
                (format!("{name}_busy_pct"), 100.0 * pipe.busy_share),
                (format!("{name}_wait_pct"), 100.0 * pipe.wait_share()),
            ]
        });
        figures.collect()
    });
    Comparison {
        name: launches[1].kernel.clone().unwrap_or_default(),
        demangled: launches[1].title(),
        basis: Basis::Simulation,
        verdict: noise::of_exact(change.unwrap_or(0.0)),
        metrics: MetricChange::between([&[&metrics[0]], &[&metrics[1]]]),
        before,
        after,
        change,
    }
}
