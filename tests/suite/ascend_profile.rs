//! `profile` on Ascend: replay and counters, on the software device.

use std::collections::HashMap;
use std::path::Path;

use softnpu::Tally;

use crate::harness::{PROFILE_ALL, Program, Recorded, report_text};
use crate::softnpu::{ROUTES, runtimes};

const QUICK: [&str; 4] = ["profile", "--warm-up=1", "--repeat=2", "--aic-metrics=BasicInfo"];

/// A small cache is quick to clear.
pub fn program(name: &str) -> Program {
    Program::ascend(name).env("SOFTNPU_L2_BYTES", "1048576")
}

pub fn table(file: &Path) -> Vec<HashMap<String, String>> {
    let mut reader =
        csv::Reader::from_path(file).unwrap_or_else(|cause| panic!("{file:?}: {cause}"));
    reader.deserialize().map(Result::unwrap).collect()
}

fn quick<'a>(more: &[&'a str]) -> Vec<&'a str> {
    [&QUICK, more].concat()
}

fn tallied(program: &Program, options: &[&str]) -> (Recorded, Tally) {
    let (run, tally) = program.tallied(|it| it.under(options));
    assert_eq!(
        (run.finished.status, &run.finished.stdout),
        (0, &program.bare().stdout),
        "{}",
        run.finished.stderr
    );
    (run, tally)
}

#[test]
fn the_closing_summary_keeps_the_main_metrics_and_report_has_all() {
    let run = program("named").arg("1").arg("mixed").under(&["profile", "--aic-metrics=Roofline"]);
    let (all, full) = (
        run.report["profiles"][0]["metrics"].as_object().unwrap(),
        report_text(&run.folder(), &[]),
    );
    let rows = |text: &str| {
        text.lines().filter(|it| all.contains_key(it.split(' ').next().unwrap())).count()
    };
    let brief = &run.finished.stderr;
    assert!(all.len() > 100 && rows(&full) == all.len() && rows(brief) < 25, "{brief}");
    for expected in [
        "aic_cube_ratio",
        "aiv_mte2_ratio",
        "flops",
        &format!("and {} more", all.len() - rows(brief)),
    ] {
        assert!(brief.contains(expected), "{brief}");
    }
}

#[test]
fn every_ai_core_route_is_replayed() {
    let names: Vec<_> = ROUTES[..4].iter().flat_map(|it| it.1.split(' ')).collect();
    for runtime in runtimes() {
        let run = program("routes")
            .on(&runtime)
            .unharmed(&quick(&["--launch-count=100", "--warm-cache=on"]));
        assert_eq!(run.reasons(), vec![""; names.len()], "on {runtime:?}");
        for (profile, name) in run.list("profiles").iter().zip(&names) {
            let ns = profile["global_size"][0].as_u64().unwrap() * 5000;
            assert_eq!(
                (&profile["kernel"], &profile["samples_ns"]),
                (&(*name).into(), &[ns; 2].into())
            );
        }
        assert!(
            run.counts().into_iter().all(|(name, count)| count == 1 || name == "ffts_plus_task")
        );
    }
    let simt = program("routes").arg("simt").on_chip("950").unharmed(PROFILE_ALL);
    assert_eq!(simt.reasons(), [""; 4]);
}

#[test]
fn programs_come_out_as_in_a_bare_run() {
    for name in [
        "in_place",
        "pointer_table",
        "placeholders",
        "mixed",
        "streams",
        "devices",
        "by_dlsym",
        "last_error",
        "workers",
    ] {
        for runtime in runtimes() {
            let run = program(name)
                .on(&runtime)
                .unharmed(&quick(&["--launch-count=20", "--warm-cache=on"]));
            assert!(
                run.reasons().iter().all(|it| it.is_empty()),
                "{name} on {runtime:?}: {:?}",
                run.reasons()
            );
        }
    }
}

#[test]
fn passes_that_did_not_start_alike_are_measured_again() {
    let runs = |name, kernel| tallied(&program(name), &QUICK).1.counts()[kernel];
    assert_eq!([runs("pools", "in_pool"), runs("hidden", "hidden")], [3 + 1, 2 * 3 + 1]);
}

#[test]
fn memory_is_saved_once_and_spills_to_the_host() {
    const MIB: u64 = 1 << 20;
    let pools = program("pools").arg("16").arg("4").arg("4");
    let options = ["profile", "--warm-up=0", "--warm-cache=on", "--aic-metrics=BasicInfo"];
    let copied = tallied(&pools, &options).1.copied_bytes;
    // One save, ten restores of the one piece, and one of all.
    assert_eq!(copied["device_to_device"] / MIB, 64 + 10 * 4 + 64);
    let tight = pools.env("SOFTNPU_MEMORY_BYTES", (128 * MIB).to_string());
    let (run, tally) = tallied(&tight, &options);
    assert!(run.reasons() == [""] && tally.copied_bytes["host_to_device"] >= 64 * MIB);
}

#[test]
fn the_cache_is_cold_unless_it_is_to_stay_warm() {
    for runtime in runtimes() {
        for (switch, ns) in [("--warm-cache=off", 7500), ("--warm-cache=true", 5000)] {
            let run = program("cache").on(&runtime).under(&quick(&[switch]));
            assert_eq!(
                run.list("profiles")[0]["samples_ns"],
                serde_json::json!([ns, ns]),
                "on {runtime:?}"
            );
        }
    }
}

/// `docs/softnpu.md` gives each event's count: here for a block of 5 us.
fn count(mhz: u64, event: u64, on_vector: bool, block: u64, sub_block: u64) -> f64 {
    (5 * mhz / 8 + event + 2000 * u64::from(on_vector) + 3 * block + sub_block) as f64
}

#[test]
fn each_cell_comes_from_its_own_event_pass_and_block() {
    for (mode, firmware) in
        [("kernel", "swapped"), ("kernel", "expanded"), ("application", "plain")]
    {
        let mixed = program("named").arg("1").arg("mixed").env("SOFTNPU_FIRMWARE", firmware);
        let run = mixed.under(&["profile", "--replay-mode", mode]);
        let (pipes, memory) = (
            table(&run.folder().join("PipeUtilization.csv")),
            table(&run.folder().join("Memory.csv")),
        );
        assert_eq!((run.finished.status, pipes.len()), (0, 6), "{}", run.finished.stderr);
        for (index, (pipes, memory)) in (0..).zip(pipes.iter().zip(&memory)) {
            let (block, on_vector) = (index / 3, index % 3 > 0);
            let count = |event| count(1850, event, on_vector, block, u64::from(index % 3 == 2));
            let (unit, busy) = if on_vector { ("aiv", ("vec", 8)) } else { ("aic", ("cube", 10)) };
            for (pipe, event) in [busy, ("scalar", 9), ("mte2", 12), ("scalar_wait_id9", 1781)] {
                let found: f64 = pipes[&format!("{unit}_{pipe}_time(us)")].parse().unwrap();
                assert!((found - count(event) / 1850.0).abs() < 1e-5, "{pipe} in {pipes:?}");
            }
            assert_eq!(memory[&format!("{unit}_mte3_instructions")], count(6).to_string());
        }
        let info = &table(&run.folder().join("OpBasicInfo.csv"))[0];
        let cells =
            ["Op Name", "Op Type", "Task Duration(us)", "Block Dim", "Mix Block Dim", "simulated"]
                .map(|it| &info[it]);
        assert_eq!(cells, ["mixed_mix_aic", "mix", "10.000000", "2", "4", "1"]);
        assert_eq!(run.list("profiles")[0]["kernel"], "mixed");
    }
}

#[test]
fn the_other_chips_are_counted_too() {
    let options = ["profile", "--aic-metrics=Roofline"];
    let run = program("in_place").on_chip("950").unharmed(&options);
    let rows = table(&run.folder().join("PipeUtilization.csv"));
    assert!(rows.len() == 4 && rows.iter().all(|row| row["aiv_total_cycles"] == "8250"));

    let (run, tally) = tallied(&program("in_place").on_chip("310P"), &options);
    assert_eq!(table(&run.folder().join("OpBasicInfo.csv"))[0]["Op Type"], "AiCore");
    assert_eq!(std::fs::read(run.folder().join("dump/L2Cache.bin")).unwrap().len(), 72);
    assert_eq!(
        (tally.pmu_passes().count(), &run.list("profiles")[0]["duration_ns"]),
        (7, &20_000.into())
    );
}

#[test]
fn only_the_needed_passes_run_and_the_repeats_ride_on_them() {
    for (groups, passes) in
        [("Memory", 2), ("PipeUtilization", 5), ("BasicInfo", 1), ("Default", 9)]
    {
        let (run, tally) =
            tallied(&program("in_place").arg("1"), &["profile", "--aic-metrics", groups]);
        assert_eq!((tally.pmu_passes().count(), tally.counts()["in_place"]), (passes, 5 + 10 + 1));
        let stored: serde_json::Value = serde_json::from_slice(
            &std::fs::read(run.folder().join("dump/collection.json")).unwrap(),
        )
        .unwrap();
        for (stored, started) in stored["passes"].as_array().unwrap().iter().zip(tally.pmu_passes())
        {
            let programmed: Vec<_> =
                started.vector_events.iter().copied().filter(|&it| it != 0).collect();
            assert_eq!(stored["vector"], serde_json::json!(programmed));
        }
    }
}

#[test]
fn a_mixed_kernel_matches_with_or_without_its_suffix() {
    for pattern in ["*mixed", "mixed_mix_aic", "mixed_mix_aiv"] {
        let run = program("named").arg("2").arg("plain").arg("mixed").under(&quick(&[
            "--launch-count=2",
            "--kernel-name",
            pattern,
        ]));
        assert!(run.folder().join("mixed_mix_aic/1/dump/aicore_binary.o").exists(), "{pattern}");
    }
}

#[test]
fn graph_kernels_are_timed_as_they_execute_and_capture_uses_up_nothing() {
    for runtime in runtimes() {
        let options = quick(&["--kernel-name=second|replacement", "--launch-count=5"]);
        let run = program("graph").arg("update").on(&runtime).unharmed(&options);
        assert!(
            run.reasons().len() == 5
                && run.reasons().iter().all(|it| it.contains("launch it directly"))
        );
        assert_eq!(run.list("profiles")[3]["kernel"], "replacement");
        let folder = std::fs::read_dir(run.folder().join("second/2")).unwrap();
        let csv = folder
            .map(|it| it.unwrap().path())
            .find(|it| it.extension().is_some_and(|it| it == "csv"));
        assert_eq!(table(&csv.unwrap())[0]["Task Duration(us)"], "5.000000");
    }
}

#[test]
fn what_a_peer_or_the_host_may_touch_is_never_replayed() {
    let ranks = program("peers").arg("8").env("SOFTNPU_DEVICES", "8");
    let (run, tally) = tallied(&ranks, &quick(&["--kernel-name=meet"]));
    assert!(
        run.reasons().len() == 8 && run.reasons().iter().all(|it| it.contains("another process"))
    );
    assert_eq!(tally.counts()["meet"], 8 * 3);
    assert!(run.folder().join("device7/meet/0/visualize_data.bin").exists());

    let (run, tally) = tallied(
        &program("named").arg("1").arg("MatmulAllReduce").arg("LcalAllGather").arg("plain"),
        &quick(&["--launch-count=3"]),
    );
    assert_eq!(
        run.reasons().iter().map(|it| it.contains("another rank")).collect::<Vec<_>>(),
        [true, true, false]
    );
    assert_eq!([tally.counts()["MatmulAllReduce"], tally.counts()["LcalAllGather"]], [1, 1]);

    let run = program("queries").unharmed(&quick(&["--launch-count=2"]));
    assert!(
        run.reasons()[0].contains("pinned") && run.reasons()[1].contains("shared"),
        "{:?}",
        run.reasons()
    );
}

#[test]
fn one_of_eight_ranks_replays_while_the_others_wait_for_it() {
    let ranks = program("peers").arg("8").arg("3").env("SOFTNPU_DEVICES", "8");
    let (run, tally) = tallied(&ranks, &quick(&["--kernel-name=chosen", "--launch-count=4"]));
    assert_eq!(
        run.reasons().iter().map(|it| it.is_empty()).collect::<Vec<_>>(),
        [true, false, false, false]
    );
    assert_eq!((tally.counts()["chosen_meet"], tally.counts()["meet"]), (3, 7 * 3));
}

#[test]
fn kill_comes_once_every_collecting_device_has_finished() {
    // The last ends right after its launch, whose end is logged late.
    for (name, kernel, delay) in
        [("idle", "wake", "0"), ("graph", "third", "0"), ("graph", "third", "5000")]
    {
        let lasting = program(name).arg("600000").in_script("\"$0\" \"$@\"; sleep 20");
        let lasting = lasting.env("SOFTNPU_DELAY_MS", delay);
        let run = lasting.under(&quick(&["--kill=true", "--kernel-name", kernel]));
        assert!(
            run.finished.status == 0 && run.reasons().len() == 1 && run.notes().contains("--kill")
        );
    }
}

#[test]
fn a_low_frequency_a_missing_channel_and_the_task_queue_are_reported() {
    let run = program("in_place").env("SOFTNPU_CORE_MHZ", "925").unharmed(&QUICK);
    assert!(run.list("profiles")[0]["notes"].to_string().contains("925 of 1850 MHz"));

    let run = program("in_place").env("SOFTNPU_CHANNEL", "held").under(&QUICK);
    assert!(
        run.list("profiles")[0]["reason"].to_string().contains("task log")
            && run.notes().contains("another profiler")
    );

    let run = program("task_queue").unharmed(&quick(&[
        "--mstx=on",
        "--mstx-include=decode",
        "--launch-count=9",
    ]));
    assert!(run.list("profiles").iter().map(|it| &it["kernel"]).eq(["decode"; 3]));
    assert!(run.notes().contains("TASK_QUEUE_ENABLE=0"));
}
