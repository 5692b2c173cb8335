//! Remembers who made each call, for a runtime that itself reports what ran.

use std::collections::VecDeque;

use foldhash::HashMap;
use protocol::record::Call;

/// A graph or a copy does not say how many tasks it makes, so this many are kept, newest first.
/// That is several seconds of a program that does nothing else.
const OPEN_ENDED_CALLS: usize = 1 << 18;

#[derive(Clone, Copy)]
pub struct Caller {
    pub tid: u32,
    pub host_ns: u64,
    pub scope: u32,
    pub call: Call,
}

#[derive(Default)]
pub struct Calls {
    open: HashMap<u32, Caller>,
    open_ended: VecDeque<u32>,
    /// The newest graph launch, until one of its tasks is reported.
    unreported_graph: Option<u32>,
}

impl Calls {
    pub fn called(&mut self, id: u32, caller: Caller) {
        self.open.insert(id, caller);
        if !matches!(caller.call, Call::Launch { .. }) {
            self.open_ended.push_back(id);
        }
        if caller.call == Call::Graph {
            self.unreported_graph = Some(id);
        }
        if self.open_ended.len() > OPEN_ENDED_CALLS {
            self.open_ended.pop_front().map(|oldest| self.open.remove(&oldest));
        }
    }

    pub fn refused(&mut self, id: u32) {
        self.unreported_graph.take_if(|graph| *graph == id);
        self.open.remove(&id);
    }

    /// `None` if the task came by a route that has no call of its own.
    pub fn caller_of(&mut self, id: u32, is_kernel: bool) -> Option<Caller> {
        self.unreported_graph.take_if(|graph| *graph == id);
        let caller = *self.open.get(&id)?;
        if is_kernel && matches!(caller.call, Call::Launch { .. }) {
            self.open.remove(&id);
        }
        Some(caller)
    }

    pub fn last_graph_is_unreported(&self) -> bool {
        self.unreported_graph.is_some()
    }

    /// Oldest first.
    pub fn take_open(&mut self) -> Vec<Caller> {
        let mut callers: Vec<_> = self.open.drain().map(|(_, caller)| caller).collect();
        callers.sort_by_key(|caller| caller.host_ns);
        callers
    }
}
