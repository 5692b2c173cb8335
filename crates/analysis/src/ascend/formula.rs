//! The shapes of formula. They compute in `f32` and in msopprof's order, to print the same digits.

use std::fmt;

use protocol::ascend::CoreKind;

use super::chips::{Arithmetic, Chip};
use super::row::Row;
use super::signal::{Path, Pipe, Signal};

const GIB: f32 = (1u64 << 30) as f32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Count(u64),
    Real(f32),
    Missing,
}

#[derive(Clone, Copy)]
pub(super) enum Formula {
    Cycles,
    TotalTime,
    Count(Signal),
    Time(Signal),
    /// Of all cycles.
    Ratio(Signal),
    /// The cube's busy ratio, shared between one type and the other.
    CubeShare(Signal, Signal),
    /// The vector unit's busy ratio, shared among the types by their instructions.
    VectorShare(Signal),
    Fraction(Signal, Signal),
    HitRate(Signal, Signal),
    Kibibytes(Path),
    Bandwidth(Path),
    HalfBandwidth(Path),
    /// In percent of the path's ceiling.
    Usage(Path),
    /// Over the pipe's busy time only.
    ActiveBandwidth(Pipe),
}

/// What went along one path.
pub struct Traffic {
    pub requests: Value,
    /// In GiB/s.
    pub bandwidth: Value,
    /// In percent of the ceiling.
    pub usage: Value,
}

impl Formula {
    /// What it needs from one pass on a core of this kind; a single input is given twice. A share's
    /// busy cycles are left out: they are those of the unit's own ratio, so the shares add up to it.
    pub fn inputs(self, chip: &Chip, kind: CoreKind) -> Option<[Signal; 2]> {
        use Signal::{Busy, Bytes, Instructions};
        Some(match self {
            Self::Cycles | Self::TotalTime => return None,
            Self::Count(it) | Self::Time(it) | Self::Ratio(it) => [it; 2],
            Self::VectorShare(part) => [part, Instructions(Pipe::Vector)],
            Self::CubeShare(a, b) | Self::Fraction(a, b) | Self::HitRate(a, b) => [a, b],
            Self::Kibibytes(path)
            | Self::Bandwidth(path)
            | Self::HalfBandwidth(path)
            | Self::Usage(path) => [Bytes(path); 2],
            Self::ActiveBandwidth(pipe) => [Bytes(chip.moved_by(kind, pipe)?), Busy(pipe)],
        })
    }

    pub fn of(self, row: &Row) -> Value {
        let inputs = || row.read(&self.inputs(&row.chip, row.kind)?);
        match self {
            Self::Cycles => Value::Count(row.cycles),
            Self::TotalTime => Value::Real(row.microseconds(row.cycles)),
            Self::Count(signal) => row.count(signal).into(),
            _ => inputs().and_then(|inputs| self.real(row, inputs)).into(),
        }
    }

    fn real(self, row: &Row, [first, second]: [u64; 2]) -> Option<f32> {
        let is_a2 = row.chip.design.arithmetic == Arithmetic::A2;
        let divide = |part: f32, whole: f32| match whole {
            0.0 => is_a2.then_some(0.0),
            _ => Some(part / whole),
        };
        let ratio = |cycles: u128| divide(cycles as f32, row.ratio_cycles() as f32);
        let share = |unit, whole: u128| {
            let busy = u128::from(row.count(Signal::Busy(unit))?);
            ratio((u128::from(first) * busy).checked_div(whole).unwrap_or(0))
        };
        let bandwidth = |time| divide(first as f32 * 1000.0 * 1000.0 / GIB, time);
        match self {
            Self::Cycles | Self::TotalTime | Self::Count(_) => None,
            Self::Time(_) => Some(row.microseconds(first)),
            Self::Ratio(_) => ratio(first.into()),
            Self::CubeShare(..) => share(Pipe::Cube, u128::from(first) + u128::from(second)),
            Self::VectorShare(_) => share(Pipe::Vector, second.into()),
            Self::Fraction(..) => divide(first as f32, second as f32),
            // The two can come from different runs.
            Self::HitRate(..) if first > second => None,
            Self::HitRate(..) if is_a2 => divide((u128::from(first) * 100) as f32, second as f32),
            Self::HitRate(..) => Some(divide(first as f32, second as f32).unwrap_or(0.0) * 100.0),
            Self::Kibibytes(_) => Some(first as f32 / 1024.0),
            Self::Bandwidth(_) => bandwidth(row.bandwidth_time()),
            Self::HalfBandwidth(_) => Some(bandwidth(row.bandwidth_time())? / 2.0),
            Self::Usage(path) => {
                let (ceiling, time) = (row.chip.ceiling(path)?, row.bandwidth_time());
                (time > 0.0).then_some(bandwidth(time)?.min(ceiling) * 100.0 / ceiling)
            }
            Self::ActiveBandwidth(_) if second == 0 => None,
            Self::ActiveBandwidth(_) if is_a2 => {
                Some(first as f32 / row.microseconds(second) / GIB * 1000.0 * 1000.0)
            }
            Self::ActiveBandwidth(_) => bandwidth(row.microseconds(second)),
        }
    }
}

impl Row {
    pub fn traffic(&self, path: Path) -> Traffic {
        Traffic {
            requests: self.count(Signal::Requests(path)).into(),
            bandwidth: Formula::Bandwidth(path).of(self),
            usage: Formula::Usage(path).of(self),
        }
    }

    /// In GiB/s, while the pipe is busy.
    pub fn active_bandwidth(&self, pipe: Pipe) -> Value {
        Formula::ActiveBandwidth(pipe).of(self)
    }

    /// A count of cycles, in percent of this core's own.
    pub fn percent(&self, signal: Signal) -> Option<f32> {
        let cycles = self.count(signal).filter(|_| self.cycles > 0)?;
        Some(cycles as f32 / self.cycles as f32 * 100.0)
    }
}

impl Value {
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Count(count) => Some(count as f64),
            Self::Real(real) => Some(real.into()),
            Self::Missing => None,
        }
    }
}

impl From<Option<u64>> for Value {
    fn from(count: Option<u64>) -> Self {
        count.map_or(Self::Missing, Self::Count)
    }
}

impl From<Option<f32>> for Value {
    fn from(real: Option<f32>) -> Self {
        real.map_or(Self::Missing, Self::Real)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(out),
            Self::Real(real) => write!(out, "{real:.6}"),
            Self::Missing => out.write_str("NA"),
        }
    }
}
