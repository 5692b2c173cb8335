//! Which wait each set of a flag releases: with equal details, the nth releases the nth.

use std::collections::BTreeMap;

use analysis::simulator::{Core, Role};

/// Places in the core's executions. Every wait comes before the sets that have none.
pub struct Flags(pub Vec<Meeting>);

#[derive(Clone, Copy)]
pub struct Meeting {
    pub set: Option<usize>,
    pub wait: Option<usize>,
}

impl Flags {
    pub fn of(core: &Core) -> Self {
        let mut flags = BTreeMap::<_, [Vec<usize>; 2]>::new();
        for (index, execution) in core.executions.iter().enumerate() {
            let role = core.operation(execution).role;
            if role.is_flag() {
                flags.entry(core.detail(execution)).or_default()[usize::from(role == Role::Wait)]
                    .push(index);
            }
        }
        let mut meetings =
            Vec::from_iter(flags.values().flat_map(|[sets, waits]| meet(sets, waits)));
        meetings.sort_by_key(|meeting| meeting.wait.is_none());
        Self(meetings)
    }
}

pub fn meet(sets: &[usize], waits: &[usize]) -> impl Iterator<Item = Meeting> {
    (0..sets.len().max(waits.len()))
        .map(|nth| Meeting { set: sets.get(nth).copied(), wait: waits.get(nth).copied() })
}

/// A wait is drawn from when the work before it in its row ended, at `busy_until`.
pub fn wait_start(start: u64, end: u64, busy_until: u64) -> u64 {
    if start < busy_until && busy_until < end { busy_until } else { start }
}
