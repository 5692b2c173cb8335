//! The roofline charts of each chip, and the verdict that they lead to.

use protocol::ascend::CoreKind;

use super::chips::Chip;
use super::events::{CUBE_FLOAT_OPS, CUBE_INTEGER_OPS};
use super::row::Row;
use super::signal::Path::{self, *};
use super::signal::Pipe::{self, Cube, Vector};
use super::signal::Signal;
use crate::{Bound, Roofline, RooflinePoint};
use Roof::*;

/// From this share of its core's cycles on, a pipe is what the kernel waits for.
const SATURATED_PERCENT: f32 = 80.0;

pub struct Rooflines {
    /// Empty where the chip's counters do not give the operations.
    pub charts: Vec<Chart>,
    pub roofline: Roofline,
    /// In msopprof's words.
    pub verdict: &'static str,
}

pub struct Chart {
    pub title: &'static str,
    pub points: Vec<RooflinePoint>,
}

pub(super) struct ChartLines {
    title: &'static str,
    /// The units whose operations it shows, and whose cores' bytes.
    units: &'static [Pipe],
    lines: &'static [Line],
}

/// A name, the paths whose bytes add up to it with their weights, and its roof.
type Line = (&'static str, &'static [(Path, f64)], Roof);

#[derive(Clone, Copy, PartialEq)]
enum Roof {
    BytesPerCycle(u32),
    Ceiling(Path),
    /// Its line also holds what MTE1 moves to L0, so it is drawn but never decides.
    CubeMte2,
    Gm,
    L2,
}

const GM_AND_L2: ChartLines = ChartLines {
    title: "GM/L2",
    units: &[Cube, Vector],
    lines: &[
        ("GM Read + Write", &[(L2Fill, 1.0), (L2WriteBack, 1.0)], Gm),
        (
            "L2 Read + Write",
            &[(L2Fill, 1.0), (L2WriteBack, 1.0), (L2ReadHit, 1.0), (L2WriteHit, 1.0)],
            L2,
        ),
    ],
};

#[rustfmt::skip]
pub(super) const ASCEND_910B: &[ChartLines] = &[
    ChartLines { title: "Memory Unit(Cube)", units: &[Cube], lines: &[
        ("L1 Read + Write", &[(GmToL1, 1.0), (L0cToL1, 1.0), (L1Read, 1.0)], BytesPerCycle(512)),
        ("Read from L0C", &[(L0cRead, 1.0)], BytesPerCycle(128)),
        ("Read from L1", &[(L1Read, 1.0)], BytesPerCycle(256)),
        ("Write to L0A", &[(ToL0a, 1.0)], BytesPerCycle(256)),
        ("Write to L0B", &[(ToL0b, 1.0)], BytesPerCycle(128)),
        ("Write to L1", &[(GmToL1, 1.0), (L0cToL1, 1.0)], BytesPerCycle(256)),
    ] },
    ChartLines { title: "Pipeline(Cube)", units: &[Cube], lines: &[
        ("FIXP", &[(L0cRead, 1.0)], Ceiling(L0cRead)),
        ("MTE1", &[(L1Read, 1.0), (L1ToGm, -1.0)], Ceiling(L1ToL0)),
        ("MTE2", &[(ToL0a, 1.0), (ToL0b, 1.0), (GmToL1, 1.0), (L1ToGm, -1.0)], CubeMte2),
        ("MTE3", &[(GmWrite, 1.0), (L0cToGm, -1.0)], Ceiling(L1ToGm)),
    ] },
    ChartLines { title: "Memory Transfer(Cube)", units: &[Cube], lines: &[
        ("GM/L1 to L0A", &[(ToL0a, 1.0)], Ceiling(ToL0a)),
        ("GM/L1 to L0B", &[(ToL0b, 1.0)], Ceiling(ToL0b)),
        ("L0C to GM", &[(L0cToGm, 1.0)], Ceiling(L0cToGm)),
        ("L0C to L1", &[(L0cToL1, 1.0)], Ceiling(L0cToL1)),
        ("L1 to GM", &[(L1ToGm, 1.0)], Ceiling(L1ToGm)),
    ] },
    ChartLines { title: "Memory Unit(Vector)", units: &[Vector], lines: &[
        ("Read from UB", &[(UbToGm, 1.0)], BytesPerCycle(128)),
        ("UB Read + Write", &[(UbToGm, 1.0), (GmToUb, 1.0), (UbToVector, 1.0), (VectorToUb, 1.0)], BytesPerCycle(512)),
        ("Vector Read UB", &[(UbToVector, 1.0)], BytesPerCycle(512)),
        ("Vector Write UB", &[(VectorToUb, 1.0)], BytesPerCycle(512)),
        ("Write to UB", &[(GmToUb, 1.0)], BytesPerCycle(128)),
    ] },
    ChartLines { title: "Pipeline(Vector)", units: &[Vector], lines: &[
        ("MTE2", &[(GmToUb, 1.0)], Ceiling(GmToUb)),
        ("MTE3", &[(UbToGm, 1.0)], Ceiling(UbToGm)),
    ] },
    ChartLines { title: "Memory Transfer(Vector)", units: &[Vector], lines: &[
        ("GM to UB", &[(GmToUb, 1.0)], Ceiling(GmToUb)),
        ("UB to GM", &[(UbToGm, 1.0)], Ceiling(UbToGm)),
    ] },
    GM_AND_L2,
];

/// msopprof's chart takes some requests as half or twice the size that its tables do.
#[rustfmt::skip]
pub(super) const ASCEND_310P: &[ChartLines] = &[
    ChartLines { title: "Memory Unit", units: &[Cube, Vector], lines: &[
        ("L1 Read + Write", &[(L1Write, 1.0), (L1Read, 1.0)], BytesPerCycle(768)),
        ("Read from L0C", &[(L0cToUb, 2.0)], BytesPerCycle(512)),
        ("Read from L1", &[(L1Read, 1.0)], BytesPerCycle(128)),
        ("Read from UB", &[(UbToGm, 1.0)], BytesPerCycle(128)),
        ("UB Read + Write", &[(UbToGm, 1.0), (GmToUb, 1.0), (UbToVector, 0.5), (VectorToUb, 0.5)], BytesPerCycle(256)),
        ("Vector Read UB", &[(UbToVector, 0.5)], BytesPerCycle(512)),
        ("Vector Write UB", &[(VectorToUb, 0.5)], BytesPerCycle(512)),
        ("Write to L0A", &[(ToL0a, 0.5)], BytesPerCycle(256)),
        ("Write to L0B", &[(ToL0b, 1.0)], BytesPerCycle(128)),
        ("Write to L1", &[(L1Write, 1.0)], BytesPerCycle(256)),
        ("Write to UB", &[(GmToUb, 1.0)], BytesPerCycle(128)),
    ] },
];

pub(super) const ASCEND_950: &[ChartLines] = &[GM_AND_L2];

/// The kinds of vector instruction, named as the viewer shows them.
const VECTOR_TYPES: [(&str, Signal); 7] = [
    ("Vec_FP16_128", Signal::Event(76)),
    ("Vec_FP16_32", Signal::Event(174)),
    ("Vec_FP16_64", Signal::Event(77)),
    ("Vec_FP32", Signal::Fp32),
    ("Vec_MISC", Signal::Misc),
    ("Vec_S16", Signal::Int16),
    ("Vec_S32", Signal::Int32),
];

/// What a unit did, and could do in a second.
#[derive(Default)]
struct Work {
    name: String,
    operations: f64,
    peak_rate: f64,
}

impl Rooflines {
    /// `written_back` is the share of [`L2WriteBack`] that did reach memory.
    pub(super) fn of(rows: &[Row], seconds: f64, written_back: f64) -> Option<Self> {
        let (totals, chip) = (Row::totals_by_kind(rows), rows.first()?.chip);
        let (mut charts, mut deciding) = (Vec::new(), Vec::new());
        for chart in chip.design.charts {
            let in_chart = |row: &&Row| chart.units.iter().any(|&it| chip.home_of(it) == row.kind);
            let cores: Vec<_> = totals.iter().filter(in_chart).cloned().collect();
            let work = chart.units.iter().filter_map(|&unit| {
                work_of(cores.iter().find(|row| row.kind == chip.home_of(unit))?, unit)
            });
            let work = work.reduce(|a, b| Work {
                name: format!("{} + {}", a.name, b.name),
                operations: a.operations + b.operations,
                peak_rate: a.peak_rate + b.peak_rate,
            });
            let (is_drawn, work) = (work.is_some(), work.unwrap_or_default());
            let bytes = |path| {
                // A difference of counts from several runs can be negative.
                let bytes = Row::count_all(&cores, Signal::Bytes(path)).unwrap_or(0) as f64;
                if path == L2WriteBack { bytes * written_back } else { bytes }
            };
            let mut points = Vec::new();
            for &(name, paths, roof) in chart.lines {
                let bytes = paths.iter().map(|&(path, weight)| weight * bytes(path));
                let bytes: f64 = bytes.sum();
                let peak = roof.bytes_per_second(&chip, chip.home_of(chart.units[0]));
                if let Some(peak) = peak.filter(|_| bytes > 0.0) {
                    let compute = (work.name.as_str(), work.operations, work.peak_rate);
                    let point = RooflinePoint::new(compute, (name, bytes, peak), seconds);
                    deciding.extend((roof != CubeMte2).then(|| point.clone()));
                    points.push(point);
                }
            }
            if is_drawn && !points.is_empty() {
                charts.push(Chart { title: chart.title, points });
            }
        }
        let roofline = Roofline::of(deciding, seconds)?;
        Some(Self { charts, verdict: verdict(roofline.bound, rows), roofline })
    }
}

fn work_of(total: &Row, unit: Pipe) -> Option<Work> {
    let (name, operations, steps) = if unit == Cube {
        let (name, per_step) = match total.count(Signal::IntegerOps(Cube))? {
            0 => ("Cube_FP(100%)", CUBE_FLOAT_OPS),
            _ => ("Cube_INT(100%)", CUBE_INTEGER_OPS),
        };
        let steps = total.count(Signal::Requests(L0bToCube))? as f64;
        (name.into(), steps * f64::from(per_step), steps)
    } else {
        let operations = total.count(Signal::VectorFops)? as f64;
        let counts = VECTOR_TYPES.map(|(name, it)| (name, total.count(it).unwrap_or(0) as f64));
        let steps: f64 = counts.iter().map(|(_, count)| count).sum();
        let used = counts.iter().filter(|(_, count)| *count > 0.0);
        let shares = used
            .map(|(name, count)| format!("{name}({:.6}%)", *count as f32 * 100.0 / steps as f32));
        (shares.collect::<Vec<_>>().join(","), operations, steps)
    };
    let peak_rate = operations / steps * cycles_per_second(&total.chip, total.kind);
    (steps > 0.0).then_some(Work { name, operations, peak_rate })
}

/// Of all the chip's cores of a kind.
fn cycles_per_second(chip: &Chip, kind: CoreKind) -> f64 {
    f64::from(chip.mhz) * 1e6 * f64::from(chip.cores(kind))
}

impl Roof {
    fn bytes_per_second(self, chip: &Chip, kind: CoreKind) -> Option<f64> {
        let all_cores =
            |gib: f32| f64::from(gib) * f64::from(1 << 30) * f64::from(chip.cores(kind));
        Some(match self {
            BytesPerCycle(bytes) => f64::from(bytes) * cycles_per_second(chip, kind),
            Ceiling(path) => all_cores(chip.ceiling(path)?),
            CubeMte2 => all_cores(chip.ceilings.mte2),
            Gm => f64::from(chip.ceilings.gm) * 1e12,
            L2 => f64::from(chip.ceilings.l2) * 1e12,
        })
    }
}

fn verdict(bound: Bound, rows: &[Row]) -> &'static str {
    let loads = rows.iter().flat_map(|row| {
        row.chip.pipes(row.kind).filter_map(|pipe| Some((row.percent(Signal::Busy(pipe))?, pipe)))
    });
    let busiest = loads.max_by(|a, b| a.0.total_cmp(&b.0));
    match (bound, busiest.filter(|&(percent, _)| percent >= SATURATED_PERCENT)) {
        (Bound::Compute, _) => "compute bound",
        (Bound::Memory, _) => "memory bound",
        (Bound::Latency, None) => "latency bound:pipeline caused",
        (Bound::Latency, Some((_, pipe))) if pipe.moves_data() => "latency bound:memory caused",
        (Bound::Latency, Some(_)) => "latency bound:compute caused",
    }
}
