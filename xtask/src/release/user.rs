//! An ordinary user, with a read-only home and the software device, outside the checkout.

use std::env;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use softnpu::{Runtime, Softnpu};
use tempfile::TempDir;
use xshell::cmd;

use super::platform::Platform;

const NOBODY: u32 = 65534;

/// Whoever runs this, or `nobody` in the place of root.
pub struct User {
    pub root: TempDir,
    /// The working directory.
    pub desk: PathBuf,
    /// The software device, and programs for it.
    pub device: PathBuf,
}

impl User {
    pub fn new(platform: &Platform) -> Result<Self> {
        let root = tempfile::tempdir()?;
        let [desk, device] = ["my work", "my device"].map(|it| root.path().join(it));
        let folders = [("", 0o755), ("home", 0o555), ("tmp", 0o1777), ("my work", 0o777)];
        for (name, mode) in folders.into_iter().chain([("my device", 0o755)]) {
            fs::create_dir_all(root.path().join(name))?;
            fs::set_permissions(root.path().join(name), Permissions::from_mode(mode))?;
        }

        let shell = platform.compiling()?;
        let softnpu = Softnpu::build_in(&shell, &platform.test_folder()?)?;
        for folder in env::split_paths(&softnpu.library_path(&Runtime::StandIn)?) {
            let files = shell.read_dir(folder)?;
            for library in files.iter().filter(|it| it.extension().is_some_and(|it| it == "so")) {
                shell.copy_file(library, &device)?;
            }
        }
        let (cc, flags) = (shell.var("CC")?, &softnpu.compile_flags());
        for source in [
            "examples/ascend_add.c",
            "tests/programs/ascend/by_dlsym.c",
            "tests/programs/glibc_version.c",
        ] {
            let program = device.join(Path::new(source).file_stem().unwrap_or_default());
            cmd!(shell, "{cc} {source} -o {program} -Wl,--as-needed {flags...}").quiet().run()?;
        }
        Ok(Self { root, desk, device })
    }

    /// Gives the output of a command that has to succeed.
    pub fn run(&self, words: impl IntoIterator<Item = OsString>) -> Result<String> {
        let mut words = words.into_iter();
        let mut command = Command::new(words.next().context("no command")?);
        command.args(words).current_dir(&self.desk).env_clear().env("PATH", "/usr/bin:/bin");
        command.env("HOME", self.root.path().join("home"));
        command.env("TMPDIR", self.root.path().join("tmp")).env("LD_LIBRARY_PATH", &self.device);
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        let output = command.output().with_context(|| format!("{command:?}"))?;
        ensure!(
            output.status.success(),
            "{command:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(String::from_utf8(output.stdout)?)
    }

    pub fn script(&self, text: &str) -> Result<String> {
        self.run(["bash", "-ec", text].map(OsString::from))
    }
}
