//! Arguments, streams, exit statuses and errors.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use crate::harness::*;

fn run(arguments: &[&str]) -> (Finished, usize) {
    let folder = tempfile::tempdir().unwrap();
    let finished = finish(start(kernscope().args(arguments).current_dir(&folder)));
    (finished, fs::read_dir(&folder).unwrap().count())
}

#[test]
fn arguments_and_streams_belong_to_the_program() {
    let words = [&b"--output=x"[..], b"", b"a b", b"--", b"\xff", b"--help"].map(OsStr::from_bytes);
    let shell = Program::at("sh").arg("-c").arg("printf '[%s]' \"$@\" | od -c; cat").arg("sh");
    let program = words.into_iter().fold(shell, Program::arg);
    let output = tempfile::tempdir().unwrap();
    let mut child = program.start_under(&["trace"], output.path());
    child.stdin.as_mut().unwrap().write_all(b"input").unwrap();
    assert_eq!(finish(child).stdout, program.bare().stdout + "input");
}

#[test]
fn exit_statuses() {
    for (arguments, status, message, folders) in [
        (&["trace", "true"][..], 0, "no runtime", 1),
        (&["trace", "--", "sh", "-c", "exit 7"], 7, "saved in", 1),
        (&["profile", "sh", "-c", "kill -USR1 $$"], 138, "saved in", 1),
        (&["trace", "./absent"], 127, "cannot start ./absent", 0),
        (&["trace", "/dev/null"], 126, "cannot start /dev/null", 0),
        (&["trace", "--output=/dev/null/x", "true"], 1, "cannot create /dev/null/x", 0),
        (&["trace"], 2, "<APP>", 0),
        (&["trace", "--nonsense", "true"], 2, "--nonsense", 0),
        (&["profile", "--launch-count=0", "true"], 2, "--launch-count", 0),
        (&["profile", "--kernel-name=a||b", "true"], 2, "alternatives is empty", 0),
        (&["profile", "--kill=perhaps", "true"], 2, "--kill", 0),
        (&["report", "."], 1, "not a run folder", 0),
        (&["report", "--launches"], 2, "--format csv", 0),
    ] {
        let (finished, made) = run(arguments);
        assert!(finished.stderr.contains(message) && finished.stdout.is_empty(), "{finished:?}");
        assert_eq!((finished.status, made), (status, folders), "{arguments:?}");
    }
}

#[test]
fn a_daemon_of_the_programs_does_not_hold_us() {
    let (finished, _) = run(&["trace", "sh", "-c", "sleep 20 </dev/null >/dev/null 2>&1 &"]);
    assert!(finished.status == 0 && finished.stderr.contains("left processes running"));
}

#[test]
fn version_gives_both_revisions() {
    let text = run(&["--version"]).0.stdout;
    let revision = |of: &str| text.lines().find_map(|line| line.strip_prefix(of)).unwrap();
    assert_eq!(revision("controller revision "), revision("library revision "));
}

#[test]
fn a_listing_is_json_too_and_goes_to_a_file() {
    let run = Program::opencl("in_place").on_null_driver().under(&["trace"]);
    let file = run.output.path().join("out.json");
    report_text(run.output.path(), &["--format=json", "--launches", "-o", file.to_str().unwrap()]);
    let json: serde_json::Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    assert_eq!(
        (json["rows"].as_array().unwrap().len(), &json["rows"][1]["name"]),
        (5, &"flip".into())
    );
    assert_eq!(json["kernels"], run.report["kernels"]);
}
