//! One number for each metric of a launch, for scripts that do not want a row for each block.

use std::collections::{BTreeMap, BTreeSet};

use super::chips::Chip;
use super::columns::columns;
use super::formula::Formula;
use super::launch::Launch;
use super::row::Row;
use super::signal::{Path, Pipe, Signal};
use crate::MetricGroup;

/// The columns that answer the first questions, without their `aic_` or `aiv_`.
const HEADLINES: &str = "time(us) cube_ratio vec_ratio scalar_ratio mte1_ratio mte2_ratio mte3_ratio \
    fixpipe_ratio main_mem_read_bw(GB/s) main_mem_write_bw(GB/s) read_hit_rate(%) \
    l2_cache_hit_rate(%) vec_total_cflt_ratio";

/// Of all chips.
pub fn column_names() -> BTreeSet<String> {
    let tables = Chip::all().flat_map(|chip| {
        MetricGroup::DEFAULT.iter().filter_map(move |&group| columns(&chip, group))
    });
    tables.flatten().map(|column| column.name).collect()
}

/// The columns that a short summary can do without.
pub fn detail_names() -> BTreeSet<String> {
    let is_headline = |name: &String| {
        let stem = name.strip_prefix("aic_").or(name.strip_prefix("aiv_"));
        HEADLINES.split(' ').any(|headline| stem == Some(headline))
    };
    column_names().into_iter().filter(|name| !is_headline(name)).collect()
}

impl Launch {
    /// Under the columns' names: counts and kibibytes are summed over the cores, and the rest are
    /// their mean. Beside them are the names that all runtimes share.
    pub fn metrics(&self) -> BTreeMap<String, f64> {
        let mut metrics = BTreeMap::new();
        for table in &self.tables {
            for (index, (name, formula)) in table.columns.iter().zip(&table.formulas).enumerate() {
                let values = table.rows.iter().filter_map(|(_, cells)| cells[index].number());
                let (sum, count) =
                    values.fold((0.0, 0.0), |(sum, n), value| (sum + value, n + 1.0));
                let adds_up =
                    matches!(formula, Formula::Count(_) | Formula::Kibibytes(_) | Formula::Cycles);
                if count > 0.0 {
                    metrics.insert(name.clone(), if adds_up { sum } else { sum / count });
                }
            }
        }
        let totals = Row::totals_by_kind(&self.rows);
        let operations = |signal: fn(Pipe) -> Signal| {
            let counts = [Pipe::Cube, Pipe::Vector].into_iter().filter_map(|unit| {
                let total = totals.iter().find(|row| row.kind == self.chip.home_of(unit))?;
                Some(total.count(signal(unit)))
            });
            counts.reduce(|a, b| Some(a?.saturating_add(b?)))?
        };
        for (name, count) in [
            ("flops", operations(Signal::FloatOps)),
            ("integer_ops", operations(Signal::IntegerOps)),
            ("global_load_bytes", Row::count_all(&totals, Signal::Bytes(Path::GmRead))),
            ("global_store_bytes", Row::count_all(&totals, Signal::Bytes(Path::GmWrite))),
        ] {
            metrics.extend(count.map(|count| (name.into(), count as f64)));
        }
        metrics
    }
}
