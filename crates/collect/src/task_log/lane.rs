//! Works out which stream and 32-bit task a logged stream number and 16-bit id stand for.
//!
//! Ids wrap, numbers pass to new streams, and any number of records may have been dropped. So the
//! answer comes from the time: a queue holds far fewer tasks than there are ids, and a task's id is
//! therefore near that of the last launch before it started.

use std::collections::VecDeque;

use protocol::record::TaskKey;

/// The launches of one stream number, sampled, oldest first.
#[derive(Default)]
pub struct Lane(VecDeque<(TaskKey, u64)>);

/// Whether `task` is `other` or comes after it, across a wrap too.
#[inline(always)]
pub fn reaches(task: u32, other: u32) -> bool {
    task.wrapping_sub(other) as i32 >= 0
}

impl Lane {
    /// How many ids may pass between two samples.
    pub const SPACING: u32 = 1024;

    /// A stream's samples come in order, but its threads may be heard after a later stream's.
    pub fn sample(&mut self, key: TaskKey, host_ns: u64) {
        let at = self.0.partition_point(|(other, _)| other.stream <= key.stream);
        self.0.insert(at, (key, host_ns));
    }

    /// The task was launched by `latest_ns`, which does not go back much.
    #[inline(always)]
    pub fn expand(&mut self, id: u16, latest_ns: u64) -> Option<TaskKey> {
        while self.0.get(1).is_some_and(|&(_, host_ns)| host_ns <= latest_ns) {
            self.0.pop_front();
        }
        let (near, _) = *self.0.front()?;
        let ahead = id.wrapping_sub(near.task as u16) as i16;
        Some(TaskKey { task: near.task.wrapping_add_signed(ahead.into()), ..near })
    }
}
