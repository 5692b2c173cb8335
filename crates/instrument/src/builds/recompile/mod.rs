//! `kernscope recompile KEY=VALUE…`: makes a program's call to its runtime's compiler once more.

mod aclrtc;
pub mod opencl;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use protocol::probes::{Form, Unit};

#[derive(Default)]
struct Call {
    function: String,
    device: usize,
    link_options: OsString,
    name: OsString,
    name_expressions: Vec<OsString>,
    units: Vec<Unit>,
    output: PathBuf,
}

pub fn main(words: &[OsString]) -> Result<()> {
    let mut call = Call::default();
    for word in words {
        let at = word.as_bytes().iter().position(|&it| it == b'=').unwrap_or(word.len());
        let (key, value) = word.as_bytes().split_at(at);
        let value = OsStr::from_bytes(value.get(1..).unwrap_or_default());
        call.set(key, value).with_context(|| format!("cannot use '{}'", word.display()))?;
    }
    let binary = match call.function.as_str() {
        "aclrtcCompileProg" => aclrtc::compile(&call)?,
        _ => opencl::compile(&call)?,
    };
    fs::write(&call.output, binary)
        .with_context(|| format!("cannot write {}", call.output.display()))
}

impl Call {
    fn set(&mut self, key: &[u8], value: &OsStr) -> Result<()> {
        let unit =
            |form| fs::read(value).map(|it| Unit { form, code: it.into(), ..Unit::default() });
        match (key, self.units.last_mut()) {
            (b"call", _) => self.function = value.to_string_lossy().into(),
            (b"device", _) => self.device = value.to_string_lossy().parse()?,
            (b"link-options", _) => self.link_options = value.into(),
            (b"name", _) => self.name = value.into(),
            (b"name-expression", _) => self.name_expressions.push(value.into()),
            (b"output", _) => self.output = path::absolute(value)?,
            (b"source", _) => self.units.push(unit(Form::Source)?),
            (b"spirv", _) => self.units.push(unit(Form::SpirV)?),
            (b"binary", _) => self.units.push(unit(Form::Binary)?),
            (b"directory", Some(unit)) => unit.directory = value.into(),
            (b"option", Some(unit)) => unit.options.push(value.into()),
            (b"header", Some(unit)) => unit.headers.push((value.into(), fs::read(value)?.into())),
            (b"as", Some(unit)) => unit.headers.last_mut().context("no header")?.0 = value.into(),
            _ => bail!("its key is unknown, or comes before its unit"),
        }
        Ok(())
    }
}

/// Only a unit that includes files needs its directory, and its compiler will say so.
fn enter_directory(unit: &Unit) {
    let _ = env::set_current_dir(&unit.directory);
}
