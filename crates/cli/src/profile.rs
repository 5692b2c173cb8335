//! `profile` and `op`: of a program, of one kernel object, or of dumps from before.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use runner::{Config, Mode};
use store::{Outcome, RunFolder};

use crate::args::{Profile, ProfileOptions, RUN_KERNEL, Source};
use crate::{results, say, settings, top};

/// Returns our exit status.
pub fn run(Profile { options, mut target, source }: Profile) -> Result<u8> {
    if let Some(dumps) = source.export {
        return export(&dumps, &target.output, &options);
    }
    target.command = command(target.command, source, Mode::Device)?;
    top::run(target, options)
}

/// The program to start: `given`, or what takes its place.
pub fn command(given: Vec<OsString>, source: Source, mode: Mode) -> Result<Vec<OsString>> {
    if let Some(file) = source.config {
        Config::read(&file, mode)?;
        let mut words = vec![std::env::current_exe()?.into(), RUN_KERNEL.into()];
        words.extend((mode == Mode::Simulator).then(|| "--simulator".into()));
        return Ok([words, vec!["--".into(), file.into()]].concat());
    }
    let Some(line) = source.application else { return Ok(given) };
    if let Some(ignored) = given.first() {
        say(format_args!("--application takes the place of {}", ignored.display()));
    }
    let words = line.as_bytes().split(|&byte| byte == b' ').filter(|word| !word.is_empty());
    Ok(words.map(|word| OsStr::from_bytes(word).into()).collect())
}

/// The child that `--config` starts.
pub fn run_kernel(file: PathBuf, simulator: bool) -> Result<u8> {
    let mode = if simulator { Mode::Simulator } else { Mode::Device };
    runner::run(&Config::read(&file, mode)?, mode).map(|()| 0)
}

fn export(dumps: &Path, output: &Path, options: &ProfileOptions) -> Result<u8> {
    let found = store::dump::find(dumps)?;
    let command = vec!["--export".into(), dumps.to_string_lossy().into()];
    let folder = RunFolder::create(output, command, Some(settings::stored(options)))?;
    let problems = folder.import(&found);
    if problems.len() == found.len() {
        folder.discard();
        problems.iter().for_each(say);
        return Ok(1);
    }
    let problems = problems.iter().map(ToString::to_string).collect();
    folder.close(Outcome { problems, ..Outcome::default() })?;
    Ok(u8::from(!results::finish(&folder, options.console, true)))
}
