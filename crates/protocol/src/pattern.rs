//! The patterns of `--kernel-name`.

use serde::{Deserialize, Serialize};

use crate::symbol::{DemangleOptions, demangle};

/// Alternatives split by `|`. Each is a prefix or, if it has a `*`, a glob for the whole name.
/// Blanks do not count, and a backslash makes the next byte literal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamePatterns(Vec<Glob>);

/// The literal pieces around the stars: a prefix ends in an implied one, and a whole name has none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Glob(Vec<Vec<u8>>);

impl NamePatterns {
    pub fn parse(text: &[u8]) -> Result<Self, &'static str> {
        let mut patterns = Self::parse_whole(text)?;
        patterns.0.iter_mut().for_each(|it| it.0.resize(it.0.len().max(2), Vec::new()));
        Ok(patterns)
    }

    /// An alternative without a star is a whole name, and no prefix.
    pub fn parse_whole(text: &[u8]) -> Result<Self, &'static str> {
        let mut globs = Vec::new();
        let (mut pieces, mut piece) = (Vec::new(), Vec::new());
        let mut bytes = without_blanks(text);
        loop {
            match bytes.next() {
                Some(b'\\') => piece.push(bytes.next().ok_or("it ends in a lone backslash")?),
                Some(b'*') => pieces.push(std::mem::take(&mut piece)),
                end @ (Some(b'|') | None) => {
                    if pieces.is_empty() && piece.is_empty() {
                        return Err("one of its alternatives is empty");
                    }
                    pieces.push(std::mem::take(&mut piece));
                    globs.push(Glob(std::mem::take(&mut pieces)));
                    if end.is_none() {
                        return Ok(Self(globs));
                    }
                }
                Some(byte) => piece.push(byte),
            }
        }
    }

    /// A C++ symbol also goes by its qualified name and by its bare one.
    pub fn matches_symbol(&self, symbol: &[u8]) -> bool {
        self.matches(symbol)
            || qualified_name(symbol).is_some_and(|name| {
                self.matches(name.as_bytes()) || self.matches(bare_name(&name).as_bytes())
            })
    }

    pub fn matches(&self, name: &[u8]) -> bool {
        let name: Vec<u8> = without_blanks(name).collect();
        self.0.iter().any(|glob| glob.consume(&name).is_some())
    }
}

impl Glob {
    fn consume<'a>(&self, name: &'a [u8]) -> Option<&'a [u8]> {
        let [first, middle @ .., last] = &self.0[..] else {
            return (self.0.first()? == name).then_some(&[]);
        };
        let inner = name.strip_prefix(&first[..])?.strip_suffix(&last[..])?;
        middle.iter().try_fold(inner, |rest, piece| {
            memchr::memmem::find(rest, piece).map(|at| &rest[at + piece.len()..])
        })
    }
}

fn qualified_name(symbol: &[u8]) -> Option<String> {
    demangle(symbol, DemangleOptions::new().no_params().no_return_type())
}

fn bare_name(qualified: &str) -> &str {
    let before_arguments = qualified.split('<').next().unwrap_or_default();
    before_arguments.rsplit("::").next().unwrap_or_default()
}

fn without_blanks(text: &[u8]) -> impl Iterator<Item = u8> {
    text.iter().copied().filter(|byte| !byte.is_ascii_whitespace())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn matches(pattern: &str, name: &str) -> bool {
        NamePatterns::parse(pattern.as_bytes()).unwrap().matches(name.as_bytes())
    }

    #[test]
    fn a_pattern_is_a_prefix_or_a_whole_name_glob() {
        assert!(matches("add", "add_custom"));
        assert!(!matches("*add", "add_custom"));
        assert!(matches("*add*", "add_custom"));
        assert!(!matches("Add", "add_custom"));
        assert!(matches("mul | add", "add_custom"));
        assert!(!matches("ab*ba", "aba"));
        assert!(matches("gemm<float, [2]>?$é", "gemm<float, [2]>?$é"));
        assert!(!matches("a?", "ab"));
    }

    #[test]
    fn a_cpp_symbol_matches_as_users_write_it() {
        let symbol = b"_ZN2at6native4fillILi4EfEEvPT0_";
        let matches =
            |pattern: &str| NamePatterns::parse(pattern.as_bytes()).unwrap().matches_symbol(symbol);
        assert!(["_ZN2at", "fill", "*fill", "at::native::fill<4, float>"].into_iter().all(matches));
        assert!(!["native", "void", "at::native::fill<8"].into_iter().any(matches));
    }

    #[test]
    fn empty_alternatives_are_refused() {
        for pattern in ["", " ", "a|", "|a", "a||b", "a\\"] {
            assert!(NamePatterns::parse(pattern.as_bytes()).is_err(), "{pattern:?}");
        }
    }

    fn backtracking_glob(pattern: &[u8], name: &[u8]) -> bool {
        match pattern {
            [] => name.is_empty(),
            [b'*', rest @ ..] => (0..=name.len()).any(|at| backtracking_glob(rest, &name[at..])),
            [byte, rest @ ..] => name.first() == Some(byte) && backtracking_glob(rest, &name[1..]),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn agrees_with_a_backtracking_matcher(pattern in "[ab*]{1,6}", name in "[ab]{0,8}") {
            let expected = name.starts_with(&pattern) || backtracking_glob(pattern.as_bytes(), name.as_bytes());
            prop_assert_eq!(matches(&pattern, &name), expected);
        }

        #[test]
        fn any_name_can_be_spelled(name in prop::collection::vec(33..=255u8, 1..40)) {
            let escaped: Vec<u8> = name.iter().flat_map(|&byte| [b'\\', byte]).collect();
            prop_assert!(NamePatterns::parse(&escaped).unwrap().matches(&name));
        }
    }
}
