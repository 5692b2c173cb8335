//! What a submission queue entry asks for, in the 910B's encoding.

use crate::bus::Address;
use crate::kernel::{Cores, Kernel};

pub const SIZE: usize = 64;
const CONTEXT_SIZE: usize = 128;

#[derive(Clone, Copy)]
pub struct Sqe(pub [u32; 16]);

pub enum Work {
    Kernel(Kernel),
    /// An FFTS+ task. A mixed kernel is one with a single context.
    Contexts(Contexts),
    Copy {
        to: Address,
        from: Address,
        size: usize,
    },
    Prefetch {
        start: Address,
        size: usize,
    },
    Flush {
        start: Address,
        size: usize,
    },
    RecordEvent(u16),
    AwaitEvent(u16),
    Bind {
        model: u16,
        stream: u16,
    },
    Unbind {
        stream: u16,
    },
    ExecuteModel(u16),
    /// Overwrites part of an entry of a graph.
    Patch {
        queue: u32,
        slot: u32,
        offset: usize,
        from: Address,
        size: usize,
    },
    TellVersion,
    TellFeatures(Address),
    Nothing,
}

#[derive(Clone, Copy)]
pub struct Contexts {
    first: Address,
    count: u16,
}

impl Sqe {
    pub fn kind(&self) -> u8 {
        (self.0[0] & 0x3f) as u8
    }

    pub fn wants_completion(&self) -> bool {
        self.0[0] & 1 << 14 != 0
    }

    /// Stream and task as the runtime wrote them, so exchanged for FFTS+ tasks. The 950's serial.
    pub fn ids(&self) -> u32 {
        self.0[1]
    }

    /// A kernel's block count, or the number of a firmware task.
    fn detail(&self) -> u16 {
        (self.0[0] >> 16) as u16
    }

    fn long(&self, word: usize) -> usize {
        self.0[word] as usize | (self.0[word + 1] as usize) << 32
    }

    fn address(&self, word: usize) -> Address {
        Address(self.long(word) & 0xffff_ffff_ffff)
    }

    pub fn work(&self) -> Work {
        let (words, from, to) = (&self.0, self.address(8), self.address(10));
        let kernel = |cores, code, arguments| {
            Work::Kernel(Kernel::new(cores, code, arguments, self.detail()))
        };
        match self.kind() {
            0 => match words[2] & 7 {
                4 => Work::Contexts(Contexts { first: to, count: words[6] as u16 }),
                1 => kernel(Cores::Vector, from, to),
                _ => kernel(Cores::Cube, from, to),
            },
            1 => kernel(Cores::Cpu, self.address(6), self.address(6)),
            3 => self.firmware_work(),
            4 => Work::RecordEvent(words[2] as u16),
            5 => Work::AwaitEvent(words[2] as u16),
            11 if words[3] & 1 << 24 == 0 => match words[4] as u8 {
                0 => Work::Copy { to, from, size: words[7] as usize },
                6 => Work::Prefetch { start: from, size: words[7] as usize },
                8 | 9 => Work::Flush { start: from, size: words[7] as usize },
                _ => Work::Nothing,
            },
            17 if words[7] & 7 == 0 => Work::Copy { to, from, size: self.long(12) },
            17 if words[7] & 7 == 4 => Work::Patch {
                queue: words[11],
                slot: words[10],
                offset: (words[7] >> 3 & 0xff) as usize,
                from,
                size: self.long(12),
            },
            20 if words[2] as u8 == 1 => Work::ExecuteModel(words[3] as u16),
            _ => Work::Nothing,
        }
    }

    fn firmware_work(&self) -> Work {
        let (model, stream) = (self.0[4] as u16, (self.0[4] >> 16) as u16);
        match (self.detail(), self.0[5] as u16) {
            (12, 0) => Work::Bind { model, stream },
            (12, 1) => Work::Unbind { stream },
            (83, _) if self.0[11] & 1 == 0 => Work::TellFeatures(self.address(4)),
            (97, _) => Work::TellVersion,
            _ => Work::Nothing,
        }
    }
}

impl Contexts {
    /// With their context ids, in the order of the table. Other kinds of context are passed over.
    pub fn kernels(self) -> impl Iterator<Item = (u16, Kernel)> {
        (0..self.count).filter_map(move |id| {
            let context = self.first.at(usize::from(id) * CONTEXT_SIZE);
            let (cores, code, arguments) = match context.get::<u16>(0) {
                0 => (Cores::Cube, 96, 80),
                1 => (Cores::Vector, 96, 80),
                6 => (Cores::CubeLed, 96, 80),
                7 => (Cores::VectorLed, 108, 88),
                _ => return None,
            };
            let [code, arguments] = [code, arguments].map(|at| context.get_short_address(at));
            Some((id, Kernel::new(cores, code, arguments, context.get(76))))
        })
    }
}
