//! A program's build options, as far as they change what it computes.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use protocol::probes::Unit;

/// Both compilers get these.
const MATH: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-opt-disable",
];

const LANGUAGE: &[&str] = &["-cl-single-precision-constant", "-cl-uniform-work-group-size"];

/// Paths are made absolute. Vendors' own options, and those about warnings, are left out.
pub fn for_clang(unit: &Unit) -> Vec<OsString> {
    let (mut words, mut kept) = (words(unit).into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let text = word.as_bytes();
        if let Some(flag) =
            ["-D", "-U", "-I", "-include"].iter().find(|it| text.starts_with(it.as_bytes()))
        {
            let value = match &text[flag.len()..] {
                [] => words.next().unwrap_or_default(),
                joined => OsStr::from_bytes(joined).into(),
            };
            let is_folder = *flag == "-I";
            kept.extend([
                flag.into(),
                if is_folder { Path::new(&unit.directory).join(value).into() } else { value },
            ]);
        } else if text.starts_with(b"-cl-std=") || MATH.iter().chain(LANGUAGE).any(|it| word == *it)
        {
            kept.push(word);
        }
    }
    kept
}

pub fn for_driver(units: &[Unit]) -> Vec<&'static str> {
    let all: Vec<_> = units.iter().map(words).collect();
    MATH.iter().copied().filter(|&it| all.iter().all(|words| words.contains(&it.into()))).collect()
}

/// Split at blanks, except between double quotes.
fn words(unit: &Unit) -> Vec<OsString> {
    let (text, mut is_quoted) = (unit.options.join(" ".as_ref()), false);
    let words = text.as_bytes().split(|&byte| {
        is_quoted ^= byte == b'"';
        byte.is_ascii_whitespace() && !is_quoted
    });
    let unquoted = |word: &[u8]| word.iter().copied().filter(|&it| it != b'"').collect();
    words.filter(|it| !it.is_empty()).map(unquoted).map(OsString::from_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_changes_the_result_is_kept() {
        let options =
            "-DA=1 -D B\t-I \"my headers\" -I/usr -Werror -cl-nv-verbose -cl-mad-enable -o x";
        let unit =
            Unit { options: vec![options.into()], directory: "/app".into(), ..Unit::default() };
        let kept =
            ["-D", "A=1", "-D", "B", "-I", "/app/my headers", "-I", "/usr", "-cl-mad-enable"];
        assert_eq!(for_clang(&unit), kept);
        assert_eq!(for_driver(&[unit]), ["-cl-mad-enable"]);
    }
}
