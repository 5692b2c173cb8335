//! A record is a header word (kind, length, one 32-bit field) and a body.

use super::*;
use crate::ascend::simulator::LogName;

mod kind {
    pub const LAUNCH: u8 = 1;
    pub const TRANSFER: u8 = 2;
    pub const TIMED: u8 = 3;
    pub const UNTIMED: u8 = 4;
    pub const CLOCK: u8 = 5;
    pub const DEVICE: u8 = 6;
    pub const STREAM: u8 = 7;
    pub const KERNEL: u8 = 8;
    pub const NOTE: u8 = 9;
    pub const LABEL: u8 = 10;
    pub const SCOPE: u8 = 11;
    pub const RANGE: u8 = 12;
    pub const GAP: u8 = 13;
    pub const CALLED: u8 = 14;
    pub const REFUSED: u8 = 15;
    pub const RAN: u8 = 16;
    pub const NODE: u8 = 17;
    pub const BLOCKING: u8 = 18;
    pub const TASK_LOG: u8 = 19;
    pub const COUNTER: u8 = 20;
    pub const CHIP: u8 = 21;
    pub const LOG_LINE: u8 = 30;
}

impl<'a> Record<'a> {
    /// Lends the record's words to `sink`. Only those of varying length allocate.
    #[inline(always)]
    pub fn encode<T>(&self, sink: impl FnOnce(&[u64]) -> T) -> T {
        use kind::*;
        let task = |key: &TaskKey| pair(key.stream, key.task);
        let words: &[u64] = match self {
            Self::Submitted {
                key,
                tid,
                host_ns,
                work: Work::Kernel { kernel, profile, scope, grid },
            } => {
                let ([x, y, z], [i, j, k]) = (grid.global, grid.local);
                // Most launches can leave the last word off.
                let rare = pair(*profile, *scope);
                let length = 8 + usize::from(rare != 0);
                let (head, ids) = (header(LAUNCH, length, *tid), pair(*kernel, k));
                &[head, task(key), *host_ns, ids, pair(i, j), x, y, z, rare][..length]
            }
            Self::Submitted { key, tid, host_ns, work: Work::Transfer { kind, bytes } } => {
                &[header(TRANSFER, 5, *tid), task(key), *host_ns, *kind as u64, *bytes]
            }
            Self::Timed { key, start, end } => &[header(TIMED, 4, 0), task(key), *start, *end],
            Self::Untimed { key, why } => &[header(UNTIMED, 2, *why as u32), task(key)],
            Self::Called { id, tid, host_ns, scope, call } => {
                let (ids, more) = match *call {
                    Call::Launch { kernel, stream, profile } => {
                        (pair(kernel, stream), pair(0, profile))
                    }
                    Call::Graph => (0, 1),
                    Call::Other => (0, 2),
                    Call::Paused => (0, 3),
                };
                &[header(CALLED, 5, *tid), pair(*id, *scope), *host_ns, ids, more]
            }
            Self::Refused { id } => &[header(REFUSED, 1, *id)],
            Self::Ran { id, stream, work, start, end } => {
                &with_work(RAN, *id, [u64::from(*stream), *start, *end], work)
            }
            Self::Node { key, execution, tid, host_ns, work } => {
                let host_ns = host_ns << 1 | u64::from(execution.after_idle);
                &with_work(NODE, *tid, [task(key), task(&execution.key), host_ns], work)
            }
            Self::Blocking { stream, tid, start_ns, end_ns, work } => {
                &with_work(BLOCKING, *tid, [u64::from(*stream), *start_ns, *end_ns], work)
            }
            Self::TaskLog { device, read_ns, records } => {
                let head = header(TASK_LOG, 2 + records.as_flattened().len(), *device);
                &[&[head, *read_ns], records.as_flattened()].concat()
            }
            Self::Counter { device, ticks, host_before, host_after } => {
                &[header(COUNTER, 4, *device), *ticks, *host_before, *host_after]
            }
            Self::Chip { device, chip_code, counter_khz } => {
                &[header(CHIP, 2, *device), pair(u32::from(*chip_code), *counter_khz)]
            }
            Self::Clock { stream, device_ns, host_before, host_after } => {
                &[header(CLOCK, 4, *stream), *device_ns, *host_before, *host_after]
            }
            Self::Device { id, runtime, index, simulated, name } => {
                let fixed = [pair(*runtime as u32, *index), u64::from(*simulated)];
                &with_text(DEVICE, *id, &fixed, name)
            }
            Self::Stream { id, device, number } => {
                &[header(STREAM, 2, *id), pair(*device, *number)]
            }
            Self::Kernel { id, binary, matched, name } => {
                &with_text(KERNEL, *id, &[*binary, u64::from(*matched)], name)
            }
            Self::Label { id, text } => &with_text(LABEL, *id, &[], text),
            Self::Scope { id, outer, label } => &[header(SCOPE, 2, *id), pair(*outer, *label)],
            Self::Range { label, tid, start_ns, end_ns } => {
                &[header(RANGE, 4, *tid), u64::from(*label), *start_ns, end_ns.unwrap_or(0)]
            }
            Self::LogLine { profile, log, line } => {
                let log = pair(log.core, u32::from(log.unit) << 16 | u32::from(log.kind));
                &with_text(LOG_LINE, *profile, &[log], line)
            }
            Self::Note(text) => &with_text(NOTE, 0, &[], text),
            Self::Gap(text) => &with_text(GAP, 0, &[], text),
        };
        sink(words)
    }

    /// Takes one record off the front of `words`. `None` means that they are damaged.
    #[inline(always)]
    pub fn decode(words: &mut &'a [u64]) -> Option<Self> {
        use kind::*;
        let (head, field) = halves(*words.first()?);
        let (record, rest) = words.split_at_checked((head >> 8) as usize)?;
        *words = rest;
        let key = |word| {
            let (stream, task) = halves(word);
            TaskKey { stream, task }
        };
        Some(match (head as u8, record.get(1..)?) {
            (LAUNCH, &[task, host_ns, ids, local, x, y, z, ref rare @ ..]) => {
                let ((kernel, k), (i, j)) = (halves(ids), halves(local));
                let grid = Grid { global: [x, y, z], local: [i, j, k] };
                let (profile, scope) = halves(rare.first().copied().unwrap_or(0));
                let work = Work::Kernel { kernel, profile, scope, grid };
                Self::Submitted { key: key(task), tid: field, host_ns, work }
            }
            (TRANSFER, &[task, host_ns, kind, bytes]) => {
                let work = Work::Transfer { kind: TransferKind::from_code(kind as u32)?, bytes };
                Self::Submitted { key: key(task), tid: field, host_ns, work }
            }
            (TIMED, &[task, start, end]) => Self::Timed { key: key(task), start, end },
            (UNTIMED, &[task]) => Self::Untimed { key: key(task), why: NoTime::from_code(field)? },
            (CALLED, &[id, host_ns, ids, more]) => {
                let ((id, scope), (kernel, stream)) = (halves(id), halves(ids));
                let call = match halves(more) {
                    (0, profile) => Call::Launch { kernel, stream, profile },
                    (1, _) => Call::Graph,
                    (3, _) => Call::Paused,
                    _ => Call::Other,
                };
                Self::Called { id, tid: field, host_ns, scope, call }
            }
            (REFUSED, []) => Self::Refused { id: field },
            (RAN, &[stream, start, end, ref rest @ ..]) => {
                Self::Ran { id: field, stream: stream as u32, work: work(rest)?, start, end }
            }
            (NODE, &[task, execution, time, ref rest @ ..]) => {
                let execution = Execution { key: key(execution), after_idle: time & 1 != 0 };
                let (host_ns, work) = (time >> 1, work(rest)?);
                Self::Node { key: key(task), execution, tid: field, host_ns, work }
            }
            (BLOCKING, &[stream, start_ns, end_ns, ref rest @ ..]) => {
                let (stream, work) = (stream as u32, work(rest)?);
                Self::Blocking { stream, tid: field, start_ns, end_ns, work }
            }
            (TASK_LOG, &[read_ns, ref records @ ..]) => {
                Self::TaskLog { device: field, read_ns, records: records.as_chunks().0 }
            }
            (COUNTER, &[ticks, host_before, host_after]) => {
                Self::Counter { device: field, ticks, host_before, host_after }
            }
            (CHIP, &[chip]) => {
                let (chip_code, counter_khz) = halves(chip);
                Self::Chip { device: field, chip_code: chip_code as u8, counter_khz }
            }
            (CLOCK, &[device_ns, host_before, host_after]) => {
                Self::Clock { stream: field, device_ns, host_before, host_after }
            }
            (DEVICE, &[ids, simulated, ref name @ ..]) => {
                let (runtime, index) = halves(ids);
                let (runtime, simulated) = (Runtime::from_code(runtime)?, simulated != 0);
                Self::Device { id: field, runtime, index, simulated, name: text(name)? }
            }
            (STREAM, &[ids]) => {
                let (device, number) = halves(ids);
                Self::Stream { id: field, device, number }
            }
            (KERNEL, &[binary, matched, ref name @ ..]) => {
                Self::Kernel { id: field, binary, matched: matched != 0, name: text(name)? }
            }
            (LABEL, label) => Self::Label { id: field, text: text(label)? },
            (SCOPE, &[ids]) => {
                Self::Scope { id: field, outer: halves(ids).0, label: halves(ids).1 }
            }
            (RANGE, &[label, start_ns, end_ns]) => {
                let end_ns = (end_ns != 0).then_some(end_ns);
                Self::Range { label: label as u32, tid: field, start_ns, end_ns }
            }
            (LOG_LINE, &[log, ref line @ ..]) => {
                let (core, rest) = halves(log);
                let log = LogName { core, unit: (rest >> 16) as u16, kind: rest as u16 };
                Self::LogLine { profile: field, log, line: text(line)? }
            }
            (NOTE, note) => Self::Note(text(note)?),
            (GAP, why) => Self::Gap(text(why)?),
            _ => return None,
        })
    }
}

fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

fn halves(word: u64) -> (u32, u32) {
    (word as u32, (word >> 32) as u32)
}

fn header(kind: u8, words: usize, field: u32) -> u64 {
    pair(u32::from(kind) | (words as u32) << 8, field)
}

#[inline(always)]
fn with_work(kind: u8, field: u32, [a, b, c]: [u64; 3], work: &Work) -> [u64; 10] {
    let head = header(kind, 10, field);
    match *work {
        Work::Kernel { kernel, profile, scope, grid } => {
            let ([x, y, z], [i, j, k]) = (grid.global, grid.local);
            [head, a, b, c, pair(kernel, k), pair(profile, scope), pair(i, j), x, y, z]
        }
        Work::Transfer { kind, bytes } => [head, a, b, c, u64::MAX, kind as u64, bytes, 0, 0, 0],
    }
}

fn work(words: &[u64]) -> Option<Work> {
    Some(match *words {
        [u64::MAX, kind, bytes, ..] => {
            Work::Transfer { kind: TransferKind::from_code(kind as u32)?, bytes }
        }
        [ids, rare, local, x, y, z] => {
            let ((kernel, k), (profile, scope), (i, j)) =
                (halves(ids), halves(rare), halves(local));
            let grid = Grid { global: [x, y, z], local: [i, j, k] };
            Work::Kernel { kernel, profile, scope, grid }
        }
        _ => return None,
    })
}

fn with_text(kind: u8, field: u32, fixed: &[u64], text: &[u8]) -> Vec<u64> {
    let text = &text[..text.len().min(MAX_TEXT_BYTES)];
    let length = 2 + fixed.len() + text.len().div_ceil(8);
    let mut words = [&[header(kind, length, field)], fixed, &[text.len() as u64]].concat();
    words.resize(length, 0);
    bytemuck::cast_slice_mut(&mut words[2 + fixed.len()..])[..text.len()].copy_from_slice(text);
    words
}

fn text(words: &[u64]) -> Option<&[u8]> {
    let (&length, words) = words.split_first()?;
    bytemuck::cast_slice(words).get(..length as usize)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_kind_round_trips(small: [u32; 3], large: [u64; 3], name: Vec<u8>) {
            let ([a, b, c], [x, y, z]) = (small, large);
            let key = TaskKey { stream: a, task: b };
            let submitted = |work| Record::Submitted { key, tid: c, host_ns: y, work };
            let grid = Grid { global: large, local: small };
            let called = |call| Record::Called { id: a, tid: b, host_ns: x, scope: c, call };
            let ran = |work| Record::Ran { id: a, stream: b, work, start: x, end: y };
            let (logs, copy) = ([large, [z, y, x]], Work::Transfer { kind: TransferKind::Fill, bytes: z });
            let (execution, kernel) = (Execution { key, after_idle: a > b }, Work::Kernel { kernel: c, profile: a, scope: b, grid });
            let records = [
                Record::Node { key: TaskKey { stream: c, task: a }, execution, tid: b, host_ns: x >> 1, work: kernel },
                Record::Blocking { stream: a, tid: b, start_ns: x, end_ns: y, work: copy },
                Record::TaskLog { device: a, read_ns: x, records: &logs },
                Record::Counter { device: a, ticks: x, host_before: y, host_after: z },
                Record::Chip { device: a, chip_code: b as u8, counter_khz: c },
                submitted(Work::Kernel { kernel: b, profile: 0, scope: 0, grid }),
                submitted(Work::Kernel { kernel: b, profile: a, scope: c, grid }),
                submitted(Work::Transfer { kind: TransferKind::Fill, bytes: z }),
                Record::Timed { key, start: x, end: y },
                Record::Untimed { key, why: NoTime::Unavailable },
                Record::Clock { stream: a, device_ns: x, host_before: y, host_after: z },
                Record::Device { id: a, runtime: Runtime::OpenCl, index: b, simulated: b > c, name: &name },
                Record::Stream { id: a, device: b, number: c },
                Record::Kernel { id: a, binary: x, matched: b > c, name: &name },
                Record::Label { id: a, text: &name },
                Record::Scope { id: a, outer: b, label: c },
                Record::Range { label: a, tid: b, start_ns: x, end_ns: Some(y | 1) },
                Record::Range { label: a, tid: b, start_ns: x, end_ns: None },
                Record::LogLine { profile: a, log: LogName { core: b, unit: c as u16, kind: x as u16 }, line: &name },
                Record::Note(&name),
                Record::Gap(&name),
                called(Call::Launch { kernel: c, stream: b, profile: a }),
                called(Call::Graph),
                called(Call::Other),
                called(Call::Paused),
                Record::Refused { id: a },
                ran(Work::Kernel { kernel: c, profile: 0, scope: 0, grid }),
                ran(Work::Transfer { kind: TransferKind::Map, bytes: z }),
            ];
            let words: Vec<u64> = records.iter().flat_map(|record| record.encode(<[u64]>::to_vec)).collect();
            let mut rest = &words[..];
            for record in records {
                prop_assert_eq!(Record::decode(&mut rest), Some(record));
            }
            prop_assert!(rest.is_empty());
        }

        #[test]
        fn damaged_words_never_stall_the_decoder(kind in 0..24u8, length in 0..12usize, body: Vec<u64>) {
            let words = [&[header(kind, length, 0)][..], &body].concat();
            let mut rest = &words[..];
            prop_assert!(Record::decode(&mut rest).is_none() || rest.len() < words.len());
        }
    }
}
