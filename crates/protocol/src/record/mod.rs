//! What the rings carry.

mod codec;

use crate::ascend::TASK_LOG_WORDS;

/// Longer names and notes are cut.
pub const MAX_TEXT_BYTES: usize = 256 << 10;

/// Links a launch to its device time, which may come from another thread, and even first.
/// `stream` is unique in its process and implies the device. `task` may wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TaskKey {
    pub stream: u32,
    pub task: u32,
}

/// One run of a graph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Execution {
    /// The task that starts it, on the program's stream. That is `u32::MAX` if it is not known.
    pub key: TaskKey,
    /// Whether all earlier work on that stream was over.
    pub after_idle: bool,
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

impl Work {
    /// 0 for a kernel.
    #[inline(always)]
    pub fn bytes(self) -> u64 {
        if let Self::Transfer { bytes, .. } = self { bytes } else { 0 }
    }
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
coded!(Runtime { OpenCl, Cuda, Ascend });
coded!(
    /// Why a task will never have a device time.
    NoTime {
        Failed,
        /// The driver gives none.
        Unavailable,
    }
);

/// What a call hands to the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    /// The kernel and stream stand in if the task is never reported.
    Launch {
        kernel: u32,
        stream: u32,
        profile: u32,
    },
    Graph,
    /// Any number of tasks, such as the pieces of a copy.
    Other,
    /// The same while recording is paused. Its tasks are left out.
    Paused,
}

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
    /// One execution of a graph's task, whose key is the same each time.
    Node {
        key: TaskKey,
        execution: Execution,
        tid: u32,
        host_ns: u64,
        work: Work,
    },
    /// A copy that was over when its call returned. Both times are the host's.
    Blocking {
        stream: u32,
        tid: u32,
        start_ns: u64,
        end_ns: u64,
        work: Work,
    },
    /// The leading words of records of an Ascend task log, which were read before `read_ns`.
    /// They go through the late ring.
    TaskLog {
        device: u32,
        read_ns: u64,
        records: &'a [[u64; TASK_LOG_WORDS]],
    },
    /// An Ascend device's counter read `ticks` between two host times. This goes there too.
    Counter {
        device: u32,
        ticks: u64,
        host_before: u64,
        host_after: u64,
    },
    /// For a runtime that itself reports what ran: a call begins. `id` may wrap.
    Called {
        id: u32,
        tid: u32,
        host_ns: u64,
        scope: u32,
        call: Call,
    },
    /// That call has failed.
    Refused {
        id: u32,
    },
    /// A task of the call `id` is over. It goes through the late ring. 0 is an unknown time.
    Ran {
        id: u32,
        stream: u32,
        work: Work,
        start: u64,
        end: u64,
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
        simulated: bool,
        name: &'a [u8],
    },
    /// The device's times will come as a task log of this family.
    Chip {
        device: u32,
        chip_code: u8,
        counter_khz: u32,
    },
    /// `number` is what users call the stream.
    Stream {
        id: u32,
        device: u32,
        number: u32,
    },
    /// `binary` tells apart builds under one name. `matched`: `--kernel-name` admits it.
    Kernel {
        id: u32,
        binary: u64,
        matched: bool,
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
    /// A line of a log of Ascend's simulator. It goes through the late ring.
    LogLine {
        profile: u32,
        log: crate::ascend::simulator::LogName,
        line: &'a [u8],
    },
    /// Something that the user should be told.
    Note(&'a [u8]),
    /// Why some of the program's work cannot be recorded, through no failure of ours.
    Gap(&'a [u8]),
}
