//! Builds the test programs, and runs them bare and under kernscope.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tempfile::TempDir;

const DEADLINE: Duration = Duration::from_secs(300);

/// Both modes. `profile` selects the first 20 launches.
pub const MODES: [&[&str]; 2] = [&["trace"], PROFILE_ALL];
pub const PROFILE_ALL: &[&str] = &["profile", "--launch-count=20", "--warm-up=1", "--repeat=3"];

pub fn workspace() -> PathBuf {
    Path::new(&env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it")).join("../..")
}

/// `target/debug`, or its like. The variable names another folder with a `kernscope` to test.
pub fn build_folder() -> PathBuf {
    let own = || env::current_exe().unwrap().ancestors().nth(2).unwrap().into();
    env::var_os("KERNSCOPE_TEST_BUILD").map_or_else(own, PathBuf::from)
}

pub fn kernscope() -> Command {
    let mut command = Command::new(build_folder().join("kernscope"));
    command.env("KERNSCOPE_CACHE_DIR", env::temp_dir().join(format!("kernscope-tests-{}", uid())));
    command
}

fn uid() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// Builds afresh each time, and publishes atomically, since tests run side by side.
pub fn compile(compiler: &str, source: &str, output: &str, flags: &[&str]) -> PathBuf {
    let folder = build_folder().join("test-programs");
    fs::create_dir_all(&folder).unwrap();
    let draft = tempfile::tempdir_in(&folder).unwrap();
    let (built, path) = (draft.path().join(output), folder.join(output));
    let mut command = Command::new(compiler);
    let result =
        finish(start(command.arg(workspace().join(source)).arg("-o").arg(&built).args(flags)));
    assert_eq!(result.status, 0, "{}\n`cargo xtask test` installs what tests need", result.stderr);
    if fs::read(&path).ok() != fs::read(&built).ok() {
        fs::rename(built, &path).unwrap();
    }
    path
}

pub fn compile_c(source: &str, output: &str, flags: &[&str]) -> PathBuf {
    compile(
        &env::var("CC").unwrap_or("cc".into()),
        source,
        output,
        &[&["-O1", "-Wall", "-Wextra", "-Werror", "-pthread"], flags].concat(),
    )
}

pub fn library(source: &str, name: &str, flags: &[&str]) -> PathBuf {
    compile_c(source, &format!("lib{name}.so"), &[&["-shared", "-fPIC"], flags].concat())
}

#[derive(Clone)]
pub struct Program {
    words: Vec<OsString>,
    variables: Vec<(&'static str, OsString)>,
    status: i32,
}

#[derive(Debug)]
pub struct Finished {
    /// As a shell gives it.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub struct Recorded {
    pub finished: Finished,
    pub report: Value,
    pub output: TempDir,
}

impl Program {
    pub fn at(path: impl AsRef<OsStr>) -> Self {
        Self { words: vec![path.as_ref().into()], variables: Vec::new(), status: 0 }
    }

    /// One of `tests/programs`, linked with OpenCL.
    pub fn opencl(name: &str) -> Self {
        Self::at(compile_c(&format!("tests/programs/{name}.c"), name, &["-lOpenCL", "-ldl"]))
    }

    pub fn arg(mut self, word: impl AsRef<OsStr>) -> Self {
        self.words.push(word.as_ref().into());
        self
    }

    pub fn env(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name, value.as_ref().into()));
        self
    }

    pub fn ending_with(self, status: i32) -> Self {
        Self { status, ..self }
    }

    /// Its commands last 25 ns and do nothing, and its kernels may have any name.
    pub fn on_null_driver(self) -> Self {
        self.env("OCL_ICD_VENDORS", library("xtask/bench/null_driver.c", "null_driver", &[]))
    }

    /// Runs it as `$0` of a shell script.
    pub fn in_script(mut self, script: &str) -> Self {
        self.words.splice(..0, ["sh", "-c", script].map(OsString::from));
        self
    }

    pub fn words(&self) -> &[OsString] {
        &self.words
    }

    pub fn variables(&self) -> impl Iterator<Item = (&'static str, OsString)> {
        self.variables.clone().into_iter()
    }

    /// As a script that ignores its own arguments. No word may hold a quote.
    pub fn write_as_script(&self, path: &Path) {
        let variables =
            self.variables().map(|(name, value)| format!("{name}='{}' ", value.display()));
        let words = self.words.iter().map(|word| format!(" '{}'", word.display()));
        let script = format!(
            "#!/bin/sh\n{}exec{}\n",
            String::from_iter(variables),
            String::from_iter(words)
        );
        // Were we to write it, a child of another test might hold it open, and it could not run.
        let write = ["-c", "printf %s \"$1\" >\"$0\" && chmod +x \"$0\""];
        assert!(Command::new("sh").args(write).arg(path).arg(script).status().unwrap().success());
    }

    pub fn bare(&self) -> Finished {
        finish(self.start_bare())
    }

    pub fn start_bare(&self) -> Child {
        start(Command::new(&self.words[0]).args(&self.words[1..]).envs(self.variables.clone()))
    }

    pub fn start_under(&self, options: &[&str], output: &Path) -> Child {
        let mut command = kernscope();
        command.args(options).arg("--output").arg(output).args(&self.words);
        start(command.envs(self.variables.clone()))
    }

    pub fn under(&self, options: &[&str]) -> Recorded {
        let output = tempfile::tempdir().unwrap();
        let finished = finish(self.start_under(options, output.path()));
        Recorded { finished, report: report(output.path()), output }
    }

    /// Requires a bare run's output and exit status, and a whole run with every launch timed.
    #[track_caller]
    pub fn unharmed(&self, options: &[&str]) -> Recorded {
        let (bare, run) = (self.bare(), self.under(options));
        assert!(bare.status == self.status, "the program fails by itself: {bare:?}");
        let context = format!("{:?} under {options:?}:\n{}", self.words, run.finished.stderr);
        assert_eq!(
            (run.finished.status, &run.finished.stdout),
            (bare.status, &bare.stdout),
            "{context}"
        );
        assert!(run.report["lost"] == 0 && run.report["partial"] == false, "{context}");
        assert!(run.launches().iter().all(|row| !row["end_ns"].is_empty()), "{context}");
        run
    }

    #[track_caller]
    pub fn unharmed_in_both_modes(&self, expected: &[(&str, u64)]) -> [Recorded; 2] {
        let runs = MODES.map(|mode| self.unharmed(mode));
        for run in &runs {
            assert_eq!(run.counts(), expected.iter().copied().collect(), "{:?}", self.words);
        }
        runs
    }
}

impl Recorded {
    pub fn list(&self, member: &str) -> &[Value] {
        self.report[member].as_array().unwrap()
    }

    /// All notes of the run, as one text.
    pub fn notes(&self) -> String {
        self.report["notes"].to_string()
    }

    pub fn folder(&self) -> PathBuf {
        self.report["run"].as_str().unwrap().into()
    }

    pub fn counts(&self) -> BTreeMap<&str, u64> {
        let kernels = self.list("kernels").iter();
        kernels.map(|it| (it["name"].as_str().unwrap(), it["launches"].as_u64().unwrap())).collect()
    }

    pub fn launches(&self) -> Vec<HashMap<String, String>> {
        self.csv("--launches")
    }

    pub fn csv(&self, rows: &str) -> Vec<HashMap<String, String>> {
        let text = report_text(self.output.path(), &["--format=csv", rows]);
        csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
    }

    /// For each profile, why it was not replayed; empty if it was.
    pub fn reasons(&self) -> Vec<&str> {
        let profiles = self.list("profiles").iter().inspect(|profile| {
            assert!(profile["duration_ns"].is_u64(), "{profile}");
            assert_eq!(profile["replayed"], profile["reason"].is_null());
        });
        profiles.map(|profile| profile["reason"].as_str().unwrap_or("")).collect()
    }
}

pub fn report_text(run: &Path, options: &[&str]) -> String {
    let result = finish(start(kernscope().arg("report").arg(run).args(options)));
    assert_eq!(result.status, 0, "{}", result.stderr);
    result.stdout
}

pub fn report(run: &Path) -> Value {
    serde_json::from_str(&report_text(run, &["--format", "json"])).unwrap()
}

/// In a process group of its own, so that a deadline can end all of it.
pub fn start(command: &mut Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let hear_interrupts = || {
        // SAFETY: this installs no handler.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
        Ok(())
    };
    // SAFETY: `signal` may be called after a fork. A shell's background jobs ignore SIGINT.
    unsafe { command.pre_exec(hear_interrupts) };
    command.spawn().unwrap_or_else(|cause| panic!("{command:?}: {cause}; run `cargo xtask test`"))
}

pub fn finish(child: Child) -> Finished {
    let (group, (sender, receiver)) = (Pid::from_child(&child), mpsc::channel());
    thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
    let output = receiver.recv_timeout(DEADLINE).unwrap_or_else(|_| {
        kill_process_group(group, Signal::KILL).unwrap();
        panic!("the program hung: {:?}", receiver.recv_timeout(Duration::from_secs(5)));
    });
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into());
    let status = output.status.code().unwrap_or_else(|| 128 + output.status.signal().unwrap());
    Finished { status, stdout, stderr }
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(30), "it never came true");
        thread::sleep(Duration::from_millis(10));
    }
}
