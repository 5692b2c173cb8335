//! Who records.

use protocol::rank::{Rank, RankSet};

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
    pub(crate) fn admits(&self, rank: u32) -> bool {
        self.ranks.as_ref().is_none_or(|ranks| ranks.contains(rank))
    }
}
