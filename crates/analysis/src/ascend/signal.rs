//! What a core can count, in words that hold for every chip.

use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    Cube,
    Vector,
    Scalar,
    Mte1,
    Mte2,
    Mte3,
    Fixp,
}

/// A way that data takes. GM is the device's main memory, as a core sees it through L2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    GmRead,
    GmWrite,
    /// Between L2 and the memory behind it.
    L2Fill,
    L2WriteBack,
    /// Between L2 and the cores, where L2 has the line.
    L2ReadHit,
    L2WriteHit,
    GmToL1,
    L1ToGm,
    L1Read,
    L1Write,
    L1ToL0,
    UbToL1,
    ToL0a,
    ToL0b,
    L0aToCube,
    L0bToCube,
    CubeToL0c,
    L0cToCube,
    L0cRead,
    L0cToL1,
    L0cToGm,
    L0cToUb,
    UbToL0c,
    GmToUb,
    UbToGm,
    UbToVector,
    VectorToUb,
    UbToScalar,
    ScalarToUb,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// In cycles.
    Busy(Pipe),
    Wait(Pipe),
    CubeFloatCycles,
    CubeIntegerCycles,
    /// The scalar unit's cycles on a flag that other cores set.
    FlagWait(u16),
    Instructions(Pipe),
    CubeFloatInstructions,
    CubeIntegerInstructions,
    /// Vector instructions by type.
    Fp32,
    Fp16,
    Int32,
    Int16,
    Misc,
    /// Operations by type, and as msopprof's columns and rooflines count them.
    FloatOps(Pipe),
    IntegerOps(Pipe),
    CubeFops,
    VectorFops,
    IcacheRequests,
    IcacheMisses,
    L2Reads,
    L2Writes,
    L2Requests,
    L2Hits,
    /// Cycles lost to any conflict in the vector unit.
    Conflicts,
    Requests(Path),
    Bytes(Path),
    /// One event by its id, for what has no counterpart on the other chips.
    Event(u16),
}

impl Pipe {
    pub fn name(self) -> &'static str {
        ["Cube", "Vector", "Scalar", "MTE1", "MTE2", "MTE3", "FIXP"][self as usize]
    }

    pub fn moves_data(self) -> bool {
        matches!(self, Self::Mte1 | Self::Mte2 | Self::Mte3 | Self::Fixp)
    }
}

/// Events, each with a weight.
#[derive(Clone, Copy, Default)]
pub(super) struct Sum {
    terms: [(u16, i32); 12],
    length: usize,
}

pub(super) fn event(id: u16) -> Sum {
    Sum::default().with(id, 1)
}

pub(super) fn events(ids: impl IntoIterator<Item = u16>) -> Sum {
    ids.into_iter().fold(Sum::default(), |sum, id| sum.with(id, 1))
}

impl Sum {
    pub fn terms(&self) -> &[(u16, i32)] {
        &self.terms[..self.length]
    }

    fn with(mut self, id: u16, weight: i32) -> Self {
        self.terms[self.length] = (id, weight);
        self.length += 1;
        self
    }
}

impl Add for Sum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        other.terms().iter().fold(self, |sum, &(id, weight)| sum.with(id, weight))
    }
}

impl Sub for Sum {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(-1 * other)
    }
}

impl Mul<Sum> for i32 {
    type Output = Sum;

    fn mul(self, mut sum: Sum) -> Sum {
        sum.terms.iter_mut().for_each(|(_, weight)| *weight *= self);
        sum
    }
}
