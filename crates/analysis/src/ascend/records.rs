//! Picks the launch's own records out of each pass, and joins the passes block by block.

use std::collections::{BTreeMap, BTreeSet};

use protocol::ascend::{CoreKind, CounterRecord, counter_records, l2_records};
use store::dump::{Dump, Pass};

use super::chips::Chip;
use super::row::{Counted, Row};

/// In the order of their blocks, with a warning for each pass that lacks some.
pub fn rows(chip: &Chip, dump: &Dump, warnings: &mut Vec<String>) -> Vec<Row> {
    let passes = &dump.collection.passes;
    let mut blocks = BTreeMap::<_, BTreeMap<usize, CounterRecord>>::new();
    for (index, (pass, bytes)) in passes.iter().zip(&dump.counters).enumerate() {
        for record in own_records(chip, pass, bytes) {
            let place = record.block.map(|it| (it.block, it.kind, it.sub_block));
            blocks.entry(place).or_default().insert(index, record);
        }
    }
    for index in 0..passes.len() {
        let missing = blocks.values().filter(|records| !records.contains_key(&index)).count();
        if missing > 0 {
            warnings.push(format!(
                "Pass {} has no record for {missing} of {} sub-blocks; what it counts is NA for them",
                index + 1,
                blocks.len()
            ));
        }
    }
    let seen = BTreeSet::from_iter(blocks.keys().flatten().map(|(block, ..)| block)).len();
    if let Some(launched) = dump.info.block_dim.filter(|&it| (1..it as usize).contains(&seen)) {
        warnings.push(format!("Only {seen} of {launched} blocks have counter records"));
    }
    blocks.values().filter_map(|records| row(chip, dump, records)).collect()
}

/// A channel also carries what ran before the launch, such as a kernel that clears the cache.
fn own_records(chip: &Chip, pass: &Pass, bytes: &[u8]) -> Vec<CounterRecord> {
    let mut records: Vec<_> = counter_records(chip.family(), bytes).collect();
    records.retain(|record| record.block.is_some() || chip.is_unified());
    let last = records.last().and_then(|record| record.ids);
    records.retain(|record| match (record.ids, pass.task) {
        (Some(ids), Some(task)) => ids.names(task),
        (ids, _) => ids == last,
    });
    records
}

fn row(chip: &Chip, dump: &Dump, records: &BTreeMap<usize, CounterRecord>) -> Option<Row> {
    let (collection, last) = (&dump.collection, records.values().last()?);
    let kind = last.block.map_or(CoreKind::Cube, |block| block.kind);
    let mut counts = Vec::new();
    let mut add = |pass: usize, events: &[u16], values: &[u64]| {
        let pairs = events.iter().zip(values);
        counts.extend(pairs.map(|(&event, &count)| Counted { event, pass: pass as u32, count }));
    };
    for (&pass, record) in records {
        add(pass, collection.passes[pass].events(kind), &record.counts);
    }
    collection.habits.taken_as_zero.iter().for_each(|&event| add(0, &[event], &[0]));
    let mut time_scale = 1.0;
    if chip.is_unified() {
        if let Some(l2) = l2_records(&dump.l2).last() {
            add(0, chip.family().l2_events, &l2);
        }
        if let Some(blocks @ 1..) = dump.info.block_dim {
            time_scale = blocks.div_ceil(chip.cube_cores) as f32 / blocks as f32;
        }
    }
    counts.sort_unstable();
    let mut cycles = last.cycles;
    if collection.habits.median_cycles {
        let mut all: Vec<_> = records.values().map(|record| record.cycles).collect();
        cycles = *all.select_nth_unstable(records.len() / 2).1;
    }
    Some(Row { block: last.block, kind, cycles, chip: *chip, counts, time_scale, task_time: None })
}
