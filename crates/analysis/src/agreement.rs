//! Whether memory holds what it should, within a tolerance.

use half::{bf16, f16};
use serde::{Deserialize, Serialize};

/// How many elements stand for the typical size of a piece's.
const SAMPLED: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Element {
    /// Only the same bytes agree.
    Byte,
    Float16,
    Bfloat16,
    Float32,
    Float64,
}

/// The elements that differ at all, and those that differ too much.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Disagreement {
    pub differing: u64,
    pub wrong: u64,
    /// The largest relative error among finite values.
    pub largest_error: f64,
    pub first_wrong: Option<Mismatch>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    pub byte: u64,
    /// As text, since JSON has no NaN.
    pub expected: String,
    pub found: String,
}

impl Element {
    pub const NAMES: [(&str, Self); 5] = [
        ("byte", Self::Byte),
        ("float16", Self::Float16),
        ("bfloat16", Self::Bfloat16),
        ("float32", Self::Float32),
        ("float64", Self::Float64),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// What another order of operations explains.
    pub fn tolerance(self) -> f64 {
        [0.0, 2e-3, 1.6e-2, 1e-4, 1e-11][self as usize]
    }
}

impl Disagreement {
    /// Compares a piece, which starts at byte `offset`.
    pub fn add(&mut self, element: Element, tolerance: f64, offset: u64, pair: [&[u8]; 2]) {
        match element {
            _ if pair[0] == pair[1] => {}
            Element::Byte => self.of(0.0, offset, pair, |[byte]| byte.into()),
            Element::Float16 => {
                self.of(tolerance, offset, pair, |it| f16::from_ne_bytes(it).into())
            }
            Element::Bfloat16 => {
                self.of(tolerance, offset, pair, |it| bf16::from_ne_bytes(it).into())
            }
            Element::Float32 => {
                self.of(tolerance, offset, pair, |it| f32::from_ne_bytes(it).into())
            }
            Element::Float64 => self.of(tolerance, offset, pair, f64::from_ne_bytes),
        }
    }

    /// A small result of large terms carries their rounding, so the median size is the least measure.
    fn of<const N: usize>(
        &mut self,
        tolerance: f64,
        offset: u64,
        pair: [&[u8]; 2],
        value: impl Fn([u8; N]) -> f64,
    ) {
        let [(expected, expected_rest), (found, found_rest)] = pair.map(<[u8]>::as_chunks::<N>);
        let sample = expected.iter().step_by((expected.len() / SAMPLED) | 1);
        let mut sizes =
            Vec::from_iter(sample.map(|&it| value(it).abs()).filter(|it| it.is_normal()));
        sizes.sort_unstable_by(f64::total_cmp);
        let typical = sizes.get(sizes.len() / 2).copied().unwrap_or(0.0);
        for (index, (&a, &b)) in expected.iter().zip(found).enumerate().filter(|(_, (a, b))| a != b)
        {
            let (a, b) = (value(a), value(b));
            if a == b || (a.is_nan() && b.is_nan()) {
                continue;
            }
            let error = (a - b).abs() / a.abs().max(typical);
            self.differing += 1;
            if error.is_finite() {
                self.largest_error = self.largest_error.max(error);
            }
            if error.is_nan() || error > tolerance {
                self.wrong += 1;
                let (byte, text) = (offset + (index * N) as u64, |it: f64| match N {
                    8 => it.to_string(),
                    _ => (it as f32).to_string(),
                });
                self.first_wrong.get_or_insert_with(|| Mismatch {
                    byte,
                    expected: text(a),
                    found: text(b),
                });
            }
        }
        let rest = offset + (expected.len() * N) as u64;
        self.add(Element::Byte, 0.0, rest, [expected_rest, found_rest]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compared(element: Element, pair: [&[u8]; 2]) -> Disagreement {
        let mut all = Disagreement::default();
        all.add(element, element.tolerance(), 100, pair);
        all
    }

    #[test]
    fn only_rounding_of_floats_is_let_pass() {
        let wrong = |last: f32, element| {
            let [a, b] =
                [0.001, last].map(|it| [100.0, 200.0, f32::NAN, it].map(f32::to_ne_bytes).concat());
            compared(element, [&a, &b]).first_wrong.map(|it| it.byte)
        };
        assert_eq!([wrong(0.001, Element::Byte), wrong(0.002, Element::Float32)], [None; 2]);
        assert!(wrong(0.002, Element::Byte).is_some());
        for last in [0.1, f32::NAN, f32::INFINITY] {
            assert_eq!(wrong(last, Element::Float32), Some(112));
        }
    }

    #[test]
    fn halves_and_a_bytes_left_over_are_compared() {
        // 1.0 and the next float16; then 1.0 and 1.5.
        let near = compared(Element::Float16, [&[0, 0x3c, 7], &[1, 0x3c, 7]]);
        assert_eq!((near.differing, near.wrong, near.largest_error), (1, 0, 1.0 / 1024.0));
        let far = compared(Element::Float16, [&[0, 0x3c, 7], &[0, 0x3e, 8]]);
        assert_eq!((far.wrong, far.first_wrong.unwrap().found), (2, "1.5".into()));
    }
}
