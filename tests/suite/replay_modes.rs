//! Application and range replay, on OpenCL and on Ascend.

use serde_json::json;

use crate::ascend_profile::program;
use crate::harness::{Program, Recorded};
use crate::softnpu::runtimes;

const RANGE: [&str; 6] = [
    "profile",
    "--replay-mode=range",
    "--mstx=on",
    "--launch-count=9",
    "--warm-up=1",
    "--repeat=3",
];
const APPLICATION: [&str; 3] = ["profile", "--replay-mode=application", "--launch-count=2"];

fn sample_counts(run: &Recorded) -> Vec<usize> {
    run.list("profiles").iter().map(|it| it["samples_ns"].as_array().unwrap().len()).collect()
}

#[test]
fn a_range_is_replayed_on_opencl_even_after_its_buffer_is_released() {
    let run = Program::opencl("ranged").unharmed(&RANGE);
    assert_eq!((run.reasons(), sample_counts(&run)), (vec![""; 3], vec![3; 3]));
    assert_eq!(run.counts(), [("grow", 3), ("flip", 2)].into());

    let run =
        Program::opencl("ranged").unharmed(&[&RANGE[..], &["--aic-metrics=Roofline"]].concat());
    assert!(run.finished.stderr.contains("No roofline"), "{}", run.finished.stderr);

    let run = Program::opencl("ranged").arg("fill").unharmed(&RANGE);
    assert!(
        run.reasons().len() == 3 && run.reasons().iter().all(|it| it.contains("a copy or a fill"))
    );
}

#[test]
fn in_a_range_each_launch_finds_the_cache_that_the_one_before_left() {
    for runtime in runtimes() {
        let ranged = program("ranged").on(&runtime);
        let options = [&RANGE[..], &["--aic-metrics=L2Cache"]].concat();
        let run = ranged.unharmed(&options);
        let [producer, consumer] = run.list("profiles") else { panic!("{}", run.report) };
        assert_eq!(
            (&producer["samples_ns"], &consumer["samples_ns"]),
            (&json!([7500, 7500, 7500]), &json!([5000, 5000, 5000])),
            "{}",
            run.finished.stderr
        );
        let hits = [producer, consumer].map(|it| &it["metrics"]["aiv_r0_read_cache_hit"]);
        assert_eq!(hits, [0.0, 1024.0 / 128.0]);

        let only_second = ranged.unharmed(&[&options[..], &["--kernel-name=consumer"]].concat());
        assert_eq!(only_second.list("profiles")[0]["duration_ns"], 5000);
    }
}

#[test]
fn a_range_that_cannot_be_repeated_keeps_its_times() {
    for (between, why) in [("copy", "a copy or a fill"), ("free", "was freed")] {
        let run = program("ranged").arg(between).unharmed(&RANGE);
        assert!(
            run.reasons().len() == 2 && run.reasons().iter().all(|it| it.contains(why)),
            "{:?}",
            run.reasons()
        );
    }
}

#[test]
fn kill_waits_for_the_range() {
    let lasting = program("ranged").in_script("\"$0\"; sleep 600");
    let run = lasting.under(&[&RANGE[..], &["--launch-count=1", "--kill=on"]].concat());
    assert_eq!((run.finished.status, run.reasons()), (0, vec![""]));
}

#[test]
fn the_application_runs_once_for_each_pass_and_is_reported_once() {
    let opencl = Program::opencl("in_place");
    let (bare, run) = (opencl.bare(), opencl.under(&APPLICATION));
    assert_eq!((run.finished.status, &run.finished.stdout), (0, &bare.stdout.repeat(3)));
    assert_eq!(
        (sample_counts(&run), run.counts()),
        (vec![3, 3], opencl.under(&["trace"]).counts())
    );

    for (more, starts) in [
        ("--aic-metrics=Memory", 2),
        ("--aic-metrics=BasicInfo", 1),
        ("--aic-metrics=Roofline", 10),
    ] {
        let (run, tally) =
            program("in_place").tallied(|it| it.under(&[&APPLICATION[..], &[more]].concat()));
        assert_eq!(
            (sample_counts(&run), tally.counts()["in_place"]),
            (vec![starts; 2], 3 * starts as u64)
        );
        assert!(run.counts()["in_place"] == 3 && !run.folder().join(".again").exists());
    }
}

#[test]
fn application_replay_counts_kernels_that_wait_for_a_peer() {
    let options = [&APPLICATION[..], &["--kernel-name=meet", "--aic-metrics=Memory"]].concat();
    let run = program("peers").under(&options);
    assert_eq!(
        (run.finished.status, run.reasons(), sample_counts(&run)),
        (0, vec![""; 4], vec![2; 4])
    );
}

#[test]
fn a_program_that_launches_something_else_the_second_time_is_noticed() {
    for (later, told) in [
        ("1 second", "launched second in place of first"),
        ("0 first", "left out a launch of first"),
    ] {
        let marker = tempfile::tempdir().unwrap();
        let script = format!(
            "if mkdir \"$1/ran\" 2>/dev/null; then exec \"$0\" 1 first; else exec \"$0\" {later}; fi"
        );
        let run = program("named").arg(marker.path()).in_script(&script).under(&APPLICATION);
        assert!(run.notes().contains(told), "{}", run.notes());
        assert_eq!((run.finished.status, sample_counts(&run)), (1, vec![1]));
    }
}
