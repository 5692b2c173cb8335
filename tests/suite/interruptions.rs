//! Trouble on our side, and Ctrl-C.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};
use serde_json::Value;
use tempfile::TempDir;

use crate::harness::*;

/// Two that come closer together are one request.
const BETWEEN_INTERRUPTS: Duration = Duration::from_millis(500);

/// `paced`, under kernscope, after its first 10 launches.
struct Paced {
    controller: Child,
    stdout: BufReader<ChildStdout>,
    worker: u32,
    output: TempDir,
}

impl Paced {
    fn start(program: Program, options: &[&str]) -> Self {
        let output = tempfile::tempdir().unwrap();
        let mut controller = program.on_null_driver().start_under(options, output.path());
        let stdout = BufReader::new(controller.stdout.take().unwrap());
        let mut paced = Self { controller, stdout, worker: 0, output };
        paced.worker = paced.line().parse().unwrap();
        wait_until(|| report(paced.output.path())["kernels"][0]["launches"] == 10);
        paced
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        line.trim().into()
    }

    fn launch(&mut self, times: u32) {
        writeln!(self.controller.stdin.as_mut().unwrap(), "{times}").unwrap();
        assert_eq!(self.line(), self.worker.to_string());
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.controller), signal).unwrap();
    }

    fn run_to_end(mut self) -> (Finished, Value) {
        self.controller.stdin = None;
        assert_eq!(self.line(), "done");
        (finish(self.controller), report(self.output.path()))
    }

    /// With stdin held open, the program does not end by itself.
    fn await_end(mut self) -> (Finished, Value) {
        let _stdin = self.controller.stdin.take();
        let finished = finish(self.controller);
        assert!(!Path::new(&format!("/proc/{}", self.worker)).exists());
        (finished, report(self.output.path()))
    }
}

#[test]
fn the_program_outlives_a_killed_controller_and_the_run_says_it_is_partial() {
    for mode in MODES {
        let mut paced = Paced::start(Program::opencl("paced"), mode);
        paced.signal(Signal::KILL);
        paced.launch(200_000);
        let (_, report) = paced.run_to_end();
        assert!(report["partial"] == true && report["notes"].to_string().contains("partial"));
        assert!(report["kernels"][0]["launches"].as_u64() >= Some(10));
    }
}

#[test]
fn a_stalled_controller_costs_records_and_each_is_counted() {
    let mut paced = Paced::start(Program::opencl("paced"), &["trace"]);
    paced.signal(Signal::STOP);
    paced.launch(200_000);
    paced.signal(Signal::CONT);
    let (_, report) = paced.run_to_end();
    let timed = report["kernels"][0]["total_ns"].as_u64().unwrap() / 25;
    let lost = report["lost"].as_u64().unwrap();
    assert!(lost > 0 && timed + lost == 200_010, "{report}");
    assert!(report["notes"].to_string().contains("did not keep up"));
}

#[test]
fn a_full_disk_leaves_the_program_alone_and_the_run_partial() {
    // With 5000 bytes the run can still be closed. With none, it cannot.
    for room in [5000, 0] {
        let mut paced = Paced::start(Program::opencl("paced"), &["trace"]);
        let limit = Rlimit { current: Some(room), maximum: Some(room) };
        prlimit(Some(Pid::from_child(&paced.controller)), Resource::Fsize, limit).unwrap();
        paced.launch(200_000);
        let (finished, report) = paced.run_to_end();
        assert!(finished.status == 1 && finished.stderr.contains("cannot write"), "{finished:?}");
        assert!(report["partial"] == true && report["kernels"][0]["launches"].as_u64() >= Some(10));
    }
}

#[test]
fn the_first_interrupt_stops_the_program_and_the_run_is_whole() {
    for (signal, status) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let paced =
            Paced::start(Program::opencl("paced").in_script("\"$0\"; echo after"), &["trace"]);
        paced.signal(signal);
        let (finished, report) = paced.await_end();
        assert!(finished.status == status && finished.stderr.contains("grow"), "{finished:?}");
        assert!(report["partial"] == false && report["lost"] == 0);
    }
}

#[test]
fn the_second_interrupt_leaves_no_worker_behind() {
    let script = "trap 'echo interrupted' INT; exec 3<&0; setsid \"$0\" stubborn <&3 & wait; wait";
    let mut paced = Paced::start(Program::opencl("paced").in_script(script), &["trace"]);
    paced.signal(Signal::INT);
    assert_eq!(paced.line(), "interrupted");
    paced.launch(5);
    sleep(BETWEEN_INTERRUPTS);
    paced.signal(Signal::INT);
    let (finished, report) = paced.await_end();
    assert_eq!((finished.status, &report["kernels"][0]["launches"]), (130, &15.into()));
}

#[test]
fn once_the_program_has_ended_only_a_second_interrupt_cuts_the_results_short() {
    // With stderr full, kernscope stays at its summary until the test reads.
    let script = "\"$0\"; dd if=/dev/zero of=/dev/fd/3 bs=4k oflag=nonblock 3>&2 2>/dev/null; :";
    for (signal, again) in [(Signal::INT, false), (Signal::TERM, false), (Signal::INT, true)] {
        let mut paced = Paced::start(Program::opencl("paced").in_script(script), &["trace"]);
        paced.controller.stdin = None;
        wait_until(|| report(paced.output.path())["exit_status"] == 0);
        paced.signal(signal);
        sleep(BETWEEN_INTERRUPTS);
        if again {
            paced.signal(signal);
            wait_until(|| paced.controller.try_wait().unwrap().is_some());
        }
        let finished = finish(paced.controller);
        let expected = if again { (130, false) } else { (0, true) };
        assert_eq!((finished.status, finished.stderr.contains("grow")), expected);
    }
}

#[test]
fn kill_insists_when_the_program_ignores_it() {
    let options = ["profile", "--kill=on", "--launch-skip=9"];
    let (finished, report) =
        Paced::start(Program::opencl("paced").arg("stubborn"), &options).await_end();
    assert_eq!((finished.status, &report["profiles"][0]["replayed"]), (0, &true.into()));
}
