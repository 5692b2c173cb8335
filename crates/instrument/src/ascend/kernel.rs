//! What the probes need to know of a kernel.

use object::{Object, ObjectSection};
use protocol::ascend::probes::Launch;
use protocol::ascend::{ASCEND_950, Family, without_mixed_suffix};

use super::Fields;

const VECTOR_MAGIC: u32 = 0x4141_5246;
const CUBE_MAGIC: u32 = 0x4149_4343;
/// In a kernel's metadata.
const KERNEL_TYPE: u64 = 1;

/// The probes' buffers have so many slots: vector, vector, cube, and so on.
pub const MOST_SLOTS: u64 = 108;

#[derive(Clone, Copy, PartialEq)]
pub enum Cores {
    Vector,
    Cube,
    Both,
}

pub struct Kernel {
    pub launch: Launch,
    pub cores: Cores,
    pub is_950: bool,
}

impl Kernel {
    pub fn new(launch: Launch) -> Self {
        let is_mixed = without_mixed_suffix(&launch.symbol) != launch.symbol;
        let cores = match (stated_type(&launch), launch.magic) {
            _ if is_mixed => Cores::Both,
            (Some(3 | 7), _) | (None, VECTOR_MAGIC) => Cores::Vector,
            (Some(2 | 6), _) | (None, CUBE_MAGIC) => Cores::Cube,
            _ => Cores::Both,
        };
        Self { cores, is_950: Family::of_soc(&launch.soc) == Some(&ASCEND_950), launch }
    }

    pub fn architecture(&self) -> String {
        let chip = if self.is_950 { "dav-c310" } else { "dav-c220" };
        let suffix = match self.cores {
            Cores::Vector => "-vec",
            Cores::Cube => "-cube",
            Cores::Both => "",
        };
        [chip, suffix].concat()
    }

    /// The probes let one slot more pass than there should be, so a large launch gets that too.
    pub fn slots(&self) -> u64 {
        let last = u64::from(self.launch.blocks.max(1)) - 1;
        let last = if self.cores == Cores::Vector { last + last / 2 } else { 3 * last + 2 };
        last.min(MOST_SLOTS) + 1
    }

    pub fn recorded_blocks(&self) -> u64 {
        let most = if self.cores == Cores::Vector { MOST_SLOTS / 3 * 2 } else { MOST_SLOTS / 3 };
        most.min(self.launch.blocks.into())
    }

    /// The block that writes to a slot.
    pub fn block_of(&self, slot: u64) -> u64 {
        if self.cores == Cores::Vector { slot - slot / 3 } else { slot / 3 }
    }

    /// Whether a function of the binary is this kernel, or one half of it.
    pub fn is_named(&self, function: &str) -> bool {
        without_mixed_suffix(function.as_bytes()) == without_mixed_suffix(&self.launch.symbol)
    }
}

/// Each entry of the metadata is a tag, a length and a value.
fn stated_type(launch: &Launch) -> Option<u64> {
    let file = object::File::parse(&launch.binary[..]).ok()?;
    let section = file.section_by_name_bytes(&[b".ascend.meta.", &launch.symbol[..]].concat())?;
    let mut entries = section.data().ok()?;
    while Fields(entries).get::<2>(0) != KERNEL_TYPE {
        entries = entries.get(4 + Fields(entries).get::<2>(2) as usize..)?;
    }
    Some(Fields(entries).get::<4>(4))
}
