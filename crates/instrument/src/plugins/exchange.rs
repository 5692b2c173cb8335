//! The files through which the controller and a plugin's process talk.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use plugin::Record;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use store::Findings;

use super::Choice;

pub const QUESTION: &str = "question.json";
pub const RECORDS: &str = "records.bin";
pub const ANSWER: &str = "answer.json";

/// [`plugin::Site`], owned.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Site {
    pub kind: u32,
    pub line: u32,
    pub lanes: u32,
    pub flops: u32,
    pub instructions: u32,
    pub target_bytes: u64,
    pub operation: String,
    pub data_type: String,
    pub space: String,
    pub target: String,
    pub function: String,
    pub file: String,
    pub text: String,
}

/// Without a file of records, it asks only what to probe.
#[derive(Serialize, Deserialize)]
pub struct Question<S> {
    pub plugin: Choice,
    pub sites: S,
}

/// Comes as a `Result`, with why the plugin could not be used.
#[derive(Serialize, Deserialize)]
pub struct Answer {
    /// For each site.
    pub probes: Vec<u32>,
    pub findings: Findings,
}

pub fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    fs::write(path, serde_json::to_vec(value)?)
}

pub fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

pub fn write_records<'a>(
    path: &Path,
    records: impl Iterator<Item = &'a (u32, Record)>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, File::create(path)?);
    for &(site, Record { probe, who, count, bytes, address }) in records {
        let words = [site.into(), probe, who, count, bytes, address];
        out.write_all(words.map(u64::to_ne_bytes).as_flattened())?;
    }
    out.flush()
}

pub fn records(bytes: &[u8]) -> impl Iterator<Item = (usize, Record)> {
    bytes.as_chunks::<8>().0.as_chunks::<6>().0.iter().map(|words| {
        let [site, probe, who, count, bytes, address] = words.map(u64::from_ne_bytes);
        (site as usize, Record { probe, who, count, bytes, address })
    })
}
