//! Ascend programs on the software device.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use softnpu::{Runtime, Softnpu};

use crate::workspace::Workspace;

pub struct Ascend {
    softnpu: Softnpu,
    pub runtime: Runtime,
    /// The value of `LD_LIBRARY_PATH` for its programs.
    pub library_path: OsString,
}

impl Ascend {
    pub fn build(workspace: &Workspace) -> Result<Self> {
        let softnpu = Softnpu::build(&workspace.shell.current_dir(), &workspace.target)?;
        let runtime = Runtime::chosen()?;
        Ok(Self { library_path: softnpu.library_path(&runtime)?, softnpu, runtime })
    }

    pub fn compile(&self, workspace: &Workspace, source: &str, name: &str) -> Result<PathBuf> {
        let flags = self.softnpu.compile_flags();
        workspace.compile_c(source, name, &Vec::from_iter(flags.iter().map(String::as_str)))
    }
}
