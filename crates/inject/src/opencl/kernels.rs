//! Links a kernel's handle to its name and its build.

use std::hash::Hasher;
use std::sync::Mutex;

use foldhash::HashMap;
use twox_hash::XxHash64;

use super::api::{BuildOf, Query};
use super::types::*;
use crate::host::cache::{Cache, Epoch};
use crate::host::fork::PerProcess;
use crate::host::lock;
use crate::session::{self, Session};

static EPOCH: Epoch = Epoch::new();
static BUILDS: PerProcess<Mutex<HashMap<Program, u64>>> = PerProcess::new();

thread_local! {
    static KERNELS: Cache<Kernel, &'static session::Kernel> = const { Cache::new() };
}

/// A new kernel may have the handle of an old one.
pub fn created() {
    EPOCH.advance();
}

#[inline(always)]
pub fn identify(session: &Session, kernel: Kernel) -> Option<&'static session::Kernel> {
    let find = || {
        let build = kernel.get(cl::CL_KERNEL_PROGRAM).map_or(0, build_id);
        session.kernel(&kernel.text(cl::CL_KERNEL_FUNCTION_NAME)?, build)
    };
    Cache::with(&KERNELS, &EPOCH, kernel, find, |&known| known)
}

/// The program has new contents, or is new with an old handle.
pub fn rebuilt(program: Program) {
    lock(BUILDS.get()).remove(&program);
}

/// A linked program has no source, and asking for its binary can cost a compilation.
pub fn linked(program: Program, inputs: impl Iterator<Item = Program>, options: &[u8]) {
    let mut hasher = XxHash64::with_seed(0);
    inputs.for_each(|input| hasher.write_u64(build_id(input)));
    hasher.write(options);
    lock(BUILDS.get()).insert(program, hasher.finish());
}

/// Autotuners build one source with many options, and many sources with one kernel name.
fn build_id(program: Program) -> u64 {
    if let Some(&known) = lock(BUILDS.get()).get(&program) {
        return known;
    }
    let code = [cl::CL_PROGRAM_SOURCE, cl::CL_PROGRAM_IL]
        .into_iter()
        .find_map(|what| program.list::<u8>(what).filter(|code| code.len() > 1))
        .unwrap_or_else(|| binaries(program).concat());
    let id = XxHash64::oneshot(XxHash64::oneshot(0, &code), &build_options(program));
    lock(BUILDS.get()).insert(program, id);
    id
}

pub fn build_options(program: Program) -> Vec<u8> {
    let devices = program.list(cl::CL_PROGRAM_DEVICES).unwrap_or_default();
    let options = |device| BuildOf(program, device).text(cl::CL_PROGRAM_BUILD_OPTIONS);
    devices.into_iter().filter_map(options).flatten().collect()
}

/// One for each device that the program is built for.
pub fn binaries(program: Program) -> Vec<Vec<u8>> {
    let sizes: Vec<usize> = program.list(cl::CL_PROGRAM_BINARY_SIZES).unwrap_or_default();
    let mut binaries: Vec<_> = sizes.into_iter().map(|size| vec![0; size]).collect();
    let mut places: Vec<_> = (binaries.iter_mut())
        .map(|binary| if binary.is_empty() { Out::NULL } else { Out::<u8>::of_slice(binary) })
        .collect();
    let (room, value) = (size_of_val(&places[..]), Out::of_slice(&mut places).cast());
    let read = room > 0 && program.query(cl::CL_PROGRAM_BINARIES, room, value, Out::NULL) == OK;
    binaries.retain(|binary| read && !binary.is_empty());
    binaries
}
