//! `profile simulator` and `op simulator`: launches on Ascend's simulator, or the logs of one.

mod args;
mod results;

use std::path::Path;

use anyhow::Result;
use store::simulator::Logs;
use store::{Outcome, RunFolder};

pub use self::args::{Request, parse};

/// Returns our exit status.
pub fn run(request: &Request) -> Result<u8> {
    export(request, &request.export)
}

fn export(request: &Request, source: &Path) -> Result<u8> {
    let logs = Logs::find(source)?;
    let folder = RunFolder::create(&request.output, Vec::new(), Some(request.stored()))?;
    results::analyse(request, &logs, folder.path(), &store::dump::time_suffix())
        .inspect_err(|_| folder.discard())?;
    folder.close(Outcome::default())?;
    Ok(0)
}
