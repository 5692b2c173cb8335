//! The 950's timelines: of warps, from the probes' buffer, and of pipes and instructions, from the
//! driver's instruction channels. Times are cycles of the core.

use std::collections::BTreeMap;

use store::{Cell, Table};

use super::blocks::number_after;
use super::{Fields, address, table, text, whole};

const WARPS: usize = 64;
pub const WARP_SLOT_BYTES: usize = 16 + 16 * WARPS + 64;
const MAGIC: u64 = 0x5a5a_5a5a;

const PIPES: [&str; 7] = ["SCALAR", "VECTOR", "CUBE", "MTE1", "MTE2", "MTE3", "FIXP"];
/// A channel's word is a mark on a pipe, or with this kind, which pipes are busy.
const BUSY_PIPES: u64 = 15;
/// The probes put these marks at a kernel's end, to push the real ones out of the device.
const LAST_MARKS: [u64; 8] = [0xd88, 0xd99, 0xdaa, 0xdbb, 0xdcc, 0xddd, 0xdee, 0xdff];
/// In a mark: it is the edge of a region, it is its end, and it is an instruction's.
const REGION: u64 = 0x400;
const END: u64 = 0x800;
const INSTRUCTION: u64 = 0x600;

pub const COLUMNS: [&str; 6] = ["core", "track", "name", "start_cycles", "cycles", "address"];

/// On a pipe, with its start and its length.
type Span = (usize, String, u64, u64, Option<u64>);

/// Each core's times start with its first warp, since the cores' clocks are not in step.
pub fn warps(buffer: &[u8], slots: usize) -> Table {
    let slots = buffer.chunks_exact(WARP_SLOT_BYTES).take(slots).map(Fields);
    let rows = slots.filter(|slot| slot.get::<4>(0) == MAGIC).flat_map(|slot| {
        let core = format!("core{}.veccore{}", slot.get::<4>(8), slot.get::<4>(12));
        let times = (0..WARPS)
            .map(|warp| (warp, slot.get::<8>(16 + 16 * warp), slot.get::<8>(24 + 16 * warp)));
        let ran: Vec<_> = times.filter(|&(_, start, end)| 0 < start && start < end).collect();
        let first = ran.iter().map(|it| it.1).min().unwrap_or(0);
        ran.into_iter().map(move |(warp, start, end)| {
            let name = format!("Warp {warp}");
            [
                text(&core),
                text(&name),
                text(name),
                whole(start - first),
                whole(end - start),
                text(""),
            ]
        })
    });
    table("warp_timeline", COLUMNS, rows)
}

/// When each pipe was busy, with the kernel's own marks and regions.
pub fn pipes(channels: &[Vec<u8>]) -> Table {
    of_channels("pipe_timeline", channels, |words| {
        let (mut busy_since, mut regions, mut spans) =
            ([None; PIPES.len()], BTreeMap::new(), Vec::new());
        for (now, pipe, value) in words {
            let Some(pipe) = pipe else {
                for (pipe, since) in busy_since.iter_mut().enumerate() {
                    match value >> pipe & 1 {
                        0 => spans.extend(
                            since.take().map(|it| (pipe, PIPES[pipe].into(), it, now - it, None)),
                        ),
                        _ => _ = since.get_or_insert(now),
                    }
                }
                continue;
            };
            spans.push((pipe, format!("MarkStamp{value}"), now, 1, None));
            let (region, name) = ((pipe, value & (REGION - 1)), |number| format!("Region{number}"));
            match (value & REGION, value & END) {
                (0, _) => {}
                (_, 0) => _ = regions.insert(region, now),
                _ => spans.extend(
                    regions.remove(&region).map(|it| (pipe, name(region.1), it, now - it, None)),
                ),
            }
        }
        spans
    })
}

/// An instruction lies between two marks of the number that the compiler's map gives it.
pub fn instructions(channels: &[Vec<u8>], map: &str) -> Table {
    let entry = |line| {
        let field = |key| Some(str::split_once(line, key)?.1.split(',').next()?.trim());
        let pipe = PIPES
            .iter()
            .position(|it| Some(*it) == field("pipe=").map(str::to_uppercase).as_deref())?;
        Some((
            (pipe, field("region_id=")?.parse::<u64>().ok()?),
            (field("opcode=")?, number_after(line, ",pc=0x")),
        ))
    };
    let known: BTreeMap<_, _> = map.lines().filter_map(entry).collect();
    of_channels("instruction_timeline", channels, |words| {
        let (mut open, mut spans) = (BTreeMap::new(), Vec::new());
        for (now, pipe, mark) in words {
            let Some(pipe) = pipe.filter(|&it| it > 0 && mark & INSTRUCTION == INSTRUCTION) else {
                continue;
            };
            let start = *open.entry((pipe, mark)).or_insert(now);
            if start < now {
                let named = known.get(&(pipe, mark)).map(|it| (it.0.into(), it.1));
                let (name, pc) = named.unwrap_or((format!("Instr{mark}"), None));
                spans.push((pipe, name, start, now - start, pc));
                open.remove(&(pipe, mark));
            }
        }
        spans
    })
}

/// A time, the pipe of a mark or else `None`, and a value.
type Word = (u64, Option<usize>, u64);

fn of_channels(name: &str, channels: &[Vec<u8>], spans: impl Fn(Vec<Word>) -> Vec<Span>) -> Table {
    let rows = channels.iter().enumerate().flat_map(|(index, bytes)| {
        let core = format!("core{}.{}", index / 3, ["cubecore", "veccore0", "veccore1"][index % 3]);
        spans(words(bytes)).into_iter().map(move |(pipe, name, start, cycles, pc)| -> [Cell; 6] {
            [
                text(&core),
                text(PIPES[pipe]),
                text(name),
                whole(start),
                whole(cycles),
                pc.map_or(text(""), address),
            ]
        })
    });
    table(name, COLUMNS, rows)
}

/// Each has the cycles since the one before. Those from the probes' last marks on are left out.
fn words(bytes: &[u8]) -> Vec<Word> {
    let (mut now, mut words, mut ending) = (0, Vec::new(), None);
    for word in bytes.chunks_exact(4).map(Fields) {
        let (kind, value) = (word.get::<2>(2) >> 12, word.get::<2>(2) & 0xfff);
        let pipe = match kind {
            0..=5 => Some(kind as usize),
            10 => Some(6),
            BUSY_PIPES => None,
            _ => continue,
        };
        now += word.get::<2>(0);
        ending = match (pipe, LAST_MARKS.iter().position(|&it| it == value), ending) {
            (None, ..) => ending,
            (_, Some(0), _) => Some((words.len(), 1)),
            (_, Some(at), Some((start, next))) if at == next || next == LAST_MARKS.len() => {
                Some((start, next.max(at + 1)))
            }
            _ => None,
        };
        words.push((now, pipe, value));
    }
    words.truncate(ending.map_or(usize::MAX, |it| it.0));
    words
}
