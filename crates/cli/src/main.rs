//! The `kernscope` command.

#![forbid(unsafe_code)]

mod application;
mod args;
mod captures;
mod collection;
mod control;
mod custom_input;
mod device_config;
mod diff;
mod doctor;
mod job;
mod library;
mod manuals;
mod on_demand;
mod preloading;
mod probes;
mod profile;
mod program;
mod record;
mod replay;
mod results;
mod schedule;
mod settings;
mod show;
mod signals;
mod simulator;
mod terminal;
mod top;
mod watch;

use std::io::Write;
use std::process::ExitCode;

use args::Command;

fn main() -> ExitCode {
    let result = simulator::parse(library::version).map_or_else(run, simulator::run);
    ExitCode::from(result.unwrap_or_else(|error| {
        say(format_args!("{error:#}"));
        error.downcast_ref().map_or(1, program::CannotStart::exit_status)
    }))
}

/// Returns our exit status.
fn run() -> anyhow::Result<u8> {
    match args::parse(library::version()) {
        Command::Trace(target) => record::run(target, None).map(|(status, _)| status),
        Command::Profile(request) | Command::Op(request) => profile::run(request),
        Command::Replay(request) => replay::run(request),
        Command::RunCapture { folder } => replay::child(&folder),
        Command::RunKernel { config, simulator } => profile::run_kernel(config, simulator),
        Command::Report(report) => show::run(&report).map(|()| 0),
        Command::PluginHost { folder } => instrument::host_plugin(&folder).map(|()| 0),
        Command::OpenclRunner { folder } => instrument::run_opencl(&folder).map(|()| 0),
        Command::ProbeControl { plugin, architecture, output } => {
            instrument::write_control_file(&plugin, &architecture, &output).map(|()| 0)
        }
        Command::Completions { shell } => manuals::print_completions(shell).map(|()| 0),
        Command::ManPages { folder } => manuals::write_man_pages(&folder).map(|()| 0),
        Command::Recompile { words } => instrument::recompile(&words).map(|()| 0),
        Command::Env(request) => on_demand::print_exports(&request).map(|()| 0),
        Command::Serve(request) => on_demand::serve(request).map(|()| 0),
        Command::Control(request) => request.run().map(|()| 0),
        Command::DeviceConfig(request) => device_config::print(&request).map(|()| 0),
        Command::Doctor(doctor) => doctor.run(),
        Command::TrialProgram(program) => program.run().map(|()| 0),
        Command::ProfileTrial(request) => doctor::profile_trial(request),
        Command::Diff(diff) => diff::run(&diff),
    }
}

/// Unlike `eprintln!`, this outlives a closed stderr.
fn say(message: impl std::fmt::Display) {
    let line = format!("kernscope: {}\n", report::printable(&message.to_string()));
    let _ = std::io::stderr().write_all(line.as_bytes());
}
