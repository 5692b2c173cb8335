//! The memory chart: what each instruction moved, added up over the slots.

use std::collections::BTreeMap;

use protocol::ascend::probes::SLOT_OVERFLOW;
use store::{Findings, Table};

use super::moves::{self, GLOBAL, MEMORIES, Memory, Move};
use super::{Fields, address, l2, percentage, table, text, whole};

pub const SLOT_BYTES: u64 = (100 << 20) + 64;
pub const HEADER_BYTES: usize = 176;

/// An instruction's offset in the binary, and the memories that it moves from and to.
pub type Path = (u64, Memory, Memory);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traffic {
    pub executions: u64,
    pub read_bytes: u64,
    pub written_bytes: u64,
    pub hits: u64,
    pub misses: u64,
}

#[derive(Default)]
pub struct Chart {
    /// With the block.
    pub by_block: BTreeMap<(Path, u64), Traffic>,
    /// Absent on a chip without one, and once it is past its limit.
    model: Option<l2::Model>,
    /// Records that found their slot full.
    dropped: u64,
    unreadable: u64,
}

impl Traffic {
    fn add(&mut self, other: &Self) {
        self.executions += other.executions;
        self.read_bytes = self.read_bytes.saturating_add(other.read_bytes);
        self.written_bytes = self.written_bytes.saturating_add(other.written_bytes);
        self.hits += other.hits;
        self.misses += other.misses;
    }
}

impl Chart {
    pub fn new(model: Option<l2::Model>) -> Self {
        Self { model, ..Self::default() }
    }

    pub fn add_slot(&mut self, block: u64, slot: &[u8]) {
        let (count, length) = (Fields(slot).get::<8>(0), Fields(slot).get::<8>(8));
        if length & SLOT_OVERFLOW != 0 {
            self.dropped =
                self.dropped.saturating_add((length ^ SLOT_OVERFLOW).saturating_sub(count));
        }
        let (mut rest, mut unread) = (slot.get(HEADER_BYTES..).unwrap_or_default(), count);
        while let Some(moved) = (unread > 0).then(|| moves::next(&mut rest)).flatten() {
            unread -= 1;
            self.add(block, moved);
            if moved.is_atomic {
                self.add(block, Move { from: moved.to, to: moved.from, ..moved });
            }
        }
        self.unreadable = self.unreadable.saturating_add(unread);
    }

    fn add(&mut self, block: u64, Move { pc, from, to, .. }: Move) {
        let global = [from, to].into_iter().find(|side| side.memory == GLOBAL);
        let modelled = global.zip(self.model.as_mut()).map(|(side, model)| model.access(side));
        self.model.take_if(|_| modelled == Some(None));
        let [hits, misses] = modelled.flatten().unwrap_or_default();
        let moved = Traffic {
            executions: 1,
            read_bytes: from.bytes(),
            written_bytes: to.bytes(),
            hits,
            misses,
        };
        self.by_block.entry(((pc, from.memory, to.memory), block)).or_default().add(&moved);
    }

    pub fn totals<K: Ord>(&self, key: impl Fn(Path) -> K) -> BTreeMap<K, Traffic> {
        let mut totals = BTreeMap::<K, Traffic>::new();
        self.by_block
            .iter()
            .for_each(|(&(path, _), it)| totals.entry(key(path)).or_default().add(it));
        totals
    }

    /// `line` gives an instruction's place in the source.
    pub fn findings(&self, line: impl Fn(u64) -> String) -> Findings {
        let mut found = Findings { tables: self.tables(line).into(), ..Findings::default() };
        let mut metric = |name: &str, value| found.metrics.insert(name.into(), value);
        let of_global =
            |end: fn(Path) -> Memory| self.totals(end).remove(&GLOBAL).unwrap_or_default();
        metric("global_load_bytes", of_global(|it| it.1).read_bytes as f64);
        metric("global_store_bytes", of_global(|it| it.2).written_bytes as f64);
        let all = self.totals(|_| ()).remove(&()).unwrap_or_default();
        if self.model.is_some() && all.hits + all.misses > 0 {
            metric("l2_model_hit_pct", 100.0 * all.hits as f64 / (all.hits + all.misses) as f64);
        }
        for (count, why) in
            [(self.dropped, "found their slot full"), (self.unreadable, "are of an unknown layout")]
        {
            let note = format!("The memory chart lacks {count} records, which {why}.");
            found.notes.extend((count > 0).then_some(note));
        }
        if all.executions == 0 && found.notes.is_empty() {
            found.metrics.clear();
            found.notes.push(
                "The memory chart is empty: the kernel moved nothing, or the installed probes have another layout.".into(),
            );
        }
        found
    }

    fn tables(&self, line: impl Fn(u64) -> String) -> [Table; 2] {
        let name = |memory: Memory| text(MEMORIES[usize::from(memory)]);
        let figures = |it: Traffic| {
            let modelled = if self.model.is_some() { it.hits + it.misses } else { 0 };
            [
                whole(it.executions),
                whole(it.read_bytes),
                whole(it.written_bytes),
                percentage(it.hits, modelled),
            ]
        };
        let paths = self.totals(|it| (it.1, it.2)).into_iter().map(|((from, to), it)| {
            let [a, b, c, d] = figures(it);
            [name(from), name(to), a, b, c, d]
        });
        let instructions = self.totals(|it| it).into_iter().map(|((pc, from, to), it)| {
            let [a, b, c, d] = figures(it);
            [address(pc), name(from), name(to), a, b, c, d, text(line(pc))]
        });
        let [a, b, c, d] = ["executions", "read_bytes", "written_bytes", "l2_model_hit_pct"];
        [
            table("memory_paths", ["from", "to", a, b, c, d], paths),
            table("moves", ["address", "from", "to", a, b, c, d, "line"], instructions),
        ]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/ascend");

    #[test]
    fn every_kind_of_record_gives_what_msopprof_s_parser_and_cache_model_give() {
        let mut chart = Chart::new(Some(l2::Model::of("Ascend910B4")));
        chart.add_slot(0, &std::fs::read(format!("{FIXTURES}/memory_chart.bin")).unwrap());
        let ours = chart.totals(|it| it);
        let theirs = std::fs::read_to_string(format!("{FIXTURES}/memory_chart.tsv")).unwrap();
        for line in theirs.lines().skip(1) {
            let cells: Vec<Option<u64>> = line.split('\t').map(|it| it.parse().ok()).collect();
            let it = ours[&(cells[0].unwrap(), cells[1].unwrap() as u8, cells[2].unwrap() as u8)];
            let figures = [it.read_bytes, it.written_bytes, it.hits, it.misses];
            assert!(
                figures.iter().zip(&cells[3..]).all(|(a, b)| b.is_none_or(|b| *a == b)),
                "{line}: {it:?}"
            );
        }
        assert_eq!((chart.unreadable, ours.len()), (0, theirs.lines().count() - 1));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_record_is_read_or_counted(kind in 0..21u8, body in prop::collection::vec(prop_oneof![0..9u8, any::<u8>()], 0..140)) {
            let slot = [&[1][..], &[0; HEADER_BYTES - 1], &[kind, 0, 0, 0], &[0x5a; 4], &body].concat();
            let mut chart = Chart::new(None);
            chart.add_slot(0, &slot);
            prop_assert_eq!(chart.by_block.is_empty(), chart.unreadable == 1);
        }
    }
}
