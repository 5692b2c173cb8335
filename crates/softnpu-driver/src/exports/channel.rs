//! The profiling channel that carries the task log.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::MutexGuard;
use std::thread;
use std::time::{Duration, Instant};

use crate::bus::Address;
use crate::device::{self, Device};
use crate::log::{self, Log};
use crate::settings::{Channel, SETTINGS};
use crate::{clock, wakeup};

const FAILED: i32 = -1;
const ALREADY_STARTED: i32 = -3;
const STOPPED: i32 = -4;

/// Like an interrupt that is moderated, a poll announces records at most this often.
const INTERVAL: Duration = Duration::from_millis(1);
const DRAIN_ON_STOP: Duration = Duration::from_millis(100);

static ANNOUNCED_AT: AtomicU64 = AtomicU64::new(0);

fn open(device: u32, channel: u32) -> Option<MutexGuard<'static, Device>> {
    device::current(device).filter(|_| channel == SETTINGS.chip.channel)
}

#[derive(Default)]
struct Survey {
    started: bool,
    expecting: bool,
    ready: Vec<u32>,
}

fn survey() -> Survey {
    let mut survey = Survey::default();
    for id in 0..SETTINGS.devices {
        let Some(device) = device::current(id).filter(|it| it.log.started) else { continue };
        survey.started = true;
        survey.expecting |= device.is_busy() || !device.log.is_empty();
        survey.ready.extend((device.log.readable() > 0).then_some(id));
    }
    survey
}

exports! {
    or FAILED;

    fn prof_drv_get_channels(device: u32, list: Address) {
        drop(device::lock(device)?);
        list.set(0, [SETTINGS.chip.number as u32, 1]);
        list.at(8).set_text("task_log");
        list.set(40, [0, SETTINGS.chip.channel]);
        Some(0)
    }

    fn prof_drv_start(device: u32, channel: u32) {
        let log = &mut open(device, channel).filter(|_| SETTINGS.channel != Channel::Refused)?.log;
        if log.started || SETTINGS.channel == Channel::Held {
            return Some(ALREADY_STARTED);
        }
        log.started = true;
        wakeup::ring();
        Some(0)
    }

    fn prof_stop(device: u32, channel: u32) {
        if !open(device, channel)?.log.started {
            return Some(STOPPED);
        }
        open(device, channel)?.log.flush();
        // A reader on another thread gets a moment. What it leaves is lost.
        let deadline = Instant::now() + DRAIN_ON_STOP;
        while !open(device, channel)?.log.is_empty() && Instant::now() < deadline {
            thread::sleep(INTERVAL);
        }
        open(device, channel)?.log = Log::default();
        wakeup::ring();
        Some(0)
    }

    fn prof_channel_poll(pairs: Address, room: i32, seconds: i32) {
        let room = usize::try_from(room).ok().filter(|&room| room > 0)?;
        let deadline = Instant::now() + Duration::from_secs(seconds.try_into().ok()?);
        let quiet_until = ANNOUNCED_AT.load(Ordering::Relaxed) + clock::ticks(INTERVAL.as_nanos() as u64);
        if seconds > 0 && clock::now() < quiet_until {
            thread::sleep(INTERVAL);
        }
        loop {
            let Survey { started, expecting, ready } = survey();
            let left = deadline.saturating_duration_since(Instant::now());
            if !started {
                return Some(STOPPED);
            } else if !ready.is_empty() || left.is_zero() {
                for (index, &id) in ready.iter().take(room).enumerate() {
                    pairs.set(index * 8, [id, SETTINGS.chip.channel]);
                }
                ANNOUNCED_AT.store(clock::now(), Ordering::Relaxed);
                return Some(ready.len().min(room) as i32);
            } else if expecting {
                thread::sleep(INTERVAL);
            } else {
                let (armed, again) = (wakeup::arm(), survey());
                if again.started && !again.expecting {
                    armed.sleep(left);
                }
            }
        }
    }

    fn prof_channel_read(device: u32, channel: u32, buffer: Address, room: u32) {
        let mut device = open(device, channel)?;
        if !device.log.started {
            return Some(STOPPED);
        }
        let records = device.log.take(room.min(i32::MAX as u32) as usize);
        drop(device);
        let size = log::record_size();
        records.iter().enumerate().for_each(|(index, record)| record.encode(buffer.at(index * size)));
        Some((records.len() * size) as i32)
    }

    fn halProfDataFlush(device: u32, channel: u32, unread: Option<&mut u32>) {
        let log = &mut open(device, channel)?.log;
        *unread? = log.flush() as u32;
        Some(if log.started { 0 } else { STOPPED })
    }
}
