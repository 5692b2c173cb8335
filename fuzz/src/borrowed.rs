//! Parsers of the preloaded library and of the command, neither of which can be linked to.

#![allow(dead_code)]

#[path = "../../crates/inject/src/cuda/cubin.rs"]
pub mod cubin;
#[path = "../../crates/cli/src/custom_input.rs"]
pub mod custom_input;
#[path = "../../crates/inject/src/ascend/elf.rs"]
pub mod elf;
#[path = "../../crates/inject/src/opencl/replay/source.rs"]
pub mod source;
