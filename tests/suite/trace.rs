//! What a trace holds, however the program reaches OpenCL.

use std::fs;

use serde_json::json;

use crate::harness::*;

#[test]
fn launches_agree_with_the_programs_own_clock_and_events() {
    let run = Program::opencl("own_times").under(&["trace"]);
    let rows = run.launches();
    let lines: Vec<Vec<u64>> = (run.finished.stdout.lines())
        .map(|line| line.split(' ').map(|word| word.parse().unwrap()).collect())
        .collect();
    assert_eq!((rows.len(), lines.len()), (3, 3));
    let cell = |row: usize, column: &str| rows[row][column].parse::<u64>().unwrap();
    for (row, line) in lines.iter().enumerate() {
        let &[pid, tid, before, after, duration] = &line[..] else { panic!("{line:?}") };
        let place = ["rank", "pid", "tid", "device", "stream"].map(|column| cell(row, column));
        assert_eq!(place, [0, pid, tid, 0, 1]);
        let what = ["name", "global_size", "local_size"].map(|column| rows[row][column].as_str());
        assert_eq!(what, ["grow", "64x1", "8x1"]);
        let [launch, start, end] = ["launch_ns", "start_ns", "end_ns"].map(|it| cell(row, it));
        assert!([before, launch, start, end, after].is_sorted(), "{line:?} {:?}", rows[row]);
        assert_eq!(end - start, duration);
    }

    let mut durations: Vec<_> = lines.iter().map(|line| line[4]).collect();
    durations.sort();
    let (kernel, total) = (&run.report["kernels"][0], durations.iter().sum::<u64>());
    let figures = ["total_ns", "median_ns", "p95_ns"].map(|it| kernel[it].as_u64().unwrap());
    assert_eq!(figures, [total, durations[1], durations[2]]);
    let idle = run.report["devices"][0]["idle_ns"].as_u64().unwrap();
    assert!(idle >= 100_000_000 && idle == cell(2, "end_ns") - cell(0, "start_ns") - total);
    for word in ["launches", "total", "share", "median", "p95", "idle", "grow", "100.0%"] {
        assert!(run.finished.stderr.contains(word), "{}", run.finished.stderr);
    }
}

#[test]
fn transfers_have_their_bytes_and_are_not_launches() {
    let run = Program::opencl("transfers").unharmed(&["trace"]);
    let found: Vec<_> = run
        .list("transfers")
        .iter()
        .map(|it| json!([it["kind"], it["count"], it["bytes"]]))
        .collect();
    let expected = json!([
        ["host_to_device", 4, 100 + 8 * 3 + 4 * 2 * 4 + 1000],
        ["device_to_host", 1, 1024],
        ["device_to_device", 2, 200 + 4 * 2 * 4],
        ["fill", 1, 400],
        ["map", 1, 64],
    ]);
    assert_eq!(json!(found), expected);
    assert_eq!((run.csv("--transfers").len(), run.launches().len()), (9, 0));
    assert!(run.finished.stderr.contains("launched no kernel"));
}

#[test]
fn queries_and_errors_read_as_without_us_and_refused_launches_do_not_count() {
    let [_, profiled] = Program::opencl("queries").unharmed_in_both_modes(&[("grow", 3)]);
    assert_eq!(profiled.list("profiles").len(), 3);
    assert_eq!(profiled.report["profiles"][0]["folder"], "grow/0");
}

#[test]
fn opencl_is_found_through_dlsym() {
    let program = compile_c("tests/programs/by_dlsym.c", "by_dlsym", &["-ldl"]);
    let program = Program::at(program).arg("libOpenCL.so.1");
    let [_, profiled] = program.unharmed_in_both_modes(&[("grow", 4)]);
    assert_eq!(profiled.reasons(), [""; 4]);
    assert!(profiled.finished.stdout.starts_with("absent 1 1 1"));
}

#[test]
fn opencl_is_found_behind_a_privately_loaded_library() {
    let plugin = library("tests/programs/in_place.c", "in_place", &["-lOpenCL"]);
    let host = compile_c("tests/programs/plugin_host.c", "plugin_host", &["-ldl"]);
    Program::at(host).arg(plugin).unharmed_in_both_modes(&[("flip", 2), ("grow", 3)]);
}

#[test]
fn each_kernel_of_a_command_buffer_is_timed_on_each_run() {
    let program = Program::opencl("command_buffer");
    let [traced, profiled] = program.unharmed_in_both_modes(&[("flip", 3), ("grow", 3)]);
    assert_eq!(traced.report["transfers"][1]["bytes"], 3 * 512);
    assert_eq!(profiled.reasons()[..4], [""; 4]);
}

#[test]
fn variants_of_one_name_stay_apart() {
    let run = Program::opencl("variants").unharmed(&["trace"]);
    let mut variants = run.report["kernels"][0]["variants"].as_array().unwrap().clone();
    variants.sort_by_key(|variant| variant["launches"].as_u64());
    let found: Vec<_> =
        variants.iter().map(|it| json!([it["launches"], it["global_size"]])).collect();
    assert_eq!(json!(found), json!([[1, [256]], [2, [256]], [3, [128]]]));
    assert!(variants[0]["binary"] != variants[1]["binary"]);
    assert!(variants[1]["binary"] == variants[2]["binary"]);
    assert_eq!(report_text(run.output.path(), &[]).matches("  build ").count(), 3);
    assert_eq!(report_text(run.output.path(), &["--format=csv"]).lines().count(), 4);
}

#[test]
fn a_million_launches_from_threads_that_never_wait_are_all_kept() {
    let program = compile_c("xtask/bench/launches.c", "launches", &["-lOpenCL"]);
    let run =
        Program::at(program).arg("500000").arg("2").arg("0").on_null_driver().under(&["trace"]);
    assert_eq!(run.counts(), [("flip", 500_000), ("grow", 500_000)].into());
    assert!(run.list("kernels").iter().all(|kernel| kernel["total_ns"] == 500_000 * 25));
    assert_eq!(run.report["lost"], 0);
    let part = format!("{}/parts/000000.part", run.report["run"].as_str().unwrap());
    assert!(fs::metadata(part).unwrap().len() <= 12_000_000);
}

#[test]
fn a_command_buffer_on_another_driver_runs_whole_and_is_counted() {
    let disguise = library("tests/programs/disguise.c", "disguise", &["-lOpenCL"]);
    let program = Program::opencl("command_buffer").env("LD_PRELOAD", disguise);
    let run = program.under(&["trace"]);
    assert_eq!((run.counts(), &run.report["lost"]), ([("flip", 3), ("grow", 3)].into(), &6.into()));
    assert!(run.finished.stderr.contains("runs command buffers whole"));
    assert_eq!(run.finished.stdout, program.bare().stdout);
}
