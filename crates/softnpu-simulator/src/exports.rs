//! What the library exports: the simulator's logging calls, and the driver's way in.

use std::ffi::{CString, c_char, c_void};
use std::path::PathBuf;
use std::sync::Mutex;
use std::{env, fs};

use crate::files::{Dialect, Files};
use crate::program::Place;
use crate::schedule::{self, CACHE_LINE_BYTES, Event, Record};

const LEVEL_OFF: u32 = 6;
/// Further blocks are not simulated.
const MOST_BLOCKS: u32 = 24;

/// It is given a tick, and the entry of its kind of log.
type Callback = unsafe extern "C" fn(u64, *const c_void);

struct Simulator {
    now: u64,
    is_silent: bool,
    files: Option<Files>,
    /// For starts, ends, transfers and the instruction cache.
    callbacks: [Option<Callback>; 4],
}

static SIMULATOR: Mutex<Simulator> =
    Mutex::new(Simulator { now: 1000, is_silent: false, files: None, callbacks: [None; 4] });

/// Every entry starts with the core and the sub-core.
#[repr(C)]
struct Entry<T>(u32, u32, T);

#[repr(C)]
struct InstructionEntry {
    pc: u64,
    decoded: *const c_char,
    executed: *const c_char,
}

#[repr(C)]
struct MissEntry {
    operation: *const c_char,
    address: u64,
    size: u32,
    kind: u32,
    last: u8,
}

/// `M` is what the bus's and a buffer's entries differ in.
#[repr(C)]
struct RequestEntry<M> {
    operation: *const c_char,
    interface: *const c_char,
    port: u32,
    address: u64,
    size: u64,
    middle: M,
    instruction: u64,
    request: u32,
}

#[unsafe(export_name = "DvcSetLogLevel")]
extern "C" fn set_log_level(file: u32, _screen: u32, _flush: u32) {
    SIMULATOR.lock().unwrap().is_silent = file >= LEVEL_OFF;
}

#[unsafe(export_name = "DvcAttachLogCallback")]
extern "C" fn attach_log_callback(kind: u32, callback: Option<Callback>) {
    SIMULATOR.lock().unwrap().callbacks[kind as usize] = callback;
}

/// Bit 0 of `units` is the cube core, and bits 1 and 2 are the vector cores. `chip` is 910, 950 or 310.
#[unsafe(no_mangle)]
extern "C" fn softnpu_simulate(chip: u32, code: u64, units: u32, blocks: u32, ns: u64) {
    let simulator = &mut *SIMULATOR.lock().unwrap();
    let (dialect, units) = match chip {
        950 => (Dialect::Ascend950, units),
        310 => (Dialect::Ascend310P, 1 << units.trailing_zeros()),
        _ => (Dialect::Ascend910B, units),
    };
    let folder = |name| PathBuf::from(env::var_os(name).unwrap_or(".".into()));
    let files =
        simulator.files.get_or_insert_with(|| Files::new(folder("CAMODEL_LOG_PATH"), dialect));
    let config = fs::read_to_string(folder("CAMODEL_CONFIG_PATH").join("pem_config_cloud.toml"));
    let logs_transfers =
        dialect == Dialect::Ascend950 || config.is_ok_and(|it| it.contains("\"mte_log\""));
    let start = simulator.now;
    for block in 0..blocks.min(MOST_BLOCKS) {
        for unit in (0..3).filter(|unit| units >> unit & 1 == 1) {
            let place = Place { block, unit };
            // The vector half of a mixed kernel has code of its own.
            let code = code + if units & 1 == 1 && unit > 0 { 1 << 16 } else { 0 };
            for record in schedule::run(place, code, (ns as usize / 10).clamp(100, 100_000), start)
            {
                simulator.now = simulator.now.max(record.tick + 1);
                if logs_transfers || !matches!(record.event, Event::Request { .. }) {
                    call_back(&simulator.callbacks, place, &record);
                    if !simulator.is_silent {
                        files
                            .write(place, &record)
                            .expect("the stand-in simulator writes its logs");
                    }
                }
            }
        }
    }
    files.flush().expect("the stand-in simulator writes its logs");
}

fn call_back(
    callbacks: &[Option<Callback>; 4],
    place: Place,
    &Record { tick, address, ref event }: &Record,
) {
    fn call<T>(callback: Option<Callback>, tick: u64, entry: Entry<T>) {
        // SAFETY: it was attached for this kind of entry, whose strings outlive the call.
        callback.inspect(|callback| unsafe { callback(tick, (&raw const entry).cast()) });
    }
    let (core, text) =
        (place.physical_core(), |text: &str| CString::new(text).expect("it has no NUL"));
    match *event {
        Event::Start(ref it) | Event::End(ref it) => {
            let (decoded, executed) = (text(&it.decoded(address, "")), text(&it.operands));
            let entry = InstructionEntry {
                pc: address,
                decoded: decoded.as_ptr(),
                executed: executed.as_ptr(),
            };
            call(
                callbacks[usize::from(matches!(event, Event::End(_)))],
                tick,
                Entry(core, place.unit, entry),
            );
        }
        Event::Request { interface, bytes: size, serial: instruction } => {
            let (name, request) = (text(interface), place.unit);
            let (interface, port) = (name.as_ptr(), 0);
            if name.as_bytes().starts_with(b"B") {
                let entry = RequestEntry {
                    operation: c"send_cmd".as_ptr(),
                    interface,
                    port,
                    address,
                    size,
                    middle: [0u64; 2],
                    instruction,
                    request,
                };
                call(callbacks[2], tick, Entry(core, 0, entry));
            } else {
                let entry = RequestEntry {
                    operation: c"send_req".as_ptr(),
                    interface,
                    port,
                    address,
                    size,
                    middle: 0u32,
                    instruction,
                    request,
                };
                call(callbacks[2], tick, Entry(core, 0, entry));
            }
        }
        Event::Miss | Event::Fetch => {
            let operation =
                if let Event::Miss = event { c"miss_read" } else { c"fetch_req" }.as_ptr();
            let entry = MissEntry { operation, address, size: CACHE_LINE_BYTES, kind: 1, last: 0 };
            call(callbacks[3], tick, Entry(core, place.unit, entry));
        }
        Event::Issue => {}
    }
}
