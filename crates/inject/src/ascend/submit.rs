//! The path of every task that the program submits.

use protocol::ascend::TaskId;
use protocol::record::{NoTime, Record, TaskKey, Work};

use super::api::*;
use super::aside;
use super::channels::{self, AT_EXIT};
use super::npu::{self, Npu};
use crate::engine::{Passage, Profiler};
use crate::host::guard::shield;
use crate::host::{lock, now_ns};
use crate::session::Session;
use crate::writer::Writer;

/// A call that is about to be made.
#[derive(Clone, Copy)]
pub struct Submission {
    pub npu: &'static Npu,
    pub is_logged: bool,
    pub host_ns: u64,
}

/// Under `profile`, waits until no launch is being replayed.
#[inline(always)]
pub fn pass_gate(session: &'static Session) -> Option<Passage<'static>> {
    let profiler = Profiler::of(session)?;
    shield(|| Some(profiler.gate().pass()))
}

impl Submission {
    #[inline(always)]
    pub fn begin(session: &'static Session, stream: Stream) -> Option<Self> {
        shield(|| {
            let npu = npu::of(session, stream)?;
            if session.settings.profile.is_some() {
                note_context(npu);
            }
            let is_logged = channels::listen(npu);
            AT_EXIT.arm();
            Some(Self { npu, is_logged, host_ns: now_ns() })
        })
    }

    #[inline(always)]
    pub fn key(self, task: TaskId) -> Option<TaskKey> {
        self.npu.streams.key(self.npu.session, self.npu.device, task, self.host_ns)
    }

    /// The runtime has accepted it as `task`.
    #[inline(always)]
    pub fn record(self, task: TaskId, work: Work) -> Option<()> {
        let key = self.key(task)?;
        self.npu.session.write(|writer| self.write(writer, key, work));
        Some(())
    }

    #[inline(always)]
    pub fn write(self, writer: &mut Writer, key: TaskKey, work: Work) {
        let record = Record::Submitted { key, tid: writer.tid, host_ns: self.host_ns, work };
        if writer.push(&record) && !self.is_logged {
            writer.push(&Record::Untimed { key, why: NoTime::Unavailable });
        }
    }
}

#[cold]
fn note_context(npu: &Npu) {
    let contexts = &mut lock(&npu.contexts);
    let unknown = aside::current_context().filter(|context| !contexts.contains(context));
    contexts.extend(unknown);
}
