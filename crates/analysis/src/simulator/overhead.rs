//! When each instruction was fetched and issued.

use std::num::NonZeroU32;

use foldhash::HashMap;

use super::core::Core;

/// A fetch brings in this many instructions of this many bytes.
const FETCHED: u64 = 4;
const INSTRUCTION_BYTES: u64 = 4;

/// Two ticks before an instruction's start.
#[derive(Clone, Copy)]
pub struct Head {
    pub fetched: u64,
    pub issued: u64,
}

/// Ticks by address.
#[derive(Default)]
pub(super) struct FrontEndLog {
    pub fetches: HashMap<u64, Vec<u64>>,
    pub issues: HashMap<u64, Vec<u64>>,
}

impl FrontEndLog {
    /// An address's nth issue is its nth execution's, and follows the fetch that it used. Each
    /// site's executions must be in the order of time.
    pub fn attach(mut self, core: &mut Core) {
        if self.issues.is_empty() {
            return;
        }
        self.fetches.values_mut().for_each(|ticks| ticks.sort_unstable());
        let issues = |address| self.issues.get(address).map_or(&[][..], Vec::as_slice).iter();
        let mut issues: Vec<_> = core.addresses.iter().map(issues).collect();
        for execution in &mut core.executions {
            let site = execution.site as usize;
            let Some(&issued) = issues[site].next().filter(|&&tick| tick <= execution.start) else {
                // The logs disagree, so the later issues cannot be trusted either.
                issues[site] = [].iter();
                continue;
            };
            let fetches = (0..FETCHED).filter_map(|place| {
                let ticks = self
                    .fetches
                    .get(&core.addresses[site].checked_sub(place * INSTRUCTION_BYTES)?)?;
                ticks[..ticks.partition_point(|&tick| tick < issued)].last()
            });
            if let Some(&fetched) = fetches.max() {
                core.heads.push(Head { fetched, issued });
                execution.head = NonZeroU32::new(core.heads.len() as u32);
            }
        }
    }
}
