//! The checkout, and building things in it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

pub struct Workspace {
    /// At the root of the checkout.
    pub shell: Shell,
    pub scratch: PathBuf,
    pub target: PathBuf,
}

impl Workspace {
    pub fn enter() -> Result<Self> {
        let shell = Shell::new()?;
        let manifest =
            std::env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?;
        shell.change_dir(Path::new(&manifest).parent().context("xtask has no parent folder")?);
        // This program is `debug/xtask` there.
        let target: PathBuf =
            std::env::current_exe()?.ancestors().nth(2).context("no target")?.into();
        Ok(Self { scratch: shell.create_dir(target.join("xtask"))?, shell, target })
    }

    pub fn build_release(&self) -> Result<PathBuf> {
        cmd!(self.shell, "cargo build --release --locked").run()?;
        Ok(self.target.join("release/kernscope"))
    }

    pub fn compile_c(&self, source: &str, name: &str, flags: &[&str]) -> Result<PathBuf> {
        let output = self.scratch.join(name);
        cmd!(self.shell, "cc -O2 -pthread {source} -o {output} {flags...}").quiet().run()?;
        Ok(output)
    }
}
