//! Programs that the loader keeps the library out of.

use std::fs;

use super::users::{Commons, OTHER};
use crate::harness::*;

const SOURCE: &str = "tests/programs/as_user.c";
const IGNORES: &str = "so it ignores LD_PRELOAD";

#[test]
fn a_static_program_is_named_and_still_runs() {
    let folder = tempfile::tempdir().unwrap();
    for flag in ["-static", "-static-pie"] {
        let name = format!("ran{flag}");
        let (file, script) = (compile_c(SOURCE, &name, &[flag]), folder.path().join("script"));
        let write = Program::at(&script).arg(&file).in_script("echo \"#! $1\" >$0; chmod +x $0");
        assert_eq!(write.bare().status, 0);
        let on_path = Program::at(name).env("PATH", file.parent().unwrap());
        for program in [Program::at(&file), Program::at(&script), on_path] {
            let run = program.unharmed(&["trace"]);
            let told = format!("{} is statically linked, {IGNORES}", file.display());
            assert!(run.finished.stderr.starts_with(&format!("kernscope: {told}")));
            assert!(run.notes().contains(&told) && run.finished.stdout == "ran\n");
        }
    }
}

#[test]
fn the_loader_itself_is_not_taken_for_a_static_program() {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let loader = maps.split_whitespace().find(|it| it.contains("/ld-")).unwrap();
    let program = Program::at(loader).arg(&Program::opencl("in_place").words()[0]).on_null_driver();
    let run = program.unharmed(&["trace"]);
    assert!(!run.finished.stderr.contains(IGNORES) && run.counts()["grow"] == 3);
}

#[test]
fn a_program_that_gains_rights_is_named_exactly_when_the_library_stays_out() {
    let Some(commons) = Commons::new() else { return };
    // Version 2, effective, and permitted to lock memory.
    let capability = [0x0200_0001_u32, 1 << 14, 0, 0, 0].map(u32::to_le_bytes);
    for (mode, told) in
        [("4755", "is setuid"), ("2755", "is setgid"), ("755", "has file capabilities")]
    {
        let file = commons.add("/bin/cat".as_ref(), "cat");
        assert_eq!(commons.run_as(0, &format!("chmod {mode} cat")).status, 0);
        if mode == "755" {
            let flags = rustix::fs::XattrFlags::empty();
            rustix::fs::setxattr(file, "security.capability", capability.as_flattened(), flags)
                .unwrap();
        }
        for user in [0, OTHER] {
            let run = commons.run_as(user, "./kernscope trace ./cat /proc/self/maps");
            assert!(run.status == 0 && run.stdout.contains("[stack]"), "{run:?}");
            let is_named = run.stderr.contains(&format!("./cat {told}, {IGNORES}"));
            assert_eq!(is_named, !run.stdout.contains("libkernscope"), "{user}, {mode}: {run:?}");
        }
    }
}
