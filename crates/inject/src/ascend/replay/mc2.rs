//! Follows the AI CPU half of an MC2 operator, which starts before the AI Core half is selected.

use protocol::ascend::{Collected, Edge, Format, TaskId, TaskLog};

use super::meter::Switch;
use crate::ascend::channels::{self, Counting, Tap};
use crate::ascend::driver::AI_CPU_CHANNEL;
use crate::ascend::npu::Npu;
use crate::engine::LONGEST_WAIT;
use crate::host::poll;

const DETAILED_TASK_TIMES: u64 = 0x2;
const REPORTS_ON_CHANNEL: u64 = 1 << 48;

/// Drop it only once both halves are launched: the switch may wait for a stream.
pub struct Server {
    npu: &'static Npu,
    log: Tap,
    reports: Result<Counting, String>,
    _switch: Switch,
    /// Once the runtime has taken it.
    pub task: Option<TaskId>,
}

impl Server {
    pub fn start(npu: &'static Npu) -> Option<Self> {
        npu.family.filter(|it| it.format == Format::Stars)?;
        let log = channels::tap_task_log(npu)?;
        let _switch = Switch::with(npu.device.index, [DETAILED_TASK_TIMES, REPORTS_ON_CHANNEL]);
        let reports = channels::count(npu, AI_CPU_CHANNEL, &[]);
        Some(Self { npu, log, reports, _switch, task: None })
    }

    /// Adds its reports, and the other tasks that ran until its end.
    pub fn finish(self, into: &mut Collected) -> Result<(), String> {
        let (family, task) = self.npu.family.zip(self.task).ok_or("its launch was not recorded")?;
        poll(LONGEST_WAIT, || {
            let mut has_ended = false;
            for record in self.log.take_flushed().chunks_exact(family.task_log_bytes) {
                let Some(log) = TaskLog::decode(family, record) else { continue };
                has_ended |= log.edge == Edge::End && log.context.is_none() && log.ids.names(task);
                if !into.timed.iter().any(|&it| log.ids.names(it)) {
                    into.task_log.extend(record);
                }
            }
            has_ended.then_some(())
        })
        .ok_or("it did not end in time")?;
        into.ai_cpu = self.reports.as_ref().map_err(String::clone)?.0.take_flushed();
        Ok(())
    }
}
