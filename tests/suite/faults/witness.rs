//! Runs `signals_midway.c`, and holds the run to what the program says that it did.

use std::collections::BTreeMap;
use std::process::Child;
use std::time::{Duration, Instant};
use std::{fs, thread};

use analysis::Summary;
use rustix::process::Signal;
use tempfile::TempDir;

use crate::harness::Program;

pub const PROFILED: u64 = 3;
pub const MODES: [&[&str]; 2] = [
    &["trace"],
    &["profile", "--launch-count=3", "--warm-up=0", "--repeat=2", "--aic-metrics=PipeUtilization"],
];

/// When the program sends its signal.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub step: u64,
    pub microseconds: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Program,
    /// A shell then prints the program's status, which the controller may not live to pass on.
    Controller,
}

/// Counts of launches.
#[derive(Debug)]
pub struct Testimony {
    pub begun: u64,
    pub made: u64,
    pub finished: u64,
    pub made_before_signal: u64,
}

pub struct Witness(TempDir);

impl Witness {
    pub fn start(
        (program, mode): (&Program, &[&str]),
        (signal, target): (Option<Signal>, Target),
        moment: Moment,
    ) -> (Self, Child) {
        let folder = TempDir::new().unwrap();
        let file = folder.path().join("witness");
        fs::write(&file, [0; 32]).unwrap();
        let numbers = [signal.map_or(0, Signal::as_raw) as u64, moment.step, moment.microseconds];
        let words = numbers.map(|it| it.to_string());
        let mut program = words.iter().fold(program.clone().arg(file), Program::arg);
        if target == Target::Controller {
            program = program.in_script("\"$0\" \"$@\" $PPID; echo $?");
        }
        let controller = program.start_under(mode, folder.path());
        (Self(folder), controller)
    }

    /// Returns as the controller begins to make the run's folder.
    pub fn await_first_file(&self) {
        let started = Instant::now();
        while fs::read_dir(&self.0).unwrap().count() < 2 {
            assert!(started.elapsed() < Duration::from_secs(120), "no run was begun");
            thread::sleep(Duration::from_micros(300));
        }
    }

    pub fn testimony(&self) -> Testimony {
        let bytes = fs::read(self.0.path().join("witness")).unwrap();
        let [begun, made, finished, made_before_signal] =
            std::array::from_fn(|at| u64::from_ne_bytes(bytes.as_chunks().0[at]));
        Testimony { begun, made, finished, made_before_signal }
    }

    pub fn summary(&self) -> store::Result<Summary> {
        store::Run::open(self.0.path()).map(|run| analysis::summarise(&run))
    }
}

/// How many launches the run has, or `None` unless their sizes are those of the program's first.
pub fn first_launches(summary: &Summary) -> Option<u64> {
    let variants = summary.kernels.iter().flat_map(|it| &it.variants);
    let found =
        BTreeMap::from_iter(variants.map(|it| (it.variant.global_size[0], it.stats.launches)));
    let count: u64 = found.values().sum();
    let expected = (1..=count.min(7)).map(|size| (size, (count + 7 - size) / 7));
    found.into_iter().eq(expected).then_some(count)
}

pub fn replayed(summary: &Summary) -> u64 {
    summary.profiles.iter().filter(|it| it.replayed).count() as u64
}
