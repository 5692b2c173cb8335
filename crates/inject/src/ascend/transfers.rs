//! Copies and fills.

use protocol::ascend::TaskId;
use protocol::record::{Record, TransferKind, Work};

use super::api::*;
use super::aside::quietly;
use super::memory::is_on_device;
use super::streams::{self, NO_STREAM};
use super::submit::{Submission, is_paused, pass_gate};
use super::{building, graphs, npu};
use crate::engine::{self, Profiler};
use crate::host::guard::shield;
use crate::host::now_ns;
use crate::session::{Session, session};

#[derive(Clone, Copy)]
pub enum Transfer {
    Copy { to: Address, from: Address, kind: u32, bytes: u64 },
    Fill(u64),
}

impl Transfer {
    fn work(self) -> Work {
        use TransferKind::*;
        const DIRECTIONS: [TransferKind; 4] =
            [HostToHost, HostToDevice, DeviceToHost, DeviceToDevice];
        let (kind, bytes) = match self {
            Self::Fill(bytes) => (Fill, bytes),
            Self::Copy { kind: kind @ 0..4, bytes, .. } => (DIRECTIONS[kind as usize], bytes),
            // The layers disagree about the other kinds, most of which leave it to the addresses.
            Self::Copy { to, from, bytes, .. } => {
                let place =
                    |address| usize::from(quietly(|| is_on_device(address)).unwrap_or(true));
                (DIRECTIONS[2 * place(from) + place(to)], bytes)
            }
        };
        Work::Transfer { kind, bytes }
    }
}

pub fn blocking(transfer: Transfer, call: impl FnOnce() -> Status) -> Status {
    let Some(session) = session() else { return call() };
    let _passage = pass_gate(session);
    let (start_ns, status) = (now_ns(), call());
    shield(|| {
        (status == OK && session.is_recording())
            .then(|| record_blocking(session, transfer, start_ns))
    });
    status
}

/// One that the runtime makes of several tasks has no time: it tells only the last one's id.
pub fn queued(
    transfer: Transfer,
    stream: Stream,
    is_one_task: bool,
    call: impl Fn() -> Status,
) -> Status {
    let Some(session) = session() else { return call() };
    if graphs::may_be_building()
        && let Some(status) =
            building::absorbed(session, stream, &call, &|| Some((transfer.work(), None)))
    {
        return status;
    }
    let _passage = pass_gate(session);
    if is_paused(session, stream) {
        return call();
    }
    let (before, submission) = (streams::last_task(), Submission::begin(session, stream));
    let status = call();
    shield(|| {
        let mut submission = submission.filter(|_| status == OK)?;
        submission.is_logged &= is_one_task;
        match streams::last_task().filter(|&task| Some(task) != before) {
            Some(task) => submission.record(task, accepted(session, transfer)?),
            // The runtime copies pageable memory at once.
            None => record_blocking(session, transfer, submission.host_ns),
        }
    });
    status
}

fn record_blocking(session: &'static Session, transfer: Transfer, start_ns: u64) -> Option<()> {
    let (end_ns, work) = (now_ns(), accepted(session, transfer)?);
    let (npu, task) = (quietly(|| npu::of(session, 0))?, TaskId { stream: NO_STREAM, task: 0 });
    let stream = npu.streams.key(session, npu.device, task, start_ns)?.stream;
    let record = |tid| Record::Blocking { stream, tid, start_ns, end_ns, work };
    session.write(|writer| writer.push(&record(writer.tid))).then_some(())
}

/// `None` if it moves nothing.
fn accepted(session: &'static Session, transfer: Transfer) -> Option<Work> {
    let work = Some(transfer.work()).filter(|work| work.bytes() > 0)?;
    Profiler::of(session).inspect(|&profiler| engine::range::note_transfer(profiler, work));
    Some(work)
}
