//! What a process asks of the controller's instrumentation, as [`bulk`](crate::bulk) values.

use std::ffi::OsString;
use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};
pub use serde_bytes::ByteBuf as Bytes;

use crate::ascend::probes as ascend;
use crate::bulk::Block;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProbeSettings {
    /// Whether replays get instrumented passes.
    pub instrument: bool,
    /// Whether builds that succeed are reported too.
    pub keep_builds: bool,
    /// Whether an Ascend kernel's own timestamps are collected.
    pub stamps: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// The program has compiled something.
    Built(RuntimeBuild),
    /// The program is about to compile this for a device.
    BuildingOpenCl(OpenClPlace, Unit),
    /// Answered by the arguments that are samplers, or by `None` if it cannot be instrumented.
    PlanOpenCl {
        profile: u32,
        launch: OpenClLaunch,
    },
    RunOpenCl {
        profile: u32,
        capture: Capture,
    },
    /// Answered by its passes. It is an error if the launch cannot be given another argument.
    PlanAscend {
        profile: u32,
        launch: Result<ascend::Launch, String>,
    },
    RanAscend {
        profile: u32,
        results: Vec<Result<ascend::PassResult, String>>,
    },
    GaveUp {
        profile: u32,
        why: String,
    },
}

/// What a compiler was given in one call.
#[derive(Clone, Default, Hash, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    pub form: Form,
    pub code: Bytes,
    /// One string for OpenCL, and a word each for aclrtc.
    pub options: Vec<OsString>,
    /// Each with the name by which it is included.
    pub headers: Vec<(OsString, Bytes)>,
    /// The process's working directory at the time.
    pub directory: OsString,
}

#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    #[default]
    Source,
    SpirV,
    /// LLVM bitcode, for `cl_khr_spir`.
    Spir,
    /// The device's own.
    Binary,
}

#[derive(Serialize, Deserialize)]
pub struct RuntimeBuild {
    pub call: BuildCall,
    pub units: Vec<Unit>,
    /// What the call returned.
    pub status: i32,
    pub elapsed: Duration,
    pub log: Bytes,
    /// Empty if there is none yet.
    pub output: Bytes,
    /// The variables that choose and steer the compiler.
    pub environment: Vec<(OsString, OsString)>,
}

#[derive(Serialize, Deserialize)]
pub enum BuildCall {
    /// Each with the device's index.
    Build(u32),
    Compile(u32),
    Link(u32, OsString),
    Aclrtc {
        name: OsString,
        name_expressions: Vec<OsString>,
    },
}

#[derive(Serialize, Deserialize)]
pub struct OpenClLaunch {
    pub kernel: String,
    /// Several if its program was linked.
    pub units: Vec<Unit>,
    pub device: OpenClDevice,
    pub global: Vec<usize>,
    /// Each is empty if the program gave none.
    pub offset: Vec<usize>,
    pub local: Vec<usize>,
    /// For each argument, the bytes from its pointer on; 0 for other arguments.
    pub argument_bytes: Vec<u64>,
}

#[derive(Clone, Hash, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenClDevice {
    pub name: String,
    pub driver: String,
    pub compute_units: u32,
    /// `CL_DEVICE_VERSION`.
    pub version: String,
    /// Extensions and OpenCL C features, split by blanks.
    pub features: String,
    pub il_versions: String,
    pub address_bits: u32,
    pub has_images: bool,
}

impl OpenClLaunch {
    pub fn items(&self) -> u64 {
        self.global.iter().map(|&size| size as u64).product()
    }
}

/// What it takes to open a device in another process.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenClPlace {
    /// The program's OpenCL loader.
    pub library: OsString,
    pub environment: Vec<(OsString, OsString)>,
    pub device: u32,
}

/// What it takes to make a planned launch in another process, and to check its output.
#[derive(Serialize, Deserialize)]
pub struct Capture {
    pub place: OpenClPlace,
    pub arguments: Vec<Given>,
    pub memories: Vec<Memory>,
}

#[derive(Serialize, Deserialize)]
pub enum Given {
    Value(Vec<u8>),
    /// Local memory, or a null buffer.
    SizeOnly(usize),
    /// One of the capture's, or a part of it.
    Memory(usize, Option<Range<usize>>),
    Svm(usize),
    /// Whether it is normalised, its addressing mode and its filter mode.
    Sampler([u32; 3]),
}

#[derive(Serialize, Deserialize)]
pub struct Memory {
    pub shape: Shape,
    pub bytes: usize,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Shape {
    Buffer,
    Image(ImageShape),
    /// SVM or an Ascend allocation, with its address in the program.
    Address(usize),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ImageShape {
    pub format: [u32; 2],
    pub kind: u32,
    /// Width, height, depth and array size.
    pub sizes: [usize; 4],
    pub region: [usize; 3],
}

/// Some of a memory's contents, before and after a plain pass.
#[derive(Serialize, Deserialize)]
pub struct Piece {
    pub offset: usize,
    pub before: Block,
    pub after: Block,
}

impl Memory {
    /// Those of the piece at that place among its pieces.
    pub fn bytes_of(&self, index: usize) -> Range<usize> {
        self.pieces[index].offset..self.pieces.get(index + 1).map_or(self.bytes, |it| it.offset)
    }
}
