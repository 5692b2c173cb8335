//! One execution of a graph.

use protocol::record::{Execution, Record, TaskKey, Work};

use super::api::*;
use super::aside::quietly;
use super::submit::{Submission, is_paused, pass_gate};
use super::{graphs, profile, streams};
use crate::engine::{self, Profiler};
use crate::host::guard::shield;
use crate::ranges;
use crate::session::session;

pub fn execute(graph: Graph, stream: Stream, call: impl FnOnce() -> Status) -> Status {
    let Some(session) = session() else { return call() };
    let Some(nodes) = shield(|| graphs::with(|graphs| graphs.nodes(graph))) else { return call() };
    let passage = pass_gate(session);
    if is_paused(session, stream) {
        return call();
    }
    let after_idle = shield(|| quietly(|| rtStreamQuery(stream).checked().ok())).is_some();
    let (submission, before) = (Submission::begin(session, stream), streams::last_task());
    let profiler = Profiler::of(session).zip(submission);
    let ends =
        profiler.and_then(|(profiler, it)| shield(|| Some(profile::Ends::watch(profiler, it.npu))));
    let status = call();
    drop(passage);
    shield(|| {
        let submission = submission.filter(|_| status == OK)?;
        let own_task = streams::last_task().filter(|&task| Some(task) != before);
        let key = own_task.and_then(|task| submission.key(task));
        let execution =
            Execution { key: key.unwrap_or(TaskKey { stream: u32::MAX, task: 0 }), after_idle };
        let (current, mut selected) = (ranges::current(session).id, Vec::new());
        for node in nodes.iter() {
            let mut work = node.work;
            if let Work::Kernel { scope, profile, .. } = &mut work {
                *scope = current;
                *profile =
                    profiler.map_or(0, |(profiler, it)| profile::of_node(profiler, it.npu, node));
                selected.extend((*profile != 0).then_some(node.task));
            }
            session.write(|writer| match submission.is_logged {
                false => submission.write(writer, node.key, work),
                true => {
                    let (key, tid, host_ns) = (node.key, writer.tid, submission.host_ns);
                    writer.push(&Record::Node { key, execution, tid, host_ns, work });
                }
            });
        }
        profiler
            .inspect(|(profiler, _)| engine::range::interrupt(*profiler, "a graph's execution"));
        ends.map(|ends| ends.report(selected, false))
    });
    status
}
