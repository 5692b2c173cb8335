//! Runs the suite's Ascend tests on the aarch64 release, with glibc 2.28 and 64 KiB pages.
//!
//! The tests themselves run natively. PRoot sends each aarch64 program that they start, however
//! indirectly, to QEMU, so nothing is registered with the kernel.

use std::ffi::OsStr;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use softnpu::Softnpu;
use xshell::cmd;

use super::dist::{self, Build};
use super::platform::Platform;
use crate::install;
use crate::workspace::Workspace;

/// The tests whose programs need only the software device.
const ON_SOFTNPU: [&str; 7] = [
    "ascend",
    "softnpu",
    "msprof_op::",
    "simulator::runs::",
    "an_npu_that_is_switched_off",
    "a_programs_own_workers",
    "in_a_range_each_launch_finds_the_cache",
];
const LEFT_OUT: [&str; 6] = [
    // QEMU does not let the controller adopt orphans.
    "kill_comes_once_every_collecting_device_has_finished",
    // Under QEMU, `posix_spawn` succeeds for a program that is missing.
    "bad_command_lines_and_missing_simulators_are_named",
    // PRoot replaces `LD_LIBRARY_PATH` for the native shell that starts these programs.
    "processes_stream_apart_and_mixed_files_are_reported",
    "the_program_finds_the_simulator_set_up",
    "a_programs_own_workers_are_told_apart",
    // It needs OpenCL too.
    "the_console_has_the_lines_that_scripts_match",
];

pub fn run(workspace: &Workspace, build: Build, filters: &[String]) -> Result<()> {
    let platform = Platform::new(workspace, "aarch64")?;
    ensure!(platform.is_foreign(), "on aarch64 itself, run `cargo xtask test`");
    install::system_packages(workspace, &[("proot", "command -v proot")])?;
    let release = dist::make(workspace, &platform, build)?;
    let (shell, folder) = (platform.compiling()?, platform.test_folder()?);
    Softnpu::build_in(&shell, &folder)?;
    let tested = shell.create_dir(folder.join("tested"))?;
    shell.copy_file(release.executable, &tested)?;

    let old_kernel = workspace.compile_c("xtask/old_kernel.c", "old_kernel", &[])?;
    let emulator = [vec![old_kernel.into()], platform.emulator()?].concat().join(OsStr::new(" "));
    let suite = build_suite(workspace)?;
    let filters = match filters {
        [] => ON_SOFTNPU.into(),
        given => Vec::from_iter(given.iter().map(String::as_str)),
    };
    let left_out = LEFT_OUT.map(|name| format!("--skip={name}"));
    Ok(cmd!(shell, "proot -q {emulator} {suite} {left_out...} {filters...}")
        .env("KERNSCOPE_TEST_BUILD", tested)
        .env("CARGO_MANIFEST_DIR", shell.current_dir().join("crates/cli"))
        .run()?)
}

/// With `--workspace`, so that it is the build of `cargo xtask test`.
fn build_suite(workspace: &Workspace) -> Result<String> {
    let format = "--message-format=json-render-diagnostics";
    let build =
        cmd!(workspace.shell, "cargo test --workspace --locked --test suite --no-run {format}");
    let messages = build.read()?;
    let mut messages = messages.lines().filter_map(|it| serde_json::from_str::<Value>(it).ok());
    let suite = messages.find(|it| it["target"]["name"] == "suite");
    suite.and_then(|it| it["executable"].as_str().map(String::from)).context("no suite was built")
}
