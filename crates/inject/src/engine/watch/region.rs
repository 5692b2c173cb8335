//! The memory that is watched, and the arguments that can reach it.

use std::ops::Range;

use crate::engine::Declined;

#[derive(Clone, PartialEq)]
pub struct Region {
    /// The runtime's object that `bytes` are offsets into, or 0 if they are addresses.
    pub object: usize,
    pub bytes: Range<u64>,
    pub is_image: bool,
}

/// An argument that refers to memory.
pub struct Pointer {
    pub argument: u32,
    /// As far as it may reach.
    pub region: Region,
    /// Whether the runtime knows where it ends. If not, it only vouches for where it starts.
    pub is_bounded: bool,
}

/// What the program gave `kernscope_watch`.
pub struct Registration {
    pub memory: usize,
    pub offset: u64,
    pub bytes: u64,
    pub name: String,
}

impl Region {
    pub fn len(&self) -> usize {
        (self.bytes.end - self.bytes.start) as usize
    }

    /// The part that a registration names. With 0 bytes, that goes on to the end.
    pub fn part(
        &self,
        &Registration { offset, bytes, .. }: &Registration,
    ) -> Result<Self, Declined> {
        let start = self.bytes.start.saturating_add(offset);
        let end = if bytes == 0 { self.bytes.end } else { start.saturating_add(bytes) };
        let part = Self { bytes: start..end, ..self.clone() };
        match part {
            _ if start >= end || end > self.bytes.end => {
                Err(format!("it does not lie within the {} bytes of its memory", self.len()))
            }
            part if part.is_image && part != *self => Err("an image is watched whole".into()),
            part => Ok(part),
        }
    }
}

impl Pointer {
    pub(super) fn covers(&self, watched: &Region) -> bool {
        let Range { start, end } = self.region.bytes;
        let end = if self.is_bounded { end } else { start + 1 };
        self.region.object == watched.object
            && start < watched.bytes.end
            && watched.bytes.start < end
    }
}
