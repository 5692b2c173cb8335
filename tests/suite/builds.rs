//! The folders that builds leave, and their `replay.sh`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::counting::{SAXPY, assert_metrics, kernel, kernel_in, note};
use crate::harness::*;

/// In the order of their names.
pub fn folders(run: &Recorded) -> Vec<PathBuf> {
    let builds = run.folder().join("builds");
    let entries = fs::read_dir(builds).into_iter().flatten();
    let mut folders: Vec<_> = entries.map(|it| it.unwrap().path()).collect();
    folders.sort();
    folders
}

pub fn json(folder: &Path, name: &str) -> Value {
    serde_json::from_slice(&fs::read(folder.join(name)).unwrap()).unwrap()
}

pub fn kinds(run: &Recorded) -> Vec<String> {
    let kind = |folder: &PathBuf| json(folder, "manifest.json")["kind"].as_str().unwrap().into();
    folders(run).iter().map(kind).collect()
}

/// From another directory, after a move to a path that a shell would split.
pub fn replay(folder: &Path) -> (Finished, Option<Vec<u8>>) {
    let moved =
        folder.with_file_name(format!("it's $moved {}", folder.file_name().unwrap().display()));
    fs::rename(folder, &moved).unwrap();
    let mode = fs::metadata(moved.join("replay.sh")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
    let finished = finish(start(Command::new(moved.join("replay.sh")).current_dir("/")));
    let output = json(&moved, "manifest.json")["outputs"][0].take();
    let output = fs::read(moved.join("replayed").join(output.as_str().unwrap())).ok();
    fs::rename(moved, folder).unwrap();
    (finished, output)
}

#[track_caller]
pub fn assert_replays(folder: &Path) {
    let result = json(folder, "result.json");
    assert!(result["published"] == true && result["id"] == json(folder, "manifest.json")["id"]);
    let (finished, output) = replay(folder);
    assert_eq!(finished.status, 0, "{}", finished.stderr);
    assert!(output == Some(fs::read(result["output"].as_str().unwrap()).unwrap()), "{folder:?}");
}

fn source(folder: &Path, name: &str, text: &str) -> PathBuf {
    fs::write(folder.join(name), text).unwrap();
    folder.join(name)
}

#[test]
fn every_kept_build_replays_to_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let file = source(folder.path(), "k.cl", "kernel void k(global int *a) { a[0] = N; }");
    let program = kernel_in(file, "-DN=(1|2)*3 -DX=$(false)&`false`;", "k 1 1 i2");
    let run = program.unharmed(&["profile", "--keep-builds", "--plugin=memory"]);
    assert_eq!(kinds(&run), ["clBuildProgram", "spir", "spirv"]);
    folders(&run).iter().for_each(|it| assert_replays(it));
    let log = fs::read_to_string(folders(&run)[2].join("build.log")).unwrap();
    assert_eq!(log.matches("[succeeded; code 0; elapsed ").count(), 2, "{log}");
    assert_eq!(
        folders(&program.unharmed(&["profile", "--plugin=memory"])),
        [""; 0].map(PathBuf::from)
    );

    // The driver's own binary cannot be instrumented.
    let binary = kernel_in(folders(&run)[0].join("program.bin"), "", "k 1 1 i2");
    let run = binary.unharmed(&["profile", "--plugin=memory"]);
    assert!(note(&run.report["profiles"][0]).contains("came as a device binary"), "{}", run.report);
}

#[test]
fn cann_s_variable_keeps_compiles_and_links() {
    let folder = tempfile::tempdir().unwrap();
    let main = "#include \"shared.h\"\nint part(void);\nkernel void k(global int *a) { a[0] = part() + SHARED; }";
    let files = [("main.cl", main), ("part.cl", "int part(void) { return 2; }")];
    let files = files.map(|(name, text)| source(folder.path(), name, text).display().to_string());
    let program = kernel_in(files.join("+"), "", "k 1 1 i2");
    let run = program.env("ASCEND_OP_COMPILE_SAVE_KERNEL_META", "1").unharmed(&["trace"]);
    assert_eq!(kinds(&run), ["clCompileProgram", "clCompileProgram", "clLinkProgram"]);
    for folder in folders(&run) {
        let (finished, output) = replay(&folder);
        assert!(
            finished.status == 0 && output.is_some_and(|it| !it.is_empty()),
            "{}",
            finished.stderr
        );
    }
}

#[test]
fn a_failed_build_is_always_kept() {
    let folder = tempfile::tempdir().unwrap();
    let in_program =
        kernel_in(source(folder.path(), "a.cl", "kernel void k() { oops; }"), "", "k 1 1");
    let text = "kernel void k() {\n#ifdef __SPIR__\noops;\n#endif\n}";
    let in_toolchain = kernel_in(source(folder.path(), "b.cl", text), "", "k 1 1");
    for (program, status) in [(in_program, 99), (in_toolchain, 0)] {
        let run = program.under(&["profile", "--plugin=memory"]);
        let [kept] = &folders(&run)[..] else { panic!("{}", run.finished.stderr) };
        assert_eq!(run.finished.status, status);
        assert!(run.finished.stderr.contains(&format!("kept in {}", kept.display())));
        assert!(fs::read_to_string(kept.join("build.log")).unwrap().contains("'oops'"));
        assert_eq!(json(kept, "result.json")["published"], false);
        let (finished, output) = replay(kept);
        assert!(finished.status == 1 && finished.stderr.contains("'oops'") && output.is_none());
        assert!(!finished.stderr.contains("unit0.bc"), "it went on: {}", finished.stderr);
    }
}

#[test]
fn results_are_cached_and_tools_have_a_time_limit() {
    let folder = tempfile::tempdir().unwrap();
    let script = "#!/bin/sh\necho >> \"$0.calls\"\nsleep ${DELAY:-0}\nexec clang-15 \"$@\"\n";
    let clang = source(folder.path(), "clang", script);
    fs::set_permissions(&clang, fs::Permissions::from_mode(0o700)).unwrap();
    let program =
        kernel(SAXPY).env("KERNSCOPE_CLANG", &clang).env("KERNSCOPE_LLVM_SPIRV", "llvm-spirv-15");

    let slow = program.clone().env("DELAY", "1000").env("KERNSCOPE_TOOL_SECONDS", "3");
    let run = slow.unharmed(&["profile", "--plugin=operations"]);
    assert!(note(&run.report["profiles"][0]).contains("clang was stopped at its time limit"));
    for _ in 0..2 {
        let run = program.unharmed(&["profile", "--plugin=operations"]);
        assert_metrics(&run.report["profiles"][0], &[("flops", 2000)]);
    }
    assert_eq!(fs::read_to_string(clang.with_extension("calls")).unwrap(), "\n\n");
}

#[test]
fn a_folder_that_cannot_be_written_fails_no_build() {
    let output = tempfile::tempdir().unwrap();
    let blocked = kernel(SAXPY)
        .in_script(r#"for run in "$RUNS"/OPPROF_*; do : > "$run/builds"; done; exec "$0" "$@""#);
    let options = ["profile", "--keep-builds", "--plugin=operations"];
    let finished = finish(blocked.env("RUNS", output.path()).start_under(&options, output.path()));
    assert!(finished.status == 0 && finished.stderr.contains("could not be kept"), "{finished:?}");
    assert_metrics(&report(output.path())["profiles"][0], &[("flops", 2000)]);
}
