//! `profile --top`. On the null driver every launch costs the same, so cost goes by count.

use std::fs;

use crate::harness::*;

fn autotuner() -> Program {
    Program::opencl("autotuner").on_null_driver()
}

/// Each profiled kernel, with how many launches its variant has.
fn profiled(run: &Recorded) -> Vec<(&str, u64)> {
    let launches = |profile: &serde_json::Value| {
        let kernel = run.list("kernels").iter().find(|it| it["name"] == profile["kernel"]).unwrap();
        let mut variants = kernel["variants"].as_array().unwrap().iter();
        variants.find(|it| it["binary"] == profile["binary"]).unwrap()["launches"].as_u64().unwrap()
    };
    run.list("profiles").iter().map(|it| (it["kernel"].as_str().unwrap(), launches(it))).collect()
}

#[test]
fn the_costliest_kernels_are_profiled_in_the_variant_that_won() {
    let run = autotuner().under(&["profile", "--top", "2"]);
    assert_eq!((run.finished.status, profiled(&run)), (0, vec![("grow", 25), ("flip", 5)]));
    assert_eq!(fs::read_dir(run.output.path()).unwrap().count(), 2);
    for said in ["Chose grow, with 94.6% of kernel time: launch 23 of the 25", "one of 3 variants"]
    {
        assert!(
            run.finished.stderr.contains(said) && run.report["notes"].to_string().contains(said)
        );
    }
    let run = autotuner().under(&["profile", "--top=9", "--kernel-name=ra|fl", "--kill=on"]);
    assert_eq!(Vec::from_iter(profiled(&run).iter().map(|it| it.0)), ["flip", "rare"]);
}

#[test]
fn a_real_program_is_unharmed_and_runs_once_with_an_earlier_trace() {
    let program = Program::opencl("autotuner");
    let trace = program.under(&["trace"]);
    let run =
        program.unharmed(&["profile", "--top=3", "--from", trace.output.path().to_str().unwrap()]);
    assert_eq!(profiled(&run), [("grow", 25), ("flip", 5), ("rare", 1)]);
    assert_eq!(run.reasons(), [""; 3]);
}

#[test]
fn the_number_of_trials_may_differ_but_another_winner_is_reported() {
    let trace = autotuner().under(&["trace"]);
    let options = ["profile", "--top=1", "--from", trace.output.path().to_str().unwrap()];
    assert_eq!(profiled(&autotuner().env("TRIALS", "4").under(&options)), [("grow", 9)]);
    let finished = autotuner().env("WINNER", "first").under(&options).finished;
    assert!(
        finished.status == 1 && finished.stderr.contains("did not come to that launch"),
        "{finished:?}"
    );
}

#[test]
fn a_failed_or_empty_trace_ends_it() {
    for (script, status, why) in [("exit 3", 3, "traced run failed"), (":", 1, "holds no launch")] {
        let finished =
            Program::at("sh").arg("-c").arg(script).under(&["profile", "--top=1"]).finished;
        assert!(finished.status == status && finished.stderr.contains(why), "{finished:?}");
    }
}
