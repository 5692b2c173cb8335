//! The driver's clocks and profiling channels.

use protocol::ascend::{Events, Family, Format};

use super::api::{In, Out, Status, ask};

pub const ALREADY_STARTED: Status = Status(-3);
pub const AI_CPU_CHANNEL: u32 = 143;

/// A module and an item of `halGetDeviceInfo`.
pub type Item = (i32, i32);

pub const VERSION: Item = (0, 1);
pub const COUNTER: Item = (0, 13);
pub const COUNTER_KHZ: Item = (0, 25);
pub const CUBE_CORES: Item = (4, 3);
pub const RATED_MHZ: Item = (4, 4);
const CURRENT_MHZ: Item = (4, 32);

#[repr(C)]
#[derive(Clone, Copy)]
struct Start<'a> {
    kind: u32,
    period: u32,
    real_time: u32,
    config: In<'a, u32>,
    config_bytes: u32,
}

mod real {
    use super::*;

    real_functions! {
        fn prof_drv_start(device: u32, channel: u32, start: In<u8>) -> Status;
        fn prof_stop(device: u32, channel: u32) -> Status;
        fn prof_channel_poll(ready: Out<[u32; 2]>, room: i32, seconds: i32) -> Status;
        fn prof_channel_read(device: u32, channel: u32, into: Out<u8>, room: u32) -> Status;
        fn halProfDataFlush(device: u32, channel: u32, unread: Out<u32>) -> Status;
        fn halGetDeviceInfo(device: u32, module: i32, item: i32, value: Out<u64>) -> Status;
        fn halGetDeviceInfoByBuff(device: u32, module: i32, item: i32, value: Out<u32>, size: Out<i32>) -> Status;
        fn softnpu_simulated() -> Status;
    }
}

pub use real::prof_stop as stop;

pub fn is_simulated() -> bool {
    real::softnpu_simulated() == Status(1)
}

pub fn value(device: u32, (module, item): Item) -> Option<u64> {
    ask(|value| real::halGetDeviceInfo(device, module, item, value)).ok()
}

/// A rate or a count, of which 0 means that the driver does not know.
pub fn figure(device: u32, item: Item) -> Option<u32> {
    u32::try_from(value(device, item)?).ok().filter(|&figure| figure > 0)
}

pub fn current_mhz(device: u32) -> Option<u32> {
    let (module, item) = CURRENT_MHZ;
    let mhz = ask(|mhz| real::halGetDeviceInfoByBuff(device, module, item, mhz, Out::of(&mut 4)));
    mhz.ok().filter(|&mhz| mhz > 0)
}

/// Who made a 910B's memory, which its ceilings depend on. Only the management library knows.
pub fn memory_vendor(device: u32) -> Option<u32> {
    type Locate = extern "C" fn(Out<i32>, Out<i32>, u32) -> Status;
    type Describe = extern "C" fn(i32, i32, Out<[u16; 32]>) -> Status;
    // SAFETY: this is the driver's own library, and these are its functions' signatures. It is
    // never unloaded, since it may have started threads.
    let (init, locate, describe) = unsafe {
        let library = Box::leak(Box::new(libloading::Library::new("libdcmi.so").ok()?));
        (
            *library.get::<extern "C" fn() -> Status>("dcmi_init").ok()?,
            *library.get::<Locate>("dcmi_get_card_id_device_id_from_logicid").ok()?,
            *library.get::<Describe>("dcmi_get_device_hbm_product_info").ok()?,
        )
    };
    init().checked().ok()?;
    let mut card = 0;
    let chip = ask(|chip| locate(Out::of(&mut card), chip, device)).ok()?;
    Some(ask(|product| describe(card, chip, product)).ok()?[0].into())
}

pub fn start(device: u32, channel: u32, config: &[u32]) -> Status {
    let (config_bytes, config) = (size_of_val(config) as u32, In::of(config));
    // That one is a peripheral's, and is sampled.
    let (kind, period) = if channel == AI_CPU_CHANNEL { (1, 100) } else { (0, 0) };
    let start = [Start { kind, period, real_time: 1, config, config_bytes }];
    real::prof_drv_start(device, channel, In::of(&start).cast())
}

/// Blocks for up to a second. Whether it waited that out.
pub fn poll_timed_out() -> bool {
    real::prof_channel_poll(Out::of_slice(&mut [[0; 2]; 64]), 64, 1) == Status(0)
}

pub fn read(device: u32, channel: u32, into: &mut [u8]) -> &[u8] {
    let room = into.len() as u32;
    let Status(count) = real::prof_channel_read(device, channel, Out::of_slice(into), room);
    into.get(..count as usize)
        .filter(|_| Status(count) != crate::hook::Missing::MISSING)
        .unwrap_or_default()
}

/// Has the device hand over what it holds. Gives how many bytes are then to be read.
pub fn flush(device: u32, channel: u32) -> usize {
    ask(|unread| real::halProfDataFlush(device, channel, unread)).unwrap_or(0) as usize
}

pub fn task_log_config(family: &Family) -> Vec<u32> {
    match family.format {
        Format::Hwts => vec![0],
        // Tasks and FFTS+ contexts.
        Format::Stars | Format::StarsSerial => vec![1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0],
    }
}

pub fn pmu_config(family: &Family, events: &Events, between_marks: bool) -> Vec<u32> {
    const BOTH_KINDS_OF_CORE: u32 = 3;
    const PER_TASK_AND_BLOCK: u32 = 5;
    const EVERY_BLOCK: u32 = 2;
    let (slots, partial) = (family.slots, u32::from(between_marks));
    let slot = |events: &[u16], index: usize| u32::from(events.get(index).copied().unwrap_or(0));
    let unit = |events: &[u16]| {
        let pairs = (0..slots).step_by(2).map(|at| slot(events, at) | slot(events, at + 1) << 16);
        Vec::from_iter([PER_TASK_AND_BLOCK, 0, u32::MAX, slots as u32].into_iter().chain(pairs))
    };
    let both = [vec![BOTH_KINDS_OF_CORE], unit(&events.cube), unit(&events.vector)].concat();
    match family.format {
        Format::Stars => [both, vec![partial << 16]].concat(),
        Format::StarsSerial => [both, vec![0, EVERY_BLOCK, partial]].concat(),
        Format::Hwts => {
            let events = (0..slots).map(|at| slot(&events.cube, at));
            [0, 0, 0, u32::MAX, slots as u32].into_iter().chain(events).chain([0]).collect()
        }
    }
}

pub fn l2_config(family: &Family) -> Vec<u32> {
    let mut config = vec![8];
    config.extend(family.l2_events.iter().map(|&event| u32::from(event)));
    config.resize(if family.format == Format::Hwts { 9 } else { 17 }, 0);
    config
}
