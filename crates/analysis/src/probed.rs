//! Adds what plugins found to a profile, and places it under the measured ceilings.

use serde::Serialize;
use store::{Ceilings, Probed, Sample, Table};

use crate::{ProfileResult, Roofline, RooflinePoint};

/// A launch this far above the memory's roof had its data in a cache.
const ABOVE_THE_ROOF: f64 = 1.25;

/// `docs/plugins.md` lists the built-in ones, such as `lines` and `memory`.
#[derive(Clone, Debug, Serialize)]
pub struct PluginTable {
    pub plugin: String,
    #[serde(flatten)]
    pub table: Table,
    /// Present unless it is exact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampled: Option<Sample>,
}

pub fn add(result: &mut ProfileResult, probed: &Probed) {
    for found in &probed.plugins {
        let plugin = &found.plugin;
        for (name, &value) in &found.metrics {
            let is_taken = result.metrics.contains_key(name);
            let name = if is_taken { format!("{plugin}.{name}") } else { name.clone() };
            result.metrics.insert(name, value);
        }
        let tables = found.tables.iter().filter(|table| !table.rows.is_empty()).cloned();
        let labelled =
            |table| PluginTable { plugin: plugin.clone(), table, sampled: found.sampled };
        result.tables.extend(tables.map(labelled));
        result.notes.extend(found.notes.iter().cloned());
    }
    result.notes.extend(probed.notes.iter().cloned());
    result.instrumented_passes.clone_from(&probed.passes);
    if let Some(ceilings) = &probed.ceilings {
        result.roofline = roofline(result, ceilings);
    }
}

/// Every requested byte passes the first cache. Memory supplies each distinct byte at least once,
/// at the rate of the level that holds the launch's footprint.
fn roofline(result: &ProfileResult, ceilings: &Ceilings) -> Option<Roofline> {
    let seconds = result.duration_ns.filter(|&it| it > 0)? as f64 / 1e9;
    let metric = |name: &str| result.metrics.get(name).copied();
    let unit = |(name, work): (&'static str, &str)| {
        Some((name, metric(work).filter(|&it| it > 0.0)?, *ceilings.operations.get(name)?))
    };
    let floats = [("fp32", "flops_fp32"), ("fp64", "flops_fp64"), ("fp16", "flops_fp16")];
    let mut computes: Vec<_> = floats.into_iter().filter_map(unit).collect();
    if computes.is_empty() {
        computes.push(("int32", metric("integer_ops")?, *ceilings.operations.get("int32")?));
    }

    let spaces = ["global", "constant", "local", "image", "generic"];
    let names = spaces.map(|it| [format!("{it}_load_bytes"), format!("{it}_store_bytes")]);
    let requested = names.as_flattened().iter().filter_map(|name| metric(name)).sum();
    let (footprint, first_touch) = (metric("footprint_bytes")?, metric("first_touch_bytes")?);
    let peak = memory_peak(ceilings, footprint as u64)?;
    let mut memories = vec![("cache", requested, ceilings.cache_bytes)];
    if first_touch / seconds <= ABOVE_THE_ROOF * peak {
        memories.push(("memory", first_touch, peak));
    }
    let points = computes.iter().flat_map(|&compute| {
        memories.iter().map(move |&memory| RooflinePoint::new(compute, memory, seconds))
    });
    Roofline::of(points.collect(), seconds)
}

/// The best rate from the next smaller measured size upwards. Small sizes measure too low, since
/// starting a launch takes most of their time.
fn memory_peak(ceilings: &Ceilings, footprint: u64) -> Option<f64> {
    let rates = &ceilings.memory_bytes;
    let from = rates.range(..=footprint).next_back().map_or(0, |(&size, _)| size);
    rates.range(from..).map(|(_, &rate)| rate).reduce(f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_footprint_chooses_the_memory_roof() {
        let memory_bytes = [(10, 5.0), (100, 40.0), (1000, 8.0)].into();
        let ceilings = Ceilings { operations: [].into(), cache_bytes: 90.0, memory_bytes };
        let peaks = [1, 10, 999, 1000, 5000].map(|size| memory_peak(&ceilings, size));
        assert_eq!(peaks, [40.0, 40.0, 40.0, 8.0, 8.0].map(Some));
    }
}
