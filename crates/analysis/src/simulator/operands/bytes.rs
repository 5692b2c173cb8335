//! The bytes that a transfer moves, from its configuration registers.

use super::Register::{M, S, T};
use super::{Operands, bits, is_among};

const BLOCK: u64 = 32;
const FRACTAL: u64 = 512;

#[derive(Clone, Copy)]
pub enum Transfer {
    Fractals,
    Image,
    SparseMask,
    Bursts,
    UnalignedBursts,
    Matrix,
    Result,
}

impl Transfer {
    pub fn of(name: &str) -> Option<Self> {
        let forms = [
            (Self::Fractals, "LOAD_2D load_out_to_l0a_2d load_out_to_l0b_2d load_out_to_l1_2d"),
            (Self::Image, "LOAD_IMAGE load_out_to_l1_image"),
            (Self::SparseMask, "load_src_to_smask"),
            (Self::Bursts, "MOV_OUT_TO_UB MOV_OUT_TO_L1 MOV_UB_TO_OUT MOV_L1_TO_OUT"),
            (Self::UnalignedBursts, "MOV_SRC_TO_DST_ALIGN"),
            (Self::Matrix, "MOV_OUT_TO_L1_MULTI_ND2NZ"),
            (Self::Result, "FIX_L0C_TO_DST"),
        ];
        forms.into_iter().find(|(_, names)| is_among(name, names)).map(|(form, _)| form)
    }

    pub(super) fn bytes(self, operands: Operands) -> Option<u64> {
        let field = |register, first, count| Some(bits(operands.value(register)?, first, count));
        Some(match self {
            Self::Fractals => field(M, 16, 8)? * FRACTAL,
            Self::Image => {
                let width = field(S, 0, 13)? + field(T, 32, 13)? + field(T, 45, 13)?;
                width * (field(S, 16, 13)? + field(T, 16, 8)? + field(T, 24, 8)?) * BLOCK
            }
            Self::SparseMask => (field(T, 11, 1)? << 7 | field(T, 0, 7)?).div_ceil(16) * BLOCK,
            Self::Bursts => field(M, 4, 12)? * field(M, 16, 16)? * BLOCK,
            Self::UnalignedBursts => {
                let unit = if operands.word("Src:")? == b"UB" { BLOCK } else { 1 };
                field(M, 4, 12)? * field(M, 16, 21)?.next_multiple_of(unit)
            }
            Self::Matrix => field(M, 16, 16)? * field(M, 32, 16)? * operands.element_bytes()?,
            Self::Result if operands.word("Dst:")? == b"L1" => return None,
            Self::Result => {
                let element_bits = match field(T, 34, 5)? {
                    1 | 10..=13 | 16 => 16,
                    8 | 9 | 23 | 24 => 8,
                    21 | 22 | 25 | 26 => 4,
                    _ => 32,
                };
                // Unless the result is laid out in rows, it has whole fractals of 16 columns.
                let unit = if field(T, 43, 1)? == 1 { 1 } else { 16 };
                field(M, 4, 12)?.next_multiple_of(unit) * field(M, 16, 16)? * element_bits / 8
            }
        })
    }
}
