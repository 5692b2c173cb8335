//! How many general registers are live at each instruction, as msopprof counts them: a register is
//! live from when it is written to its last use before the next write.

use std::ops::Range;

use protocol::ascend::ASCEND_950;

use super::{Model, Text, is_among};

/// Which of the registers that an instruction names it writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Writes {
    None,
    First,
    Second,
    FirstTwo,
    /// The first, and the three after it in the register file.
    FourFromFirst,
}

/// The 310P's names start with `scalar_` besides.
const WRITERS: [(Writes, &str); 4] = [
    (
        Writes::First,
        "ABS ADD ADD_IMM AND CLZ CMPN CONV DIV INSERT_XD INSERT_XD_XN LD_DDR LD_DEV LD_DEV_XD_XN_IMM12 \
         LD_XD_XN LD_XD_XN_IMM MADD MAX MIN MOV_XD_IMM MOV_XD_SPR MOV_XD_XN MOVK MOVX8_XD_IMM MUL MUL_IMM \
         NEG NOT OR REM SBCNT SBITSET SEL SFF SFLBITS SHL SHR SIGNEXT SQRT SUB SUB_IMM XOR ZEROEXT \
         add_imm12 insert insert_ext ld ld_ddr_imm ld_imm mod mov_xd_imme16 mov_xd_special movk_xd_imme16 \
         movx8 mul_imm12 sub_imm12",
    ),
    (Writes::Second, "ST_ATOMIC_IMM ST_DEV"),
    (Writes::FirstTwo, "LDP_XI_XJ_XN ldp"),
    (Writes::FourFromFirst, "LD4_XD_XN LD4_XD_XN_IMM ld4 ld4_imm"),
];

impl Writes {
    pub fn of(name: &str) -> Self {
        let name = name.trim_start_matches("scalar_");
        WRITERS
            .into_iter()
            .find(|(_, names)| is_among(name, names))
            .map_or(Self::None, |(it, _)| it)
    }

    fn places(self) -> Range<usize> {
        match self {
            Self::None => 0..0,
            Self::First | Self::FourFromFirst => 0..1,
            Self::Second => 1..2,
            Self::FirstTwo => 0..2,
        }
    }
}

pub struct Liveness {
    /// Whether operands say by themselves which are written, as `[Rd:c|R]`.
    is_simt: bool,
    /// For each register, the instruction after the latest to use it.
    idle_from: [Option<usize>; 256],
    /// At each instruction, the change in the count.
    steps: Vec<i16>,
    written: Vec<u8>,
}

impl Liveness {
    pub fn new(model: &Model, instructions: usize) -> Self {
        let (is_simt, steps) = (*model.family == ASCEND_950, Vec::with_capacity(instructions + 1));
        Self { is_simt, idle_from: [None; 256], steps, written: Vec::new() }
    }

    pub(super) fn add(&mut self, writes: Writes, detail: Text) {
        self.steps.push(0);
        let (now, mut place) = (self.steps.len() - 1, 0);
        let [lead, other] = if self.is_simt { *b"RR" } else { *b"Xx" };
        for at in memchr::memchr2_iter(lead, other, detail.0) {
            let rest = Text(&detail.0[at + 1..]);
            let found = match detail.0[at] {
                b'R' => simt_register(rest),
                b'X' => small(rest, Text::decimal).map(|it| (it, writes.places().contains(&place))),
                _ => lower_case_register(rest).map(|it| (it, writes.places().contains(&place))),
            };
            let Some((register, is_written)) = found else { continue };
            place += 1;
            if !is_written {
                self.steps[now] +=
                    i16::from(self.idle_from[usize::from(register)].replace(now + 1).is_none());
            } else if writes == Writes::FourFromFirst {
                self.written.extend((0..4).map(|step| (register % 32 + step) % 32));
            } else {
                self.written.push(register);
            }
        }
        for register in self.written.drain(..) {
            // It turns out to have been dead since its last use.
            match self.idle_from[usize::from(register)].replace(now + 1) {
                Some(from) if from > now => continue,
                Some(from) => self.steps[from] -= 1,
                None => {}
            }
            self.steps[now] += 1;
        }
    }

    pub fn finish(mut self) -> impl Iterator<Item = u16> {
        self.steps.push(0);
        self.idle_from.into_iter().flatten().for_each(|from| self.steps[from] -= 1);
        self.steps.into_iter().scan(0, |live, step| {
            *live += step;
            Some(*live as u16)
        })
    }
}

fn small<'a>(mut text: Text<'a>, read: fn(&mut Text<'a>) -> Option<u64>) -> Option<u8> {
    read(&mut text)?.try_into().ok()
}

/// `x[3]` or `xn:0x3`, after the `x`.
fn lower_case_register(rest: Text) -> Option<u8> {
    match rest.0 {
        [b'[', number @ ..] | [b'a'..=b'z', b':', number @ ..] => small(Text(number), Text::number),
        _ => None,
    }
}

/// `Rd1:c|R`, after the first `R`.
fn simt_register(mut rest: Text) -> Option<(u8, bool)> {
    let role = Some(rest.word()).filter(|role| (1..=2).contains(&role.len()))?;
    rest.expect(":")?;
    let register = rest.hex()?.try_into().ok()?;
    rest.expect("|R").map(|()| (register, role[0] == b'd'))
}
