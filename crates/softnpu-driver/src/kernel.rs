//! Host functions that run in place of kernels. A marker where the code would be chooses one.
//!
//! The functions are the driver's own, so a kernel's binary holds no address: it is the same in
//! every run, and works without its program. `softnpu_kernels.h` is the other side of this file.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use crate::bus::Address;
use crate::device::Device;
use crate::probes;

const MAGIC: [u8; 8] = *b"SOFTNPU\0";
const MARKER_SIZE: usize = 256;
const UNMARKED_NS: u64 = 5000;

#[derive(Clone, Copy, PartialEq)]
pub enum Cores {
    Cube,
    Vector,
    CubeLed,
    VectorLed,
    Cpu,
}

#[derive(Clone, Copy)]
pub struct Kernel {
    pub cores: Cores,
    pub blocks: u64,
    /// `None` for the runtime's own kernels, and for real code.
    marker: Option<Address>,
    arguments: Address,
    /// With any word that the function does not see.
    all_arguments: Address,
}

/// The bytes of memory that a run used.
#[derive(Default)]
pub struct Footprint {
    pub read: Vec<Range<usize>>,
    pub written: Vec<Range<usize>>,
}

impl Kernel {
    pub fn new(cores: Cores, code: Address, arguments: Address, blocks: u16) -> Self {
        let marker = Some(code).filter(|code| !code.is_null() && code.get::<[u8; 8]>(0) == MAGIC);
        let all_arguments = arguments;
        let arguments = arguments.at(match cores {
            Cores::Cube | Cores::Vector => 0,
            // The first word is for synchronising the two halves.
            Cores::CubeLed | Cores::VectorLed => 8,
            // There is no code, so the marker leads the arguments.
            Cores::Cpu => MARKER_SIZE,
        });
        Self { cores, blocks: blocks.into(), marker, arguments, all_arguments }
    }

    pub fn is_marked(&self) -> bool {
        self.marker.is_some()
    }

    pub fn name(&self) -> Option<String> {
        Some(self.marker?.at(20).text())
    }

    /// Plays its probes' script, if it has one.
    pub fn probe(&self, device: &Device) {
        if let Some((marker, name)) =
            self.marker.zip(self.name()).filter(|it| it.1.len() + 22 < MARKER_SIZE)
        {
            probes::play(device, &marker.at(21 + name.len()).text(), self.all_arguments);
        }
    }

    /// At the rated clock, with a warm cache.
    pub fn ns_per_block(&self) -> u64 {
        self.marker.map_or(UNMARKED_NS, |marker| marker.get::<u32>(12).into())
    }

    /// What a block takes in addition, if any byte that the kernel reads is cold.
    pub fn cold_ns_per_block(&self) -> u64 {
        self.marker.map_or(0, |marker| marker.get::<u32>(16).into())
    }

    /// Once for the whole launch, whatever its blocks and cores.
    pub fn run(&self) -> Footprint {
        self.marker.inspect(|&code| {
            crate::simulator::run(self.cores, code, self.blocks, self.ns_per_block())
        });
        let mut footprint = Footprint::default();
        let pointer = |index: usize| self.arguments.get::<Address>(index * 8);
        let number = |index: usize| self.arguments.get::<usize>(index * 8);
        match self.marker.map_or(0, |marker| marker.get::<u32>(8)) {
            0 => {}
            1 => footprint.grow(pointer(0), number(1), number(2)),
            2 => footprint.grow(pointer(0), number(1), pointer(2).get(0)),
            3 => footprint.grow_each(pointer(0), number(1), number(2), number(3)),
            4 => footprint.add(pointer(0), pointer(1), pointer(2), number(3)),
            5 => meet(pointer(0), pointer(1)),
            6 => footprint.add(pointer(0), pointer(1), pointer(2), pointer(4).get(0)),
            7 => {
                let counter = Address(!number(2));
                footprint.grow(counter, 1, 1);
                footprint.grow(pointer(0), number(1), counter.get::<u32>(0) as usize);
            }
            other => panic!("softnpu has no kernel function {other}"),
        }
        footprint
    }
}

impl Footprint {
    /// A launch that is missing, repeated or out of turn changes the result.
    fn grow(&mut self, data: Address, count: usize, addend: usize) {
        for offset in (0..count * 4).step_by(4) {
            data.set(offset, data.get::<u32>(offset).wrapping_mul(3).wrapping_add(addend as u32));
        }
        self.read.push(data.range(count * 4));
        self.written.push(data.range(count * 4));
    }

    fn grow_each(&mut self, table: Address, count: usize, addend: usize, entries: usize) {
        self.read.push(table.range(entries * 8));
        (0..entries).for_each(|entry| self.grow(table.get(entry * 8), count, addend));
    }

    fn add(&mut self, x: Address, y: Address, sum: Address, count: usize) {
        for offset in (0..count * 4).step_by(4) {
            sum.set(offset, x.get::<f32>(offset) + y.get::<f32>(offset));
        }
        self.read.extend([x.range(count * 4), y.range(count * 4)]);
        self.written.push(sum.range(count * 4));
    }
}

/// Like a collective, it never ends if one side runs it more often than the other.
fn meet(mine: Address, theirs: Address) {
    let arrivals = mine.shared_word().fetch_add(1, Ordering::SeqCst) + 1;
    while theirs.shared_word().load(Ordering::SeqCst) < arrivals {
        thread::sleep(Duration::from_micros(100));
    }
}
