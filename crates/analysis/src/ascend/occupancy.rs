//! Whether the work is spread evenly over the cores.

use std::collections::BTreeMap;

use protocol::ascend::{Block, CoreKind};

use super::formula::Formula;
use super::launch::KernelKind;
use super::row::Row;
use super::signal::{Path, Signal};

/// A core is named if it is this many standard deviations worse than the mean...
const UNUSUAL: f64 = 0.405;
/// ...and this much worse than the best core, since any spread at all has such a core.
const GAP: f64 = 0.1;

pub struct Occupancy {
    pub cores: Vec<CoreLoad>,
    pub advice: Vec<String>,
}

pub struct CoreLoad {
    /// The lowest of the blocks that the core ran.
    pub block: Block,
    pub cycles: u64,
    pub bytes: Option<u64>,
    pub l2_hit_percent: Option<f64>,
}

/// One row for each core. A mixed kernel's blocks are kept apart, as they run together.
pub(super) fn rows_by_core(rows: &[Row], kind: KernelKind) -> Vec<Row> {
    if kind == KernelKind::Mix {
        return rows.to_vec();
    }
    let mut cores = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        cores.entry(row.block.map(|block| block.core)).or_default().push(row);
    }
    let mut totals: Vec<_> = cores.into_values().filter_map(Row::total).collect();
    totals.sort_by_key(|row| row.block.map(|block| block.block));
    totals
}

impl Occupancy {
    /// `None` where the chip does not count block by block.
    pub(super) fn of(rows: &[Row], kind: KernelKind) -> Option<Self> {
        let load = |row: &Row| {
            let [read, written] =
                [Path::GmRead, Path::GmWrite].map(|it| row.count(Signal::Bytes(it)));
            // A core that asked for nothing has no hit rate to compare.
            let used_l2 = row.count(Signal::L2Requests) > Some(0);
            let hit_rate = Formula::HitRate(Signal::L2Hits, Signal::L2Requests).of(row);
            Some(CoreLoad {
                block: row.block?,
                cycles: row.cycles,
                bytes: read.zip(written).map(|(read, written)| read.saturating_add(written)),
                l2_hit_percent: hit_rate.number().filter(|_| used_l2),
            })
        };
        let cores: Vec<_> = rows_by_core(rows, kind).iter().map(load).collect::<Option<_>>()?;
        // Higher is worse.
        type Measure = fn(&CoreLoad) -> Option<f64>;
        let measures: [(&str, Measure); 3] = [
            ("take more time than", |core| Some(core.cycles as f64)),
            ("write/read more data than", |core| Some(core.bytes? as f64)),
            ("cache hit rate lower than", |core| Some(-core.l2_hit_percent?)),
        ];
        let mut advice = Vec::new();
        for (finding, measure) in measures {
            for (of, noun) in [(CoreKind::Vector, "vector"), (CoreKind::Cube, "cube")] {
                let peers = cores.iter().filter(|core| core.block.kind == of);
                let values: Vec<_> =
                    peers.filter_map(|it| Some((it.block, measure(it)?))).collect();
                let names = names(outliers(&values), noun, kind);
                if !names.is_empty() {
                    advice.push(format!("{names} {finding} other {noun} cores"));
                }
            }
        }
        Some(Self { cores, advice })
    }
}

fn outliers(values: &[(Block, f64)]) -> impl Iterator<Item = Block> {
    let (numbers, count) = (values.iter().map(|&(_, value)| value), values.len() as f64);
    let mean = numbers.clone().sum::<f64>() / count;
    let deviation = (numbers.clone().map(|it| (it - mean).powi(2)).sum::<f64>() / count).sqrt();
    let best = numbers.fold(f64::INFINITY, f64::min);
    let stands_out =
        move |value| value - mean >= UNUSUAL * deviation && value - best > GAP * best.abs();
    values.iter().filter(move |&&(_, value)| stands_out(value)).map(|&(block, _)| block)
}

/// `vector0, vector1 of core[2], vector0 of core[0,3]`
fn names(blocks: impl Iterator<Item = Block>, noun: &str, kind: KernelKind) -> String {
    let mut cores = BTreeMap::<u16, [bool; 2]>::new();
    for Block { block, sub_block, .. } in blocks {
        let (core, half) =
            if kind == KernelKind::Vector { (block / 2, block % 2) } else { (block, sub_block) };
        cores.entry(core).or_default()[usize::from(half > 0)] = true;
    }
    let lists = [
        ([true, true], format!("{noun}0, {noun}1")),
        ([true, false], format!("{noun}0")),
        ([false, true], format!("{noun}1")),
    ];
    let phrases = lists.into_iter().filter_map(|(halves, units)| {
        let numbers =
            cores.iter().filter(|(_, it)| **it == halves).map(|(core, _)| core.to_string());
        let numbers = numbers.collect::<Vec<_>>().join(",");
        (!numbers.is_empty()).then(|| format!("{units} of core[{numbers}]"))
    });
    phrases.collect::<Vec<_>>().join(", ")
}
