//! A tiny program for each runtime, which `doctor` runs bare and profiled.

mod ascend;
mod cuda;
mod opencl;

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use protocol::record::Runtime;
use serde::{Deserialize, Serialize};

/// The kernel adds 1 to each of so many floats, in place.
pub const FLOATS: usize = 1024;
const BYTES: usize = FLOATS * size_of::<f32>();

#[derive(Default, Serialize, Deserialize)]
pub struct Answer {
    /// A name for each, by the runtime's numbers.
    pub devices: Vec<String>,
    /// Of CUDA's driver: 13000 for 13.0.
    pub version: u32,
    pub error: Option<String>,
    /// The files that the process had mapped at its end.
    mapped: Vec<PathBuf>,
}

impl Answer {
    /// The library that the loader chose, by the start of its name.
    pub fn library(&self, name: &str) -> Option<&PathBuf> {
        let has_name =
            |it: &&PathBuf| it.file_name().is_some_and(|it| it.to_string_lossy().starts_with(name));
        self.mapped.iter().find(has_name)
    }
}

/// Lists the devices, or gives `device` some work.
pub fn run(runtime: Runtime, device: Option<u32>) -> Answer {
    let mut answer = Answer::default();
    let outcome = match (runtime, device) {
        (Runtime::OpenCl, None) => opencl::list(&mut answer),
        (Runtime::OpenCl, Some(device)) => opencl::work(device),
        (Runtime::Ascend, None) => ascend::list(&mut answer),
        (Runtime::Ascend, Some(device)) => ascend::work(device),
        (Runtime::Cuda, None) => cuda::list(&mut answer),
        (Runtime::Cuda, Some(device)) => cuda::work(device),
    };
    let maps = fs::read("/proc/self/maps").unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps);
    answer.mapped = maps.lines().filter_map(|line| Some(line[line.find('/')?..].into())).collect();
    Answer { error: outcome.err().map(|cause| format!("{cause:#}")), ..answer }
}

/// They began as zeros, so a replay that was not undone shows.
fn check_floats(bytes: &[u8]) -> Result<()> {
    ensure!(bytes == 1f32.to_ne_bytes().repeat(FLOATS), "its result is wrong");
    Ok(())
}
