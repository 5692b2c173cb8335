//! Tells the tasks of a replay from the program's own. They carry the id of the call that we hold.

use std::sync::Mutex;

use foldhash::HashMap;
use protocol::record::Work;

use super::records::Task;
use crate::cuda::launch::Target;
use crate::engine::{Profiler, profiler};
use crate::host::fork::PerProcess;
use crate::host::lock;
use crate::session::Session;

struct Selected {
    target: Target,
    /// Stream and duration of each of our kernels.
    replayed: Vec<(u32, u64)>,
    /// The launch has finished once both its time and its measurement are published.
    is_timed: bool,
    is_settled: bool,
}

/// By call. `--launch-count` bounds it.
static SELECTED: PerProcess<Mutex<HashMap<u32, Selected>>> = PerProcess::new();

pub fn set_apart(call: u32, target: Target) {
    let selected = Selected { target, replayed: Vec::new(), is_timed: false, is_settled: false };
    lock(SELECTED.get()).insert(call, selected);
}

/// Calls `publish` unless the task is ours.
pub fn sort_out(session: &'static Session, task: &Task, publish: impl FnOnce() -> Option<()>) {
    let is_kernel = matches!(task.work, Work::Kernel { .. });
    if Profiler::of(session).is_some()
        && let Some(selected) = lock(SELECTED.get()).get_mut(&task.call)
        && (task.stream_number != selected.target.stream_number || !is_kernel)
    {
        let duration = task.end.saturating_sub(task.start);
        selected.replayed.extend(is_kernel.then_some((task.stream_number, duration)));
        return;
    }
    publish();
    update(task.call, |selected| selected.is_timed = true);
}

pub fn settled(call: u32) {
    update(call, |selected| selected.is_settled = true);
}

/// Of the last of `kernels` that we have run on a stream since this last gave an answer.
pub fn replayed_duration(call: u32, stream_number: u32, kernels: usize) -> Option<u64> {
    super::flush();
    let mut all = lock(SELECTED.get());
    let replayed = &mut all.get_mut(&call)?.replayed;
    let duration = replayed.iter().filter(|it| it.0 == stream_number).nth(kernels - 1)?.1;
    replayed.clear();
    Some(duration)
}

pub fn has_finished(call: u32) -> bool {
    super::flush();
    lock(SELECTED.get()).get(&call).is_none_or(|selected| selected.is_timed)
}

fn update(call: u32, change: impl FnOnce(&mut Selected)) -> Option<()> {
    let profiler = profiler()?;
    let mut all = lock(SELECTED.get());
    let selected = all.get_mut(&call).filter(|it| !(it.is_timed && it.is_settled))?;
    change(selected);
    // Under the lock, so that a thread that waits for this launch stays until `--kill` has come.
    (selected.is_timed && selected.is_settled)
        .then(|| profiler.launch_finished(selected.target.device_index))
}
