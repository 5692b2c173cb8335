//! A call that builds or edits a graph.

use protocol::record::Work;

use super::api::*;
use super::graphs::{self, Node, Role};
use super::kernels::Found;
use super::{npu, streams};
use crate::host::guard::shield;
use crate::host::now_ns;
use crate::session::Session;

/// `None`, and `call` is not made, if work on this stream runs as usual.
#[cold]
pub fn absorbed(
    session: &'static Session,
    stream: Stream,
    call: &dyn Fn() -> Status,
    describe: &dyn Fn() -> Option<(Work, Option<Found>)>,
) -> Option<Status> {
    let (role, before) = shield(|| Some((graphs::role_of(stream)?, streams::last_task())))?;
    let (host_ns, status) = (now_ns(), call());
    shield(|| {
        let (work, kernel) = (status == OK).then(describe)??;
        let Role::Adds(graph) = role else {
            return graphs::with(|graphs| graphs.edit(stream, work, kernel));
        };
        let is_kernel = matches!(work, Work::Kernel { .. });
        let task = streams::last_task().filter(|&task| is_kernel || Some(task) != before)?;
        let npu = npu::of(session, stream)?;
        let key = npu.streams.key(session, npu.device, task, host_ns)?;
        graphs::with(|graphs| graphs.add(graph, stream, Node { task, key, work, kernel }));
        Some(())
    });
    Some(status)
}
