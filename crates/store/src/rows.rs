//! Packs rows into a few bytes each: varints, with times as differences from the row before.

use crate::{NoTime, Row, Span};

const TIMED: u64 = 1;
const HAS_BYTES: u64 = 2;
const FLAG_BITS: u32 = 2;

/// The times that the next row is relative to. Each block starts from zero.
#[derive(Default)]
pub struct RowCodec {
    launch_ns: u64,
    end_ns: u64,
}

impl RowCodec {
    /// Decodes each time as this much later.
    pub fn shifted(by_ns: u64) -> Self {
        Self { launch_ns: by_ns, end_ns: by_ns }
    }

    #[inline(always)]
    pub fn encode(&mut self, row: &Row, out: &mut Vec<u8>) {
        let flags = u64::from(row.time.is_ok()) * TIMED + u64::from(row.bytes != 0) * HAS_BYTES;
        put(u64::from(row.site) << FLAG_BITS | flags, out);
        put(zigzag(row.launch_ns.wrapping_sub(self.launch_ns)), out);
        self.launch_ns = row.launch_ns;
        if row.bytes != 0 {
            put(row.bytes, out);
        }
        match row.time {
            Ok(span) => {
                put(zigzag(span.start_ns.wrapping_sub(self.end_ns)), out);
                put(span.duration_ns, out);
                self.end_ns = span.end_ns();
            }
            Err(why) => put(why as u64, out),
        }
    }

    #[inline(always)]
    pub fn decode(&mut self, bytes: &mut &[u8]) -> Option<Row> {
        let head = take(bytes)?;
        self.launch_ns = self.launch_ns.wrapping_add(unzigzag(take(bytes)?));
        let size = if head & HAS_BYTES != 0 { take(bytes)? } else { 0 };
        let time = if head & TIMED != 0 {
            let start_ns = self.end_ns.wrapping_add(unzigzag(take(bytes)?));
            let span = Span { start_ns, duration_ns: take(bytes)? };
            self.end_ns = span.end_ns();
            Ok(span)
        } else {
            let reasons = [NoTime::NeverArrived, NoTime::Failed, NoTime::Unavailable];
            Err(*reasons.get(take(bytes)? as usize)?)
        };
        let site = (head >> FLAG_BITS).try_into().ok()?;
        Some(Row { site, launch_ns: self.launch_ns, bytes: size, time })
    }
}

fn zigzag(difference: u64) -> u64 {
    (difference << 1) ^ ((difference as i64) >> 63) as u64
}

fn unzigzag(coded: u64) -> u64 {
    (coded >> 1) ^ (coded & 1).wrapping_neg()
}

#[inline(always)]
fn put(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[inline(always)]
fn take(bytes: &mut &[u8]) -> Option<u64> {
    let (mut value, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f).checked_shl(shift)?;
        if byte < 0x80 {
            return Some(value);
        }
        shift += 7;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_stored_bytes_are_as_documented() {
        let time = Ok(Span { start_ns: 150, duration_ns: 7 });
        let (mut codec, mut bytes) = (RowCodec::default(), Vec::new());
        codec.encode(&Row { site: 1, launch_ns: 3, bytes: 0, time }, &mut bytes);
        codec.encode(
            &Row { site: 0, launch_ns: 2, bytes: 9, time: Err(NoTime::Failed) },
            &mut bytes,
        );
        assert_eq!(bytes, [5, 6, 0xac, 2, 7, 2, 1, 9, 1]);
    }

    fn any_row() -> impl Strategy<Value = Row> {
        any::<(u32, u64, Option<u64>, Option<(u64, u64)>)>().prop_map(
            |(site, launch_ns, bytes, span)| {
                let span = span.map(|(start_ns, duration_ns)| Span { start_ns, duration_ns });
                Row {
                    site,
                    launch_ns,
                    bytes: bytes.unwrap_or(0),
                    time: span.ok_or(NoTime::Unavailable),
                }
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn rows_round_trip(rows in prop::collection::vec(any_row(), 0..20)) {
            let (mut codec, mut bytes) = (RowCodec::default(), Vec::new());
            rows.iter().for_each(|row| codec.encode(row, &mut bytes));
            let (mut codec, mut rest) = (RowCodec::default(), &bytes[..]);
            prop_assert_eq!(std::iter::from_fn(|| codec.decode(&mut rest)).collect::<Vec<_>>(), rows);
        }

        #[test]
        fn noise_gives_no_more_rows_than_fit(bytes: Vec<u8>) {
            let (mut codec, mut rest) = (RowCodec::default(), &bytes[..]);
            prop_assert!(std::iter::from_fn(|| codec.decode(&mut rest)).count() <= bytes.len() / 3);
        }
    }
}
