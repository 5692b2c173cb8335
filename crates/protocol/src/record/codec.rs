//! A record is a header word (kind, length, one 32-bit field) and a body.

use super::*;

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
    pub const KERNEL_RAN: u8 = 16;
    pub const TRANSFER_RAN: u8 = 17;
}

impl<'a> Record<'a> {
    /// Lends the record's words to `sink`. Only records with text allocate.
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
                };
                &[header(CALLED, 5, *tid), pair(*id, *scope), *host_ns, ids, more]
            }
            Self::Refused { id } => &[header(REFUSED, 1, *id)],
            Self::Ran { id, stream, work: Work::Kernel { kernel, grid, .. }, start, end } => {
                let ([x, y, z], [i, j, k]) = (grid.global, grid.local);
                let (head, ids) = (header(KERNEL_RAN, 9, *id), pair(*stream, *kernel));
                &[head, ids, *start, *end, pair(i, j), k.into(), x, y, z]
            }
            Self::Ran { id, stream, work: Work::Transfer { kind, bytes }, start, end } => {
                &[header(TRANSFER_RAN, 5, *id), pair(*stream, *kind as u32), *start, *end, *bytes]
            }
            Self::Clock { stream, device_ns, host_before, host_after } => {
                &[header(CLOCK, 4, *stream), *device_ns, *host_before, *host_after]
            }
            Self::Device { id, runtime, index, name } => {
                &with_text(DEVICE, *id, &[pair(*runtime as u32, *index)], name)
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
                    _ => Call::Other,
                };
                Self::Called { id, tid: field, host_ns, scope, call }
            }
            (REFUSED, []) => Self::Refused { id: field },
            (KERNEL_RAN, &[ids, start, end, local, k, x, y, z]) => {
                let ((stream, kernel), (i, j)) = (halves(ids), halves(local));
                let grid = Grid { global: [x, y, z], local: [i, j, k as u32] };
                let work = Work::Kernel { kernel, profile: 0, scope: 0, grid };
                Self::Ran { id: field, stream, work, start, end }
            }
            (TRANSFER_RAN, &[ids, start, end, bytes]) => {
                let (stream, kind) = halves(ids);
                let work = Work::Transfer { kind: TransferKind::from_code(kind)?, bytes };
                Self::Ran { id: field, stream, work, start, end }
            }
            (CLOCK, &[device_ns, host_before, host_after]) => {
                Self::Clock { stream: field, device_ns, host_before, host_after }
            }
            (DEVICE, &[ids, ref name @ ..]) => {
                let (runtime, index) = halves(ids);
                let runtime = Runtime::from_code(runtime)?;
                Self::Device { id: field, runtime, index, name: text(name)? }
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
            let records = [
                submitted(Work::Kernel { kernel: b, profile: 0, scope: 0, grid }),
                submitted(Work::Kernel { kernel: b, profile: a, scope: c, grid }),
                submitted(Work::Transfer { kind: TransferKind::Fill, bytes: z }),
                Record::Timed { key, start: x, end: y },
                Record::Untimed { key, why: NoTime::Unavailable },
                Record::Clock { stream: a, device_ns: x, host_before: y, host_after: z },
                Record::Device { id: a, runtime: Runtime::OpenCl, index: b, name: &name },
                Record::Stream { id: a, device: b, number: c },
                Record::Kernel { id: a, binary: x, matched: b > c, name: &name },
                Record::Label { id: a, text: &name },
                Record::Scope { id: a, outer: b, label: c },
                Record::Range { label: a, tid: b, start_ns: x, end_ns: Some(y | 1) },
                Record::Range { label: a, tid: b, start_ns: x, end_ns: None },
                Record::Note(&name),
                Record::Gap(&name),
                called(Call::Launch { kernel: c, stream: b, profile: a }),
                called(Call::Graph),
                called(Call::Other),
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
