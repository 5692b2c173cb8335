//! How long a launch took, from its task log.

use foldhash::HashMap;
use protocol::ascend::{Edge, Family, task_logs};
use store::dump::Dump;

use crate::durations::Durations;

pub struct Timed {
    /// Of each timed repeat, in the order of their ends.
    pub samples_ns: Vec<u64>,
    /// Their median.
    pub microseconds: Option<f32>,
}

pub fn timed(family: &Family, dump: &Dump) -> Timed {
    let own = &dump.collection.timed;
    let (mut starts, mut ticks) = (HashMap::default(), Vec::new());
    for log in task_logs(family, &dump.task_log).filter(|log| log.is_kernel(family)) {
        match log.edge {
            Edge::Start => drop(starts.insert(log.ids, log.ticks)),
            Edge::End if own.is_empty() || own.iter().any(|&task| log.ids.names(task)) => {
                ticks
                    .extend(starts.remove(&log.ids).and_then(|start| log.ticks.checked_sub(start)));
            }
            Edge::End => {}
        }
    }
    if own.is_empty() {
        ticks.drain(..ticks.len().saturating_sub(1));
    }
    let mut khz = dump.collection.counter_khz.filter(|&khz| khz > 0).unwrap_or(family.counter_khz);
    if ticks.is_empty() {
        (ticks, khz) = (Vec::from_iter(dump.collection.traced_ns), 1_000_000);
    }
    let median = Durations::from_iter(ticks.iter().copied()).timing().median_ns;
    let nanoseconds = |&ticks: &u64| (ticks as f64 * 1e6 / f64::from(khz)).round() as u64;
    Timed {
        samples_ns: ticks.iter().map(nanoseconds).collect(),
        microseconds: median.map(|ticks| ticks as f32 * 1000.0 / khz as f32),
    }
}
