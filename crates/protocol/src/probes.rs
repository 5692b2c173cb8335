//! What a process asks of the controller's instrumentation, as [`bulk`](crate::bulk) values.

use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Serialize};
pub use serde_bytes::ByteBuf as Bytes;

/// How long a process waits for a job, which may run several tools and plugins.
pub const PATIENCE: Duration = Duration::from_secs(900);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProbeSettings {
    /// Whether replays get instrumented passes.
    pub instrument: bool,
    /// Whether builds that succeed are reported too.
    pub keep_builds: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// The program has compiled something.
    Built(RuntimeBuild),
    /// Answered by a [`Plan`].
    PlanOpenCl { profile: u32, launch: OpenClLaunch },
    /// What came of each pass of the plan.
    Results { profile: u32, passes: Vec<Result<PassResult, String>> },
    /// What came of a plan's wish for them.
    Ceilings { profile: u32, measured: Result<Ceilings, String> },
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
    pub items: u64,
    /// Absent where the driver chooses.
    pub groups: Option<u64>,
    /// For each argument, the bytes from its pointer on; 0 for other arguments.
    pub argument_bytes: Vec<u64>,
}

#[derive(Clone, Hash, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenClDevice {
    /// Changes with anything that changes its speed: model, driver, compute units.
    pub identity: String,
    /// `CL_DEVICE_VERSION`.
    pub version: String,
    /// Extensions and OpenCL C features, split by blanks.
    pub features: String,
    pub il_versions: String,
    pub address_bits: u32,
    pub has_images: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Plan {
    pub passes: Vec<Pass>,
    pub wants_ceilings: bool,
}

/// The launch once more, with another binary and a buffer as an extra argument.
#[derive(Serialize, Deserialize)]
pub struct Pass {
    pub form: Form,
    pub binary: Bytes,
    pub options: String,
    /// The buffer's start. The rest is zero.
    pub header: Vec<u64>,
    pub buffer_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct PassResult {
    pub duration_ns: u64,
    pub buffer: Bytes,
}

/// The best rates that a device reached, per second.
#[derive(Default, Serialize, Deserialize)]
pub struct Ceilings {
    /// By type.
    pub operations: Vec<(String, f64)>,
    pub cache_bytes: f64,
    /// By the size of the data.
    pub memory_bytes: Vec<(u64, f64)>,
}
