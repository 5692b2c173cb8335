//! C++ symbols in readable form.

use std::fmt;

pub use cpp_demangle::DemangleOptions;

/// Each back-reference can double a name, so a short symbol may stand for gigabytes.
const LONGEST_NAME: usize = 256 << 10;

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() <= LONGEST_NAME { Ok(()) } else { Err(fmt::Error) }
    }
}

/// `None` unless it is a C++ symbol whose name is within the limit.
pub fn demangle(symbol: &[u8], options: DemangleOptions) -> Option<String> {
    // Short plain names such as `f` or `add` are also valid manglings, of types.
    let symbol = symbol.starts_with(b"_Z").then(|| cpp_demangle::Symbol::new(symbol).ok())??;
    let mut name = Bounded(String::new());
    symbol.structured_demangle(&mut name, &options).ok().map(|()| name.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_doubles_and_doubles_stays_a_symbol() {
        let doubled = |times: u32| {
            let digit = |it| char::from_digit(it, 36).unwrap().to_ascii_uppercase();
            let pairs = (0..times).map(|it| format!("S_IS{0}_S{0}_E", digit(it)));
            demangle(
                format!("_Z1f1PIiiE{}", String::from_iter(pairs)).as_bytes(),
                Default::default(),
            )
        };
        assert_eq!(doubled(1).unwrap(), "f(P<int, int>, P<P<int, int>, P<int, int> >)");
        assert_eq!(doubled(35), None);
    }
}
