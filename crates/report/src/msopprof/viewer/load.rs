//! The viewer's chart and table of each core's compute load.

use analysis::ascend::Pipe::{Cube, Vector};
use analysis::ascend::Signal::{self, *};
use analysis::ascend::{KernelKind, Launch, Pipe, Row};
use serde::Serialize;

use super::{Text, block_id, half, text};
use crate::msopprof::{basic_info, sub_block_name};

const MICROSECONDS: u8 = 0;
const INSTRUCTIONS: u8 = 1;
const PERCENT: u8 = 3;

const CHART: [(Pipe, &str, Signal); 5] = [
    (Cube, "Cube All Active", Busy(Cube)),
    (Cube, "Cube FP", CubeFloatCycles),
    (Cube, "Cube INT", CubeIntegerCycles),
    (Cube, "Cube Wait", Wait(Cube)),
    (Vector, "Vector All Active", Busy(Vector)),
];

const TABLE: [(Pipe, &str, Signal); 17] = [
    (Cube, "Cube All Active", Instructions(Cube)),
    (Cube, "Cube FP", CubeFloatInstructions),
    (Cube, "Cube INT", CubeIntegerInstructions),
    (Vector, "Vector All Active", Instructions(Vector)),
    (Vector, "Vector S32", Int32),
    (Vector, "Vector FP32", Fp32),
    (Vector, "Vector FP16", Fp16),
    (Vector, "Vector S16", Int16),
    (Vector, "Vector Misc", Misc),
    (Vector, "Vector Fusion", Event(184)),
    (Vector, "Vector DB Para", Event(185)),
    (Vector, "Vector All Block", Conflicts),
    (Vector, "Vector Bank Group Conflict Block", Event(100)),
    (Vector, "Vector Bank Conflict Block", Event(101)),
    (Vector, "Vector VALU Resource Conflict Block", Event(102)),
    (Vector, "Vector MTE Urgent Request Block", Event(103)),
    (Vector, "Vector Wait", Wait(Vector)),
];

#[derive(Serialize)]
pub struct Document<V> {
    advice: [(); 0],
    subblock_detail: Vec<Entry<V>>,
}

#[derive(Serialize)]
struct Entry<V> {
    block_id: Text,
    block_type: String,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin_value: Option<u64>,
    unit: u8,
    value: V,
}

pub fn chart(launch: &Launch) -> Document<f32> {
    document(launch, &CHART, |row, name, signal| {
        let is_one_of_two = launch.kind == Some(KernelKind::Mix) && signal == Busy(Vector);
        let name = if is_one_of_two { format!("{name}{}", half(row)) } else { name.into() };
        let entry = Entry::new(launch, row, name, PERCENT, row.percent(signal)?);
        Some(Entry { origin_value: row.count(signal), ..entry })
    })
}

pub fn table(launch: &Launch) -> Document<Text> {
    document(launch, &TABLE, |row, name, signal| {
        let count = row.count(signal)?;
        let (unit, value) = match signal {
            Wait(_) => (MICROSECONDS, text(Some(row.microseconds(count)))),
            _ => (INSTRUCTIONS, text(Some(count))),
        };
        Some(Entry::new(launch, row, name.into(), unit, value))
    })
}

fn document<V>(
    launch: &Launch,
    lines: &[(Pipe, &str, Signal)],
    entry: impl Fn(&Row, &str, Signal) -> Option<Entry<V>>,
) -> Document<V> {
    let mut entries = Vec::new();
    for row in &launch.rows {
        let own = lines.iter().filter(|line| launch.chip.home_of(line.0) == row.kind);
        entries.extend(own.filter_map(|&(_, name, signal)| entry(row, name, signal)));
    }
    Document { advice: [], subblock_detail: entries }
}

impl<V> Entry<V> {
    fn new(launch: &Launch, row: &Row, name: String, unit: u8, value: V) -> Self {
        let block_type = match (launch.kind, row.block) {
            (Some(KernelKind::Mix), Some(block)) => sub_block_name(block),
            _ => basic_info::kind(launch).into(),
        };
        Self { block_id: block_id(row), block_type, name, origin_value: None, unit, value }
    }
}
