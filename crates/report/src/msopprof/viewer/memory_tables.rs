//! The viewer's tables of a block's memories and pipes. What was not counted has no line.

use std::borrow::Cow;

use analysis::ascend::Path::{self, *};
use analysis::ascend::Signal::{self, Busy, Event, FlagWait, Instructions, Wait};
use analysis::ascend::{CoreKind, KernelKind, Launch, Pipe, Row, Value};
use serde::Serialize;

use super::cache::Hits;
use super::{Text, block_id, half, text};
use crate::msopprof::basic_info;

type Lines = &'static [(&'static str, Path)];

const GM: Lines = &[("Read Main Memory", GmRead), ("Write Main Memory", GmWrite)];

/// The unit that each memory serves, and its name.
#[rustfmt::skip]
const MEMORIES: [(Pipe, &str, Lines); 7] = [
    (Pipe::Cube, "Cube", &[
        ("Cube Read L0A", L0aToCube), ("Cube Read L0B", L0bToCube),
        ("Cube Write L0C", CubeToL0c), ("Cube Read L0C", L0cToCube),
    ]),
    (Pipe::Cube, "L0A", &[("L0A Read MTE", ToL0a), ("L0A Write Cube", L0aToCube)]),
    (Pipe::Cube, "L0B", &[("L0B Read MTE", ToL0b), ("L0B Write Cube", L0bToCube)]),
    (Pipe::Cube, "L0C", &[
        ("L0C Read Cube", CubeToL0c), ("L0C Write Cube", L0cToCube), ("L0C Write GM", L0cToGm),
        ("L0C Write L1", L0cToL1), ("L0C Write FIXP", L0cRead), ("L0C Write UB", L0cToUb),
        ("L0C Read UB", UbToL0c),
    ]),
    (Pipe::Cube, "L1", &[
        ("L1 Write MTE", L1Read), ("L1 Write L0A/L0B", L1ToL0), ("L1 Read L0C", L0cToL1),
        ("L1 Write GM", L1ToGm), ("L1 Read GM", GmToL1), ("L1 Read UB", UbToL1),
    ]),
    (Pipe::Vector, "UB", &[
        ("UB Read GM", GmToUb), ("UB Write GM", UbToGm), ("UB Write Vector", UbToVector),
        ("UB Read Vector", VectorToUb), ("UB Read Scalar", UbToScalar), ("UB Write Scalar", ScalarToUb),
    ]),
    (Pipe::Vector, "Vector", &[("Vector Write UB", VectorToUb), ("Vector Read UB", UbToVector)]),
];

const SCALAR: [(&str, Signal); 11] = [
    ("Scalar Time", Busy(Pipe::Scalar)),
    ("Scalar Single", Event(112)),
    ("Scalar Dual", Event(113)),
    ("Scalar Mte1 Stall", Event(107)),
    ("Scalar Mte2 Stall", Event(108)),
    ("Scalar Mte3 Stall", Event(109)),
    ("Scalar WAIT IB", Event(114)),
    ("Scalar Wait", Wait(Pipe::Scalar)),
    ("Scalar Cube Stall", Event(110)),
    ("Scalar Ub Stall", Event(106)),
    ("Scalar Vector Stall", Event(111)),
];

#[derive(Serialize)]
pub struct Document {
    table_per_block: Vec<BlockTables>,
}

#[derive(Serialize)]
struct BlockTables {
    advice: Vec<String>,
    block_id: Text,
    table_detail: Vec<Table>,
    table_op_type: &'static str,
}

#[derive(Serialize)]
struct Table {
    header_name: &'static [&'static str],
    row: Vec<Line>,
    size: [usize; 2],
    table_name: String,
}

#[derive(Serialize)]
struct Line {
    name: Cow<'static, str>,
    value: Vec<Text>,
}

pub fn document(launch: &Launch) -> Document {
    let tables = |block: &[Row]| {
        let mut tables = vec![caches(block)];
        tables.extend(block.iter().flat_map(|row| core_tables(launch, row)));
        tables.retain(|table| !table.row.is_empty());
        tables.sort_by(|a, b| a.table_name.cmp(&b.table_name));
        BlockTables {
            advice: Launch::block_advice(block),
            block_id: block_id(&block[0]),
            table_detail: tables,
            table_op_type: basic_info::kind(launch),
        }
    };
    Document { table_per_block: launch.blocks().map(tables).collect() }
}

fn core_tables(launch: &Launch, row: &Row) -> Vec<Table> {
    // What follows the names that a mixed kernel has for each core, and for each vector core.
    let (of_core, of_vector) = match (launch.kind, row.kind) {
        (Some(KernelKind::Mix), CoreKind::Cube) => (" Cube".into(), String::new()),
        (Some(KernelKind::Mix), _) => {
            (format!(" Vector Core{}", half(row)), format!(" Core{}", half(row)))
        }
        _ => Default::default(),
    };
    let mut tables =
        vec![memory(format!("GM{of_core}"), GM, row), pipes(format!("Pipe{of_core}"), launch, row)];
    // Only some chips break the scalar unit's time down; event 106 means another thing elsewhere.
    if row.count(Event(112)).is_some() {
        tables.push(scalar(format!("Scalar{of_core}"), row));
    }
    let own = MEMORIES.iter().filter(|memory| launch.chip.home_of(memory.0) == row.kind);
    tables.extend(own.map(|(_, name, lines)| memory(format!("{name}{of_vector}"), lines, row)));
    tables
}

fn caches(block: &[Row]) -> Table {
    let lines = [
        ("L2 Cache Write", Hits::l2_writes(block)),
        ("L2 Cache Read", Hits::l2_reads(block)),
        ("L2 Cache Total", Hits::l2(block)),
        ("iCache Total", Hits::instructions(block)),
    ];
    let lines =
        lines.map(|(name, it)| Line::new(name, [it.hit, it.miss, it.total_request, it.hit_ratio]));
    Table::new("Cache".into(), &["", "hit", "miss", "total", "hit rate(%)"], lines)
}

fn memory(name: String, lines: Lines, row: &Row) -> Table {
    let lines = lines.iter().map(|&(name, path)| {
        let traffic = row.traffic(path);
        Line::new(name, [traffic.requests, traffic.bandwidth, traffic.usage].map(text))
    });
    Table::new(name, &["", "requests", "throughput(GB/s)", "peak(%)"], lines)
}

fn pipes(name: String, launch: &Launch, row: &Row) -> Table {
    let pipes = launch.chip.pipes(row.kind).filter(|it| !matches!(it, Pipe::Cube | Pipe::Vector));
    let lines = pipes.map(|pipe| {
        let [issued, busy, waiting] =
            [Instructions, Busy, Wait].map(|it| text(row.count(it(pipe))));
        let rates = [text(row.percent(Busy(pipe))), text(row.active_bandwidth(pipe))];
        Line::new(pipe.name(), [issued, busy, waiting, rates[0], rates[1]])
    });
    let header = &["", "instructions", "cycle", "wait cycles", "active rate(%)", "active bw(GB/s)"];
    Table::new(name, header, lines)
}

fn scalar(name: String, row: &Row) -> Table {
    let cells = |cycles: Option<u64>| [text(cycles), text(cycles.map(|it| row.microseconds(it)))];
    let lines = SCALAR.map(|(name, signal)| Line::new(name, cells(row.count(signal))));
    let flags = (0..16).filter_map(|flag| {
        let cycles = row.count(FlagWait(flag)).filter(|&cycles| cycles > 0)?;
        Some(Line::new(format!("Scalar Internuclear ID{flag}"), cells(Some(cycles))))
    });
    Table::new(name, &["", "cycle", "time(us)"], lines.into_iter().chain(flags))
}

impl Table {
    fn new(name: String, header: &'static [&str], lines: impl IntoIterator<Item = Line>) -> Self {
        let is_counted = |line: &Line| line.value.iter().any(|cell| cell.0 != Value::Missing);
        let row: Vec<_> = lines.into_iter().filter(is_counted).collect();
        Self { header_name: header, size: [row.len(), header.len() - 1], row, table_name: name }
    }
}

impl Line {
    fn new(name: impl Into<Cow<'static, str>>, cells: impl Into<Vec<Text>>) -> Self {
        Self { name: name.into(), value: cells.into() }
    }
}
