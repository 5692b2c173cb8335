//! The path of every task that the program submits.

use std::sync::atomic::Ordering::Acquire;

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

/// Call first. A replay has to wait for work that is not recorded, too.
#[inline(always)]
pub fn is_paused(session: &'static Session, stream: Stream) -> bool {
    if !session.is_recording() && session.settings.profile.is_some() {
        shield(|| npu::of(session, stream).map(note_context));
    }
    !session.is_recording()
}

impl Submission {
    #[inline(always)]
    pub fn begin(session: &'static Session, stream: Stream) -> Option<Self> {
        let npu = prepare(session, stream)?;
        Some(Self { npu, is_logged: npu.listening.load(Acquire), host_ns: now_ns() })
    }

    #[inline(always)]
    pub fn key(self, task: TaskId) -> Option<TaskKey> {
        self.npu.streams.key(self.npu.session, self.npu.device, task, self.host_ns)
    }

    /// The runtime has accepted it as `task`.
    #[inline(always)]
    pub fn record(self, task: TaskId, work: Work) -> Option<()> {
        let key = self.key(task)?;
        self.npu.session.write(
            #[inline(always)]
            |writer| self.write(writer, key, work),
        );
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

/// It gives one word, since a wider result would pass through memory and stall.
#[inline(never)]
fn prepare(session: &'static Session, stream: Stream) -> Option<&'static Npu> {
    shield(|| {
        let npu = npu::of(session, stream)?;
        if session.settings.profile.is_some() {
            note_context(npu);
        }
        channels::listen(npu);
        AT_EXIT.arm();
        Some(npu)
    })
}

#[cold]
fn note_context(npu: &Npu) {
    let contexts = &mut lock(&npu.contexts);
    let unknown = aside::current_context().filter(|context| !contexts.contains(context));
    contexts.extend(unknown);
}
