//! One copy on a stream, which opens the task log. A kernel would take CANN's compiler.

use anyhow::Result;

use super::{Answer, BYTES, FLOATS, check_floats};
use crate::cann::{self, Device};
use crate::config::Mode;

pub fn list(answer: &mut Answer) -> Result<()> {
    cann::chips().map(|devices| answer.devices = devices)
}

pub fn work(device: u32) -> Result<()> {
    let device = Device::open(Mode::Device, device as i32)?;
    let (from, to) = (device.padded(BYTES as u64)?, device.padded(BYTES as u64)?);
    device.write(from, &1f32.to_ne_bytes().repeat(FLOATS))?;
    device.copy_on_stream(to, from, BYTES as u64)?;
    let mut floats = [0; BYTES];
    device.read(&mut floats, to)?;
    check_floats(&floats)
}
