//! Records that matched no launch. Most are about events and the like; a few were read before
//! their launch's call had returned.

use foldhash::HashMap;
use protocol::ascend::{Edge, TaskId, TaskLog};

/// At least this many of the newest are kept.
const KEPT: usize = 1 << 15;

#[derive(Clone, Copy, Default)]
pub struct Stray {
    pub start: Option<u64>,
    pub end: Option<u64>,
    pub sqe_type: u8,
    read_ns: u64,
}

#[derive(Default)]
pub struct Strays {
    newer: HashMap<TaskId, Stray>,
    older: HashMap<TaskId, Stray>,
    last_read_ns: u64,
}

impl Strays {
    pub fn add(&mut self, id: TaskId, log: &TaskLog, read_ns: u64) {
        let begun = self.take(id, 0).filter(|it| it.end.is_none()).and_then(|it| it.start);
        let (start, end) = match log.edge {
            Edge::Start => (Some(log.ticks), None),
            Edge::End => (begun, Some(log.ticks)),
        };
        if self.newer.len() == KEPT {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
        }
        self.newer.insert(id, Stray { start, end, sqe_type: log.sqe_type, read_ns });
        self.last_read_ns = read_ns;
    }

    /// One that was read before the call at `host_ns` is about an older task with that id.
    #[inline(always)]
    pub fn take(&mut self, id: TaskId, host_ns: u64) -> Option<Stray> {
        if self.last_read_ns < host_ns {
            return None;
        }
        let stray = self.newer.remove(&id).or_else(|| self.older.remove(&id));
        stray.filter(|stray| stray.read_ns >= host_ns)
    }
}
