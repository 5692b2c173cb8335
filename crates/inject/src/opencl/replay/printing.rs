//! Decides whether a kernel may call `printf`, whose output a replay would repeat.

use std::sync::Mutex;

use foldhash::HashMap;
use memchr::memmem;

use super::source;
use crate::host::fork::PerProcess;
use crate::host::lock;
use crate::opencl::api::Query;
use crate::opencl::kernels;
use crate::opencl::types::*;
use crate::session;

/// The source can tell kernels apart. The binary cannot, but shows what the compiler really saw.
pub fn may_print(program: Program, kernel: &session::Kernel) -> bool {
    static VERDICTS: PerProcess<Mutex<HashMap<u32, bool>>> = PerProcess::new();
    let known = lock(VERDICTS.get()).get(&kernel.id).copied();
    known.unwrap_or_else(|| {
        let text = program.text(cl::CL_PROGRAM_SOURCE).unwrap_or_default();
        let verdict =
            !source::rules_out_printf(&text, &kernels::build_options(program), kernel.name) && {
                let binaries = kernels::binaries(program);
                binaries.is_empty() || binaries.iter().any(|it| binary_may_print(it, kernel.name))
            };
        lock(VERDICTS.get()).insert(kernel.id, verdict);
        verdict
    })
}

/// Every driver's support for `printf` has that word in its name.
fn binary_may_print(binary: &[u8], kernel: &[u8]) -> bool {
    // PoCL puts these into every kernel.
    let harmless: &[&[u8]] = if binary.starts_with(b"poclbin") {
        &[b"printf_buffer", b"printf_float_libc"]
    } else {
        &[]
    };
    let names_are_readable = memmem::find(binary, kernel).is_some();
    let mut mentions = memmem::find_iter(binary, b"printf").map(|at| &binary[at..]);
    !names_are_readable || mentions.any(|rest| !harmless.iter().any(|name| rest.starts_with(name)))
}
