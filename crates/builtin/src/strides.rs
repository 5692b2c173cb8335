//! How far apart accesses lie: those of neighbouring work-items, and one's successive ones.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use plugin::{Cell, Kind, Plugin, Probes, Record, Report, Site};

#[derive(Default)]
pub struct Strides {
    sites: BTreeMap<u32, Sampled>,
}

struct Sampled {
    site: &'static Site,
    bytes: u64,
    /// By work-item and execution.
    addresses: BTreeMap<(u64, u64), u64>,
}

impl Plugin for Strides {
    fn choose(&mut self, site: &'static Site) -> Probes {
        Probes::ADDRESSES.when(matches!(&*site.space, "global" | "local" | "constant"))
    }

    fn record(&mut self, site: &'static Site, record: &Record) {
        let new = || Sampled { site, bytes: record.bytes, addresses: BTreeMap::new() };
        let sampled = self.sites.entry(site.id).or_insert_with(new);
        sampled.addresses.insert((record.who, record.count), record.address);
    }

    fn finish(self, report: &Report) {
        let rows = self.sites.values().map(|sampled| {
            let (site, across) = (sampled.site, sampled.commonest_stride((1, 0)));
            let access = match site.kind {
                Kind::LOAD => "load",
                Kind::STORE => "store",
                _ => "atomic",
            };
            let pattern = match across {
                None => "one work-item",
                Some((_, share)) if share < 50.0 => "scattered",
                Some((0, _)) => "same address",
                Some((stride, _)) if stride.unsigned_abs() == sampled.bytes => "contiguous",
                Some(_) => "strided",
            };
            let or_blank = |cell: Option<Cell<'static>>| cell.unwrap_or("".into());
            [
                site.target.as_str().into(),
                site.line.into(),
                access.into(),
                pattern.into(),
                or_blank(across.map(|it| it.0.into())),
                or_blank(across.map(|it| it.1.into())),
                or_blank(sampled.commonest_stride((0, 1)).map(|it| it.0.into())),
            ]
        });
        let columns =
            ["argument", "line", "access", "pattern", "item_stride", "pairs_pct", "loop_stride"];
        report.table("strides", columns, rows);
    }
}

impl Sampled {
    /// In bytes, between accesses that are `step` apart, with the percentage of pairs that have it.
    fn commonest_stride(&self, step: (u64, u64)) -> Option<(i64, f64)> {
        let mut strides = BTreeMap::<i64, u32>::new();
        for (&(item, execution), &address) in &self.addresses {
            if let Some(next) = self.addresses.get(&(item + step.0, execution + step.1)) {
                *strides.entry(next.wrapping_sub(address) as i64).or_default() += 1;
            }
        }
        let pairs: u32 = strides.values().sum();
        let (stride, count) =
            strides.into_iter().max_by_key(|&(it, count)| (count, Reverse(it.unsigned_abs())))?;
        Some((stride, 100.0 * f64::from(count) / f64::from(pairs)))
    }
}
