//! What a launch, or one block of it, could do better. Each line states a measured fact.

use protocol::ascend::CoreKind;

use super::row::Row;
use super::signal::{Pipe, Signal};

const LOW_COMPUTE_PERCENT: f32 = 20.0;
const LOW_BANDWIDTH_SHARE: f64 = 0.8;
/// A pipe that is busy for less than this is too brief to reach its ceiling, or to matter.
const RELEVANT_PERCENT: f32 = 10.0;

/// About these rows together. The texts are msopprof's, which scripts look for.
pub fn advice(rows: &[Row]) -> Vec<String> {
    let totals = Row::totals_by_kind(rows);
    let mut lines = Vec::new();
    for total in &totals {
        let core = if total.kind == CoreKind::Cube { "aicore" } else { "aivector" };
        let busy = |pipe| total.percent(Signal::Busy(pipe));
        let units =
            total.chip.pipes(total.kind).filter(|it| matches!(it, Pipe::Cube | Pipe::Vector));
        if units.filter_map(busy).reduce(f32::max).is_some_and(|it| it < LOW_COMPUTE_PERCENT) {
            lines.push(format!("{core} compute usage lower than 20%"));
        }
        let prefix = if totals.len() > 1 { format!("{core} ") } else { String::new() };
        for pipe in total.chip.pipes(total.kind).filter(|&it| busy(it) >= Some(RELEVANT_PERCENT)) {
            if share_of_ceiling(total, pipe).is_some_and(|share| share < LOW_BANDWIDTH_SHARE) {
                let name = pipe.name();
                lines.push(format!(
                    "{prefix}{name} bandwidth utilization lower than 80% when active"
                ));
            }
        }
    }
    lines.sort();
    lines
}

fn share_of_ceiling(row: &Row, pipe: Pipe) -> Option<f64> {
    let ceiling = row.chip.ceiling(row.chip.moved_by(row.kind, pipe)?)?;
    Some(row.active_bandwidth(pipe).number()? / f64::from(ceiling))
}
