//! The vendor's probes: which are wanted, and the buffer of each.

use std::fmt;

use anyhow::{Result, ensure};
use protocol::ascend::probes::{Launch, Pass, Slots};
use protocol::ascend::{ASCEND_910B, ASCEND_950, Family};

use super::kernel::Kernel;
use super::{blocks, chart, operands, timelines};
use crate::Wanted;

#[derive(Clone, Copy, PartialEq)]
pub enum Probe {
    MemoryChart,
    Operands,
    BlockCounts,
    Warps,
    Pipes,
    Instructions,
    Samples,
}

use Probe::*;

impl fmt::Display for Probe {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            MemoryChart => "memory chart",
            Operands => "operand record",
            BlockCounts => "block counts",
            Warps => "warp timeline",
            Pipes => "pipe timeline",
            Instructions => "instruction timeline",
            Samples => "PC samples",
        })
    }
}

impl Probe {
    /// What the chip or the kernel cannot give goes to `notes`.
    pub fn wanted(wanted: &Wanted, launch: &Launch, notes: &mut Vec<String>) -> Vec<Self> {
        let family = Family::of_soc(&launch.soc);
        let (is_950, has_plugins) = (family == Some(&ASCEND_950), !wanted.plugins.is_empty());
        let has_timeline = wanted.pipe_timeline || wanted.instruction_timeline;
        let asked = [
            (MemoryChart, wanted.memory_detail || has_plugins),
            (Operands, is_950 && (wanted.memory_detail || wanted.roofline)),
            (BlockCounts, wanted.source || has_plugins),
            (Warps, is_950 && launch.has_simt && has_timeline),
            (Pipes, wanted.pipe_timeline),
            (Instructions, wanted.instruction_timeline),
            (Samples, wanted.pc_sampling),
        ];
        let is_possible = |&probe: &Self| {
            let obstacle = match probe {
                Samples if is_950 && !launch.has_simt => "the kernel has no SIMT code".into(),
                _ if is_950 => return true,
                MemoryChart | BlockCounts if family == Some(&ASCEND_910B) => return true,
                _ => format!("there is no probe for that on the {}", launch.soc),
            };
            notes.push(format!("No {probe}: {obstacle}."));
            false
        };
        asked.into_iter().filter(|it| it.1).map(|it| it.0).filter(is_possible).collect()
    }

    /// As in `libprofplugin_<name>.so`. The compiler counts blocks by itself.
    pub fn plugin(self) -> Option<&'static str> {
        Some(match self {
            MemoryChart => "memorychart",
            Operands => "operandrecord",
            Warps => "warptimeline",
            Pipes => "instrprofend",
            Instructions => "instrprofdfx",
            Samples => "instrprofstart",
            BlockCounts => return None,
        })
    }

    /// Whether it records only the blocks that have a slot.
    pub fn has_slots(self) -> bool {
        matches!(self, MemoryChart | Operands | Warps)
    }

    pub fn pass(self, kernel: &Kernel, binary: Vec<u8>, map: &str) -> Result<Pass> {
        let (count, mut slots) = (kernel.slots(), None);
        let buffer_bytes = match self {
            MemoryChart => {
                let (stride, header_bytes) = (chart::SLOT_BYTES, chart::HEADER_BYTES as u64);
                slots = Some(Slots { count, stride, header_bytes });
                // Later probes for the 950 have slots twice the size, and must not write past ours.
                count * stride * if kernel.is_950 { 2 } else { 1 }
            }
            Operands => operands::buffer_bytes(count),
            Warps => count * timelines::WARP_SLOT_BYTES as u64,
            BlockCounts => {
                let most = blocks::MOST_BLOCKS;
                ensure!(kernel.launch.blocks <= most, "their buffer has room for {most} blocks");
                blocks::buffer_bytes(map)?
            }
            Pipes | Instructions | Samples => 8,
        };
        let channel_mode = match self {
            Pipes | Instructions => Some(0),
            Samples => Some(1),
            _ => None,
        };
        Ok(Pass { binary: binary.into(), buffer_bytes, slots, channel_mode })
    }
}
