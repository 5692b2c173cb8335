//! What `trace` and `profile` share: the program, and how it is recorded.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;

#[derive(Args, Clone)]
pub struct Target {
    /// Parent of the new run folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub output: PathBuf,

    /// Keep a folder that repeats each kernel build, and not only those that fail
    #[arg(long)]
    pub keep_builds: bool,

    /// Find the launches that change some buffers: those of kernel START, and those given to
    /// kernscope_watch, up to kernel END
    #[arg(long, value_name = "[START[:ARGUMENT]],[END][,full-content]", value_parser = crate::watch::parse)]
    pub watch: Option<crate::watch::Watch>,

    #[command(flatten)]
    pub schedule: crate::schedule::Schedule,

    #[command(flatten)]
    pub job: crate::job::JobOptions,

    /// The program and its arguments
    #[arg(value_name = "APP", required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}
