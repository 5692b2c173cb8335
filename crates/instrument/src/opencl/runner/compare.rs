//! Whether two passes gave the same output.
//!
//! OpenCL lets each compiler choose which products it fuses, so floats may round differently.

use analysis::agreement::{Disagreement, Element};

/// The largest relative difference: 0 for the same bytes, and `None` if it is more than rounding.
/// `float_bytes` is 0 unless the memory holds only floats.
pub fn rounding(expected: &[u8], found: &[u8], float_bytes: u64) -> Option<f64> {
    let element = match float_bytes {
        4 => Element::Float32,
        8 => Element::Float64,
        _ => Element::Byte,
    };
    let mut all = Disagreement::default();
    all.add(element, element.tolerance(), 0, [expected, found]);
    (all.wrong == 0).then_some(all.largest_error)
}
