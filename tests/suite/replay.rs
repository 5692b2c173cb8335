//! A replay is real, and changes nothing. Where it cannot be safe, the launch is timed instead.

use crate::harness::*;

#[track_caller]
fn assert_replayed(program: Program, launches: usize) {
    let run = program.unharmed(PROFILE_ALL);
    assert_eq!((run.reasons(), run.launches().len()), (vec![""; launches], launches));
}

#[test]
fn buffers_of_every_kind_start_each_pass_as_the_program_left_them() {
    for kind in
        ["plain", "sub-buffer", "overlap", "host-pointer", "unreadable", "out-of-order", "clone"]
    {
        assert_replayed(Program::opencl("replay_buffers").arg(kind), 2);
    }
}

#[test]
fn images() {
    assert_replayed(Program::opencl("replay_images"), 6);
}

#[test]
fn svm_however_it_is_reached() {
    for route in ["direct", "declared", "undeclared", "in-buffer", "as-buffer"] {
        assert_replayed(Program::opencl("replay_svm").arg(route), 2);
    }
}

#[test]
fn svm_that_the_host_may_be_writing_is_left_alone() {
    for (kind, reason) in [("fine", "fine-grained"), ("mapped", "mapped")] {
        let run = Program::opencl("replay_svm").arg(kind).unharmed(PROFILE_ALL);
        assert!(
            matches!(run.reasons()[..], [first, _] if first.contains(reason)),
            "{}",
            run.report
        );
    }
}

#[test]
fn a_restore_never_undoes_another_threads_work() {
    let run = Program::opencl("replay_threads").unharmed(&["profile", "--launch-count=120"]);
    assert_eq!((run.reasons(), run.launches().len()), (vec![""; 120], 200));
}

#[test]
fn a_kernel_that_prints_does_so_once_and_its_neighbour_is_replayed() {
    for form in ["source", "binary"] {
        let run = Program::opencl("prints").arg(form).unharmed(PROFILE_ALL);
        assert_eq!(run.finished.stdout.matches("kernel says 3").count(), 1);
        assert_eq!(run.reasons(), ["it may call printf", ""]);
    }
}

#[test]
fn an_unsafe_launch_is_timed_with_a_reason_and_nothing_hangs() {
    for (hazard, reason) in [
        ("user-event", "user event"),
        ("behind-user-event", "user event"),
        ("mapped", "mapped"),
        ("callback", "callback"),
        ("no-room", "no room"),
    ] {
        let program = Program::opencl("cannot_wait").arg(hazard).env("POCL_MEMORY_LIMIT", "1");
        let run = program.unharmed(PROFILE_ALL);
        assert!(
            matches!(run.reasons()[..], [first, ""] if first.contains(reason)),
            "{}",
            run.report
        );
        let rows = run.launches();
        let first = rows.iter().min_by_key(|row| row["launch_ns"].parse::<u64>().unwrap()).unwrap();
        let [start, end] = ["start_ns", "end_ns"].map(|it| first[it].parse::<u64>().unwrap());
        assert_eq!(run.report["profiles"][0]["duration_ns"], end - start);
    }
}

#[test]
fn the_duration_is_the_median_of_the_repeats() {
    let run = Program::opencl("in_place").unharmed(&["profile"]);
    let profile = &run.report["profiles"][0];
    let mut samples: Vec<u64> = serde_json::from_value(profile["samples_ns"].clone()).unwrap();
    samples.sort();
    assert_eq!((run.list("profiles").len(), samples.len()), (1, 10));
    let figures = ["min_ns", "duration_ns", "max_ns"].map(|it| profile[it].as_u64().unwrap());
    assert_eq!(figures, [samples[0], (samples[4] + samples[5]) / 2, samples[9]]);
    assert!(profile["spread_ns"].as_u64().unwrap() <= samples[9] - samples[0]);
    assert_eq!(run.csv("--profiles")[0]["duration_ns"], figures[1].to_string());
}
