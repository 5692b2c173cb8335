//! A launch as data. It is stored as JSON, so the serialised names are a stored format.

use serde::{Deserialize, Serialize};

use crate::bulk::Block;
use crate::probes::{Bytes, Given, Memory, OpenClLaunch};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wanted {
    /// Enough to run it again.
    Input,
    /// And to check what comes of that.
    InputAndOutput,
}

#[derive(Serialize, Deserialize)]
pub struct Capture {
    pub launch: Launch,
    /// All that it can reach.
    pub memories: Vec<Memory>,
}

#[derive(Serialize, Deserialize)]
pub enum Launch {
    OpenCl(OpenCl),
    Ascend(Ascend),
}

#[derive(Serialize, Deserialize)]
pub struct OpenCl {
    pub launch: OpenClLaunch,
    pub device: u32,
    pub arguments: Vec<Given>,
    /// The device's own, for a source that includes other files.
    pub binary: Option<Bytes>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ascend {
    pub kernel: String,
    pub binary: Bytes,
    pub soc: String,
    pub has_cube_code: bool,
    pub has_vector_code: bool,
    pub blocks: u32,
    pub arguments: Vec<u8>,
    /// Two offsets into the arguments: at the first goes the device's address of the second.
    pub placeholders: Vec<[u32; 2]>,
    /// What the cores of a mixed kernel meet through.
    pub ffts_address: Option<u64>,
    /// The addresses of the parts of its memory that may hold addresses.
    pub tables: Vec<Block>,
}

impl Launch {
    pub fn kernel(&self) -> &str {
        match self {
            Self::OpenCl(it) => &it.launch.kernel,
            Self::Ascend(it) => &it.kernel,
        }
    }
}

impl Ascend {
    /// The kind of binary, as CANN and `--config` files name it.
    pub fn magic(&self) -> &'static str {
        match (self.has_cube_code, self.has_vector_code) {
            (true, false) => "RT_DEV_BINARY_MAGIC_ELF_AICUBE",
            (false, true) => "RT_DEV_BINARY_MAGIC_ELF_AIVEC",
            _ => "RT_DEV_BINARY_MAGIC_ELF",
        }
    }
}
