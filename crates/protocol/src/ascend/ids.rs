//! Stream and task ids. For mixed kernels and collectives the runtime exchanges some of their bits
//! before the device sees them.

use serde::{Deserialize, Serialize};

/// A task, as far as the device tells tasks apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TaskId {
    /// 0 where the device logs a serial and no stream.
    pub stream: u32,
    /// The low 16 bits of the host's id, or the whole serial.
    pub task: u32,
}

/// Which exchange the runtime uses. It is `Expanded` where the firmware has software queues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum IdMode {
    #[default]
    Normal,
    Expanded,
}

/// The ids as a record holds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LoggedIds {
    /// Two fields whose bits may be exchanged.
    Packed {
        stream: u16,
        task: u16,
    },
    /// The fields of an SQE that expanded mode never exchanges, though it may mark them.
    Marked {
        stream: u16,
        task: u16,
    },
    Plain {
        stream: u32,
        task: u16,
    },
    Serial(u32),
}

const HIGH_TASK_BITS_IN_STREAM: u16 = 1 << 12;
const LOW_12_BITS_EXCHANGED: u16 = 1 << 13;
const LOW_15_BITS_EXCHANGED: u16 = 1 << 15;

impl LoggedIds {
    #[inline]
    pub fn decode(self, mode: IdMode) -> TaskId {
        let (stream, task) = match (self, mode) {
            (Self::Serial(task), _) => return TaskId { stream: 0, task },
            (Self::Plain { stream, task }, _) => return TaskId { stream, task: task.into() },
            (Self::Packed { stream, task } | Self::Marked { stream, task }, IdMode::Normal) => {
                if stream & HIGH_TASK_BITS_IN_STREAM != 0 {
                    (stream & 0x7ff, task & 0x1fff | stream & 0xe000)
                } else if stream & LOW_12_BITS_EXCHANGED != 0 {
                    (task & 0xfff, stream & 0xfff | task & 0xf000)
                } else {
                    (stream & 0x7ff, task)
                }
            }
            (Self::Packed { stream, task }, _) if stream & LOW_15_BITS_EXCHANGED != 0 => {
                (task & 0x7fff, stream & 0x7fff | task & 0x8000)
            }
            (Self::Packed { stream, task } | Self::Marked { stream, task }, _) => {
                (stream & 0x7fff, task)
            }
        };
        TaskId { stream: stream.into(), task: task.into() }
    }

    /// Whether these are the ids of `host`, a task as the runtime names it, in either mode. The
    /// runtime does not always announce expanded mode, so a known task is best looked for like this.
    pub fn names(self, host: TaskId) -> bool {
        let logged = match self {
            Self::Serial(_) => TaskId { stream: 0, task: host.task },
            _ => TaskId { stream: host.stream, task: host.task & 0xffff },
        };
        [IdMode::Normal, IdMode::Expanded].into_iter().any(|mode| self.decode(mode) == logged)
    }
}
