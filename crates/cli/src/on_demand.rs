//! `env`, and the controller that a program's library starts when no other has started it.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs, io, path, thread};

use anyhow::{Context, Result, anyhow};
use clap::{Args, Parser};
use collect::{Collector, Endpoint, processes};
use instrument::Instrumenter;
use protocol::OUTPUT_VARIABLE;
use protocol::settings::{ProfileSettings, Settings};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use store::{Outcome, Run, RunFolder};

use crate::schedule::Schedule;
use crate::{library, probes, results};

/// The schedule's options, split by spaces.
const OPTIONS_VARIABLE: &str = "KERNSCOPE_OPTIONS";
const LOOK_EVERY: Duration = Duration::from_millis(20);
const LONGEST_CLOSING: Duration = Duration::from_secs(3);

#[derive(Args)]
pub struct Env {
    /// Parent of the run folders
    #[arg(long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    #[command(flatten)]
    schedule: Schedule,
}

#[derive(Args)]
pub struct Serve {
    socket_name: String,
    pid: u32,
    output: PathBuf,
    #[arg(long)]
    quiet: bool,
}

#[derive(Parser)]
#[command(no_binary_name = true, override_usage = "KERNSCOPE_OPTIONS='[OPTIONS]'")]
struct Options {
    #[command(flatten)]
    schedule: Schedule,
}

pub fn print_exports(request: &Env) -> Result<()> {
    let output = path::absolute(&request.output)?;
    let writable = fs::create_dir_all(&output).and_then(|()| tempfile::tempfile_in(&output));
    writable.with_context(|| format!("cannot write in {}", output.display()))?;
    library::install_controller()?;
    let mut variables = library::variables()?;
    variables.extend([
        (OUTPUT_VARIABLE, output.into()),
        (OPTIONS_VARIABLE, request.schedule.words().join(" ").into()),
    ]);
    let lines = variables
        .into_iter()
        .map(|(name, value)| [b"export ", name.as_bytes(), b"=", &quoted(value), b"\n"].concat());
    Ok(io::stdout().write_all(&lines.flatten().collect::<Vec<_>>())?)
}

fn quoted(value: OsString) -> Vec<u8> {
    let value = value.into_vec();
    [b"'", &value.split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&b"'\\''"[..])[..], b"'"]
        .concat()
}

/// It stays until the program and every process that records have ended.
pub fn serve(request: Serve) -> Result<()> {
    // The program's stderr may be a pipe, whose reader would wait for us.
    let fall_silent = || {
        anyhow::Ok(rustix::stdio::dup2_stderr(fs::File::options().write(true).open("/dev/null")?)?)
    };
    request.quiet.then(fall_silent).transpose()?;
    let options = env::var(OPTIONS_VARIABLE).unwrap_or_default();
    let options = Options::try_parse_from(options.split_whitespace());
    let Options { schedule } = options.map_err(|cause| {
        anyhow!("{OPTIONS_VARIABLE}: {}", cause.to_string().lines().next().unwrap_or_default())
    })?;
    let endpoint = match Endpoint::named(request.socket_name) {
        // Another process was quicker to start one.
        Err(cause) if cause.kind() == io::ErrorKind::AddrInUse => return Ok(()),
        endpoint => endpoint?,
    };
    let program = processes::outermost_with(request.pid, OUTPUT_VARIABLE);
    let folder = Arc::new(
        RunFolder::create(&request.output, processes::command(program), None)?
            .on_demand(program)?,
    );
    // With nothing selected yet, the processes only keep track of what a replay would need.
    let wanted = probes::wanted(false, None);
    let settings =
        Settings { profile: Some(ProfileSettings::default()), probes: wanted.settings() };
    let cache = library::cache_folder()?;
    let instrumenter = Arc::new(Instrumenter::new(wanted, &cache, folder.path(), |_| ()));
    let collector = Collector::new(endpoint, folder.clone(), settings, instrumenter, || ());
    let _kept = schedule.keep(collector.remote(), folder.path())?;
    let mut signals = signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    env::set_current_dir("/")?;
    fall_silent()?;
    collector.serve()?;

    let is_needed = || {
        [program, request.pid].into_iter().any(processes::is_running) || collector.is_recording()
    };
    let mut problems = Vec::new();
    while is_needed() {
        if signals.pending().next().is_some() {
            problems.push("kernscope was told to stop before the program had ended".into());
            break;
        }
        thread::sleep(LOOK_EVERY);
    }
    problems.extend(collector.finish());
    folder.close(Outcome { problems, ..Outcome::default() })?;
    results::finish(&folder, false, true);
    Ok(())
}

/// Its controller closes a run a moment after the program has ended, and a report may be quicker.
pub fn let_close(run: &Path) {
    let is_closing = || {
        let (_, manifest) = Run::find(run).ok()?;
        let (program, controller) = manifest.on_demand?;
        let is_going = !processes::is_running(program) && processes::is_running(controller);
        is_going.then_some(())
    };
    let deadline = Instant::now() + LONGEST_CLOSING;
    while is_closing().is_some() && Instant::now() < deadline {
        thread::sleep(LOOK_EVERY);
    }
}
