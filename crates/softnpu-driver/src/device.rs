//! The state of each device, bar its queues.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;

use crate::bus::Address;
use crate::cache::Cache;
use crate::channel::Channel;
use crate::events::Events;
use crate::graphs::Graphs;
use crate::records::{l2, pmu, task_log};
use crate::settings::SETTINGS;
use crate::{memory, probes, tally};

pub struct Device {
    pub id: u32,
    pub task_log: Channel<task_log::Config>,
    pub pmu: Channel<pmu::Config>,
    pub l2: Channel<l2::Config>,
    pub ai_cpu: Channel<()>,
    pub instructions: [Channel<()>; probes::CHANNELS],
    pub cache: Mutex<Cache>,
    pub events: Events,
    pub graphs: Mutex<Graphs>,
    pub completions: Mutex<Completions>,
    /// How many marked kernels have started, for `SOFTNPU_DROP`.
    pub kernels: AtomicU64,
    /// By kind and id.
    ids: Mutex<BTreeSet<(u32, u32)>>,
}

#[derive(Default)]
pub struct Completions {
    pub queue_of_stream: BTreeMap<u32, u32>,
    pub waiting: BTreeMap<u32, VecDeque<[u32; 8]>>,
}

pub static DEVICES: LazyLock<Vec<Device>> =
    LazyLock::new(|| (0..SETTINGS.devices).map(Device::new).collect());

pub fn get(id: u32) -> Option<&'static Device> {
    DEVICES.get(id as usize)
}

impl Device {
    fn new(id: u32) -> Self {
        Self {
            id,
            task_log: Channel::default(),
            pmu: Channel::default(),
            l2: Channel::default(),
            ai_cpu: Channel::default(),
            instructions: Default::default(),
            cache: Mutex::new(Cache::new(SETTINGS.l2_bytes)),
            events: Events::default(),
            graphs: Mutex::default(),
            completions: Mutex::default(),
            kernels: AtomicU64::new(0),
            ids: Mutex::default(),
        }
    }

    /// The lowest that is free, so ids are soon reused.
    pub fn allocate_id(&self, kind: u32) -> u32 {
        let mut ids = self.ids.lock();
        (0..=u32::MAX).find(|&id| ids.insert((kind, id))).expect("ids outlast memory")
    }

    pub fn free_id(&self, kind: u32, id: u32) {
        self.ids.lock().remove(&(kind, id));
    }
}

pub fn copy(to: Address, from: Address, size: usize) {
    to.copy_from(from, size);
    let (source, target) = (pass_through_cache(from, size), pass_through_cache(to, size));
    tally::note(format_args!("copy\t{source}_to_{target}\t{size}"));
}

pub fn fill(to: Address, byte: u8, size: usize) {
    to.fill(byte, size);
    let target = pass_through_cache(to, size);
    tally::note(format_args!("copy\tfill_{target}\t{size}"));
}

/// Returns where the memory is.
fn pass_through_cache(start: Address, size: usize) -> &'static str {
    let Some(device) = memory::device_of(start).and_then(get) else { return "host" };
    device.cache.lock().touch(start.range(size));
    "device"
}
