//! One launch of a kernel that is built from source.

use anyhow::Result;
use instrument::Driver;
use protocol::probes::Form;

use super::{Answer, BYTES, FLOATS, check_floats};

const SOURCE: &[u8] = b"kernel void add_one(global float *x) { x[get_global_id(0)] += 1.0f; }";

pub fn list(answer: &mut Answer) -> Result<()> {
    Driver::describe_all().map(|devices| answer.devices = devices)
}

pub fn work(device: u32) -> Result<()> {
    let driver = Driver::open(Driver::LOADER.as_ref(), device as usize)?;
    let kernel = driver.kernel(driver.build(Form::Source, SOURCE, b"")?, "add_one")?;
    let floats = driver.buffer(BYTES)?;
    driver.write(floats, 0, &[0; BYTES])?;
    driver.set_handle(kernel, 0, floats.handle)?;
    driver.run(kernel, [&[], &[FLOATS], &[]])?;
    check_floats(&driver.read(floats, 0..BYTES)?)
}
