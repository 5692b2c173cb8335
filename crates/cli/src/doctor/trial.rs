//! Runs the trial programs in children, where a driver may crash or hang.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use analysis::Summary;
use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use instrument::child;
use protocol::rank::Placement;
use protocol::record::Runtime;
use runner::trial::Answer;

use crate::args::Profile;

pub const RUNTIMES: [(Runtime, &str); 3] =
    [(Runtime::Ascend, "Ascend"), (Runtime::Cuda, "CUDA"), (Runtime::OpenCl, "OpenCL")];

pub type Variables<'a> = &'a [(&'a str, &'a OsStr)];

#[derive(Args)]
pub struct TrialProgram {
    #[arg(value_parser = runtime())]
    runtime: Runtime,
    /// Drivers write to stdout as they please.
    answer: PathBuf,
    device: Option<u32>,
}

impl TrialProgram {
    pub fn run(&self) -> Result<()> {
        child::end_with_parent()?;
        let answer = runner::trial::run(self.runtime, self.device);
        Ok(fs::write(&self.answer, serde_json::to_vec(&answer)?)?)
    }
}

/// `profile`, which does not outlive an interrupted `doctor`.
pub fn profile_trial(request: Profile) -> Result<u8> {
    child::end_with_parent()?;
    crate::profile::run(request)
}

fn word(runtime: Runtime) -> String {
    format!("{runtime:?}").to_lowercase()
}

pub fn runtime() -> impl TypedValueParser<Value = Runtime> {
    let all = RUNTIMES.map(|it| it.0);
    PossibleValuesParser::new(all.map(word))
        .try_map(move |given| all.into_iter().find(|&it| word(it) == given).ok_or("no runtime"))
}

pub struct Examiner {
    pub runtime: Runtime,
    pub limit: Duration,
}

pub struct Trial {
    pub answer: Answer,
    /// Or why the program failed.
    pub summary: Result<Summary, String>,
}

impl Examiner {
    /// The inner error is of a driver that crashed or hung.
    pub fn list(&self, variables: Variables) -> Result<Result<Answer, String>> {
        self.bare(None, variables)
    }

    fn bare(&self, device: Option<u32>, variables: Variables) -> Result<Result<Answer, String>> {
        let scratch = tempfile::tempdir()?;
        let command = child::own_command("trial-program");
        Ok(self.ask(command, device, variables, scratch.path()))
    }

    pub fn profile(&self, device: u32, groups: &str, variables: Variables) -> Result<Trial> {
        let scratch = tempfile::tempdir()?;
        let mut command = child::own_command("profile-trial");
        command.args(["--aic-metrics", groups, "--warm-up=1", "--repeat=2", "--output"]);
        command.arg(scratch.path()).arg(child::own_program()).arg("trial-program");
        let failure = match self.ask(command, Some(device), variables, scratch.path()) {
            Ok(answer) if answer.error.is_none() => {
                let summary = crate::show::read(scratch.path()).map(|it| it.1);
                return Ok(Trial { answer, summary: summary.map_err(|it| format!("{it:#}")) });
            }
            Ok(answer) => answer.error.unwrap_or_default(),
            Err(ending) => format!("it {ending}"),
        };
        let why = match self.bare(Some(device), variables)?.map(|it| it.error) {
            Ok(None) => format!("a test program runs alone, but under kernscope {failure}"),
            Ok(Some(error)) => format!("a test program fails even without kernscope: {error}"),
            Err(ending) => format!("even without kernscope, a test program {ending}"),
        };
        Ok(Trial { answer: Answer::default(), summary: Err(why) })
    }

    fn ask(
        &self,
        mut command: Command,
        device: Option<u32>,
        variables: Variables,
        scratch: &Path,
    ) -> Result<Answer, String> {
        let file = scratch.join("answer.json");
        command.arg(word(self.runtime)).arg(&file).args(device.map(|it| it.to_string()));
        command.envs(variables.iter().copied()).stdout(Stdio::null()).stderr(Stdio::null());
        // A trial is no rank of the user's job, and no program for `kernscope env` to record.
        for name in Placement::signs().into_iter().chain([protocol::OUTPUT_VARIABLE]) {
            command.env_remove(name);
        }
        let ending = child::run_within(&mut command, self.limit);
        // Status 1 is that of a profile which lacks something, and its run says what.
        let answer = fs::read(file).ok().filter(|_| ending.code() <= 1);
        answer.and_then(|it| serde_json::from_slice(&it).ok()).ok_or_else(|| ending.to_string())
    }
}
