//! Runs commands, takes their cost, and prints figures against targets.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::workspace::Workspace;

pub struct Bench<'a> {
    pub workspace: &'a Workspace,
    pub missed: u32,
    kernscope: PathBuf,
    folder: TempDir,
}

/// Of a command and all its children.
pub struct Cost {
    pub stdout: String,
    pub wall_s: f64,
    pub cpu_s: f64,
    /// Of the largest process.
    pub peak_mib: f64,
}

impl Cost {
    /// The benchmark programs print one number.
    pub fn printed(&self) -> Result<f64> {
        let last = self.stdout.lines().last().unwrap_or_default();
        last.parse().with_context(|| format!("not a number: {last:?}"))
    }
}

impl<'a> Bench<'a> {
    pub fn new(workspace: &'a Workspace) -> Result<Self> {
        let given = std::env::var_os("KERNSCOPE").map(PathBuf::from);
        let kernscope = given.map_or_else(|| workspace.build_release(), Ok)?;
        let folder = tempfile::tempdir_in(&workspace.scratch)?;
        Ok(Self { workspace, missed: 0, kernscope, folder })
    }

    /// Where the latest measured command wrote.
    pub fn output(&self) -> PathBuf {
        self.folder.path().join("output")
    }

    pub fn clear_output(&self) -> Result<()> {
        let _ = fs::remove_dir_all(self.output());
        Ok(fs::create_dir(self.output())?)
    }

    pub fn kernscope(&self) -> Command {
        Command::new(&self.kernscope)
    }

    /// `kernscope MODE… PROGRAM`, to which the program's arguments can be added.
    pub fn under(&self, mode: &[&str], program: &Path) -> Command {
        let mut command = self.kernscope();
        command.args(mode).arg("--output").arg(self.output()).arg(program);
        command
    }

    pub fn report(&self, format: &[&str]) -> Result<Cost> {
        self.measure(self.kernscope().arg("report").arg(self.output()).args(format))
    }

    /// Fails unless the latest run holds this many launches, each with its time.
    pub fn require_launches(&self, expected: u64) -> Result<()> {
        let report: Value = serde_json::from_str(&self.report(&["--format=json"])?.stdout)?;
        let kernels = report["kernels"].as_array().into_iter().flatten();
        let found: u64 = kernels.filter_map(|kernel| kernel["launches"].as_u64()).sum();
        ensure!(
            found == expected && report["lost"] == 0,
            "{found} of {expected} launches, {} lost",
            report["lost"]
        );
        Ok(())
    }

    pub fn output_bytes(&self) -> Result<u64> {
        let listed = self.measure(Command::new("du").arg("-sb").arg(self.output()))?.stdout;
        Ok(listed.split_whitespace().next().context("du printed nothing")?.parse()?)
    }

    pub fn measure(&self, command: &mut Command) -> Result<Cost> {
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.folder.path().join(name));
        command.stdout(fs::File::create(&stdout)?).stderr(fs::File::create(&stderr)?);
        let started = Instant::now();
        let (status, usage) = wait(command.spawn().with_context(|| format!("{command:?}"))?.id());
        let wall_s = started.elapsed().as_secs_f64();
        ensure!(status == 0, "{command:?} failed:\n{}", fs::read_to_string(stderr)?);
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        let (cpu_s, peak_mib) =
            (seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss as f64 / 1024.0);
        Ok(Cost { stdout: fs::read_to_string(stdout)?, wall_s, cpu_s, peak_mib })
    }

    pub fn at_most(&mut self, what: &str, value: f64, limit: f64) {
        let met = value <= limit;
        self.missed += u32::from(!met);
        println!(
            "  {what:<48}{value:>10.2}  target {limit:.2} or less: {}",
            if met { "met" } else { "MISSED" }
        );
    }
}

pub fn figure(what: &str, value: f64, unit: &str) {
    println!("  {what:<48}{value:>10.2}  {unit}");
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn wait(pid: u32) -> (i32, libc::rusage) {
    // SAFETY: all zeros is a valid `rusage`.
    let (mut status, mut usage) = (-1, unsafe { std::mem::zeroed() });
    // SAFETY: both pointers are to live locals.
    unsafe { libc::wait4(pid as i32, &mut status, 0, &mut usage) };
    (status, usage)
}
