//! `doctor`: what this machine has, what works with it, and how to fix the rest.
//!
//! It really profiles a tiny program on each kind of device, so it finds what a run would.

mod ascend;
mod cuda;
mod opencl;
mod sheet;
mod trial;

use std::time::Duration;

use anyhow::Result;
use clap::{Args, value_parser};
use protocol::record::Runtime;

use self::sheet::Sheet;
use self::trial::Examiner;
pub use self::trial::{TrialProgram, profile_trial};
use crate::library;

#[derive(Args)]
#[command(after_help = "The exit status is 0 if some device can be traced, and 1 if none can.")]
pub struct Doctor {
    /// Examine only this runtime
    #[arg(value_parser = trial::runtime())]
    runtime: Option<Runtime>,

    /// How long a driver may take over each step
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = value_parser!(u64).range(1..=3600))]
    timeout: u64,
}

impl Doctor {
    /// Returns our exit status.
    pub fn run(&self) -> Result<u8> {
        let mut sheet = Sheet::default();
        sheet.heading(concat!("kernscope ", env!("CARGO_PKG_VERSION")));
        match library::cache_folder() {
            Ok(folder) => sheet.found("cache", folder.display()),
            Err(cause) => {
                sheet.failed("cache", format_args!("{cause:#}"));
                sheet.fix("export KERNSCOPE_CACHE_DIR=$(mktemp -d)");
                return Ok(1);
            }
        }
        for (runtime, name) in trial::RUNTIMES {
            if self.runtime.is_none_or(|chosen| chosen == runtime) {
                let examiner = Examiner { runtime, limit: Duration::from_secs(self.timeout) };
                sheet.heading(format_args!("\n{name}"));
                match runtime {
                    Runtime::OpenCl => opencl::examine(&examiner, &mut sheet),
                    Runtime::Ascend => ascend::examine(&examiner, &mut sheet),
                    Runtime::Cuda => cuda::examine(&examiner, &mut sheet),
                }?
            }
        }
        Ok(u8::from(!sheet.conclude()))
    }
}
