//! Starting, reading and stopping the profiling channels.

use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use crate::bus::Address;
use crate::channel::{Buffer, Readable};
use crate::chip::Family;
use crate::device::{self, DEVICES, Device};
use crate::records::{ai_cpu, l2, pmu, task_log};
use crate::settings::{Access, SETTINGS};
use crate::{doorbell, probes, tally};

const ERROR: i32 = -1;
const ALREADY_STARTED: i32 = -3;
const STOPPED: i32 = -4;
/// A channel's type.
const PERIPHERAL: u32 = 1;
/// A poll lets records gather for this long, as a device coalesces its interrupts.
const GATHERING: Duration = Duration::from_millis(1);
/// How long a stop lets a reader go on, before it discards what is unread.
const DRAINING: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
enum Kind {
    TaskLog,
    Pmu,
    L2,
    AiCpu,
    Instructions(usize),
}

fn channels() -> &'static [(u32, Kind)] {
    static CHANNELS: LazyLock<Vec<(u32, Kind)>> = LazyLock::new(|| {
        let instructions =
            (probes::FIRST_CHANNEL..).zip((0..probes::CHANNELS).map(Kind::Instructions));
        match SETTINGS.chip.family {
            Family::Ascend910B => {
                vec![(50, Kind::TaskLog), (53, Kind::Pmu), (47, Kind::L2), (143, Kind::AiCpu)]
            }
            Family::Ascend950 => {
                [(50, Kind::TaskLog), (53, Kind::Pmu)].into_iter().chain(instructions).collect()
            }
            Family::Ascend310P => vec![(45, Kind::TaskLog), (43, Kind::Pmu), (47, Kind::L2)],
        }
    });
    &CHANNELS
}

fn find(id: u32, channel: u32) -> Option<(&'static Device, Kind)> {
    Some((device::get(id)?, channels().iter().find(|it| it.0 == channel)?.1))
}

fn readable(device: &Device, kind: Kind) -> &dyn Readable {
    match kind {
        Kind::TaskLog => &device.task_log,
        Kind::Pmu => &device.pmu,
        Kind::L2 => &device.l2,
        Kind::AiCpu => &device.ai_cpu,
        Kind::Instructions(index) => &device.instructions[index],
    }
}

/// Returns what `action` does, or why there is no buffer.
fn with_buffer(id: u32, channel: u32, mut action: impl FnMut(&mut Buffer) -> usize) -> i32 {
    let Some((device, kind)) = find(id, channel) else { return ERROR };
    let mut result = STOPPED;
    readable(device, kind).with_buffer(&mut |buffer| result = action(buffer) as i32);
    result
}

fn start(id: u32, channel: u32, parameters: Address) -> Option<i32> {
    let (device, kind) = find(id, channel)?;
    let config = parameters.get::<Address>(16);
    let size = if config.is_null() { 0 } else { parameters.get::<u32>(24) as usize };
    let list = |events: &[u32]| events.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let (started, events) = match kind {
        Kind::TaskLog => {
            let config = task_log::Config::parse(config, size)?;
            (device.task_log.start(config, task_log::record_size()), Default::default())
        }
        Kind::Pmu => {
            let config = pmu::Config::parse(config, size)?;
            let events = [list(&config.cube.events), list(&config.vector.events)];
            (device.pmu.start(config, pmu::RECORD_SIZE), events)
        }
        Kind::L2 => {
            let config = l2::Config::parse(config, size)?;
            let events = [list(&config.events), String::new()];
            (device.l2.start(config, l2::RECORD_SIZE), events)
        }
        Kind::AiCpu => {
            (parameters.get::<u32>(0) == PERIPHERAL).then_some(())?;
            (device.ai_cpu.start((), ai_cpu::RECORD_SIZE), Default::default())
        }
        Kind::Instructions(index) => {
            let events = [list(&(size >= 16).then(|| config.get::<[u32; 4]>(0))?), String::new()];
            (device.instructions[index].start((), probes::RECORD_SIZE), events)
        }
    };
    if !started {
        return Some(ALREADY_STARTED);
    }
    tally::note(format_args!("start\t{id}\t{channel}\t{}", events.join("\t")));
    Some(0)
}

/// The channels that have records to read, or `None` if no channel is started.
/// Brings `wake_at` forward to when a delayed record is due.
fn ready_channels(wake_at: &mut Instant) -> Option<Vec<[u32; 2]>> {
    let mut ready = None;
    for device in DEVICES.iter() {
        for &(channel, kind) in channels() {
            readable(device, kind).with_buffer(&mut |buffer| {
                let ready = ready.get_or_insert_with(Vec::new);
                ready.extend((buffer.readable_bytes() > 0).then_some([device.id, channel]));
                *wake_at = buffer.next_due().map_or(*wake_at, |due| due.min(*wake_at));
            });
        }
    }
    ready
}

export! {
    fn prof_drv_get_channels(id: u32, list: Address) {
        if device::get(id).is_none() {
            return Some(ERROR);
        }
        list.set(0, [SETTINGS.chip.number as u32, channels().len() as u32]);
        for (index, (channel, _)) in channels().iter().enumerate() {
            list.set(8 + index * 40, [0, 0, 0, 0, 0, 0, 0, 0, 0, *channel]);
        }
        Some(0)
    }

    fn prof_drv_start(id: u32, channel: u32, parameters: Address) {
        Some(match SETTINGS.channel_access {
            _ if crate::simulator::is_loaded() => ERROR,
            Access::Free => start(id, channel, parameters).unwrap_or(ERROR),
            Access::Refused => ERROR,
            Access::Held => ALREADY_STARTED,
        })
    }

    fn prof_channel_poll(pairs: Address, room: i32, seconds: i32) {
        let deadline = Instant::now() + Duration::from_secs(seconds.max(0) as u64);
        loop {
            if seconds > 0 {
                thread::sleep(GATHERING);
            }
            let (armed, mut wake_at) = (doorbell::arm(), deadline);
            let Some(mut ready) = ready_channels(&mut wake_at) else { return Some(STOPPED) };
            if !ready.is_empty() || Instant::now() >= deadline {
                ready.truncate(room.max(0) as usize);
                ready.iter().enumerate().for_each(|(index, pair)| pairs.set(index * 8, *pair));
                return Some(ready.len() as i32);
            }
            armed.sleep_until(wake_at);
        }
    }

    fn prof_channel_read(id: u32, channel: u32, to: Address, room: u32) {
        Some(with_buffer(id, channel, |buffer| buffer.read(to, room as usize)))
    }

    fn halProfDataFlush(id: u32, channel: u32, unread: Address) {
        let result = with_buffer(id, channel, Buffer::flush);
        unread.set(0, result.max(0));
        doorbell::ring();
        Some(result.min(0))
    }

    fn prof_stop(id: u32, channel: u32) {
        let deadline = Instant::now() + DRAINING;
        loop {
            match with_buffer(id, channel, Buffer::flush) {
                failure @ ..=-1 => return Some(failure),
                1.. if Instant::now() < deadline => doorbell::ring(),
                _ => break,
            }
            thread::sleep(GATHERING);
        }
        let (device, kind) = find(id, channel)?;
        readable(device, kind).stop();
        doorbell::ring();
        Some(0)
    }
}
