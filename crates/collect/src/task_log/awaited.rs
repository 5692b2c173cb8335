//! The launches that await their records. While those come in order, nothing is hashed.

use std::collections::VecDeque;

use foldhash::HashMap;
use protocol::record::TaskKey;

use super::Pending;
use super::lane::reaches;

const FEWEST_WORTH_A_SWEEP: usize = 1 << 16;

#[derive(Default)]
pub struct Awaited {
    /// For each stream, by rising task.
    in_order: Vec<VecDeque<(u32, Pending)>>,
    /// Those that were heard of late, or that a later task's record overtook.
    others: HashMap<TaskKey, Pending>,
    left_by_sweep: usize,
}

impl Awaited {
    #[inline(always)]
    pub fn add(&mut self, key: TaskKey, pending: Pending, lost: &mut Vec<Pending>) {
        if self.in_order.len() <= key.stream as usize {
            self.in_order.resize_with(key.stream as usize + 1, VecDeque::new);
        }
        let queue = &mut self.in_order[key.stream as usize];
        match queue.back() {
            Some(&(newest, _)) if reaches(newest, key.task) => {
                lost.extend(self.others.insert(key, pending))
            }
            _ => queue.push_back((key.task, pending)),
        }
    }

    #[inline(always)]
    pub fn find(&mut self, key: TaskKey, lost: &mut Vec<Pending>) -> Option<&mut Pending> {
        let queue = self.in_order.get_mut(key.stream as usize)?;
        while let Some((task, pending)) = queue.pop_front_if(|(task, _)| !reaches(*task, key.task))
        {
            lost.extend(self.others.insert(TaskKey { task, ..key }, pending));
        }
        match queue.front_mut() {
            Some((task, pending)) if *task == key.task => Some(pending),
            _ => self.others.get_mut(&key),
        }
    }

    /// One that [`Self::find`] has just given, or that was just added.
    #[inline(always)]
    pub fn take(&mut self, key: TaskKey) -> Option<Pending> {
        let queue = self.in_order.get_mut(key.stream as usize)?;
        let is_it = |(task, _): &mut (u32, Pending)| *task == key.task;
        let queued = queue.pop_front_if(is_it).or_else(|| queue.pop_back_if(is_it));
        queued.map(|(_, pending)| pending).or_else(|| self.others.remove(&key))
    }

    /// Moves those that can no longer come to `lost`, once there are many.
    pub fn sweep(&mut self, is_lost: impl Fn(TaskKey) -> bool, lost: &mut Vec<Pending>) {
        if self.others.len() >= FEWEST_WORTH_A_SWEEP.max(2 * self.left_by_sweep) {
            let gone =
                self.others.extract_if(|key, it| is_lost(TaskKey { stream: it.stream, ..*key }));
            lost.extend(gone.map(|(_, pending)| pending));
            self.left_by_sweep = self.others.len();
        }
    }

    pub fn into_all(self) -> impl Iterator<Item = Pending> {
        self.in_order
            .into_iter()
            .flatten()
            .map(|(_, pending)| pending)
            .chain(self.others.into_values())
    }
}
