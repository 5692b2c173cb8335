//! Capturing, editing and executing graphs.

use super::lifetime::tearing_down;
use super::noting;
use crate::ascend::api::*;
use crate::ascend::aside::quietly;
use crate::ascend::execution::execute;
use crate::ascend::graphs::{captured_into, with};
use crate::ascend::submit::pass_gate;
use crate::host::guard::shield;
use crate::session::session;

const UNSEEN_EDIT: &str = "the program edits graph tasks by their handles, so such a task keeps the \
                           name that it was captured with, and a disabled one counts as lost";

fn begin_capture(stream: Stream, call: impl FnOnce() -> Status) -> Status {
    let _passage = session().and_then(pass_gate);
    noting(call(), |_| with(|graphs| graphs.begin_capture(stream)))
}

status_hooks! {
    |real, forward|

    fn aclmdlRICaptureBeginImpl | rtStreamBeginCapture(stream: Stream, mode: u32) {
        begin_capture(stream, forward)
    }
    fn aclmdlRICaptureToModelRIBeginImpl | rtStreamBeginCaptureToModel(stream: Stream, graph: Graph, mode: u32) {
        begin_capture(stream, forward)
    }
    fn aclmdlRICaptureEndImpl | rtStreamEndCapture(stream: Stream, result: Opaque) {
        let graph = session().and_then(|_| shield(|| quietly(|| captured_into(stream))));
        let status = forward();
        noting(OK, |_| {
            if status == OK || quietly(|| captured_into(stream)).is_none() {
                with(|graphs| graphs.end_capture(stream, graph.filter(|_| status != OK)));
            }
        });
        status
    }
    fn aclmdlRIBindStreamImpl | rtModelBindStream | rtsModelBindStream(graph: Graph, stream: Stream, flag: u32) {
        noting(forward(), |_| with(|graphs| graphs.bind(stream, graph)))
    }
    fn aclmdlRIUnbindStreamImpl | rtModelUnbindStream | rtsModelUnbindStream(graph: Graph, stream: Stream) {
        noting(forward(), |_| with(|graphs| graphs.forget_stream(stream)))
    }
    fn aclmdlRIDestroyImpl | rtModelDestroy | rtsModelDestroy(graph: Graph) {
        noting(tearing_down(forward), |_| with(|graphs| graphs.destroy(graph)))
    }

    fn aclmdlRICaptureTaskGrpBeginImpl | rtsStreamBeginTaskGrp(stream: Stream) {
        noting(forward(), |_| with(|graphs| graphs.begin_group(stream)))
    }
    fn aclmdlRICaptureTaskGrpEndImpl | rtsStreamEndTaskGrp(stream: Stream, group: Out<Opaque>) {
        noting(forward(), |_| group.get().map(|group| with(|graphs| graphs.end_group(stream, group))))
    }
    fn aclmdlRICaptureTaskUpdateBeginImpl | rtsStreamBeginTaskUpdate(stream: Stream, group: Opaque) {
        noting(forward(), |_| with(|graphs| graphs.begin_update(stream, group)))
    }
    fn aclmdlRICaptureTaskUpdateEndImpl | rtsStreamEndTaskUpdate(stream: Stream) {
        noting(OK, |_| with(|graphs| graphs.end_update(stream)));
        forward()
    }
    fn aclmdlRIUpdateImpl(graph: Graph) {
        noting(forward(), |session| session.gap(UNSEEN_EDIT))
    }

    fn aclmdlRIExecuteAsyncImpl | rtsModelExecuteAsync(graph: Graph, stream: Stream) {
        execute(graph, stream, forward)
    }
    fn rtModelExecute(graph: Graph, stream: Stream, flag: u32) {
        execute(graph, stream, forward)
    }
    fn rtModelExecuteSync(graph: Graph, stream: Stream, flag: u32, timeout: i32) {
        execute(graph, stream, forward)
    }
    fn aclmdlRIExecuteImpl | rtsModelExecute(graph: Graph, timeout: i32) {
        execute(graph, 0, forward)
    }
}
