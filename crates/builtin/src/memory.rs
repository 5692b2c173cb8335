//! The memory chart: bytes loaded and stored, by address space and by argument.

use std::collections::BTreeMap;

use plugin::{Kind, Plugin, Probes, Record, Report, Site};

#[derive(Default)]
pub struct MemoryChart {
    /// By space and name.
    targets: BTreeMap<(&'static str, &'static str), Traffic>,
}

#[derive(Clone, Copy, Default)]
struct Traffic {
    loads: u64,
    stores: u64,
    atomics: u64,
    load_bytes: u64,
    store_bytes: u64,
    /// 0 if unknown.
    size: u64,
}

impl Traffic {
    fn add(&mut self, other: &Self) {
        self.loads += other.loads;
        self.stores += other.stores;
        self.atomics += other.atomics;
        self.load_bytes += other.load_bytes;
        self.store_bytes += other.store_bytes;
    }

    fn accesses(&self) -> u64 {
        self.loads + self.stores + self.atomics
    }

    /// The most distinct bytes that these can be.
    fn distinct(&self, bytes: u64) -> u64 {
        if self.size == 0 { bytes } else { bytes.min(self.size) }
    }
}

impl Plugin for MemoryChart {
    fn choose(&mut self, site: &'static Site) -> Probes {
        Probes::TOTAL.when(site.kind.is_access())
    }

    fn record(&mut self, site: &'static Site, record: &Record) {
        let traffic = self.targets.entry((site.space.as_str(), site.target.as_str())).or_default();
        traffic.size = site.target_bytes;
        *match site.kind {
            Kind::LOAD => &mut traffic.loads,
            Kind::STORE => &mut traffic.stores,
            _ => &mut traffic.atomics,
        } += record.count;
        traffic.load_bytes += if site.kind == Kind::STORE { 0 } else { record.bytes };
        traffic.store_bytes += if site.kind == Kind::LOAD { 0 } else { record.bytes };
    }

    fn finish(mut self, report: &Report) {
        self.targets.retain(|_, traffic| traffic.accesses() > 0);
        let mut spaces = BTreeMap::from(["global", "local"].map(|it| (it, Traffic::default())));
        let (mut footprint, mut first_touch) = (0, 0);
        for (&(space, _), traffic) in &self.targets {
            spaces.entry(space).or_default().add(traffic);
            if matches!(space, "global" | "constant" | "image") {
                let (loaded, stored) = (traffic.load_bytes, traffic.store_bytes);
                footprint += traffic.distinct(loaded.max(stored));
                first_touch += traffic.distinct(loaded) + traffic.distinct(stored);
            }
        }
        report.metric("footprint_bytes", footprint as f64);
        report.metric("first_touch_bytes", first_touch as f64);
        for (space, traffic) in &spaces {
            report.metric(&format!("{space}_load_bytes"), traffic.load_bytes as f64);
            report.metric(&format!("{space}_store_bytes"), traffic.store_bytes as f64);
            if traffic.atomics > 0 {
                report.metric(&format!("{space}_atomics"), traffic.atomics as f64);
            }
        }
        let rows = self.targets.iter().map(|(&(space, target), it)| {
            let figures = [it.load_bytes, it.store_bytes, it.loads, it.stores, it.atomics];
            let [a, b, c, d, e] = figures.map(Into::into);
            [space.into(), target.into(), a, b, c, d, e]
        });
        let columns =
            ["space", "argument", "load_bytes", "store_bytes", "loads", "stores", "atomics"];
        report.table("memory", columns, rows);
    }
}
