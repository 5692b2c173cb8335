//! Builds, compiles or links through the OpenCL driver.

use std::os::unix::ffi::{OsStrExt, OsStringExt};

use anyhow::{Context, Result};
use protocol::probes::{Form, Unit};

use super::{Call, enter_directory};
use crate::foreign::terminated;
use crate::opencl::driver::{Driver, Handle};

pub(super) fn compile(call: &Call) -> Result<Vec<u8>> {
    let driver = Driver::open(Driver::LOADER.as_ref(), call.device)?;
    let first = call.units.first().context("there is nothing to compile")?;
    enter_directory(first);
    driver.binary(match call.function.as_str() {
        "clBuildProgram" => driver.build(first.form, &first.code, &options(first))?,
        "clCompileProgram" => compile_unit(&driver, first)?,
        _ => link_units(&driver, &call.units, call.link_options.as_bytes())?,
    })
}

/// Leaves the process in the last one's directory.
pub fn link_units(driver: &Driver, units: &[Unit], options: &[u8]) -> Result<Handle> {
    let inputs = units.iter().map(|it| compile_unit(driver, it));
    driver.link(&inputs.collect::<Result<Vec<_>>>()?, options)
}

fn compile_unit(driver: &Driver, unit: &Unit) -> Result<Handle> {
    enter_directory(unit);
    let program = driver.program(unit.form, &unit.code)?;
    if unit.form == Form::Binary {
        return Ok(program);
    }
    let headers = unit.headers.iter();
    let headers =
        headers.map(|it| Ok((terminated(it.0.as_bytes()), driver.program(Form::Source, &it.1)?)));
    driver.compile(program, &options(unit), &headers.collect::<Result<Vec<_>>>()?)
}

fn options(unit: &Unit) -> Vec<u8> {
    unit.options.join(" ".as_ref()).into_vec()
}
