//! Which launches `profile` picks. `in_place` launches grow, flip, grow, flip, grow.

use std::path::Path;

use crate::harness::*;

fn profile(options: &str) -> Recorded {
    let options: Vec<_> = ["profile"].into_iter().chain(options.split_whitespace()).collect();
    Program::opencl("in_place").under(&options)
}

#[test]
fn skips_names_and_counts_apply_in_order() {
    for (options, expected) in [
        ("", &[0][..]),
        ("--kernel-name fl", &[1]),
        ("--kernel-name=*ip|nothing --launch-count=9", &[1, 3]),
        ("--launch-skip-before-match=1 --kernel-name=grow", &[2]),
        ("--launch-skip=1 --kernel-name=flip", &[3]),
        ("--launch-skip-before-match=1 --launch-skip=1 --kernel-name=grow", &[4]),
        ("--launch-count=5 --launch-count=2 --launch-skip 2", &[2, 3]),
    ] {
        let run = profile(options);
        let position = |it: &serde_json::Value| (256 - it["global_size"][0].as_u64().unwrap()) / 16;
        assert_eq!(
            run.list("profiles").iter().map(position).collect::<Vec<_>>(),
            expected,
            "{options}"
        );
        assert_eq!((run.finished.status, run.counts()), (0, [("flip", 2), ("grow", 3)].into()));
    }
}

#[test]
fn each_launch_gets_a_folder_numbered_across_processes() {
    let run = Program::opencl("in_place")
        .in_script("\"$0\"; \"$0\"")
        .under(&["profile", "--launch-count=2"]);
    let folders: Vec<_> =
        run.list("profiles").iter().map(|it| it["folder"].as_str().unwrap()).collect();
    assert_eq!(folders, ["grow/0", "flip/0", "grow/1", "flip/1"]);
    let root = Path::new(run.report["run"].as_str().unwrap());
    assert!(root.file_name().unwrap().to_string_lossy().starts_with("OPPROF_"));
    assert!(folders.iter().all(|folder| root.join(folder).is_dir()));
}

#[test]
fn collecting_nothing_fails_and_says_why() {
    for (options, why) in [
        ("--kernel-name=*row_", "No kernel name matched '*row_'. Names seen: "),
        ("--launch-skip=10000000000", "5 matching launches, and --launch-skip skipped"),
    ] {
        let finished = profile(options).finished;
        assert!(finished.status == 1 && finished.stderr.contains(why), "{finished:?}");
    }
    let finished = Program::at("true").under(&["profile"]).finished;
    assert!(finished.status == 1 && finished.stderr.contains("no runtime"), "{finished:?}");
}

#[test]
fn kill_stops_the_program_right_after_the_last_launch() {
    let run = profile("--kill on --kernel-name=flip");
    assert_eq!((run.finished.status, run.finished.stdout.lines().count()), (0, 1));
    assert_eq!((run.counts(), run.reasons()), ([("flip", 1), ("grow", 1)].into(), vec![""]));
    assert!(run.report["lost"] == 0 && run.finished.stderr.contains("stopped by --kill"));
}

#[test]
fn kill_waits_for_a_launch_that_could_not_be_replayed() {
    let run = Program::opencl("cannot_wait").arg("user-event").under(&["profile", "--kill=true"]);
    assert_eq!((run.finished.status, run.finished.stdout.as_str()), (0, ""));
    assert!(run.reasons()[0].contains("user event"));
}
