//! Whether two passes gave the same output.
//!
//! OpenCL lets each compiler choose which products it fuses, so floats may round differently.

/// The largest relative difference: 0 for the same bytes, and `None` if it is more than rounding.
/// `float_bytes` is 0 unless the memory holds only floats.
pub fn rounding(expected: &[u8], found: &[u8], float_bytes: u64) -> Option<f64> {
    let singles = |bytes: &[u8]| {
        Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| f32::from_ne_bytes(it).into()))
    };
    let doubles =
        |bytes: &[u8]| Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| f64::from_ne_bytes(it)));
    match float_bytes {
        _ if expected == found => Some(0.0),
        4 => largest(&singles(expected), &singles(found), 1e-4),
        8 => largest(&doubles(expected), &doubles(found), 1e-11),
        _ => None,
    }
}

/// A small result of large terms carries their rounding, so the median size is the least measure.
fn largest(expected: &[f64], found: &[f64], limit: f64) -> Option<f64> {
    let mut sizes = Vec::from_iter(expected.iter().filter(|it| it.is_normal()).map(|it| it.abs()));
    let middle = sizes.len() / 2;
    let typical = if sizes.is_empty() {
        0.0
    } else {
        *sizes.select_nth_unstable_by(middle, f64::total_cmp).1
    };
    let mut differing =
        expected.iter().zip(found).filter(|(a, b)| a != b && !(a.is_nan() && b.is_nan()));
    differing.try_fold(0f64, |largest, (a, b)| {
        let difference = (a - b).abs() / a.abs().max(typical);
        (difference <= limit).then_some(largest.max(difference))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rounding_of_floats_is_let_pass() {
        let passes = |last: f32, float_bytes| {
            let [a, b] =
                [0.001, last].map(|it| [100.0, 200.0, f32::NAN, it].map(f32::to_ne_bytes).concat());
            rounding(&a, &b, float_bytes).is_some()
        };
        assert!(passes(0.001, 0) && passes(0.002, 4));
        assert!(
            !passes(0.002, 0)
                && !passes(0.1, 4)
                && !passes(f32::NAN, 4)
                && !passes(f32::INFINITY, 4)
        );
    }
}
