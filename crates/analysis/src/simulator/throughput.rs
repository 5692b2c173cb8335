//! The bytes that pass to and from global memory in each microsecond, from the transfer engines' logs.
//!
//! The bus interface (`BRIF`, `BWIF`) logs each request with its size. The interface of a buffer
//! (`UB0WIF`, `L1RIF`) shows where the instruction's data goes to or comes from.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::grammar::Text;

pub const CHANNELS: [&str; 6] =
    ["GM_TO_UB", "GM_TO_L1", "GM_TO_TOTAL", "UB_TO_GM", "L1_TO_GM", "TOTAL_TO_GM"];

/// Bytes on each of the [`CHANNELS`], by microsecond.
pub type Throughput = BTreeMap<u64, [u64; 6]>;

/// Places in each half of [`CHANNELS`].
const UB: usize = 0;
const L1: usize = 1;
const TOTAL: usize = 2;

/// Takes the lines of one core's log.
#[derive(Default)]
pub struct TransferReader {
    /// By instruction and request.
    requests: HashMap<(u64, u64), Request>,
    /// By instruction: the buffer, and whether it is read.
    buffers: HashMap<u64, (usize, bool)>,
}

struct Request {
    last_tick: u64,
    bytes: u64,
    is_store: bool,
}

impl TransferReader {
    /// Lines about anything but an interface are passed over.
    pub fn line(&mut self, line: &[u8]) -> Option<()> {
        let mut text = Text(line);
        let tick = text.time_stamp()?;
        let path = text.0.split(|&byte| byte == b' ').next()?;
        let interface = path.rsplit(|&byte| byte == b'.').find_map(|it| it.strip_suffix(b"IF"))?;
        let (&direction, unit) = interface.split_last()?;
        let field = |key| Text(text.after(key)?.0.trim_ascii_start()).number();
        let instruction = field(" instr_id:")?;
        if unit == b"B" {
            let key = (instruction, field(" req_id:").or(field(" gid:"))?);
            let request = self.requests.entry(key).or_insert(Request {
                last_tick: 0,
                bytes: 0,
                is_store: direction == b'W',
            });
            request.last_tick = request.last_tick.max(tick);
            if request.bytes == 0 {
                request.bytes = field(" size:").unwrap_or(0);
            }
        } else {
            let buffer = if unit == b"L1" {
                L1
            } else if unit.starts_with(b"UB") {
                UB
            } else {
                TOTAL
            };
            self.buffers.entry(instruction).or_insert((buffer, direction != b'W'));
        }
        Some(())
    }

    /// A request counts in the microsecond of its last line.
    pub fn add_to(self, throughput: &mut Throughput, mhz: u32) {
        for ((instruction, _), request) in self.requests {
            let (buffer, is_store) =
                self.buffers.get(&instruction).copied().unwrap_or((TOTAL, request.is_store));
            let channels = throughput.entry(request.last_tick / u64::from(mhz)).or_default();
            for (place, bytes) in channels[3 * usize::from(is_store)..][..3].iter_mut().enumerate()
            {
                if place == buffer || place == TOTAL {
                    *bytes = bytes.saturating_add(request.bytes);
                }
            }
        }
    }
}
