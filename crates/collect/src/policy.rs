//! Who records.

use protocol::rank::{Rank, RankSet};
use store::Process;

use crate::device_settings::DeviceSettings;

#[derive(Clone, Default)]
pub struct Policy {
    /// The controller's own, for a process whose environment names none.
    pub rank: Option<Rank>,
    /// Absent: all.
    pub ranks: Option<RankSet>,
    pub devices: DeviceSettings,
}

impl Policy {
    /// `None` if the process is not to record.
    pub(crate) fn admit(&self, pid: u32, program: String, rank: Option<Rank>) -> Option<Process> {
        let (rank, job_size) =
            rank.or(self.rank).map_or((0, None), |it| (it.number, Some(it.size)));
        let is_wanted = self.ranks.as_ref().is_none_or(|ranks| ranks.contains(rank));
        is_wanted.then_some(Process { rank, pid, program, job_size })
    }
}
