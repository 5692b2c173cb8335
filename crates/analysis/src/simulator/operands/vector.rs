//! How full a vector instruction is, and how its operands collide in the unified buffer.

use super::Register::{D, M, N, T};
use super::{Operands, Text, Usage, bits, is_among};

/// A repeat covers this many blocks of this many bytes.
const BLOCKS: u64 = 8;
const BLOCK_BYTES: u64 = 32;
const MOST_BYTES: f32 = (255 * BLOCKS * BLOCK_BYTES) as f32;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Unary,
    Binary,
    Reduction,
    Sort,
    Single,
    Other,
}

const FORMS: [(Form, &str); 6] = [
    (
        Form::Unary,
        "LD_VAD ldvad VABS VADDS VBS16 VCBD VCONV VEXP VGATHER VLN VLRELU VMAXS VMERGECH VMINS VMULS \
         VNOT VPADDING VREC VRELU VRPAC VRSQRT VSCATTER VSHL VSHR VSQRT VTRANSPOSE",
    ),
    (
        Form::Binary,
        "VAADD VADD VADDDEQRELU VADDRELU VADDRELUCONV VAND VAXPY VCMP VDIV VIOU VMADD VMADDRELU VMAX \
         VMIN VMLA VMUL VMULCONV VOR VSEL VSUB VSUBRELU VSUBRELUCONV",
    ),
    (Form::Reduction, "VCADD VCGADD VCGMAX VCGMIN VCMAX VCMIN VCPADD"),
    (Form::Sort, "VMS4"),
    (Form::Single, "VMOVMASK_XN vmovemask_cmp_xn"),
    (Form::Other, "VDP VEXTRACT VREDUCE"),
];

/// The registers that choose a vector instruction's elements.
#[derive(Default)]
pub struct Mask {
    halves: [u64; 2],
    /// Whether it holds a count of elements, and not a bit for each of a repeat.
    is_count: bool,
}

/// An operand's address, and the blocks from one of its blocks to the next.
type Strided = (u64, u64);

impl Mask {
    pub(super) fn follow(&mut self, name: &str, text: Text) -> Option<()> {
        let (half, value) = match name {
            "MOVEMASK" => {
                (text.after("Pos:")?.decimal()?, Operands { text, named: false }.value(N)?)
            }
            "movemask" => {
                let mut rest = text.after("mask:")?;
                (rest.decimal()?, rest.after(",X")?.after(":")?.hex()?)
            }
            "MOV_SPR_XN" => {
                return self
                    .control(Operands { text: text.after("SPR:CTRL,")?, named: false }.value(N)?);
            }
            "scalar_mov_xd_special" => return self.control(text.after("SPR_CTRL=")?.hex()?),
            _ => return None,
        };
        self.halves[usize::from(half == 1)] = value;
        Some(())
    }

    fn control(&mut self, value: u64) -> Option<()> {
        self.is_count = bits(value, 56, 1) == 1;
        Some(())
    }

    fn elements(&self, repeats: u64) -> u64 {
        match (self.is_count, self.halves) {
            (true, [count, 0] | [_, count]) => count,
            (false, [low, high]) => {
                repeats.saturating_mul((low.count_ones() + high.count_ones()).into())
            }
        }
    }
}

impl Form {
    pub fn of(name: &str) -> Option<Self> {
        FORMS.into_iter().find(|(_, names)| is_among(name, names)).map(|(form, _)| form)
    }

    pub(super) fn usage(self, operands: Operands, mask: &Mask) -> Usage {
        let percent =
            self.repeats(operands).zip(operands.element_bytes()).map(|(repeats, bytes)| {
                (mask.elements(repeats) as f32 * bytes as f32 / MOST_BYTES * 100.0).min(100.0)
            });
        let layout =
            if operands.named { named_layout(operands.text) } else { self.layout(operands) };
        let conflicts =
            layout.map(|(target, sources)| [collisions(sources), collisions([Some(target), None])]);
        Usage { registers: None, vector_percent: percent, conflicts }
    }

    fn repeats(self, operands: Operands) -> Option<u64> {
        if operands.named {
            return operands.text.after("repeat:")?.decimal();
        }
        let config = operands.value(T)?;
        Some(match self {
            Self::Sort => bits(config, 0, 8),
            Self::Single => 1,
            _ => bits(config, 56, 8),
        })
    }

    fn layout(self, operands: Operands) -> Option<(Strided, [Option<Strided>; 2])> {
        let (config, address) =
            (operands.value(T)?, |register| operands.value(register).unwrap_or(0));
        let operand = |register, first, count| (address(register), bits(config, first, count));
        match self {
            Self::Unary => Some((operand(D, 0, 16), [Some(operand(N, 16, 16)), None])),
            Self::Binary => {
                Some((operand(D, 0, 8), [Some(operand(N, 8, 8)), Some(operand(M, 16, 8))]))
            }
            Self::Reduction => Some(((address(D), 1), [Some(operand(N, 16, 16)), None])),
            _ => None,
        }
    }
}

fn named_layout(text: Text) -> Option<(Strided, [Option<Strided>; 2])> {
    let operand =
        |address, stride| Some((text.after(address)?.hex()?, text.after(stride)?.number()?));
    let sources =
        [Some(operand("src_addr:", "src_stride:")?), operand("src1_addr:", "src1_stride:")];
    Some((operand("dest_addr:", "dst_stride:")?, sources))
}

/// Bits 5 to 8 of an address choose its bank group.
fn collisions(operands: [Option<Strided>; 2]) -> u8 {
    let mut visits = [0u8; 16];
    for (address, stride) in operands.into_iter().flatten() {
        for block in 0..BLOCKS {
            visits[bits(address.wrapping_add(stride.wrapping_mul(block * BLOCK_BYTES)), 5, 4)
                as usize] += 1;
        }
    }
    visits.into_iter().max().unwrap_or(0).saturating_sub(1)
}
