//! Programs that make a profiler's life hard come out as in a bare run, with every launch timed.

use std::collections::HashSet;

use crate::harness::*;

#[test]
fn a_sudden_end_loses_no_finished_launch() {
    for (ending, status) in [("kill", 137), ("crash", 139), ("exit", 3), ("exec", 0)] {
        let program = Program::opencl("sudden_end").arg("finish").arg(ending);
        program.ending_with(status).unharmed_in_both_modes(&[("grow", 5)]);
    }
}

#[test]
fn it_does_not_matter_how_the_program_learnt_that_they_had_finished() {
    for way in
        ["read", "map", "wait", "poll", "released", "other-queue", "other-thread", "callback"]
    {
        Program::opencl("sudden_end")
            .arg(way)
            .arg("kill")
            .ending_with(137)
            .unharmed_in_both_modes(&[("grow", 5)]);
    }
}

#[test]
fn children_are_followed_through_fork_and_exec() {
    let forks = Program::opencl("forks");
    // Only a driver without threads of its own survives a fork.
    let inherits = forks.clone().arg("inherit").on_null_driver();
    for program in [forks.clone().arg("exec"), forks.arg("early"), inherits] {
        let [traced, _] = program.unharmed_in_both_modes(&[("flip", 4), ("grow", 5)]);
        let rows = traced.launches();
        let pids: HashSet<_> = rows.iter().map(|row| &row["pid"]).collect();
        assert_eq!(pids.len(), 2);
    }
}

#[test]
fn a_worker_that_outlives_the_program_is_waited_for() {
    let program = Program::opencl("in_place").in_script("(sleep 0.2; exec \"$0\") &");
    program.unharmed_in_both_modes(&[("flip", 2), ("grow", 3)]);
}

#[test]
fn closing_every_descriptor_changes_nothing() {
    let program = Program::opencl("closes_all").on_null_driver();
    let [_, profiled] = program.unharmed_in_both_modes(&[("grow", 5)]);
    assert_eq!(profiled.reasons(), [""; 5]);
    assert!(profiled.finished.stdout.contains("disturbed 0"));
}

#[test]
fn thousands_of_short_threads() {
    let [traced, _] = Program::opencl("many_threads").unharmed_in_both_modes(&[("grow", 6001)]);
    let rows = traced.launches();
    assert_eq!(rows.iter().map(|row| &row["tid"]).collect::<HashSet<_>>().len(), 3001);
}

#[test]
fn a_reused_handle_gets_its_new_name() {
    let program = Program::opencl("reused_handles").on_null_driver();
    let [traced, _] = program.unharmed_in_both_modes(&[("flip", 50), ("grow", 50)]);
    assert!(traced.finished.stdout.ends_with("a handle was reused: 1\n"));
    let run = Program::opencl("reused_handles").under(PROFILE_ALL);
    assert_eq!((run.counts(), run.reasons()), ([("flip", 50), ("grow", 50)].into(), vec![""; 20]));
}

#[test]
fn launches_from_an_exit_handler() {
    Program::opencl("at_exit").unharmed_in_both_modes(&[("grow", 5)]);
    let unwaited = Program::opencl("at_exit").arg("unwaited").on_null_driver();
    unwaited.unharmed_in_both_modes(&[("grow", 5)]);
}

#[test]
fn long_and_hostile_names_stay_whole_and_stay_text() {
    let names = ["k".repeat(2000), "../../x".into(), "=1+1,\"a\"\n\x1b[2Jé".into()];
    let program = names.iter().fold(Program::opencl("named").on_null_driver(), Program::arg);
    let expected = names.each_ref().map(|name| (name.as_str(), 2));
    let [traced, profiled] = program.unharmed_in_both_modes(&expected);
    let rows = traced.launches();
    assert_eq!([&rows[0]["name"], &rows[4]["name"]], [&names[0], &format!("'{}", names[2])]);
    assert!(!traced.finished.stderr.contains('\x1b'));
    assert_eq!(profiled.reasons(), [""; 6]);
    assert_eq!(profiled.report["profiles"][3]["folder"], "%2E%2E%2F%2E%2E%2Fx/1");
}

#[test]
fn the_users_own_preload_sees_what_it_would_have_seen() {
    let counter = library("tests/programs/counter.c", "counter", &["-ldl"]);
    let program = Program::opencl("in_place").env("LD_PRELOAD", counter);
    let [_, profiled] = program.unharmed_in_both_modes(&[("flip", 2), ("grow", 3)]);
    assert!(profiled.finished.stdout.ends_with("counted 5\n"));
}
