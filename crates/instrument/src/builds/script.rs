//! `replay.sh`, which repeats a build.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::recipe::{Recipe, Step};

const START: &str = r#"#!/bin/sh
# Repeats the build in the folder $1, or else in replayed/ beside this script.
set -eu
unset CDPATH
here=$(cd -- "$(dirname -- "$0")" && pwd)
out=${1:-$here/replayed}
mkdir -p -- "$out"
cd -- "$out"
cp -R "$here/sources/." .
"#;

pub fn text(recipe: &Recipe) -> Vec<u8> {
    let mut lines = vec![words(["rm", "-f"].iter().chain(&recipe.outputs).map(OsStr::new))];
    // `env` takes any name, which `export` does not.
    let settings =
        recipe.environment.iter().map(|(name, value)| [&**name, value].join("=".as_ref()));
    let settings: Vec<_> = settings.collect();
    let prefix = words(["env".as_ref()].into_iter().chain(settings.iter().map(|it| &**it)));
    for step in &recipe.steps {
        let prefix = Some(prefix.clone()).filter(|_| !settings.is_empty());
        lines.push(Vec::from_iter(prefix.into_iter().chain([command(step)])).join(&b' '));
    }
    [START.as_bytes(), &lines.join(&b'\n'), b"\n"].concat()
}

pub fn command(step: &Step) -> Vec<u8> {
    words([step.program.as_os_str()].into_iter().chain(step.arguments.iter().map(|it| &**it)))
}

fn words<'a>(words: impl Iterator<Item = &'a OsStr>) -> Vec<u8> {
    let quoter = shlex::bytes::Quoter::new().allow_nul(true);
    quoter.join(words.map(OsStr::as_bytes)).expect("only a NUL cannot be quoted")
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_shell_gets_every_argument_back(arguments in prop::collection::vec(prop::bits::u8::ANY.prop_map(|it| it.max(1)), 0..40)) {
            let arguments: Vec<_> = arguments.chunks(4).chain([&b""[..], b"$(false) '\"\\\n*"]).collect();
            let step = Step::new("printf".as_ref(), [&br"%s\0"[..]].iter().chain(&arguments).map(|it| OsStr::from_bytes(it)));
            let printed = Command::new("sh").arg("-c").arg(OsStr::from_bytes(&command(&step))).output().unwrap().stdout;
            prop_assert_eq!(printed, [arguments.join(&0), vec![0]].concat());
        }
    }
}
