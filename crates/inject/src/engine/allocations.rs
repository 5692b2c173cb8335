//! The memory that kernels can address, for a runtime whose arguments are plain pointers.

use std::collections::BTreeMap;

/// Who else may write to some memory at any moment. It is never restored: that would undo them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sharing {
    Host,
    Peer,
    OtherDevice,
    /// It cannot be copied by address.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allocation {
    pub start: u64,
    pub bytes: u64,
    pub sharing: Option<Sharing>,
}

#[derive(Clone, Default)]
pub struct Allocations(BTreeMap<u64, Allocation>);

impl Sharing {
    pub fn reason(self) -> String {
        let memory = match self {
            Self::Host => "pinned, managed or other host memory",
            Self::Peer => "memory that is shared with another process or device",
            Self::OtherDevice => "another device's memory",
            Self::Opaque => "a surface, or memory of unknown origin",
        };
        format!("it can reach {memory}, which cannot be restored safely")
    }
}

impl Allocation {
    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.bytes)
    }
}

impl Allocations {
    /// Whatever lay there before was freed by a route that we do not see.
    pub fn add(&mut self, start: u64, bytes: u64, sharing: Option<Sharing>) {
        if bytes > 0 {
            self.remove_range(start, bytes);
            self.0.insert(start, Allocation { start, bytes, sharing });
        }
    }

    pub fn remove(&mut self, start: u64) {
        self.0.remove(&start);
    }

    pub fn remove_range(&mut self, start: u64, bytes: u64) {
        let first = self.containing(start).map_or(start, |it| it.start);
        self.0.extract_if(first..start.saturating_add(bytes), |_, _| true).for_each(drop);
    }

    pub fn share(&mut self, address: u64, sharing: Sharing) {
        if let Some(found) = self.containing(address) {
            self.0.insert(found.start, Allocation { sharing: Some(sharing), ..found });
        }
    }

    pub fn containing(&self, address: u64) -> Option<Allocation> {
        self.0.range(..=address).next_back().map(|(_, it)| *it).filter(|it| address < it.end())
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&mut Allocation) -> bool) {
        self.0.retain(|_, allocation| keep(allocation));
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Allocation> {
        self.0.values().copied()
    }
}
