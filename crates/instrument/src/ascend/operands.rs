//! The 950's operand record: instructions and operations by type.

use store::Findings;

use super::{Fields, table, text, whole};

#[rustfmt::skip]
const TYPES: [&str; 33] = [
    "f16", "f16x2", "bf16", "bf16x2", "e4m3", "e5m2", "e1m2", "e2m1", "v2bf16", "v2f16", "hif8x2",
    "f8e4m3x2", "f8e5m2x2", "fmix", "half", "f32", "f32x2",
    "b4", "b8", "b16", "b32", "b64", "b128", "s16", "s32", "u16", "u32", "s8", "u8", "u64", "s64",
    "sx32", "zx32",
];
const FLOAT_TYPES: usize = 17;

const HEADER_BYTES: usize = 8;
const ENTRY_BYTES: usize = 24;
const GAP_BYTES: usize = 64;
const ROW_BYTES: usize = TYPES.len() * ENTRY_BYTES + GAP_BYTES;
/// The cube's instructions, and then each SIMT thread's.
const ROWS: usize = 1 + 2048;
const SLOT_BYTES: usize = ROWS * ROW_BYTES + GAP_BYTES;

pub fn buffer_bytes(slots: u64) -> u64 {
    HEADER_BYTES as u64 + slots * SLOT_BYTES as u64
}

pub fn findings(buffer: &[u8], slots: usize) -> Findings {
    let mut totals = [[[0u64; 2]; TYPES.len()]; 2];
    for slot in buffer.get(HEADER_BYTES..).unwrap_or_default().chunks(SLOT_BYTES).take(slots) {
        for (index, row) in slot.chunks_exact(ROW_BYTES).enumerate() {
            for (total, entry) in totals[index.min(1)].iter_mut().zip(row.chunks(ENTRY_BYTES)) {
                *total = [0, 1].map(|at| total[at].saturating_add(Fields(entry).get::<8>(8 * at)));
            }
        }
    }
    let operations = |types: std::ops::Range<usize>| {
        totals.iter().flat_map(|unit| &unit[types.clone()]).map(|it| it[1] as f64).sum()
    };
    let metrics = [("flops", 0..FLOAT_TYPES), ("integer_ops", FLOAT_TYPES..TYPES.len())];
    let rows = ["cube", "simt"].into_iter().zip(totals).flat_map(|(unit, totals)| {
        let used = TYPES.into_iter().zip(totals).filter(|it| it.1[0] > 0);
        used.map(move |(name, [executions, operations])| {
            [text(unit), text(name), whole(executions), whole(operations)]
        })
    });
    let note = "The operand record covers cube and SIMT instructions, and no SIMD ones.";
    Findings {
        metrics: metrics.map(|(name, types)| (name.into(), operations(types))).into(),
        tables: vec![table("operands", ["unit", "type", "executions", "operations"], rows)],
        notes: vec![note.into()],
        ..Findings::default()
    }
}
