//! A launch that `profile --top` chose from a trace, and how another run finds it again.

use serde::{Deserialize, Serialize};

use crate::record::Grid;

/// An autotuner may make more or fewer trials from run to run, so a launch is known in two ways.
/// A *spell* is a row of launches of one variant, with no other variant of the kernel between.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    pub kernel: String,
    /// Absent where the runtime tells the build only after the launch.
    pub binary: Option<u64>,
    pub global: [u64; 3],
    pub local: [u32; 3],
    /// The spell, and the launch in it. Both count from 1.
    pub place: (u64, u64),
    /// Failing that, this launch of the variant.
    pub at_latest: u64,
}

/// How far one process has come on one device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub place: (u64, u64),
    pub launches: u64,
    in_spell: bool,
}

impl Pick {
    /// Counts a launch of the kernel, and gives whether the pick has been reached.
    pub fn count(&self, progress: &mut Progress, binary: u64, grid: Grid) -> bool {
        let is_variant = self.binary.is_none_or(|it| it == binary)
            && (self.global, self.local) == (grid.global, grid.local);
        let Progress { place: (spell, within), launches, in_spell } = progress;
        if is_variant {
            (*spell, *within) = if *in_spell { (*spell, *within + 1) } else { (*spell + 1, 1) };
            *launches += 1;
        }
        *in_spell = is_variant;
        is_variant && (progress.place >= self.place || progress.launches >= self.at_latest)
    }
}
