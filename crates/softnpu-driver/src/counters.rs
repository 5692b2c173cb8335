//! What the performance counters count. `docs/softnpu.md` gives the same formulas.

use crate::chip::Family;
use crate::kernel::Cores;
use crate::settings::SETTINGS;

const LINE_BYTES: u64 = 128;

/// One run of one kernel.
#[derive(Clone, Copy)]
pub struct Run {
    pub cores: Cores,
    pub blocks: u64,
    /// Of one block, at the rated clock.
    pub warm_ns: u64,
    pub actual_ns: u64,
    pub warm_bytes: u64,
    pub cold_bytes: u64,
    pub start: u64,
    pub end: u64,
}

/// The part of a block that runs on one core.
#[derive(Clone, Copy)]
pub struct SubBlock {
    pub on_vector: bool,
    pub block: u64,
    pub index: u64,
}

impl Run {
    pub fn sub_blocks(&self, on_vector: bool) -> impl Iterator<Item = SubBlock> {
        let per_block = match (self.cores, on_vector) {
            (Cores::Cpu, _) | (Cores::Cube, true) | (Cores::Vector, false) => 0,
            (Cores::CubeLed, true) => 2,
            _ => 1,
        };
        (0..self.blocks).flat_map(move |block| {
            (0..per_block).map(move |index| SubBlock { on_vector, block, index })
        })
    }

    pub fn is_led_by_vector(&self) -> bool {
        matches!(self.cores, Cores::Vector | Cores::VectorLed)
    }

    /// Blocks run one after another.
    pub fn block_start(&self, block: u64) -> u64 {
        self.start + (self.end - self.start) * block / self.blocks
    }

    pub fn block_cycles(&self) -> u64 {
        cycles(self.actual_ns)
    }

    pub fn count(&self, event: u32, on: SubBlock) -> u64 {
        use Family::*;
        match (SETTINGS.chip.family, event) {
            (Ascend910B | Ascend310P, 0) => 0,
            (Ascend910B, 1284) | (Ascend950, 1060) => self.warm_bytes / LINE_BYTES / self.blocks,
            (Ascend910B, 1286) | (Ascend950, 1061) => self.cold_bytes / LINE_BYTES / self.blocks,
            _ => self.signature(event) + 2000 * u64::from(on.on_vector) + 3 * on.block + on.index,
        }
    }

    pub fn l2_count(&self, event: u32) -> u64 {
        match event {
            0 => 0,
            0x9c | 121 => self.cold_bytes / LINE_BYTES,
            120 => self.warm_bytes / LINE_BYTES,
            106 => (self.warm_bytes + self.cold_bytes) / LINE_BYTES,
            _ => self.signature(event),
        }
    }

    fn signature(&self, event: u32) -> u64 {
        cycles(self.warm_ns) / 8 + u64::from(event)
    }
}

fn cycles(ns: u64) -> u64 {
    ns * SETTINGS.chip.rated_mhz / 1000
}
