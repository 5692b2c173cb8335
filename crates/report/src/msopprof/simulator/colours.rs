//! The colours of events, by their names in Chrome's trace viewer.

use analysis::simulator::{Operation, Pipe, Role};

pub const UNKNOWN: &str = "thread_state_stopped";

/// What follows `SIMT_` in the names of each colour, less any `_I` for an immediate operand.
const SIMT: [(&str, &str); 11] = [
    ("thread_state_uninterruptible", "FMNMX FDIV"),
    ("heap_dump_object_type", "F2I I2F F2F FEXPDIF FMULSCVT"),
    ("cq_build_attempt_passed", "LD LDG LDS LDK ST"),
    ("thread_state_runnable", "FFMA FMUL MUFU"),
    ("good", "IMAD LEA LEA_HI_X SHF SHFI"),
    ("thread_state_iowait", "PLOP3 LOP3 ISETP"),
    ("thread_state_running", "IMUL IADD"),
    ("startup", "STG STS STK IMNMX"),
    ("background_memory_dump", "JOIN MEMBAR FSETP"),
    ("rail_response", "ATOM RED"),
    ("heap_dump_child_node_arrow", "FADD S2R MOVI END"),
];

pub fn of_pipe(pipe: Pipe) -> &'static str {
    match pipe {
        Pipe::Scalar | Pipe::VectorLoad => "startup",
        Pipe::Vector => "cq_build_failed",
        Pipe::Cube => "background_memory_dump",
        Pipe::Mte1 | Pipe::VectorExecute => "thread_state_running",
        Pipe::Mte2 | Pipe::VectorLoop => "thread_state_iowait",
        Pipe::Mte3 => "rail_response",
        Pipe::Fixp | Pipe::PushQueue => "thread_state_unknown",
        Pipe::FlowControl => "cq_build_passed",
        Pipe::All => "good",
        Pipe::Event => "rail_animation",
        Pipe::CacheMiss | Pipe::VectorStore => "thread_state_runnable",
        Pipe::VectorScalar => "yellow",
        Pipe::UserMark => "rail_load",
    }
}

/// `warp` is that of a SIMT instruction.
pub fn of_instruction(operation: &Operation, warp: Option<u8>) -> &'static str {
    match operation.role {
        Role::Set => "black",
        Role::Wait => "yellow",
        _ if warp.is_none() => of_pipe(operation.pipe),
        _ => {
            let name = operation.name.strip_prefix("SIMT_").map(|it| it.trim_end_matches("_I"));
            let found = SIMT.iter().find(|(_, names)| names.split(' ').any(|it| Some(it) == name));
            found.map_or("thread_state_unknown", |(colour, _)| colour)
        }
    }
}
