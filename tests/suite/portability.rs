//! What differs with the processor, the C library and the linker. Releases are put through these too.

use crate::harness::*;

#[test]
fn the_programs_unwinder_passes_through_an_ascend_hook() {
    let source = "tests/programs/ascend/unwinds.c";
    let folder = library(source, "unwinding", &["-DLIBRARY"]).with_file_name("");
    let program =
        compile_c(source, "unwinds", &[&format!("-L{}", folder.display()), "-lunwinding"]);
    let run = Program::at(program).env("LD_LIBRARY_PATH", folder).unharmed(&["trace"]);
    assert_eq!(run.finished.stdout, "unwound\n");
}

/// `char` is signed on x86-64, and unsigned on aarch64.
#[test]
fn an_ascend_kernels_name_keeps_its_high_bytes() {
    let program = Program::ascend("named").arg("2").arg("卷积_é");
    program.unharmed_in_both_modes(&[("卷积_é", 2)]);
}
