//! The spans that a kernel marks with `TRACE_START` and `TRACE_STOP`.
//!
//! Each is a write to a special register, followed by a `NOP_PIPE` on each pipe.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::core::text;
use super::grammar::{Instruction, append_detail};

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// From 0 to 9.
    pub number: u8,
    pub start: u64,
    pub end: u64,
    pub start_address: u64,
    pub end_address: u64,
    pub detail: String,
}

impl Mark {
    pub fn name(&self) -> String {
        format!("Mark 0x{}", self.number)
    }
}

#[derive(Default)]
pub(super) struct Marks {
    /// Each with whether it has been closed.
    marks: Vec<(Mark, bool)>,
    latest: [Option<usize>; 10],
    spoiled: [bool; 10],
    /// The mark whose edge the next `NOP_PIPE` moves.
    moving: Option<usize>,
}

/// Whether the instruction uses a register of the marks. msopprof leaves all such out of its rows.
pub(super) fn uses_mark_register(instruction: &Instruction) -> bool {
    static REGISTERS: LazyLock<[Finder; 2]> =
        LazyLock::new(|| ["LPCNT", "SPR:COND,"].map(Finder::new));
    REGISTERS.iter().any(|register| register.find(instruction.tail).is_some())
}

impl Marks {
    /// Takes any other line of the end log.
    pub fn pass(&mut self, instruction: &Instruction) {
        let Some(index) = self.moving.take().filter(|_| instruction.name == b"NOP_PIPE") else {
            return;
        };
        match &mut self.marks[index] {
            (mark, false) => mark.start = instruction.tick,
            (mark, true) => (mark.end, self.moving) = (instruction.tick, Some(index)),
        }
    }

    /// Takes a line of the end log that [`uses_mark_register`].
    pub fn write(&mut self, &Instruction { tick, pc, tail, .. }: &Instruction) {
        self.moving = None;
        let Some((opens, number)) = tail.windows(10).find_map(|value| match value {
            [b'0', b'x', edge @ (b'8' | b'c'), zeros @ .., digit @ b'0'..=b'9']
                if zeros == b"000000" =>
            {
                Some((*edge == b'8', digit - b'0'))
            }
            _ => None,
        }) else {
            return;
        };
        let slot = usize::from(number);
        match (opens, self.latest[slot].map(|index| &mut self.marks[index])) {
            (true, Some((_, false))) | (false, None) => return self.spoiled[slot] = true,
            (false, Some((mark, closed))) => {
                (mark.end, mark.end_address, *closed) = (tick, pc, true)
            }
            (true, _) => {
                let mut detail = Vec::new();
                append_detail(tail, &mut detail);
                let (start, end, detail) = (tick, tick, text(detail));
                self.latest[slot] = Some(self.marks.len());
                self.marks.push((
                    Mark { number, start, end, start_address: pc, end_address: pc, detail },
                    false,
                ));
            }
        }
        self.moving = self.latest[slot];
    }

    /// The whole marks, and the numbers of those that are not.
    pub fn finish(self) -> (Vec<Mark>, Vec<u8>) {
        let mut broken = self.spoiled;
        let mut whole = Vec::new();
        for (mark, closed) in self.marks {
            let slot = usize::from(mark.number);
            if closed && !self.spoiled[slot] {
                whole.push(Mark { end: mark.end.max(mark.start), ..mark });
            } else {
                broken[slot] = true;
            }
        }
        whole.sort_by_key(|mark| mark.start);
        (whole, (0..10).filter(|&number| broken[usize::from(number)]).collect())
    }
}
