//! The executions of graph tasks that await their time. All executions of a task log the same ids.

use std::collections::VecDeque;

use foldhash::HashMap;
use protocol::record::{Execution, TaskKey};

use super::Pending;
use super::lane::reaches;

#[derive(Default)]
pub struct Graphs {
    waiting: HashMap<TaskKey, VecDeque<(Execution, Pending)>>,
    /// For each of a graph's own streams: the task that it last logged, and when that was launched.
    progress: HashMap<u32, (u64, u32)>,
}

impl Graphs {
    pub fn add(&mut self, key: TaskKey, execution: Execution, pending: Pending) {
        self.waiting.entry(key).or_default().push_back((execution, pending));
    }

    pub fn awaits(&self, key: TaskKey) -> bool {
        !self.waiting.is_empty() && self.waiting.contains_key(&key)
    }

    /// The execution that a record is about. Earlier ones go to `lost` if they must be over:
    /// `is_passed` tells that of a task on the program's stream, and the record is not from before
    /// `at_ns`.
    pub fn current(
        &mut self,
        key: TaskKey,
        (is_start, at_ns): (bool, u64),
        is_passed: impl Fn(TaskKey) -> bool,
        lost: &mut Vec<Pending>,
    ) -> Option<&mut Pending> {
        let waiting = self.waiting.get_mut(&key)?;
        loop {
            let (execution, pending) = waiting.front()?;
            let logged = self.progress.get(&key.stream).filter(|it| it.0 == pending.host_ns());
            let next = waiting.get(1).filter(|(next, _)| next.key.stream == execution.key.stream);
            let is_over = is_passed(execution.key)
                || logged.is_some_and(|&(_, task)| task != key.task && reaches(task, key.task))
                || is_start && pending.start.is_some()
                || is_start && next.is_some_and(|it| it.0.after_idle && it.1.host_ns() <= at_ns);
            if !is_over {
                self.progress.insert(key.stream, (pending.host_ns(), key.task));
                return waiting.front_mut().map(|(_, pending)| pending);
            }
            lost.extend(waiting.pop_front().map(|(_, pending)| pending));
        }
    }

    /// Takes what [`Self::current`] gave, with the task that started its execution.
    pub fn finish(&mut self, key: TaskKey) -> Option<(TaskKey, Pending)> {
        let waiting = self.waiting.get_mut(&key)?;
        let (execution, pending) = waiting.pop_front()?;
        if waiting.is_empty() {
            self.waiting.remove(&key);
        }
        Some((execution.key, pending))
    }

    pub fn into_waiting(self) -> impl Iterator<Item = Pending> {
        self.waiting.into_values().flatten().map(|(_, pending)| pending)
    }
}
