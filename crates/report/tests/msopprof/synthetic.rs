//! Makes a dump as kernscope would collect it.

use std::collections::BTreeMap;

use analysis::MetricGroup;
use analysis::ascend::{Chip, plan};
use protocol::ascend::TaskId;
use store::dump::{BasicInfo, Collection, Dump};

fn head(kind: u16, task: u32, bytes: usize) -> Vec<u8> {
    let mut record = [kind, 0x6bd3, 3, task as u16].map(u16::to_le_bytes).concat();
    record.resize(bytes, 0);
    record
}

pub fn put(record: &mut [u8], at: usize, value: u64) {
    record[at..at + 8].copy_from_slice(&value.to_le_bytes());
}

fn vector_record(task: u32, block: u8, cycles: u64, counts: impl Iterator<Item = u64>) -> Vec<u8> {
    let mut record = head(0x29, task, 128);
    (record[20], record[30]) = (block << 1 | 1, block);
    put(&mut record, 32, cycles);
    counts.enumerate().for_each(|(slot, count)| put(&mut record, 48 + 8 * slot, count));
    record
}

fn task_log(task: u32, ticks: u64) -> Vec<u8> {
    let edge = |kind, time| {
        let mut record = head(kind, task, 64);
        put(&mut record, 8, time);
        record
    };
    [edge(0, 1000), edge(1, 1000 + ticks)].concat()
}

/// 10 us on a 910B3, with a block for each of `cycles`. Other tasks run before and after each pass.
pub fn vector_kernel(groups: &str, cycles: &[u64], events: &[(u16, u64)]) -> Dump {
    let groups = MetricGroup::parse_list(groups).unwrap();
    let mut passes = plan(&Chip::of("Ascend910B3").unwrap(), &groups).passes;
    let (events, mut counters) = (BTreeMap::from_iter(events.iter().copied()), Vec::new());
    let id = |task| TaskId { stream: 3, task };
    for (pass, task) in passes.iter_mut().zip(100..) {
        let foreign = |task| vector_record(task, 0, 7, [7; 8].into_iter());
        let counts = || pass.vector.iter().map(|event| events.get(event).copied().unwrap_or(0));
        let own = cycles
            .iter()
            .zip(0..)
            .flat_map(|(&cycles, block)| vector_record(task, block, cycles, counts()));
        counters.push([foreign(1), own.collect(), foreign(2)].concat());
        pass.task = Some(id(0x5_0000 + task));
    }
    let mhz = Some(1800);
    Dump {
        info: BasicInfo {
            name: "add".into(),
            soc: "Ascend910B3".into(),
            block_dim: Some(cycles.len() as u32),
            device: Some(0),
            pid: Some(42),
            current_mhz: mhz,
            rated_mhz: mhz,
            ..BasicInfo::default()
        },
        collection: Collection {
            groups: Some(groups.iter().map(|group| group.name()).collect()),
            passes,
            timed: [11, 12, 13].map(id).into(),
            ..Collection::default()
        },
        counters,
        task_log: [(11, 490), (1, 9), (12, 900), (13, 500), (2, 9)]
            .map(|(task, ticks)| task_log(task, ticks))
            .concat(),
        l2: Vec::new(),
        ..Dump::default()
    }
}
