//! Reads what the driver says it did, from the folder that `SOFTNPU_TALLY` named.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

/// All processes together. Each one's entries are in the order in which they happened.
#[derive(Debug, Default)]
pub struct Tally {
    /// Replays included.
    pub kernels: Vec<KernelRun>,
    pub channel_starts: Vec<ChannelStart>,
    /// By `host_to_device`, `device_to_host`, `device_to_device`, `host_to_host`, `fill_device`
    /// and `fill_host`. What the runtime copies for itself is included.
    pub copied_bytes: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KernelRun {
    pub pid: u32,
    pub name: String,
    /// The driver's id.
    pub device: u32,
    pub stream: u32,
    pub blocks: u64,
    pub duration_ns: u64,
    /// How much of what it read was not in L2.
    pub cold_bytes: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ChannelStart {
    pub pid: u32,
    pub device: u32,
    pub channel: u32,
    /// The cube's, or all of them where a channel has one list.
    pub events: Vec<u32>,
    pub vector_events: Vec<u32>,
}

impl Tally {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut tally = Self::default();
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let pid = path.file_stem().unwrap_or_default().to_string_lossy().parse()?;
            for line in fs::read_to_string(&path)?.lines() {
                tally.add(pid, line).with_context(|| format!("{line:?} in {path:?}"))?;
            }
        }
        Ok(tally)
    }

    /// How often each kernel ran.
    pub fn counts(&self) -> BTreeMap<&str, u64> {
        let mut counts = BTreeMap::new();
        self.kernels.iter().for_each(|run| *counts.entry(run.name.as_str()).or_default() += 1);
        counts
    }

    pub fn pmu_passes(&self) -> impl Iterator<Item = &ChannelStart> {
        self.channel_starts.iter().filter(|start| matches!(start.channel, 43 | 53))
    }

    fn add(&mut self, pid: u32, line: &str) -> Result<()> {
        let numbers =
            |list: &str| list.split_terminator(',').map(str::parse).collect::<Result<_, _>>();
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["kernel", name, device, stream, blocks, duration_ns, cold_bytes] => {
                self.kernels.push(KernelRun {
                    pid,
                    name: name.into(),
                    device: device.parse()?,
                    stream: stream.parse()?,
                    blocks: blocks.parse()?,
                    duration_ns: duration_ns.parse()?,
                    cold_bytes: cold_bytes.parse()?,
                });
            }
            ["start", device, channel, events, vector_events] => {
                self.channel_starts.push(ChannelStart {
                    pid,
                    device: device.parse()?,
                    channel: channel.parse()?,
                    events: numbers(events)?,
                    vector_events: numbers(vector_events)?,
                });
            }
            ["copy", direction, bytes] => {
                *self.copied_bytes.entry(direction.into()).or_default() += bytes.parse::<u64>()?;
            }
            _ => bail!("not a line of a tally"),
        }
        Ok(())
    }
}
