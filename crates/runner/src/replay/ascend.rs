//! A captured launch on an Ascend device or its simulator, with its memory at new addresses.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail};
use protocol::capture::{self, Launch};
use protocol::probes::{Memory, Shape};
use store::capture::Reader;

use super::outputs::Pointer;
use super::{Bench, Edit, fill, read_file};
use crate::cann::{self, Device};
use crate::config::{Config, MAGICS, Mode};

pub struct Ascend<'a> {
    device: Device,
    captured: &'a capture::Ascend,
    memories: &'a [Memory],
    /// The new start of each memory.
    starts: Vec<u64>,
    moves: Moves,
    magic: u32,
}

pub struct Kernel {
    code: cann::Kernel,
    blocks: u32,
    arguments: Vec<u64>,
}

/// Launches it once, as a capture's `--config` file says.
pub fn run_once(config: &Config, file: &Path, mode: Mode) -> Result<()> {
    let reader = Reader::open(file)?;
    let Launch::Ascend(launch) = &reader.capture.launch else {
        bail!("{} is not of an Ascend launch", file.display())
    };
    let mut bench = Ascend::new(mode, config.device, launch, &reader.capture.memories)?;
    bench.magic = config.magic;
    fill(&bench, &reader)?;
    bench.launch(&bench.load(&Edit {
        binary: Some(config.kernel_path.clone()),
        kernel: Some(config.kernel_name.clone()),
        blocks: Some(config.blocks),
        tiling_key: config.tiling_key,
        ..Edit::default()
    })?)
}

pub(super) fn addresses(memory: &Memory) -> Range<u64> {
    let start = if let Shape::Address(start) = memory.shape { start } else { 0 };
    start as u64..start.saturating_add(memory.bytes) as u64
}

/// Each with its offset in the arguments, where packing may leave it aligned to 4.
pub(super) fn pointers(captured: &capture::Ascend, memories: &[Memory]) -> Vec<(usize, Pointer)> {
    let words =
        captured.arguments[..parameter_bytes(captured)].array_windows().enumerate().step_by(4);
    let pointer = |(at, &word): (usize, &[u8; 8])| {
        let address = u64::from_ne_bytes(word);
        let memory = memories.iter().position(|it| addresses(it).contains(&address))?;
        let offset = (address - addresses(&memories[memory]).start) as usize;
        let is_placeholder = captured.placeholders.iter().any(|it| it[0] as usize == at);
        (!is_placeholder)
            .then_some((at, Pointer { argument: at as u32 / 8, memory, offset, element: None }))
    };
    words.filter_map(pointer).collect()
}

/// Behind these lies the data of the placeholders.
pub(super) fn parameter_bytes(captured: &capture::Ascend) -> usize {
    captured.placeholders.iter().map(|it| it[1] as usize).fold(captured.arguments.len(), usize::min)
}

impl<'a> Ascend<'a> {
    pub fn new(
        mode: Mode,
        id: i32,
        captured: &'a capture::Ascend,
        memories: &'a [Memory],
    ) -> Result<Self> {
        let (device, mut moves) = (Device::open(mode, id)?, Vec::new());
        let all = Vec::from_iter(memories.iter().map(addresses));
        // A tensor may go on into a range that is mapped right behind its own.
        for adjoining in all.chunk_by(|a, b| a.end == b.start) {
            let first = adjoining[0].start;
            let target = device.padded(adjoining[adjoining.len() - 1].end - first)?;
            moves.extend(adjoining.iter().map(|it| (it.clone(), target + (it.start - first))));
        }
        let starts = moves.iter().map(|it| it.1).collect();
        if let Some(address) = captured.ffts_address {
            moves.push((address..address.saturating_add(1), device.ffts_address()?));
        }
        moves.sort_by_key(|it| it.0.start);
        let magic = MAGICS.iter().find(|it| it.0 == captured.magic()).context("no such magic")?.1;
        Ok(Self { device, captured, memories, starts, moves: Moves(moves), magic })
    }

    fn upload(&self, bytes: &[u8]) -> Result<u64> {
        let address = self.device.padded(bytes.len() as u64)?;
        self.device.write(address, bytes).map(|()| address)
    }

    fn arguments(&self, tiling: Option<&Path>) -> Result<Vec<u64>> {
        let (placeholders, mut bytes) =
            (&self.captured.placeholders, self.captured.arguments.clone());
        let set = |bytes: &mut [u8], at: usize, address: u64| {
            let word = bytes.get_mut(at..).and_then(|rest| rest.first_chunk_mut());
            *word.context("a placeholder lies outside the arguments")? = address.to_ne_bytes();
            anyhow::Ok(())
        };
        self.moves.apply(&mut bytes, 4);
        if !placeholders.is_empty() {
            let copy = self.device.padded(bytes.len() as u64)?;
            for &[place, data] in placeholders {
                set(&mut bytes, place as usize, copy + u64::from(data))?;
            }
            self.device.write(copy, &bytes)?;
        }
        if let Some(file) = tiling {
            // The runtime may put words of its own behind a tiling's placeholder.
            let by_placeholder = placeholders.iter().map(|it| it[0] as usize).max();
            let last = pointers(self.captured, self.memories).pop().map(|it| it.0);
            let at =
                by_placeholder.or(last).context("it has no pointer that could be its tiling")?;
            set(&mut bytes, at, self.upload(&read_file(file)?)?)?;
        }
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        Ok(bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)).collect())
    }
}

impl Bench for Ascend<'_> {
    type Kernel = Kernel;

    fn load(&self, edit: &Edit) -> Result<Kernel> {
        let image =
            edit.binary.as_deref().map_or_else(|| Ok(self.captured.binary.to_vec()), read_file)?;
        let name = edit.kernel.as_ref().unwrap_or(&self.captured.kernel);
        Ok(Kernel {
            code: self.device.load(self.magic, image, name, edit.tiling_key)?,
            blocks: edit.blocks.unwrap_or(self.captured.blocks),
            arguments: self.arguments(edit.tiling.as_deref())?,
        })
    }

    fn launch(&self, kernel: &Kernel) -> Result<()> {
        self.device.run(&kernel.code, kernel.blocks, &kernel.arguments)
    }

    fn pointers(&self, _kernel: &Kernel) -> Vec<Pointer> {
        pointers(self.captured, self.memories).into_iter().map(|it| it.1).collect()
    }

    fn moved(&self, memory: usize, offset: usize, mut bytes: Vec<u8>) -> Vec<u8> {
        let first = addresses(&self.memories[memory]).start + offset as u64;
        for table in &self.captured.tables {
            let [from, to] =
                [table.start, table.end].map(|it| it.saturating_sub(first).min(bytes.len() as u64));
            self.moves.apply(bytes.get_mut(from as usize..to as usize).unwrap_or_default(), 8);
        }
        bytes
    }

    fn write(&self, memory: usize, offset: usize, bytes: &[u8]) -> Result<()> {
        self.device.write(self.starts[memory] + offset as u64, bytes)
    }

    fn read(&self, memory: usize, bytes: Range<usize>) -> Result<Vec<u8>> {
        let mut read = vec![0; bytes.len()];
        self.device.read(&mut read, self.starts[memory] + bytes.start as u64).map(|()| read)
    }
}

/// Each region's old addresses and new start, in rising order.
struct Moves(Vec<(Range<u64>, u64)>);

impl Moves {
    /// To every word that points into a region, among those that start each `step` bytes.
    fn apply(&self, bytes: &mut [u8], step: usize) {
        let mut at = 0;
        while let Some(word) = bytes.get_mut(at..).and_then(|rest| rest.first_chunk_mut()) {
            let address = u64::from_ne_bytes(*word);
            let region = self.0[..self.0.partition_point(|it| it.0.start <= address)].last();
            let moved = region.filter(|it| it.0.contains(&address));
            moved.inspect(|(old, new)| *word = (new + (address - old.start)).to_ne_bytes());
            at += if moved.is_some() { word.len() } else { step };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_inside_a_region_move() {
        const AT: u64 = 0x7000_0000_1000;
        let moves = Moves(vec![(AT..AT + 16, 0x500), (AT + 0x1000..AT + 0x1008, 0x900)]);
        let packed = |words: [u64; 3]| {
            [&7u32.to_ne_bytes()[..], words.map(u64::to_ne_bytes).as_flattened()].concat()
        };
        let mut bytes = packed([AT + 15, AT + 16, AT + 0x1000]);
        moves.apply(&mut bytes, 4);
        assert_eq!(bytes, packed([0x50f, AT + 16, 0x900]));
    }
}
