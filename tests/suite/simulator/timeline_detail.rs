//! Launches that are captured on the software device, and run again on the stand-in simulator. A
//! capture with a wrong address crashes there, since the kernels really use their memory.

use super::results::{Files, names_in};
use super::runs::{overview, program};
use crate::harness::{Program, Recorded};

fn detailed(program: &Program, options: &[&str]) -> Recorded {
    program.unharmed(
        &[&["profile", "--aic-metrics=TimelineDetail", "--warm-up=0", "--repeat=1"], options]
            .concat(),
    )
}

#[test]
fn the_devices_and_the_simulators_results_are_joined() {
    let run = detailed(
        &program("simulated"),
        &["--kernel-name=matmul", "--aic-metrics=Default,TimelineDetail", "--core-id=1"],
    );
    assert_eq!(
        overview(&run.report),
        [" matmul core1.cubecore0=4000 core1.veccore0=4000 core1.veccore1=4000"]
    );
    assert_eq!(run.report["profiles"][0]["duration_ns"], 80_000);
    let files = Files(run.folder());
    assert_eq!(Vec::from_iter(files.viewer().iter().map(|block| block.0)), [5, 6, 7, 8, 9, 2, 4]);
    assert_eq!(files.trace(""), files.trace("simulator"));
    let names = names_in(&run.folder()).join(" ");
    assert!(
        names.contains("PipeUtilization.csv")
            && !names.contains("tmp_dump")
            && !run.folder().join("dump/simulator").exists()
    );

    let run = detailed(&program("simulated"), &["--launch-count=2", "--dump=on"]);
    assert_eq!(
        overview(&run.report),
        [
            "setup/0 setup core0.veccore0=100",
            "add_custom/0 add_custom core0.veccore0=500 core1.veccore0=500"
        ]
    );
    assert!(run.folder().join("setup/0/dump/simulator/core1.veccore0.instr_log.dump").exists());
}

#[test]
fn tables_of_pointers_and_placeholders_are_moved_with_the_memory() {
    assert_eq!(detailed(&program("pointer_table"), &[]).list("simulations").len(), 1);
    assert_eq!(
        detailed(&program("placeholders"), &["--launch-count=2"]).list("simulations").len(),
        2
    );
}

#[test]
fn each_route_is_captured_or_says_why_not() {
    let run = program("routes").under(&[
        "profile",
        "--aic-metrics=TimelineDetail",
        "--launch-count=99",
        "--warm-up=0",
        "--repeat=1",
    ]);
    let declined = run
        .list("profiles")
        .iter()
        .filter(|it| it["notes"].to_string().contains("only the runtime knows"));
    let declined = Vec::from_iter(declined.map(|it| it["kernel"].as_str().unwrap()));
    assert_eq!(declined, ["rt_handle", "rt_handle_v2"], "{}", run.finished.stderr);
    assert_eq!(
        run.list("simulations").len() + declined.len(),
        run.list("profiles").len(),
        "{}",
        run.finished.stderr
    );
}

#[test]
fn the_devices_results_stay_when_the_simulator_fails() {
    // softnpu stops at a switch that makes no sense, and only the simulator's child gets this one.
    let absent = program("simulated").env("ASCEND_HOME_PATH", "/");
    let crashing = program("simulated")
        .env("SOFTNPU_PACE", "bad")
        .in_script("unset SOFTNPU_PACE; exec \"$0\"");
    for (program, cause) in [
        (absent, "has no simulator of the Ascend910B1"),
        (crashing, "the simulator ended with status"),
    ] {
        let run = program.under(&["op", "--aic-metrics=Default,TimelineDetail"]);
        assert!(
            run.finished.status == 1 && run.finished.stderr.contains(cause),
            "{:?}",
            run.finished
        );
        assert!(
            run.finished.stdout.contains("Task Duration(us): 1.0")
                && run.folder().join("Memory.csv").exists()
        );
    }
}
