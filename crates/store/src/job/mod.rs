//! A run that the ranks of a job write together. Each has a run folder of its own inside it.

mod joining;
mod merging;

use protocol::rank::Rank;
use serde::{Deserialize, Serialize};

pub use self::joining::Ticket;
use crate::Outcome;

const MEMBER_PREFIX: &str = "rank";

/// In the manifest of one rank's folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Membership {
    pub rank: u32,
    /// Of the job.
    pub size: u32,
    pub host: String,
    /// The same wherever `CLOCK_MONOTONIC` is the same.
    pub clock: String,
    /// From when the rank started and, once it is closed, from when it ended.
    pub readings: Vec<ClockReading>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ClockReading {
    /// The wall clock's time when the monotonic clock stood at 0.
    pub origin_ns: i64,
    /// Of the wall clock. Absent if nothing synchronises it.
    pub error_ns: Option<u64>,
}

/// One rank's folder, as part of the whole run.
pub struct Member {
    pub membership: Membership,
    /// What is added to its times, to put them on the run's clock.
    pub shift_ns: u64,
    pub outcome: Option<Outcome>,
}

impl ClockReading {
    pub fn now() -> Self {
        Self { origin_ns: protocol::clock::origin_ns(), error_ns: protocol::clock::wall_error_ns() }
    }
}

impl Membership {
    pub fn here(Rank { number: rank, size }: Rank) -> Self {
        let read = |file| std::fs::read_to_string(file).unwrap_or_default();
        let host = read("/proc/sys/kernel/hostname").trim().to_owned();
        let boot = Some(read("/proc/sys/kernel/random/boot_id")).filter(|it| !it.is_empty());
        // A container may have its clock set off from its host's.
        let clock = boot.unwrap_or(host.clone()) + &read("/proc/self/timens_offsets");
        let clock = Vec::from_iter(clock.split_whitespace()).join(" ");
        Self { rank, size, host, clock, readings: vec![ClockReading::now()] }
    }
}
