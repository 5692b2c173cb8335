//! The program's command queues, and the commands on each whose times are still to be read.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use foldhash::HashMap;
use spin::mutex::{SpinMutex, SpinMutexGuard};

use super::api::{Owned, Query, clRetainCommandQueue};
use super::devices;
use super::types::*;
use crate::host::cache::{Cache, Epoch};
use crate::host::fork::PerProcess;
use crate::host::{lock, poll};
use crate::session::Session;

pub struct QueueState {
    pub handle: Queue,
    pub context: Context,
    pub device: Device,
    pub device_index: u32,
    pub collects: bool,
    pub stream: u32,
    /// As the program believes them to be. The real queue always has profiling on.
    pub properties: AtomicU64,
    /// The list that the program created it with, if we passed another.
    pub property_list: Option<Vec<u64>>,
    /// Once a command had a wait list, finishing this queue implies progress on others.
    pub has_waited: AtomicBool,
    /// Only threads that share the queue meet here. A spin lock's release is a plain store.
    tasks: SpinMutex<Tasks>,
}

#[derive(Default)]
pub struct Tasks {
    pub pending: VecDeque<Pending>,
    next_task: u32,
    pub next_clock_sample_ns: u64,
    pub last_tid: u32,
    /// Whether commands may finish in another order than that of `pending`.
    pub unordered: bool,
    /// How many commands an unordered queue may be searched for, which keeps the cost linear.
    pub search_credit: usize,
}

#[derive(Clone, Copy)]
pub struct Pending {
    /// We hold a reference.
    pub event: Event,
    pub task: u32,
    pub selected: bool,
    /// Host times around the call, if its `QUEUED` time is to tie the two clocks together.
    pub clock_sample: Option<(u64, u64)>,
}

#[derive(Default)]
struct Registry {
    /// Each with the program's reference count. An entry outlives its queue, for its events' sake.
    by_handle: HashMap<Queue, (Arc<QueueState>, u32)>,
    /// The queues that the program holds or that have commands pending, by stream.
    active: HashMap<u32, Arc<QueueState>>,
}

static EPOCH: Epoch = Epoch::new();
static REGISTRY: PerProcess<Mutex<Registry>> = PerProcess::new();

thread_local! {
    static QUEUES: Cache<Queue, Arc<QueueState>> = const { Cache::new() };
}

impl Tasks {
    #[inline(always)]
    pub fn new_task(&mut self) -> u32 {
        let task = self.next_task;
        self.next_task = task.wrapping_add(1);
        task
    }
}

impl QueueState {
    #[inline(always)]
    pub fn tasks(&self) -> SpinMutexGuard<'_, Tasks> {
        loop {
            if let Some(tasks) = self.tasks.try_lock().or_else(|| self.try_tasks()) {
                return tasks;
            }
        }
    }

    /// Bounded, because a driver's callback may get here holding a lock that the other side needs.
    #[inline(never)]
    pub fn try_tasks(&self) -> Option<SpinMutexGuard<'_, Tasks>> {
        let spin = |_| {
            std::hint::spin_loop();
            self.tasks.try_lock()
        };
        let sleep = || poll(Duration::from_secs(2), || self.tasks.try_lock());
        self.tasks.try_lock().or_else(|| (0..500).find_map(spin)).or_else(sleep)
    }

    pub fn hides_profiling(&self) -> bool {
        self.properties.load(Relaxed) & cl::CL_QUEUE_PROFILING_ENABLE == 0
    }
}

pub fn created(
    session: &Session,
    handle: Queue,
    properties: u64,
    property_list: Option<Vec<u64>>,
) -> Option<Arc<QueueState>> {
    lock(REGISTRY.get()).by_handle.remove(&handle);
    EPOCH.advance();
    let (context, device) = (handle.get(cl::CL_QUEUE_CONTEXT)?, handle.get(cl::CL_QUEUE_DEVICE)?);
    let defined = devices::define(session, device)?;
    let unordered = properties & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0;
    let state = Arc::new(QueueState {
        handle,
        context,
        device,
        device_index: defined.index,
        collects: defined.collects(session),
        stream: session.stream(defined, None)?,
        properties: properties.into(),
        property_list,
        has_waited: false.into(),
        tasks: SpinMutex::new(Tasks { unordered, ..Tasks::default() }),
    });
    let mut registry = lock(REGISTRY.get());
    registry.by_handle.insert(handle, (state.clone(), 1));
    registry.active.insert(state.stream, state.clone());
    Some(state)
}

/// Also takes up a queue that we did not see created, such as one from before a fork.
#[inline(always)]
pub fn with<T>(
    session: &Session,
    handle: Queue,
    mut act: impl FnMut(&QueueState) -> T,
) -> Option<T> {
    let adopt = || created(session, handle, handle.get(cl::CL_QUEUE_PROPERTIES)?, None);
    Cache::with(&QUEUES, &EPOCH, handle, || known(handle).or_else(adopt), |queue| act(queue))
}

pub fn known(handle: Queue) -> Option<Arc<QueueState>> {
    lock(REGISTRY.get()).by_handle.get(&handle).map(|(state, _)| state.clone())
}

pub fn count_references(handle: Queue, change: i32) {
    let Registry { by_handle, active } = &mut *lock(REGISTRY.get());
    if let Some((state, references)) = by_handle.get_mut(&handle) {
        *references = references.saturating_add_signed(change);
        active.entry(state.stream).or_insert_with(|| state.clone());
    }
}

pub fn active() -> Vec<Arc<QueueState>> {
    lock(REGISTRY.get()).active.values().cloned().collect()
}

/// The queues that the program has released, but whose commands may be pending.
pub fn released() -> Vec<Arc<QueueState>> {
    let registry = lock(REGISTRY.get());
    registry.active.values().filter(|state| !registry.is_held(state)).cloned().collect()
}

/// Forgets a released queue that has nothing pending.
pub fn retire(state: &QueueState) {
    let idle = state.tasks.try_lock().is_some_and(|mut tasks| {
        tasks.pending.shrink_to_fit();
        tasks.pending.is_empty()
    });
    let mut registry = lock(REGISTRY.get());
    if idle && !registry.is_held(state) {
        registry.active.remove(&state.stream);
    }
}

/// A reference of our own, unless the program has let go of the queue.
pub fn hold(state: &QueueState) -> Option<Owned<Queue>> {
    let registry = lock(REGISTRY.get());
    (registry.is_held(state) && clRetainCommandQueue(state.handle) == OK)
        .then(|| state.handle.owned())?
}

impl Registry {
    fn is_held(&self, state: &QueueState) -> bool {
        let entry = self.by_handle.get(&state.handle);
        entry.is_some_and(|(current, references)| current.stream == state.stream && *references > 0)
    }
}
