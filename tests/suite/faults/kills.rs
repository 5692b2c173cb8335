//! SIGKILL at seeded random moments, on both runtimes and in both modes.

use std::io::Read;
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use rustix::process::Signal;

use super::on_both_runtimes;
use super::witness::*;
use crate::harness::{Program, finish};

const MOMENTS: u64 = 1000;

/// A trial mostly waits, so each runtime and mode has a thread.
fn at_random_moments(trial: fn((&Program, &[&str]), u64)) {
    let programs = on_both_runtimes("signals_midway");
    let setups = Vec::from_iter(programs.iter().flat_map(|it| MODES.map(|mode| (it, mode))));
    thread::scope(|scope| {
        for (first, &setup) in (0..).zip(&setups) {
            let seeds = (first..MOMENTS).step_by(setups.len());
            scope.spawn(move || seeds.for_each(|seed| trial(setup, seed)));
        }
    });
}

/// Each power of two is as likely: a hook lasts a microsecond, and a replay or a flush far longer.
fn below_two_to_the(power: u32, random: &mut Rng) -> u64 {
    let most = 1 << random.u32(1..=power);
    random.u64(most / 2..most)
}

fn moment(random: &mut Rng) -> Moment {
    Moment { step: below_two_to_the(7, random) - 1, microseconds: below_two_to_the(17, random) }
}

fn wanted(mode: &[&str]) -> u64 {
    if mode[0] == "profile" { PROFILED } else { 0 }
}

#[test]
fn a_killed_program_leaves_a_whole_run_with_every_launch() {
    at_random_moments(|setup @ (program, mode), seed| {
        let (signal, moment) =
            ((Some(Signal::KILL), Target::Program), moment(&mut Rng::with_seed(seed)));
        let (witness, controller) = Witness::start(setup, signal, moment);
        let finished = finish(controller);
        let (told, summary) = (witness.testimony(), witness.summary().unwrap());
        let context = format!("seed {seed}, {moment:?}: {told:?}\n{}", finished.stderr);
        assert!(finished.status == 137 && !summary.partial, "{context}");
        let count = first_launches(&summary).expect(&context);
        assert!((told.made..=told.begun).contains(&count), "{context}");
        assert!(replayed(&summary) >= told.made.min(wanted(mode)), "{context}");
        // An NPU logs its times when it will, and what it had yet to log dies with the process.
        let is_opencl = program.variables().any(|it| it.0 == "OCL_ICD_VENDORS");
        assert!(!is_opencl || count - summary.lost >= told.finished, "{context}");
    });
}

#[test]
fn a_killed_controller_leaves_the_program_unharmed_and_a_run_that_opens() {
    at_random_moments(|setup @ (_, mode), seed| {
        let random = &mut Rng::with_seed(seed);
        // The program sends the signal, unless it comes while kernscope starts or ends.
        let (is_ours, is_late) = (random.u8(..4) == 0, random.bool());
        let moment = if is_ours { Moment { step: 1, microseconds: 1 } } else { moment(random) };
        let signal = ((!is_ours).then_some(Signal::KILL), Target::Controller);
        let (witness, mut controller) = Witness::start(setup, signal, moment);
        let mut status = String::new();
        if is_ours {
            let stdout = controller.stdout.as_mut().unwrap();
            stdout.take(is_late.into()).read_to_string(&mut status).unwrap();
            witness.await_first_file();
            thread::sleep(Duration::from_micros(below_two_to_the(13, random)));
            controller.kill().unwrap();
        }
        let finished = finish(controller);
        let (told, status) = (witness.testimony(), status + &finished.stdout);
        let context = format!("seed {seed}, {moment:?}: {told:?}, {status:?}\n{}", finished.stderr);
        if is_ours && told.begun == 0 && status.is_empty() {
            let opened = witness.summary();
            let is_absent = matches!(opened, Err(store::Error::NoRun(_)));
            return assert!(is_absent || opened.unwrap().partial, "{context}");
        }
        assert!(status == "0\n" && told.made == told.begun, "{context}");
        let summary = witness.summary().expect(&context);
        let count = first_launches(&summary).expect(&context);
        let (launches, replays) = match summary.partial {
            true if is_ours => (0, 0),
            true => (0, told.made_before_signal.min(wanted(mode))),
            false => (told.made, wanted(mode)),
        };
        assert!((launches..=told.made).contains(&count), "{context}");
        assert!(replayed(&summary) >= replays && (summary.partial || is_ours), "{context}");
    });
}
