//! `kernscope probe-control`: has a vendor's plugin write which instructions get which probes.

use std::ffi::c_char;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path};

use anyhow::{Result, anyhow, ensure};

use crate::foreign::{call, terminated};
use crate::plugins::host::open_library;

pub fn main(plugin: &Path, architecture: &str, output: &Path) -> Result<()> {
    let library = open_library(plugin.as_os_str()).map_err(|why| anyhow!(why))?;
    let path = terminated(path::absolute(output)?.as_os_str().as_bytes());
    let (length, architecture) = (path.count_bytes().try_into()?, terminated(architecture));
    // SAFETY: this is the function's signature. Earlier releases ignore the third argument.
    unsafe {
        call!(library, MSBitStart(path.as_ptr() => *const c_char, length => u16, architecture.as_ptr() => *const c_char) -> ());
    }
    ensure!(output.exists(), "the plugin wrote no control file");
    Ok(())
}
