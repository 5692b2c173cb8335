//! Programs that kernscope does not start, and runs that are told what to do while they go on.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command};

use serde_json::Value;
use tempfile::TempDir;

use crate::ascend_profile::program;
use crate::harness::*;

/// `program`, in a shell that has evaluated `kernscope env`.
pub fn after_env(program: &Program, output: &Path, options: &str) -> Program {
    let exports = finish(start(
        kernscope().arg("env").args(options.split_whitespace()).arg("--output").arg(output),
    ));
    assert!(
        exports.status == 0 && exports.stdout.lines().all(|it| it.starts_with("export ")),
        "{exports:?}"
    );
    program.clone().in_script(&format!("{}\"$0\" \"$@\"", exports.stdout))
}

fn runs_in(output: &Path) -> Vec<PathBuf> {
    fs::read_dir(output).unwrap().map(|entry| entry.unwrap().path()).collect()
}

pub fn counts(report: &Value) -> Vec<(&str, u64)> {
    let kernels = report["kernels"].as_array().unwrap().iter();
    let mut counts = Vec::from_iter(
        kernels.map(|it| (it["name"].as_str().unwrap(), it["launches"].as_u64().unwrap())),
    );
    counts.sort();
    counts
}

/// Requires a whole run, whose controller has left.
#[track_caller]
fn whole(run: &Path) -> Value {
    let report = report(run);
    assert!(report["partial"] == false && report["lost"] == 0, "{report}");
    let manifest = fs::read(Path::new(report["run"].as_str().unwrap()).join("run.json")).unwrap();
    if let Some(controller) =
        serde_json::from_slice::<Value>(&manifest).unwrap()["on_demand"][1].as_u64()
    {
        wait_until(|| fs::read_link(format!("/proc/{controller}/exe")).is_err());
    }
    report
}

#[test]
fn after_env_each_program_gives_a_whole_run_and_cannot_tell() {
    let (parent, childless) =
        (TempDir::new().unwrap(), Program::opencl("childless").on_null_driver());
    let output = parent.path().join("it's $here");
    let recorded = after_env(&childless, &output, "");
    for runs in 1..=3 {
        let (finished, bare) = (recorded.bare(), childless.bare());
        assert_eq!(
            (finished.status, finished.stdout, finished.stderr),
            (0, bare.stdout, bare.stderr)
        );
        let report = whole(&output);
        assert_eq!((counts(&report), runs_in(&output).len()), (vec![("grow", 3)], runs));
        assert!(
            report["command"][0].as_str().unwrap().ends_with("childless")
                && report["exit_status"].is_null()
        );
    }
}

#[test]
fn a_script_and_all_that_it_starts_make_one_run() {
    let output = TempDir::new().unwrap();
    let script =
        program("in_place").in_script("\"$0\" & \"$0\" & \"$0\" & wait; sleep 0.2; \"$0\"");
    assert_eq!(after_env(&script, output.path(), "").bare().status, 0);
    assert_eq!(
        (counts(&whole(output.path())), runs_in(output.path()).len()),
        (vec![("in_place", 12)], 1)
    );
}

#[test]
fn the_library_needs_one_variable_and_does_nothing_without() {
    let (output, opencl) = (TempDir::new().unwrap(), Program::opencl("in_place"));
    let print = Program::at("printenv").arg("LD_PRELOAD");
    let preloaded =
        opencl.clone().env("LD_PRELOAD", after_env(&print, output.path(), "").bare().stdout.trim());
    let idle = preloaded.bare();
    assert!(
        idle.stdout == opencl.bare().stdout
            && idle.stderr.is_empty()
            && runs_in(output.path()).is_empty()
    );

    assert_eq!(preloaded.clone().env("KERNSCOPE_OUTPUT", output.path()).bare().stdout, idle.stdout);
    assert_eq!(counts(&whole(output.path())), Vec::from_iter(opencl.under(&["trace"]).counts()));

    let failed = preloaded.env("KERNSCOPE_OUTPUT", "/dev/null/below").bare();
    assert!(
        failed.stdout == idle.stdout
            && failed.stderr.matches("cannot create /dev/null/below").count() == 1,
        "{failed:?}"
    );
}

pub struct Server {
    child: Child,
    answers: BufReader<ChildStdout>,
    output: TempDir,
}

impl Server {
    fn with(start: impl FnOnce(&Program, &Path) -> Child) -> Self {
        Self::of(&program("server"), start)
    }

    pub fn of(program: &Program, start: impl FnOnce(&Program, &Path) -> Child) -> Self {
        let output = TempDir::new().unwrap();
        let mut child = start(program, output.path());
        let mut server =
            Self { answers: BufReader::new(child.stdout.take().unwrap()), child, output };
        server.ask("t");
        server
    }

    fn after_env(options: &str) -> Self {
        Self::with(|program, output| after_env(program, output, options).start_bare())
    }

    /// Gives the last answer.
    pub fn ask(&mut self, orders: &str) -> String {
        self.child.stdin.as_ref().unwrap().write_all(orders.as_bytes()).unwrap();
        (&mut self.answers).lines().nth(orders.len() - 1).unwrap().unwrap()
    }

    fn control(&self, words: &str) -> Finished {
        finish(start(
            kernscope().args(["control", "--run"]).arg(self.output.path()).args(words.split(' ')),
        ))
    }

    #[track_caller]
    pub fn tell(&self, words: &str) {
        let finished = self.control(words);
        assert_eq!(finished.status, 0, "{finished:?}");
    }

    pub fn end(self) -> (Value, TempDir) {
        assert_eq!(finish(self.child).status, 0);
        (whole(self.output.path()), self.output)
    }
}

#[test]
fn a_paused_run_holds_no_channel_and_still_names_graphs() {
    for mut server in [
        Server::after_env("--paused"),
        Server::with(|it, output| it.start_under(&["trace", "--paused"], output)),
    ] {
        assert_eq!(server.ask("acgt"), "free");
        server.tell("resume");
        assert_eq!(server.ask("bggt"), "ok");
        server.tell("pause");
        wait_until(|| server.ask("agt") == "free");
        server.tell("resume");
        server.ask("bg");
        let (report, _) = server.end();
        assert_eq!(counts(&report), [("beta", 2), ("in_graph", 3)]);
        assert!(report["notes"].to_string().contains("paused"));
    }
}

#[test]
fn recording_starts_after_a_delay_and_stops_after_a_duration() {
    let mut server = Server::after_env("--delay 3 --duration 0.5");
    server.ask("a");
    wait_until(|| server.ask("bt") == "ok");
    wait_until(|| server.ask("t") == "free");
    server.ask("a");
    assert_eq!(counts(&server.end().0), [("beta", 1)]);

    let opencl = Program::opencl("in_place");
    let run = opencl.under(&["trace", "--delay=600"]);
    assert!(
        run.finished.stdout == opencl.bare().stdout
            && run.counts().is_empty()
            && run.notes().contains("paused")
    );
}

#[test]
fn a_running_server_profiles_its_next_launches_and_pauses_again() {
    let mut server = Server::after_env("--paused");
    server.ask("ab");
    server.tell("profile --kernel-name beta --launch-count 2 --aic-metrics Memory");
    server.ask("ababab");
    wait_until(|| server.ask("t") == "free");
    server.tell("profile --kernel-name=alpha --repeat=3 --aic-metrics=MemoryUB");
    server.ask("baa");
    let (_, output) = server.end();
    let report = report(output.path());
    let profiles = report["profiles"].as_array().unwrap();
    let found = profiles
        .iter()
        .map(|it| (it["folder"].as_str().unwrap(), it["samples_ns"].as_array().unwrap().len()));
    assert!(found.eq([("beta/0", 10), ("beta/1", 10), ("alpha/0", 3)]), "{report}");
    let has = |index: usize, metric| profiles[index]["metrics"][metric].is_number();
    assert!(
        has(0, "aiv_gm_to_ub_bw(GB/s)")
            && !has(2, "aiv_gm_to_ub_bw(GB/s)")
            && has(2, "aiv_ub_read_bw_vector(GB/s)")
    );
}

#[test]
fn an_order_that_cannot_be_obeyed_says_why() {
    let server = Server::with(|it, output| it.start_under(&["trace"], output));
    for (words, status, why) in [
        ("profile", 1, "cannot replay"),
        ("profile --kill=on", 2, "--kill is not for"),
        ("profile --aic-metrics=TimelineDetail", 2, "TimelineDetail is not for"),
    ] {
        let refused = server.control(words);
        assert!(refused.status == status && refused.stderr.contains(why), "{refused:?}");
    }
    let (_, output) = server.end();
    let late = finish(start(
        Command::new(kernscope().get_program())
            .args(["control", "pause"])
            .env("KERNSCOPE_OUTPUT", output.path()),
    ));
    assert!(late.status == 1 && late.stderr.contains("has ended"), "{late:?}");
}
