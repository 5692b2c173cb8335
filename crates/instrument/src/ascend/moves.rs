//! The records of the memory chart: each is one instruction that moves data.

use super::Fields;

const MAGIC: u64 = 0x5a5a_5a5a;
/// The unit of most lengths and gaps, and the size of a fractal of a matrix.
const BLOCK: u64 = 32;
const FRACTAL: u64 = 512;

/// By type, from 1. A record does not state its length.
const BODY_BYTES: [usize; 19] =
    [48, 56, 48, 56, 104, 44, 56, 68, 68, 60, 44, 48, 48, 48, 44, 72, 136, 64, 56];

/// An index of [`MEMORIES`].
pub type Memory = u8;
pub const MEMORIES: [&str; 9] =
    ["l1", "l0a", "l0b", "l0c", "ub", "bt", "global", "register", "private"];
const L0C: Memory = 3;
const UB: Memory = 4;
pub const GLOBAL: Memory = 6;
pub const REGISTER: Memory = 7;

/// Pieces of equal size, in two nested loops of a count and a stride. Strides wrap.
#[derive(Clone, Copy, Default)]
pub struct Side {
    pub memory: Memory,
    start: u64,
    pub piece_bytes: u64,
    loops: [(u64, u64); 2],
    /// A last, shorter piece where the inner loop would go on.
    tail_bytes: u64,
}

#[derive(Clone, Copy)]
pub struct Move {
    pub pc: u64,
    pub from: Side,
    pub to: Side,
    /// It also moves as much the other way.
    pub is_atomic: bool,
}

impl Side {
    /// Where only the total matters: the L2 model covers none of the 950's instructions.
    fn total(self, factors: &[u64]) -> Self {
        self.pieces(1, factors.iter().copied().fold(1, u64::saturating_mul), 0)
    }

    fn pieces(self, count: u64, piece_bytes: u64, gap: u64) -> Self {
        self.strided(count, piece_bytes, piece_bytes.wrapping_add(gap))
    }

    fn strided(self, count: u64, piece_bytes: u64, stride: u64) -> Self {
        Self { piece_bytes, loops: [(1, 0), (count, stride)], ..self }
    }

    fn repeated(self, count: u64, stride: u64) -> Self {
        Self { loops: [(count, stride), self.loops[1]], ..self }
    }

    pub fn bytes(&self) -> u64 {
        let pieces = self.loops[0].0.saturating_mul(self.loops[1].0);
        pieces.saturating_mul(self.piece_bytes).saturating_add(self.tail_bytes)
    }

    /// Each with its address and size.
    pub fn each_piece(self) -> impl Iterator<Item = (u64, u64)> {
        let [(outer, outer_stride), (inner, inner_stride)] = self.loops;
        let at = move |i: u64, j: u64| {
            self.start
                .wrapping_add(i.wrapping_mul(outer_stride))
                .wrapping_add(j.wrapping_mul(inner_stride))
        };
        let pieces =
            (0..outer).flat_map(move |i| (0..inner).map(move |j| (at(i, j), self.piece_bytes)));
        pieces.chain((self.tail_bytes > 0).then_some((at(0, inner), self.tail_bytes)))
    }
}

/// Takes one record off the front. `None` if it is cut or unknown, which hides all that follow.
pub fn next(bytes: &mut &[u8]) -> Option<Move> {
    let (kind, magic) = (Fields(bytes).get::<4>(0), Fields(bytes).get::<4>(4));
    let size = *BODY_BYTES.get((kind as usize).checked_sub(1)?).filter(|_| magic == MAGIC)?;
    let body;
    (body, *bytes) = bytes.get(8..)?.split_at_checked(size)?;
    let body = Fields(body);
    let (from, to) = sides(kind, body);
    let is_known = [from, to].iter().all(|it| usize::from(it.memory) < MEMORIES.len());
    is_known.then_some(Move { pc: body.get::<8>(16), from, to, is_atomic: kind == 19 })
}

fn bits_of(data_type: u64) -> u64 {
    [4, 8, 16, 32, 16, 16, 32, 32].get(data_type as usize).copied().unwrap_or(8)
}

fn sides(kind: u64, body: Fields) -> (Side, Side) {
    let (byte, half, word) =
        (|at| body.get::<1>(at), |at| body.get::<2>(at), |at| body.get::<4>(at));
    let side = |start, memory| Side { memory, start: body.get::<8>(start), ..Side::default() };
    // Given where the kinds of memory are.
    let ends = |from: usize, to: usize| (side(8, byte(from) as u8), side(0, byte(to) as u8));
    let alike =
        |(from, to): (Side, Side), factors: &[u64]| (from.total(factors), to.total(factors));
    let element = |at| bits_of(byte(at)).div_ceil(8);
    match kind {
        1 => alike(ends(45, 44), &[half(36), half(38), BLOCK]),
        2 => bursts(ends(52, 51), [word(44), word(40), word(32), word(36)], byte(54), false),
        3 => {
            bursts(ends(43, 42), [half(32), half(34), half(36), half(38)], byte(44), byte(45) == 1)
        }
        4 => {
            let ((from, to), padding) =
                (ends(49, 48), (byte(51) + byte(52)) * bits_of(byte(50)) / 8);
            let aligned = |side: Side, padding: u64, gap: u64| match side.memory {
                GLOBAL => side.pieces(half(44), word(40), gap),
                _ => {
                    side.pieces(half(44), (word(40) + padding).next_multiple_of(BLOCK), gap * BLOCK)
                }
            };
            (aligned(from, 0, word(32)), aligned(to, padding, word(36)))
        }
        5 => {
            let ((from, to), count, length) = (ends(97, 96), half(92), word(88));
            let loops = word(80) * word(84);
            let padding =
                if loops == 0 { (byte(99) + byte(100)) * bits_of(byte(98)) / 8 } else { 0 };
            let aligned = |side: Side, stride| match side.memory {
                GLOBAL => side.total(&[loops.max(1), count, length]),
                _ if stride == length => {
                    side.total(&[loops.max(1), (count * length + padding).next_multiple_of(BLOCK)])
                }
                _ => side.total(&[loops.max(1), count, (length + padding).next_multiple_of(BLOCK)]),
            };
            (aligned(from, body.get::<8>(40)), aligned(to, body.get::<8>(32)))
        }
        6 => {
            let ((from, to), stride) = (ends(42, 41), half(36) * FRACTAL);
            let from = Side { start: from.start.wrapping_add(half(34) * FRACTAL), ..from };
            let stride = if byte(43) == 0 { stride } else { stride.wrapping_neg() };
            (
                from.strided(byte(40), FRACTAL, stride),
                to.strided(byte(40), FRACTAL, half(38) * FRACTAL),
            )
        }
        7 => {
            let ((from, to), bytes) = (ends(50, 51), |at| half(at) * bits_of(byte(52)) / 8);
            let from = from.strided(half(34), bytes(36), bytes(40)).repeated(half(32), bytes(38));
            (from, to.total(&[half(32), half(34), bytes(36).next_multiple_of(BLOCK)]))
        }
        8 | 9 => {
            let ((from, to), row) = (ends(65, 66), word(48) * element(67));
            let padded = if byte(64) == 0 { row.next_multiple_of(BLOCK) } else { 4 * element(67) };
            (from.total(&[half(54), half(52), row]), to.total(&[half(54), half(52), padded]))
        }
        10 => {
            let shape = [half(38), half(40), half(44), word(32), half(46), half(50)];
            result_matrix((side(8, L0C), side(0, GLOBAL)), shape, [53, 54, 55, 56].map(byte))
        }
        11 => {
            let (from, to) = ends(42, 41);
            (from.total(&[byte(40), half(38), FRACTAL]), to.total(&[byte(40), half(36), FRACTAL]))
        }
        12 => alike(ends(45, 44), &[byte(42), byte(43), FRACTAL]),
        13 => {
            let ((from, to), fractals) = (ends(46, 45), byte(42) * byte(43));
            let compressed = [FRACTAL, 128, 192, 256, 128].get(byte(44) as usize).copied();
            (from.total(&[fractals, compressed.unwrap_or(FRACTAL)]), to.total(&[fractals, FRACTAL]))
        }
        14 => alike(ends(45, 44), &[byte(42), byte(43), BLOCK]),
        15 => (side(8, REGISTER), side(0, byte(40) as u8).total(&[half(34), half(38), BLOCK])),
        16 => {
            let shape = [half(40), half(42), half(46), word(32), half(56), half(60)];
            result_matrix(ends(69, 68), shape, [63, 64, 65, 66].map(byte))
        }
        17 => {
            let loops = [32, 52, 72, 92, 112];
            let (read, padded) = (
                loops.map(|at| word(at + 12)),
                loops.map(|at| word(at + 12) + byte(at + 16) + byte(at + 17)),
            );
            let total =
                |side: Side, sizes: [u64; 5]| side.total(&[&sizes[..], &[element(134)]].concat());
            (total(side(8, GLOBAL), read), total(side(0, UB), padded))
        }
        18 => {
            // Loads are odd, and stores even.
            let ends = (side(40, byte(58) as u8), side(32, REGISTER));
            alike(if byte(59) % 2 == 1 { ends } else { (ends.1, ends.0) }, &[body.get::<8>(48)])
        }
        _ => alike((side(44, byte(42) as u8), side(0, REGISTER)), &[body.get::<8>(32)]),
    }
}

/// A padding mode widens or narrows each burst of one block.
fn bursts((from, to): (Side, Side), shape: [u64; 4], padding: u64, in_bytes: bool) -> (Side, Side) {
    let [count, length, from_gap, to_gap] = shape;
    let spaced = |side: Side, bytes, gap: u64| side.pieces(count, bytes, gap * BLOCK);
    match padding {
        _ if in_bytes => {
            (spaced(from, length.next_multiple_of(BLOCK), from_gap), spaced(to, length, to_gap))
        }
        1..=5 => (from.total(&[count, 1 << (padding - 1)]), spaced(to, BLOCK, to_gap)),
        6..=8 => (spaced(from, BLOCK, from_gap), to.total(&[count, 1 << (padding - 4)])),
        _ => (spaced(from, length * BLOCK, from_gap), spaced(to, length * BLOCK, to_gap)),
    }
}

/// A product leaves L0C as rows, or as columns of 16 that a mode merges or splits. Both sides are
/// given the bytes that arrive.
fn result_matrix((from, to): (Side, Side), shape: [u64; 6], modes: [u64; 4]) -> (Side, Side) {
    let [n, m, matrices, stride, matrix_stride, bits] = shape;
    let columns = |count, bytes| to.strided(count, bytes, stride * BLOCK);
    let (sixteens, column) = (n.div_ceil(16), m * BLOCK);
    let to = match modes.map(|it| it != 0) {
        [.., true] => to
            .strided(m, n * bits / 8, stride * bits / 8)
            .repeated(matrices, matrix_stride * bits / 8),
        [_, _, true, _] => columns(n.div_ceil(8), column),
        [_, true, ..] => columns(sixteens / 4, column),
        [true, ..] => {
            Side { tail_bytes: sixteens % 2 * column / 2, ..columns(sixteens / 2, column) }
        }
        _ => columns(sixteens, m * 16 * bits / 8),
    };
    (from.total(&[to.bytes()]), to)
}
