//! What the rings carry. A record is a header word (kind, length, one 32-bit field) and a body.

/// Longer names and notes are cut.
pub const MAX_TEXT_BYTES: usize = 256 << 10;

/// Links a launch to its device time, which may come from another thread, and even first.
/// `stream` is unique in its process and implies the device. `task` may wrap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TaskKey {
    pub stream: u32,
    pub task: u32,
}

/// Work sizes. An unused dimension, or a local size left to the runtime, is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Grid {
    pub global: [u64; 3],
    pub local: [u32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// `profile` is 0 unless the launch was selected, and `scope` unless it is in some range.
    Kernel {
        kernel: u32,
        profile: u32,
        scope: u32,
        grid: Grid,
    },
    Transfer {
        kind: TransferKind,
        bytes: u64,
    },
}

macro_rules! coded {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$variant_doc])* $variant),* }

        impl $name {
            fn from_code(code: u32) -> Option<Self> {
                [$(Self::$variant),*].get(code as usize).copied()
            }
        }
    };
}

coded!(TransferKind { HostToDevice, DeviceToHost, DeviceToDevice, HostToHost, Fill, Map });
coded!(Runtime { OpenCl });
coded!(
    /// Why a task will never have a device time.
    NoTime {
        Failed,
        /// The driver gives none.
        Unavailable,
    }
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Record<'a> {
    /// The runtime accepted some work. Host times are `CLOCK_MONOTONIC` nanoseconds.
    Submitted {
        key: TaskKey,
        tid: u32,
        host_ns: u64,
        work: Work,
    },
    /// Nanoseconds on the device's clock.
    Timed {
        key: TaskKey,
        start: u64,
        end: u64,
    },
    Untimed {
        key: TaskKey,
        why: NoTime,
    },
    /// The clock of the stream's device read `device_ns` between two host times.
    Clock {
        stream: u32,
        device_ns: u64,
        host_before: u64,
        host_after: u64,
    },
    /// Definitions go through the shared ring, before any record that uses their id.
    Device {
        id: u32,
        runtime: Runtime,
        index: u32,
        name: &'a [u8],
    },
    /// `number` is what users call the stream.
    Stream {
        id: u32,
        device: u32,
        number: u32,
    },
    /// `binary` tells apart builds under one name.
    Kernel {
        id: u32,
        binary: u64,
        name: &'a [u8],
    },
    /// What ranges and marks are called: a domain, a NUL, and a message.
    Label {
        id: u32,
        text: &'a [u8],
    },
    /// A set of open ranges: those of the scope `outer`, and one more. Ids start at 1.
    Scope {
        id: u32,
        outer: u32,
        label: u32,
    },
    /// A range that has closed or, without an end, a mark.
    Range {
        label: u32,
        tid: u32,
        start_ns: u64,
        end_ns: Option<u64>,
    },
    /// Something that the user should be told.
    Note(&'a [u8]),
}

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
            Self::Clock { stream, device_ns, host_before, host_after } => {
                &[header(CLOCK, 4, *stream), *device_ns, *host_before, *host_after]
            }
            Self::Device { id, runtime, index, name } => {
                &with_text(DEVICE, *id, &[pair(*runtime as u32, *index)], name)
            }
            Self::Stream { id, device, number } => {
                &[header(STREAM, 2, *id), pair(*device, *number)]
            }
            Self::Kernel { id, binary, name } => &with_text(KERNEL, *id, &[*binary], name),
            Self::Label { id, text } => &with_text(LABEL, *id, &[], text),
            Self::Scope { id, outer, label } => &[header(SCOPE, 2, *id), pair(*outer, *label)],
            Self::Range { label, tid, start_ns, end_ns } => {
                &[header(RANGE, 4, *tid), u64::from(*label), *start_ns, end_ns.unwrap_or(0)]
            }
            Self::Note(text) => &with_text(NOTE, 0, &[], text),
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
            (KERNEL, &[binary, ref name @ ..]) => {
                Self::Kernel { id: field, binary, name: text(name)? }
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
            let records = [
                submitted(Work::Kernel { kernel: b, profile: 0, scope: 0, grid }),
                submitted(Work::Kernel { kernel: b, profile: a, scope: c, grid }),
                submitted(Work::Transfer { kind: TransferKind::Fill, bytes: z }),
                Record::Timed { key, start: x, end: y },
                Record::Untimed { key, why: NoTime::Unavailable },
                Record::Clock { stream: a, device_ns: x, host_before: y, host_after: z },
                Record::Device { id: a, runtime: Runtime::OpenCl, index: b, name: &name },
                Record::Stream { id: a, device: b, number: c },
                Record::Kernel { id: a, binary: x, name: &name },
                Record::Label { id: a, text: &name },
                Record::Scope { id: a, outer: b, label: c },
                Record::Range { label: a, tid: b, start_ns: x, end_ns: Some(y | 1) },
                Record::Range { label: a, tid: b, start_ns: x, end_ns: None },
                Record::Note(&name),
            ];
            let words: Vec<u64> = records.iter().flat_map(|record| record.encode(<[u64]>::to_vec)).collect();
            let mut rest = &words[..];
            for record in records {
                prop_assert_eq!(Record::decode(&mut rest), Some(record));
            }
            prop_assert!(rest.is_empty());
        }

        #[test]
        fn damaged_words_never_stall_the_decoder(kind in 0..16u8, length in 0..12usize, body: Vec<u64>) {
            let words = [&[header(kind, length, 0)][..], &body].concat();
            let mut rest = &words[..];
            prop_assert!(Record::decode(&mut rest).is_none() || rest.len() < words.len());
        }
    }
}
