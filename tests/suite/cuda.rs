//! CUDA without a GPU, from what CUPTI reported on an H100.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::harness::*;

/// The launches of `routes.cu`.
pub const ROUTES: &[(&str, u64)] = &[
    ("plain", 5),
    ("per_thread", 1),
    ("cooperative", 1),
    ("clustered", 1),
    ("packed", 1),
    ("graph_first", 3),
    ("graph_second", 3),
];

pub fn check_routes(run: &Recorded) {
    assert_eq!(run.counts(), ROUTES.iter().copied().collect());
    for row in run.launches() {
        let time = |column: &str| row[column].parse::<u64>().unwrap();
        assert!(time("launch_ns") <= time("start_ns") && time("start_ns") < time("end_ns"));
        assert_eq!(row["tid"], row["pid"]);
        if row["name"] == "plain" {
            assert_eq!([&row["global_size"], &row["local_size"]], ["128x4", "32x2"]);
        }
    }
    let bytes = |it: &Value| format!("{} {}", it["kind"].as_str().unwrap(), it["bytes"]);
    let transfers: Vec<_> = run.list("transfers").iter().map(bytes).collect();
    assert_eq!(
        transfers,
        ["host_to_device 4", "device_to_host 4", "device_to_device 64", "fill 4096"]
    );
}

/// The three profiles of `roofs.cu`, against arithmetic.
pub fn check_roofs(profiles: &[Value]) {
    let count = f64::from(1 << 26);
    let expected = [
        ("memory", 2.0 * count, 8.0 * count, 4.0 * count),
        ("compute", count / 16.0 * 8192.0, count / 4.0, count / 4.0),
        ("latency", 0.0, 4.0 * 2048.0 * 2048.0, 4.0 * 2048.0 * 2048.0),
    ];
    assert_eq!(profiles.len(), expected.len());
    for (profile, (bound, flops, loaded, stored)) in profiles.iter().zip(expected) {
        let names = ["flops", "global_load_bytes", "global_store_bytes"];
        let found = names.map(|name| profile["metrics"][name].as_f64());
        // The compiler loads some constants with a half-precision multiply-add.
        let flops = flops + profile["metrics"]["flops_fp16"].as_f64().unwrap();
        assert_eq!(found, [flops, loaded, stored].map(Some), "{profile}");
        assert_eq!(profile["roofline"]["bound"], bound, "{profile}");
    }
}

fn tape() -> PathBuf {
    workspace().join("tests/fixtures/cuda/routes.tape")
}

fn player(ending: &str) -> Program {
    let player = library("tests/programs/cuda/play_cupti.c", "cupti_player", &["-ldl"]);
    Program::at(compile_c("tests/programs/plugin_host.c", "plugin_host", &["-ldl"]))
        .arg(player)
        .arg(tape())
        .arg(ending)
}

#[test]
fn recorded_calls_and_tasks_give_every_launch_with_cuptis_duration() {
    let tape = fs::read_to_string(tape()).unwrap();
    let records = tape.lines().filter(|line| line.starts_with("record "));
    let tasks = records.map(|line| line.splitn(3, ' ').last().unwrap());
    let mut expected: Vec<_> = tasks.filter(|task| !task.starts_with('-')).collect();
    expected.sort();
    for ending in ["exit", "_exit"] {
        let run = player(ending).unharmed(&["trace"]);
        check_routes(&run);
        let task = |row: HashMap<String, String>| {
            let [start, end] = ["start_ns", "end_ns"].map(|it| row[it].parse::<u64>().unwrap());
            format!("{} {}", row["name"], end - start)
        };
        let mut found: Vec<_> = run.launches().into_iter().map(task).collect();
        found.sort();
        assert_eq!(found, expected);
    }
}

#[test]
fn a_killed_program_keeps_its_launches_and_their_times_count_as_lost() {
    let run = player("kill").under(&["trace"]);
    assert_eq!(run.counts(), ROUTES[..5].iter().copied().collect());
    assert_eq!((run.finished.status, &run.report["lost"]), (137, &9.into()));
    assert!(run.finished.stderr.contains("last graph launches"), "{}", run.finished.stderr);
}

#[test]
fn cupti_goes_to_whoever_else_wants_it() {
    let run = player("subscribe").under(&["trace"]);
    assert_eq!((run.finished.status, &*run.finished.stdout), (0, "subscribed with 0\n"));
    assert!(run.report["partial"] == true && run.finished.stderr.contains("uses CUPTI itself"));
    check_routes(&run);

    let run = player("taken").under(&["trace"]);
    assert!(run.counts().is_empty() && run.finished.stderr.contains("another profiler"));
}

#[test]
fn recorded_counters_give_the_metrics_and_verdicts_of_arithmetic() {
    let report = report(&workspace().join("tests/fixtures/cuda/roofs"));
    check_roofs(report["profiles"].as_array().unwrap());
}

#[test]
fn nvtx_ranges_come_in_every_form() {
    let program = compile_c("tests/programs/cuda/nvtx.c", "nvtx", &["-ldl", "-std=gnu17"]);
    let mut rows = Program::at(program).unharmed(&["trace"]).csv("--ranges");
    rows.sort_by_key(|row| row["end_ns"].parse::<u64>().unwrap());
    let found = rows.iter().map(|row| format!("{}:{} {}", row["domain"], row["name"], row["kind"]));
    let expected = [":outer range", ":wide é mark", "library:known range", ":started range"];
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

#[test]
fn a_gpu_that_is_switched_off_has_no_records() {
    let (_file, option) = crate::device_config::switched_off(0);
    let run = player("exit").unharmed(&["trace", &option]);
    assert!(run.counts().is_empty() && run.list("transfers").is_empty(), "{}", run.report);
    assert!(!run.notes().contains("graph"), "{}", run.notes());
}
