//! The chips, as rows of data.

use protocol::ascend::{ASCEND_310P, ASCEND_910B, ASCEND_950, CoreKind, Family};

use super::events;
use super::headers::{self, Headers};
use super::roofs::{self, ChartLines};
use super::signal::{Path, Pipe, Signal, Sum, event};

/// What the chips of a family have in common.
pub(super) struct Design {
    pub family: &'static Family,
    signal: fn(Signal) -> Option<Sum>,
    path: fn(Path) -> Option<(Sum, i32)>,
    pub headers: Headers,
    pub charts: &'static [ChartLines],
    /// The pipes of a cube core and of a vector core, each with what it moves.
    pipes: [&'static [(Pipe, Option<Path>)]; 2],
    /// Whether a mixed kernel's ratios are of its whole duration, and not of each core's cycles.
    pub mixed_ratios_span_the_task: bool,
    pub arithmetic: Arithmetic,
}

/// msopprof has two sets of formulas, which differ in the last digit and in their special cases.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arithmetic {
    /// A ratio of nothing is 0, and a negative difference is not available.
    A2,
    /// A ratio of nothing is not available, and a negative difference is 0.
    A5,
}

const SPLIT_VECTOR_CORE: &[(Pipe, Option<Path>)] = &[
    (Pipe::Vector, None),
    (Pipe::Mte2, Some(Path::GmToUb)),
    (Pipe::Mte3, Some(Path::UbToGm)),
    (Pipe::Scalar, None),
];

const fn split_cube_core(mte3: Path) -> [(Pipe, Option<Path>); 6] {
    [
        (Pipe::Cube, None),
        (Pipe::Mte1, Some(Path::L1ToL0)),
        (Pipe::Mte2, Some(Path::GmToL1)),
        (Pipe::Mte3, Some(mte3)),
        (Pipe::Fixp, Some(Path::L0cRead)),
        (Pipe::Scalar, None),
    ]
}

static DESIGN_910B: Design = Design {
    family: &ASCEND_910B,
    signal: events::signal_910b,
    path: events::path_910b,
    headers: headers::ASCEND_910B,
    charts: roofs::ASCEND_910B,
    pipes: [&split_cube_core(Path::L1ToGm), SPLIT_VECTOR_CORE],
    mixed_ratios_span_the_task: true,
    arithmetic: Arithmetic::A2,
};

static DESIGN_950: Design = Design {
    family: &ASCEND_950,
    signal: events::signal_950,
    path: events::path_950,
    headers: headers::ASCEND_950,
    charts: roofs::ASCEND_950,
    pipes: [&split_cube_core(Path::UbToL1), SPLIT_VECTOR_CORE],
    mixed_ratios_span_the_task: false,
    arithmetic: Arithmetic::A5,
};

static DESIGN_310P: Design = Design {
    family: &ASCEND_310P,
    signal: events::signal_310p,
    path: events::path_310p,
    headers: headers::ASCEND_310P,
    charts: roofs::ASCEND_310P,
    pipes: [
        &[
            (Pipe::Cube, None),
            (Pipe::Vector, None),
            (Pipe::Mte1, None),
            (Pipe::Mte2, None),
            (Pipe::Mte3, None),
            (Pipe::Scalar, None),
        ],
        &[],
    ],
    mixed_ratios_span_the_task: false,
    arithmetic: Arithmetic::A2,
};

/// Huawei's figures; 0 where there is none.
pub(super) struct Ceilings {
    /// In GiB/s for one core, for each of [`CEILING_PATHS`].
    paths: [f32; 9],
    pub mte2: f32,
    /// In TB/s for the chip.
    pub gm: f32,
    pub l2: f32,
}

const CEILING_PATHS: [Path; 9] = {
    use Path::*;
    [GmToL1, L1ToGm, L0cToL1, L0cToGm, GmToUb, UbToGm, ToL0a, ToL0b, UbToL1]
};

const fn ceilings(paths: [f32; 9], mte2: f32, gm: f32, l2: f32) -> Ceilings {
    Ceilings { paths, mte2, gm, l2 }
}

/// With the usual memory, and with that of [`OTHER_MEMORY_VENDOR`].
#[rustfmt::skip]
mod rates {
    use super::{Ceilings, ceilings};

    pub const B1: &[Ceilings] = &[
        ceilings([264.0, 199.43, 216.88, 209.32, 220.06, 186.8, 437.5, 210.5, 0.0], 340.1, 1.8, 8.0),
        ceilings([296.0, 187.72, 220.48, 202.41, 219.14, 197.82, 439.32, 220.1, 0.0], 302.32, 1.34, 7.4),
    ];
    pub const B2: &[Ceilings] = &[
        ceilings([256.86, 193.99, 211.0, 203.66, 214.11, 181.75, 425.68, 204.81, 0.0], 330.91, 1.75, 7.78),
        ceilings([288.0, 182.65, 214.52, 196.94, 213.22, 192.47, 427.45, 214.15, 0.0], 294.15, 1.3, 7.2),
    ];
    pub const B4: &[Ceilings] = &[
        ceilings([222.0, 189.89, 190.7, 190.7, 195.27, 176.75, 368.2, 173.81, 0.0], 222.17, 0.8, 4.0),
        ceilings([274.0, 182.07, 196.27, 189.08, 195.52, 176.06, 391.82, 196.3, 0.0], 274.0, 1.25, 6.3),
    ];
    pub const FAST_950: &[Ceilings] = &[
        ceilings([177.57, 143.79, 412.15, 142.05, 177.96, 143.74, 412.1, 412.11, 206.18], 0.0, 1.6, 8.8),
    ];
    pub const OTHER_950: &[Ceilings] = &[
        ceilings([162.77, 131.81, 377.8, 130.21, 163.13, 131.76, 377.76, 377.77, 188.99], 0.0, 1.6, 8.8),
    ];
    pub const UNKNOWN: &[Ceilings] = &[ceilings([0.0; 9], 0.0, 0.0, 0.0)];
}

const OTHER_MEMORY_VENDOR: u32 = 88;

/// A part of the SoC's name, cube cores, MHz and ceilings. The first row of its family that fits wins.
static MODELS: [(&Design, &str, u32, u32, &[Ceilings]); 11] = [
    (&DESIGN_910B, "910B2", 24, 1800, rates::B2),
    (&DESIGN_910B, "910B3", 20, 1800, rates::B2),
    (&DESIGN_910B, "910B4", 20, 1650, rates::B4),
    (&DESIGN_910B, "_9362", 20, 1850, rates::B1),
    (&DESIGN_910B, "_9372", 20, 1850, rates::B1),
    (&DESIGN_910B, "", 24, 1850, rates::B1),
    (&DESIGN_950, "_959", 32, 1650, rates::FAST_950),
    (&DESIGN_950, "_95A", 32, 1650, rates::FAST_950),
    (&DESIGN_950, "", 32, 1650, rates::OTHER_950),
    (&DESIGN_310P, "310P1", 10, 1060, rates::UNKNOWN),
    (&DESIGN_310P, "", 8, 1060, rates::UNKNOWN),
];

#[derive(Clone, Copy)]
pub struct Chip {
    pub(super) design: &'static Design,
    pub(super) ceilings: &'static Ceilings,
    pub(super) cube_cores: u32,
    pub(super) mhz: u32,
}

impl Chip {
    /// From a name such as `Ascend910B3`.
    pub fn of(soc: &str) -> Result<Self, String> {
        Self::with_memory(soc, None)
    }

    pub(super) fn all() -> impl Iterator<Item = Self> {
        MODELS.iter().map(|&(design, _, cube_cores, mhz, ceilings)| Self {
            design,
            ceilings: &ceilings[0],
            cube_cores,
            mhz,
        })
    }

    pub(super) fn with_memory(soc: &str, vendor: Option<u32>) -> Result<Self, String> {
        let family = Family::of_soc(soc);
        let mut models = MODELS.iter().filter(|model| Some(model.0.family) == family);
        let &(design, _, cube_cores, mhz, ceilings) =
            models.find(|model| soc.contains(model.1)).ok_or_else(|| {
                format!(
                    "the counters of {soc:?} are not known; those of 910B, A3, 950 and 310P are"
                )
            })?;
        let other = ceilings.get(1).filter(|_| vendor == Some(OTHER_MEMORY_VENDOR));
        Ok(Self { design, ceilings: other.unwrap_or(&ceilings[0]), cube_cores, mhz })
    }

    pub fn family(&self) -> &'static Family {
        self.design.family
    }

    /// Whether one core holds both the cube and the vector unit, and a task has one set of counts.
    pub fn is_unified(&self) -> bool {
        self.design.pipes[CoreKind::Vector as usize].is_empty()
    }

    pub fn pipes(&self, kind: CoreKind) -> impl Iterator<Item = Pipe> + use<> {
        self.design.pipes[kind as usize].iter().map(|&(pipe, _)| pipe)
    }

    pub(super) fn moved_by(&self, kind: CoreKind, pipe: Pipe) -> Option<Path> {
        self.design.pipes[kind as usize].iter().find(|(it, _)| *it == pipe)?.1
    }

    /// The kind of core that holds the cube or the vector unit.
    pub fn home_of(&self, unit: Pipe) -> CoreKind {
        if unit == Pipe::Cube || self.is_unified() { CoreKind::Cube } else { CoreKind::Vector }
    }

    pub(super) fn cores(&self, kind: CoreKind) -> u32 {
        self.cube_cores.saturating_mul(if kind == CoreKind::Cube { 1 } else { 2 })
    }

    pub(super) fn define(&self, signal: Signal) -> Option<Sum> {
        match signal {
            Signal::Event(id) => Some(event(id)),
            Signal::Requests(path) => (self.design.path)(path).map(|(requests, _)| requests),
            Signal::Bytes(path) => (self.design.path)(path).map(|(requests, size)| size * requests),
            other => (self.design.signal)(other),
        }
    }

    /// In GiB/s for one core.
    pub(super) fn ceiling(&self, path: Path) -> Option<f32> {
        let mean = |a, b| Some(self.ceiling(a)?.midpoint(self.ceiling(b)?));
        match path {
            Path::L1ToL0 => mean(Path::ToL0a, Path::ToL0b),
            Path::L0cRead => mean(Path::L0cToL1, Path::L0cToGm),
            _ => {
                let index = CEILING_PATHS.iter().position(|&it| it == path)?;
                Some(self.ceilings.paths[index]).filter(|&rate| rate > 0.0)
            }
        }
    }
}
