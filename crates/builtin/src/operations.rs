//! The operand record: operations by type and width.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use plugin::{Kind, Plugin, Probes, Record, Report, Site};

#[derive(Default)]
pub struct Operations {
    /// Executions and flops, by operation, type and width.
    counts: BTreeMap<(&'static str, &'static str, u32), (u64, u64)>,
    barriers: u64,
}

impl Plugin for Operations {
    fn choose(&mut self, site: &'static Site) -> Probes {
        Probes::TOTAL.when(matches!(site.kind, Kind::OPERATION | Kind::BARRIER))
    }

    fn record(&mut self, site: &'static Site, record: &Record) {
        if site.kind == Kind::BARRIER {
            self.barriers += record.count;
        } else if record.count > 0 {
            let key = (site.operation.as_str(), site.data_type.as_str(), site.lanes);
            let (executions, flops) = self.counts.entry(key).or_default();
            *executions += record.count;
            *flops += record.count * u64::from(site.flops);
        }
    }

    fn finish(self, report: &Report) {
        let mut metrics = BTreeMap::from([("flops".to_owned(), 0), ("integer_ops".into(), 0)]);
        let mut add = |name: &str, amount| *metrics.entry(name.into()).or_default() += amount;
        for (&(_, data_type, lanes), &(executions, flops)) in &self.counts {
            if flops > 0 {
                add("flops", flops);
                add(&format!("flops_{data_type}"), flops);
            } else if data_type.starts_with("int") {
                add("integer_ops", executions * u64::from(lanes));
            }
        }
        add("barriers", self.barriers);
        metrics.iter().for_each(|(name, &value)| report.metric(name, value as f64));

        let mut rows = Vec::from_iter(self.counts);
        rows.sort_by_key(|&(_, (executions, flops))| Reverse((flops, executions)));
        let rows = rows.into_iter().map(|((operation, data_type, lanes), (executions, flops))| {
            [operation.into(), data_type.into(), lanes.into(), executions.into(), flops.into()]
        });
        report.table("operations", ["operation", "type", "lanes", "executions", "flops"], rows);
    }
}
