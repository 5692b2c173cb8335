//! Takes the simulator's logs from its callbacks, and publishes those of a selected launch as the
//! lines that its files would have had.

use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use protocol::ascend::simulator::{CACHE, ENDS, LogName, STARTS, Settings, TRANSFERS};
use protocol::record::Record;

use super::api::{In, Text, text};
use crate::host::guard::shield;
use crate::host::loader::Symbol;
use crate::session::session;

/// Nothing in files, errors on the screen, and each line at once.
const LEVELS: [u32; 3] = [6, 4, 2];

/// The profile of the launch that is running; 0 for none.
static COLLECTING: AtomicU32 = AtomicU32::new(0);

#[repr(C)]
#[derive(Clone, Copy)]
struct Entry<T> {
    core: u32,
    unit: u32,
    rest: T,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Instruction<'a> {
    pc: u64,
    decoded: Text<'a>,
    executed: Text<'a>,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Miss<'a> {
    operation: Text<'a>,
    address: u64,
    size: u32,
    kind: u32,
    last: u8,
}

/// `M` is what the entries of the bus and those of a buffer differ in.
#[repr(C)]
#[derive(Clone, Copy)]
struct Request<'a, M> {
    operation: Text<'a>,
    interface: Text<'a>,
    port: u32,
    address: u64,
    size: u64,
    middle: M,
    instruction: u64,
    request: u32,
}

/// Whether the logs now come through us. An older simulator has no callbacks.
pub fn attach(settings: &Settings) -> bool {
    static ATTACHED: OnceLock<bool> = OnceLock::new();
    static FUNCTIONS: [Symbol; 2] =
        [Symbol::new("DvcSetLogLevel\0"), Symbol::new("DvcAttachLogCallback\0")];
    type SetLevel = extern "C-unwind" fn(u32, u32, u32);
    type Attach = extern "C-unwind" fn(u32, *const ());
    let attach = || {
        let [set_level, attach] = [FUNCTIONS[0].address()?, FUNCTIONS[1].address()?];
        // SAFETY: these are the addresses of the functions with those names, so of these signatures.
        let (set_level, attach) = unsafe {
            (
                std::mem::transmute::<usize, SetLevel>(set_level),
                std::mem::transmute::<usize, Attach>(attach),
            )
        };
        set_level(LEVELS[0], LEVELS[1], LEVELS[2]);
        attach(STARTS.into(), on_instruction::<STARTS> as _);
        attach(ENDS.into(), on_instruction::<ENDS> as _);
        attach(CACHE.into(), on_cache as _);
        settings.transfers.then(|| attach(TRANSFERS.into(), on_transfer as _));
        Some(())
    };
    settings.streamed && *ATTACHED.get_or_init(|| attach().is_some())
}

/// Lines from now on belong to this profile; with 0, to none.
pub fn collect_for(profile: u32) {
    COLLECTING.store(profile, Release);
}

extern "C" fn on_instruction<const KIND: u16>(tick: u64, entry: In<Entry<Instruction>>) {
    publish(KIND, entry, |Instruction { decoded, executed, .. }, line| {
        write!(line, "[{tick}] ").ok()?;
        [text(decoded), b"  ", text(executed)]
            .iter()
            .for_each(|piece| line.extend_from_slice(piece));
        Some(())
    });
}

extern "C" fn on_cache(tick: u64, entry: In<Entry<Text>>) {
    publish(CACHE, entry, |operation, line| {
        (text(operation) == b"miss_read").then_some(())?;
        let Miss { address, size, kind, last, .. } = entry.cast::<Entry<Miss>>().get()?.rest;
        write!(line, "{tick}: icache read address is {address:#010x}, size is {size:#010x}, type:{kind}, last:{last}, status is MISS").ok()
    });
}

extern "C" fn on_transfer(tick: u64, entry: In<Entry<Text>>) {
    fn describe<M: Copy>(entry: In<Entry<Request<M>>>, line: &mut Vec<u8>) -> Option<()> {
        let Request { interface, size, instruction, request, .. } = entry.get()?.rest;
        line.extend(text(interface));
        write!(line, " size: {size}, instr_id: {instruction}, req_id: {request}").ok()
    }
    publish(TRANSFERS, entry, |operation, line| {
        write!(line, "{tick}: ").ok()?;
        match text(operation) {
            b"send_cmd" | b"recv_data" | b"recv_cmd_rsp" | b"recv_wr_data_rsp" => {
                describe::<[u64; 2]>(entry.cast(), line)
            }
            b"send_req" | b"send_data" | b"recv_rsp" => describe::<u32>(entry.cast(), line),
            _ => None,
        }
    });
}

/// The simulator's threads share one ring, which keeps each core's lines in their order.
fn publish<T: Copy>(
    kind: u16,
    entry: In<Entry<T>>,
    describe: impl FnOnce(T, &mut Vec<u8>) -> Option<()>,
) {
    let profile = COLLECTING.load(Acquire);
    shield(|| {
        let (Entry { core, unit, rest }, session) =
            (entry.get().filter(|_| profile != 0)?, session()?);
        let (mut line, log) = (Vec::with_capacity(256), LogName { core, unit: unit as u16, kind });
        describe(rest, &mut line)?;
        if !session.write_late(|writer| writer.push(&Record::LogLine { profile, log, line: &line }))
        {
            session.gap("lines of the simulator's logs were dropped, since kernscope did not keep up; --dump on keeps all");
        }
        Some(())
    });
}
