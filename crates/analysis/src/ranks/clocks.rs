//! How well times from different ranks can be compared.

use serde::Serialize;
use store::{Member, Run};

#[derive(Debug, Serialize)]
pub struct Clocks {
    /// The most by which times of two ranks may be out. Absent if a host's error is unknown.
    pub error_ns: Option<u64>,
    /// Empty where one kernscope recorded all.
    pub hosts: Vec<Clock>,
}

#[derive(Debug, Serialize)]
pub struct Clock {
    pub host: String,
    pub ranks: Vec<u32>,
    /// What was added to its times.
    pub shift_ns: u64,
    /// Against true time. Absent if nothing synchronises the host's wall clock.
    pub error_ns: Option<u64>,
}

impl Clocks {
    pub fn of(run: &Run) -> Self {
        let mut members = Vec::from_iter(&run.members);
        members.sort_by_key(|it| &it.membership.clock);
        let sharing = members.chunk_by(|a, b| a.membership.clock == b.membership.clock);
        let mut hosts = Vec::from_iter(sharing.map(Clock::of));
        hosts.sort_by_key(|it| it.ranks[0]);
        let error_ns = match hosts.len() {
            0 | 1 => Some(0),
            _ => {
                hosts.iter().map(|it| it.error_ns).collect::<Option<Vec<_>>>().map(|mut errors| {
                    errors.sort_unstable();
                    errors.into_iter().rev().take(2).fold(0, u64::saturating_add)
                })
            }
        };
        Self { error_ns, hosts }
    }
}

impl Clock {
    fn of(members: &[&Member]) -> Self {
        let first = &members[0].membership;
        let readings = members.iter().flat_map(|it| &it.membership.readings);
        // A wall clock that was set during the run moves the origin.
        let mut errors = readings.map(|it| {
            Some(it.error_ns?.saturating_add(it.origin_ns.abs_diff(first.readings[0].origin_ns)))
        });
        Self {
            host: first.host.clone(),
            ranks: members.iter().map(|it| it.membership.rank).collect(),
            shift_ns: members[0].shift_ns,
            error_ns: errors.try_fold(0, |worst, error| Some(error?.max(worst))),
        }
    }
}
