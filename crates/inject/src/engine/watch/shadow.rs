//! The host's copy of a watched buffer, as it was last seen.

use crc::{Algorithm, Crc, Table};
use protocol::watch::Difference;

/// msmemscope's: it shifts right, with ECMA's polynomial unreflected.
static CHECKSUM: Crc<u64, Table<16>> = Crc::<u64, Table<16>>::new(&Algorithm {
    width: 64,
    poly: 0x42F0_E1EB_A9EA_3693_u64.reverse_bits(),
    init: u64::MAX,
    refin: true,
    refout: true,
    xorout: u64::MAX,
    check: 0xb868_83e6_fa71_0a9f,
    residue: 0,
});

/// Bytes are counted one by one only in runs of this length that differ.
const RUN_BYTES: usize = 4096;

pub fn checksum(bytes: &[u8]) -> u64 {
    CHECKSUM.checksum(bytes)
}

/// Brings `shadow` up to date from `offset` on, and adds what that changed to `found`.
pub fn update(shadow: &mut [u8], offset: usize, now: &[u8], found: &mut Option<Difference>) {
    let runs = shadow[offset..].chunks_mut(RUN_BYTES).zip(now.chunks(RUN_BYTES));
    for ((old, new), start) in runs.zip((offset as u64..).step_by(RUN_BYTES)) {
        let old = &mut old[..new.len()];
        if old == new {
            continue;
        }
        let differs = || old.iter().zip(new).map(|(old, new)| old != new);
        let [first, last] = [differs().position(|it| it), differs().rposition(|it| it)]
            .map(|at| at.expect("they differ"));
        let difference = found.get_or_insert(Difference {
            first_byte: start + first as u64,
            last_byte: 0,
            changed_bytes: 0,
            old: old[first],
            new: new[first],
        });
        difference.last_byte = start + last as u64;
        difference.changed_bytes += u64::from(differs().map(u16::from).sum::<u16>());
        old.copy_from_slice(new);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_checksum_is_msmemscopes() {
        assert_eq!(checksum(b"123456789"), 0xb868_83e6_fa71_0a9f);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_changes_are_found_in_pieces_of_any_size(
            changed in prop::collection::btree_set(0..20_000usize, 0..9),
            piece in 1..9000usize,
        ) {
            let (mut shadow, mut now, mut found) = (vec![1; 20_000], vec![1; 20_000], None);
            changed.iter().for_each(|&at| now[at] = 7);
            for (index, bytes) in now.chunks(piece).enumerate() {
                update(&mut shadow, index * piece, bytes, &mut found);
            }
            let expected = changed.first().zip(changed.last()).map(|(&first, &last)| Difference {
                first_byte: first as u64,
                last_byte: last as u64,
                changed_bytes: changed.len() as u64,
                old: 1,
                new: 7,
            });
            prop_assert!(found == expected && shadow == now);
        }
    }
}
