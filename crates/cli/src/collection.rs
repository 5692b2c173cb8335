//! Starts the program once under the library, and collects what it does into a run folder.

use std::ffi::OsString;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use collect::{Collector, Endpoint};
use instrument::Instrumenter;
use protocol::settings::Settings;
use store::{Outcome, RunFolder};

use crate::job::Job;
use crate::program::{Ending, Killer, Program};
use crate::schedule::Schedule;
use crate::{preloading, say};

pub struct Launcher {
    pub command: Vec<OsString>,
    pub variables: Vec<(&'static str, OsString)>,
    pub unset: &'static [&'static str],
    pub timeout: Option<Duration>,
    pub instrumenter: Arc<Instrumenter>,
    pub schedule: Schedule,
    pub job: Job,
}

impl Launcher {
    pub fn new(
        command: Vec<OsString>,
        variables: Vec<(&'static str, OsString)>,
        instrumenter: Instrumenter,
    ) -> Self {
        let (unset, timeout, schedule, job) = Default::default();
        Self {
            command,
            variables,
            unset,
            timeout,
            instrumenter: instrumenter.into(),
            schedule,
            job,
        }
    }

    /// The folder is removed if the program cannot be started.
    pub fn collect(
        &self,
        folder: &Arc<RunFolder>,
        settings: Settings,
    ) -> Result<(Ending, Outcome)> {
        let obstacle = preloading::obstacle(&self.command[0]).inspect(|it| say(it));
        let start = || {
            let mut command = Command::new(&self.command[0]);
            let (variables, arguments) = self.job.for_worker();
            command.args(&self.command[1..]).args(arguments);
            command.envs(variables).envs(self.variables.clone());
            self.unset.iter().for_each(|name| _ = command.env_remove(name));
            if settings.profile.is_some() {
                command.env(protocol::ascend::TASK_QUEUE_VARIABLE, "0");
            }
            let killer = Killer::default();
            let on_finished = killer.clone();
            let endpoint = Endpoint::private().context("cannot listen for the program")?;
            let collector = Collector::new(
                endpoint,
                folder.clone(),
                settings,
                self.instrumenter.clone(),
                move || on_finished.kill(),
            );
            collector.follow(self.job.policy.clone());
            let kept = self.schedule.keep(collector.remote(), folder.whole())?;
            command.env(protocol::SOCKET_VARIABLE, collector.socket_name());
            anyhow::Ok((Program::start(&mut command, killer)?, collector, kept))
        };
        let (program, collector, _kept) = start().inspect_err(|_| folder.discard())?;
        let served = collector.serve();

        let (ending, note) = program.wait(self.timeout, || collector.is_recording());
        let mut problems = collector.finish();
        problems
            .extend(served.err().map(|cause| format!("the program could not be served: {cause}")));
        let notes = note.into_iter().map(String::from).chain(obstacle).collect();
        Ok((ending, Outcome { exit_status: ending.status, notes, problems, killed: ending.killed }))
    }
}
