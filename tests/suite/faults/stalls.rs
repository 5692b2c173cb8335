//! The controller is stopped, and goes on only once the program has ended.

use std::io::Read;
use std::thread;

use rustix::process::{Pid, Signal, kill_process};

use super::on_both_runtimes;
use super::witness::*;
use crate::harness::{Program, finish};

const ALL: [&str; 5] =
    ["profile", "--launch-count=5000", "--warm-up=0", "--repeat=1", "--aic-metrics=BasicInfo"];

fn stall(setup @ (_, mode): (&Program, &[&str]), moment: Moment) {
    let signal = (Some(Signal::STOP), Target::Controller);
    let (witness, mut controller) = Witness::start(setup, signal, moment);
    let mut status = [0; 2];
    controller.stdout.as_mut().unwrap().read_exact(&mut status).unwrap();
    kill_process(Pid::from_child(&controller), Signal::CONT).unwrap();
    let finished = finish(controller);
    let (told, summary) = (witness.testimony(), witness.summary().unwrap());
    let context = format!("{mode:?}, {moment:?}: {told:?}\n{}", finished.stderr);
    assert_eq!(&status, b"0\n", "{context}");

    let count = first_launches(&summary).expect(&context);
    assert!(count == told.made || (count == 0 && moment.step == 0), "{context}");
    assert!(replayed(&summary) + 1 >= summary.profiles.len() as u64, "{context}");
    assert_eq!(finished.stderr.contains("stopped or too slow"), summary.partial, "{context}");
    // Once a trace has its device, it asks for nothing more.
    let has_all = count == told.made && mode[0] == "trace";
    assert!(summary.partial != has_all || (has_all && moment.step == 0), "{context}");
}

#[test]
fn the_program_runs_to_its_end_and_the_run_says_what_it_lacks() {
    let programs = on_both_runtimes("signals_midway");
    let with = |option| [&ALL[..], &[option]].concat();
    let modes = [vec!["trace"], ALL.into(), with("--capture"), with("--watch=grow")];
    thread::scope(|scope| {
        for setup in programs.iter().flat_map(|it| modes.iter().map(move |mode| (it, &mode[..]))) {
            for (step, microseconds) in [(0, 1), (3, 1), (3, 700), (3, 3000)] {
                scope.spawn(move || stall(setup, Moment { step, microseconds }));
            }
        }
    });
}
