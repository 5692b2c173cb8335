//! `trace` on Ascend. What the software device says it ran is the expected value.

use std::collections::HashMap;

use softnpu::Tally;

use crate::harness::{Program, Recorded};
use crate::softnpu::{ROUTES, runtimes};

const TRACE: &[&str] = &["trace"];

fn number(row: &HashMap<String, String>, column: &str) -> u64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} of {row:?}"))
}

/// Name, device and duration of each launch that has a time, in the order of launch.
fn timed(run: &Recorded) -> Vec<(String, u32, u64)> {
    let mut rows = run.launches();
    rows.retain(|row| !row["end_ns"].is_empty());
    rows.sort_by_key(|row| (number(row, "launch_ns"), number(row, "start_ns")));
    assert!(rows.iter().all(|row| number(row, "start_ns") >= number(row, "launch_ns")));
    let duration = |row| number(row, "end_ns") - number(row, "start_ns");
    rows.iter().map(|it| (it["name"].clone(), number(it, "device") as u32, duration(it))).collect()
}

fn ran(tally: &Tally) -> Vec<(String, u32, u64)> {
    tally.kernels.iter().map(|it| (it.name.clone(), it.device, it.duration_ns)).collect()
}

/// Requires an unharmed program, and each of its kernels once, with the device's own duration.
#[track_caller]
fn exact(program: &Program) -> Recorded {
    let (run, (_, tally)) = (program.unharmed(TRACE), program.tallied(Program::bare));
    let [mut found, mut expected] = [timed(&run), ran(&tally)];
    found.sort();
    expected.sort();
    assert!(found == expected, "{:?}\n{:?}", run.counts(), tally.counts());
    assert!(run.report["simulated"] == true && run.finished.stderr.contains("SIMULATED"));
    run
}

#[track_caller]
fn exact_on_every_runtime(program: Program) {
    runtimes().iter().for_each(|runtime| drop(exact(&program.clone().on(runtime))));
}

#[test]
fn every_route_is_seen_once_linked_and_from_a_plugin() {
    let named = ROUTES.iter().filter(|(group, _)| *group != "ffts").flat_map(|it| it.1.split(' '));
    let named = named.map(|name| (if name == "cpu_unnamed" { "aicpu_task" } else { name }, 1));
    let expected = named.chain([("ffts_plus_task", 3)]).collect();
    for runtime in runtimes() {
        for program in [Program::ascend("routes"), Program::ascend_plugin("routes")] {
            let run = program.on(&runtime).unharmed(TRACE);
            assert_eq!(run.counts(), expected, "on {runtime:?}");
            for kernel in run.list("kernels") {
                let blocks = kernel["variants"][0]["global_size"][0].as_u64().unwrap();
                let contexts = if kernel["name"] == "ffts_plus_task" { 2 } else { 1 };
                assert_eq!(kernel["median_ns"], blocks * contexts * 5000, "{kernel}");
            }
        }
    }
}

#[test]
fn simt_launches_have_their_grids() {
    let run = exact(&Program::ascend("routes").arg("simt").on_chip("950"));
    let longest = &run.list("kernels")[0]["variants"][0];
    assert_eq!(longest["global_size"], serde_json::json!([64, 4, 2]));
    assert_eq!(longest["local_size"], serde_json::json!([32, 2, 1]));
}

#[test]
fn names_are_right_by_dlsym_after_reuse_and_in_a_forked_worker() {
    for name in ["by_dlsym", "reused_handles", "workers"] {
        exact_on_every_runtime(Program::ascend(name));
    }
}

#[test]
fn mixed_kernels_are_linked_under_every_firmware_and_on_every_chip() {
    for firmware in ["plain", "swapped", "expanded"] {
        exact(&Program::ascend("mixed").env("SOFTNPU_FIRMWARE", firmware));
        exact(
            &Program::ascend("wrap")
                .env("SOFTNPU_FIRMWARE", firmware)
                .env("SOFTNPU_BUFFER_BYTES", "40000000"),
        );
    }
    for chip in ["A3", "950", "310P"] {
        exact(&Program::ascend("mixed").on_chip(chip));
        exact(&Program::ascend("streams").on_chip(chip));
    }
}

#[test]
fn streams_are_reused_and_devices_keep_the_drivers_ids() {
    exact_on_every_runtime(Program::ascend("streams"));
    let devices = Program::ascend("devices").env("SOFTNPU_DEVICES", "4");
    exact_on_every_runtime(devices.env("ASCEND_RT_VISIBLE_DEVICES", "1,3"));
}

#[test]
fn graph_kernels_count_at_each_execution_and_updates_edit_them() {
    let graph = Program::ascend("graph");
    for how in ["plain", "fork", "update"] {
        exact_on_every_runtime(graph.clone().arg(how));
    }
    let updated = graph.arg("update");
    exact(&updated.clone().env("SOFTNPU_FIRMWARE", "expanded"));
    exact(&updated.on_chip("950"));
}

#[test]
fn copies_have_their_direction_bytes_and_time() {
    for runtime in runtimes() {
        let run = exact(&Program::ascend("transfers").on(&runtime));
        let rows = run.csv("--transfers");
        assert!(rows.iter().all(|row| !row["end_ns"].is_empty()), "{rows:?}");
        let total = |kind| {
            rows.iter().filter(|it| it["kind"] == kind).map(|it| number(it, "bytes")).sum::<u64>()
        };
        let totals = ["host_to_device", "device_to_device", "device_to_host", "fill"].map(total);
        assert_eq!(totals, [1024 + 64, 512 + 32, 256 + 2 * 1024, 128 + 16], "on {runtime:?}");
    }
}

#[test]
fn the_last_error_and_the_last_task_stay_the_programs() {
    exact_on_every_runtime(Program::ascend("last_error"));
    Program::ascend("tracks").env("SOFTNPU_BUFFER_BYTES", "40000000").unharmed(TRACE);
}

#[test]
fn the_log_is_drained_before_a_reset_or_an_exit() {
    for end in ["exit", "_exit", "reset"] {
        exact_on_every_runtime(
            Program::ascend("sudden_end").arg(end).env("SOFTNPU_DELAY_MS", "60000"),
        );
    }
    let killed = Program::ascend("sudden_end").arg("kill").env("SOFTNPU_DELAY_MS", "60000");
    let run = killed.under(TRACE);
    assert_eq!(
        (run.finished.status, run.counts()["before"], &run.report["lost"]),
        (137, 10, &10.into())
    );
}

#[test]
fn a_counter_that_wraps_or_drifts_changes_no_duration() {
    let idle = Program::ascend("idle").arg("300");
    exact(&idle.clone().env("SOFTNPU_COUNTER_START", (u64::MAX - 5_000_000).to_string()));
    let run = exact(&idle.env("SOFTNPU_DRIFT_PPM", "500000"));
    let [first, second] = &run.launches()[..] else { panic!() };
    // Without following the drift, the second would start 150 ms after its launch.
    let delay = |row| number(row, "start_ns") - number(row, "launch_ns");
    assert!(delay(second) < (number(second, "launch_ns") - number(first, "launch_ns")) / 3);
}

/// Requires that exactly the launches with a dropped record are lost, and all others are right.
#[track_caller]
fn drops(program: Program, records: &[std::ops::RangeInclusive<usize>]) {
    let list =
        Vec::from_iter(records.iter().map(|it| format!("{}-{}", it.start(), it.end()))).join(",");
    let program = program.env("SOFTNPU_DROP", list).env("SOFTNPU_BUFFER_BYTES", "40000000");
    let (run, tally) = program.tallied(|it| it.under(TRACE));
    let is_whole =
        |n: usize| !records.iter().any(|it| it.contains(&(2 * n)) || it.contains(&(2 * n + 1)));
    let all = ran(&tally).into_iter().enumerate();
    let expected: Vec<_> = all.filter(|(n, _)| is_whole(*n)).map(|(_, run)| run).collect();
    assert!(timed(&run) == expected, "{}", run.finished.stderr);
    assert_eq!(run.report["lost"], tally.kernels.len() - expected.len());
    assert_eq!(run.counts(), tally.counts());
}

#[test]
fn dropped_records_are_counted_and_mislead_no_later_launch() {
    for chip in ["910B", "950", "310P"] {
        drops(Program::ascend("mixed").on_chip(chip), &[1..=2, 7..=7]);
    }
    // A whole turn of the ids, after which the next record has those of the first lost launch.
    drops(Program::ascend("wrap"), &[101..=100 + 2 * 65_535]);
    // The last launches of a stream, whose number and ids the next one takes.
    drops(Program::ascend("streams"), &[0..=5, 9..=11]);
    let updated = Program::ascend("graph").arg("update");
    // The first of an execution, the last of one, and all of the one before the update.
    for records in [2..=3, 7..=8, 14..=19] {
        drops(updated.clone(), &[records]);
    }
}

#[test]
fn a_full_driver_buffer_loses_only_times() {
    let program = Program::ascend("wrap").arg("20000").env("SOFTNPU_BUFFER_BYTES", "4096");
    let run = program.env("SOFTNPU_PACE", "instant").under(TRACE);
    let timed = timed(&run);
    assert!(run.report["lost"] == 20_000 - timed.len() && (1..20_000).contains(&timed.len()));
    assert!(timed.iter().all(|(name, _, ns)| *ns == if name == "plain" { 5000 } else { 10_000 }));
}

#[test]
fn without_the_channel_the_host_side_stays() {
    for (channel, why) in [("refused", "the driver refused"), ("held", "another profiler holds")] {
        let run = Program::ascend("graph").env("SOFTNPU_CHANNEL", channel).under(TRACE);
        assert_eq!(
            (run.finished.status, run.counts()["first"], &run.report["lost"]),
            (0, 3, &11.into())
        );
        assert!(run.notes().contains(why), "{}", run.notes());
    }
}

#[test]
fn the_programs_own_profiler_gets_the_channel_and_gives_it_back() {
    for runtime in runtimes() {
        let run = Program::ascend("own_profiler").on(&runtime).under(TRACE);
        assert_eq!(run.finished.status, 0, "{}", run.finished.stderr);
        assert_eq!(run.counts(), [("before", 5), ("measured", 7), ("after", 9)].into());
        assert!(run.report["lost"] == 7 && timed(&run).iter().all(|it| it.0 != "measured"));
        assert!(run.notes().contains("a profiler of its own") && run.list("marks").len() == 2);
    }
}

#[test]
fn ranges_are_attributed_unless_a_worker_launches() {
    let program = Program::ascend("task_queue");
    let queued = exact(&program);
    assert!(
        queued.notes().contains("No kernels can be attributed")
            && queued.notes().contains("decode")
    );
    let direct = exact(&program.env("TASK_QUEUE_ENABLE", "0"));
    let ranges =
        direct.list("ranges").iter().map(|it| (it["name"].as_str(), it["kernel_ns"].as_u64()));
    assert!(ranges.eq([(Some("decode"), Some(15_000)), (Some("prefill"), Some(10_000))]));
}
