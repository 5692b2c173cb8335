//! The graph engine's documents: printed, applied and refused.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::harness::*;
use crate::softnpu::runtimes;

fn printed(options: &[&str], variables: &[(&str, &str)]) -> String {
    let result = finish(start(
        kernscope().arg("device-config").args(options).envs(variables.iter().copied()),
    ));
    assert_eq!(result.status, 0, "{}", result.stderr);
    result.stdout
}

/// With the option that names it.
pub fn file_of(text: &str) -> (NamedTempFile, String) {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let option = format!("--device-config={}", file.path().display());
    (file, option)
}

pub fn switched_off(device: u32) -> (NamedTempFile, String) {
    let device = format!("--device={device}");
    file_of(&printed(&["--type=profiling", &device, "--set=PROFILING_IS_EXECUTE_ON=0"], &[]))
}

#[test]
fn documents_are_printed_as_the_graph_engine_writes_them() {
    let log = "{\n  \"param_list\": [\n    {\n      \"key\": \"ASCEND_GLOBAL_LOG_LEVEL\",\n      \
               \"param_type\": \"env\",\n      \"value\": \"1\"\n    }\n  ],\n  \"type\": \"log\"\n}\n";
    assert_eq!(printed(&["--type=log"], &[("ASCEND_GLOBAL_LOG_LEVEL", "1")]), log);
    let paths = [("NPU_COLLECT_PATH", "/other"), ("NPU_COLLECT_PATH_EXE", "/exe")];
    let dump: Value = serde_json::from_str(&printed(&["--type=dump"], &paths)).unwrap();
    assert_eq!(
        dump["param_list"][1],
        json!({"key": "NPU_COLLECT_PATH_EXE", "param_type": "env", "value": "/exe"})
    );
    let (_file, option) = file_of(log);
    assert_eq!(printed(&["--type=log", &option], &[("ASCEND_MODULE_LOG_LEVEL", "GE=0")]), log);
}

#[test]
fn a_masters_settings_reach_its_worker() {
    let variables = [("ASCEND_GLOBAL_LOG_LEVEL", "1"), ("NPU_COLLECT_PATH", "/a b")];
    let all = printed(&["--set=ge.exec.dumpPath=/x=y"], &variables);
    let own = printed(&["--type=dump", "--device=5", "--set=ge.exec.dumpStep=7"], &[]);
    let (_file, option) = file_of(&format!("\u{feff}{}", (all + &own).replace('\n', "\r\n")));
    let worker = Program::at("given")
        .in_script("echo \"$ASCEND_GLOBAL_LOG_LEVEL,$NPU_COLLECT_PATH_EXE\" $0 \"$@\"");
    let arguments = |path, step| {
        format!(
            "given HOST_MASTER_PID={} PROFILING_DEVICE_CONFIG_DATA= PROFILING_IS_EXECUTE_ON=1 \
             ge.exec.dumpMode= ge.exec.dumpPath={path} ge.exec.dumpStep={step} ge.exec.enableDump= \
             ge.exec.enableDumpDebug=\n",
            std::process::id()
        )
    };
    let unplaced = worker.under(&["trace", &option]).finished;
    assert_eq!(unplaced.stdout, format!("1,/a b {}", arguments("/x=y", "")));
    assert!(unplaced.stderr.contains("only the switch applies"));
    let worker = worker.env("ASCEND_RT_VISIBLE_DEVICES", "4,5").env("ASCEND_DEVICE_ID", "1");
    assert_eq!(
        worker.under(&["trace", &option]).finished.stdout,
        format!("1, {}", arguments("", "7"))
    );
}

#[test]
fn a_bad_file_is_refused_with_the_place_and_the_cause_before_the_program_starts() {
    let entry = |text: &str| format!(r#"{{"type": "dump", "param_list": [{text}]}}"#);
    let cases = [
        ("{\n\"type\" \"log\"}".into(), "invalid JSON: expected `:` at line 2 column 8"),
        (
            r#"{"type": "trace", "param_list": []}"#.into(),
            "`trace`, expected one of `log`, `dump`, `profiling` at line 1",
        ),
        (r#"{"type": "log", "param_list": {}}"#.into(), "expected a sequence at line 1"),
        (r#"{"type": "log"}"#.into(), "missing field `param_list` at line 1"),
        (
            r#"{"type": "log", "device": 1, "param_list": []}"#.into(),
            "document 1: `log` is for the whole process",
        ),
        (entry("3"), "expected an entry with a `key`"),
        (entry(r#"{"key": "A", "param_type": "env", "value": 1}"#), "expected a string at line 1"),
        (
            entry(r#"{"key": "A=", "param_type": "env", "value": ""}"#),
            "document 1, param_list[0]: the key 'A='",
        ),
        (
            entry(r#"{"key": "PROFILING_IS_EXECUTE_ON", "param_type": "args", "value": "on"}"#),
            "must be 0 or 1",
        ),
        (String::new(), "holds no document"),
        ("[".repeat(100_000), "line 1"),
    ];
    for (text, cause) in cases {
        let ((file, option), output) = (file_of(&text), tempfile::tempdir().unwrap());
        let result = finish(Program::at("echo").start_under(&["trace", &option], output.path()));
        assert_eq!((result.status, &*result.stdout), (1, ""));
        assert!(
            result.stderr.contains(cause) && result.stderr.contains(file.path().to_str().unwrap()),
            "{}",
            result.stderr
        );
        assert_eq!(fs::read_dir(output.path()).unwrap().count(), 0);
    }
}

#[test]
fn an_npu_that_is_switched_off_has_no_records_no_replay_and_no_channel() {
    let (_file, option) = switched_off(1);
    for (runtime, mode) in
        runtimes().iter().flat_map(|it| ["trace", "profile"].map(|mode| (it, mode)))
    {
        let program = Program::ascend("devices")
            .env("SOFTNPU_DEVICES", "2")
            .env("SOFTNPU_L2_BYTES", "1048576");
        let (run, tally) = program.on(runtime).tallied(|it| it.unharmed(&[mode, &option]));
        assert_eq!(run.counts(), [("on_device_0", 100)].into());
        assert_eq!(run.list("devices").len(), 1);
        assert!(run.list("profiles").iter().all(|it| it["device"] == 0));
        assert!(run.notes().contains("Device 1 is switched off"));
        assert_eq!(
            BTreeSet::from_iter(tally.channel_starts.iter().map(|it| it.device)),
            [0].into()
        );
        // The bare run's and this one's.
        assert_eq!(tally.kernels.iter().filter(|it| it.device == 1).count(), 200);
    }
}

#[test]
fn the_switch_is_for_its_own_opencl_device() {
    for (device, launches) in [(0, 0), (1, 2)] {
        let (_file, option) = switched_off(device);
        for mode in ["trace", "profile"] {
            let run = Program::opencl("named").arg("grow").under(&[mode, &option]);
            assert_eq!((&*run.finished.stdout, run.launches().len()), ("done\n", launches));
            assert_eq!(run.list("profiles").len(), usize::from(mode == "profile" && launches > 0));
            assert!(run.report["lost"] == 0 && run.list("transfers").len() <= launches);
        }
    }
}
