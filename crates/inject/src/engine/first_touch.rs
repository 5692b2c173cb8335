//! The memory that a range's launches reach, each allocation as the first of them found it.

use std::collections::BTreeMap;

use super::reach::{DeviceMemory, Reach};
use super::{Allocation, Allocations, Declined};

/// Each allocation with its twin on the device, which the owner frees.
#[derive(Default)]
pub struct FirstTouch(BTreeMap<u64, (Allocation, u64)>);

impl FirstTouch {
    /// Call before each launch, with the device idle.
    pub fn extend(
        &mut self,
        device: &impl DeviceMemory,
        allocations: &Allocations,
        roots: &[u64],
    ) -> Result<(), Declined> {
        let reached = Reach::find(device, allocations, roots)?.allocations;
        for allocation in reached.into_iter().filter_map(|start| allocations.containing(start)) {
            if allocation.sharing.is_none() && !self.0.contains_key(&allocation.start) {
                // The program goes on meanwhile, and must not run out of memory for our sake.
                let twin = (allocation.bytes <= device.room() / 2)
                    .then(|| device.allocate(allocation.bytes));
                let twin = twin
                    .flatten()
                    .ok_or("the device has no room for a copy of its range's memory")?;
                self.0.insert(allocation.start, (allocation, twin));
                device.copy(twin, allocation.start, allocation.bytes)?;
            }
        }
        device.wait()
    }

    pub fn is_within(&self, allocations: &Allocations) -> bool {
        self.0.values().all(|(saved, _)| allocations.containing(saved.start) == Some(*saved))
    }

    pub fn put_back(&self, device: &impl DeviceMemory) -> Result<(), Declined> {
        self.0.values().try_for_each(|(saved, twin)| device.copy(saved.start, *twin, saved.bytes))
    }

    pub fn twins(&self) -> impl Iterator<Item = u64> {
        self.0.values().map(|&(_, twin)| twin)
    }
}
