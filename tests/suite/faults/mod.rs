//! Kills, stalls, forks, other users and bad files.

mod damage;
mod forks;
mod kills;
mod saved_json;
mod stalls;
mod unloaded;
mod users;
mod wire;
mod witness;

use crate::harness::{Program, compile_c};
use crate::softnpu::SOFTNPU;

/// One of `tests/programs` that is written over `lanes.h`: on the null driver, and on softnpu.
fn on_both_runtimes(name: &str) -> [Program; 2] {
    let flags = SOFTNPU.compile_flags();
    let flags = Vec::from_iter(flags.iter().map(String::as_str).chain(["-DASCEND"]));
    let ascend = compile_c(&format!("tests/programs/{name}.c"), &format!("ascend_{name}"), &flags);
    let ascend = Program::at(ascend).on(&softnpu::Runtime::StandIn);
    [Program::opencl(name).on_null_driver(), ascend.env("SOFTNPU_L2_BYTES", "65536")]
}
