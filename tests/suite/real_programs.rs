//! Programs that others wrote. A separate interposer counts their launches in a bare run.

use crate::harness::*;

/// Returns the output of the bare run, and of those under each mode.
fn count_and_compare(program: Program) -> [String; 3] {
    let counter = library("tests/programs/counter.c", "counter", &["-ldl"]);
    let bare = program.clone().env("LD_PRELOAD", counter).bare();
    let (output, count) = bare.stdout.rsplit_once("\ncounted ").expect("it launches kernels");
    let [traced, profiled] = MODES.map(|mode| program.under(mode));
    for run in [&traced, &profiled] {
        assert_eq!((bare.status, run.finished.status), (0, 0), "{}", run.finished.stderr);
        assert_eq!(run.counts().values().sum::<u64>().to_string(), count.trim());
        assert_eq!(run.report["lost"], 0);
    }
    assert_eq!(profiled.reasons(), vec![""; count.trim().parse::<usize>().unwrap().min(20)]);
    [output.into(), traced.finished.stdout, profiled.finished.stdout]
}

#[test]
fn clblast() {
    for test in ["clblast_test_xaxpy", "clblast_test_xdot"] {
        let [bare, traced, profiled] = count_and_compare(Program::at(test));
        assert!(bare.contains("test(s) passed") && bare == traced && bare == profiled);
    }
}

#[test]
fn clpeak() {
    for output in count_and_compare(Program::at("clpeak").arg("--kernel-latency")) {
        assert!(output.contains("Kernel launch latency"), "{output}");
    }
}

/// The wheel has a copy of the loader under another name, which Python loads privately.
#[test]
fn pyopencl() {
    let python = workspace().join("target/python/bin/python");
    let program = Program::at(python).arg(workspace().join("tests/programs/pyopencl_script.py"));
    let [bare, traced, profiled] = count_and_compare(program);
    assert!(bare.contains("[ 1. 33. 65. 97.]") && bare == traced && bare == profiled);
}
