//! Runs the instrumented passes of a captured launch, or measures the ceilings, in a child process.

mod ceilings;
mod compare;
mod memory;
mod process;

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use protocol::bulk::{self, Writer};
use protocol::probes::{Bytes, Form, Job, OpenClPlace, Unit};
use serde::{Deserialize, Serialize};

pub use self::memory::Memories;
pub use self::process::Runner;
use super::driver::Driver;
use crate::child;

const START: &str = "start";
const ORDER: &str = "order";
const JOB: &str = "job";

/// The launch once more, with another binary and a buffer as an extra argument.
#[derive(Serialize, Deserialize)]
pub struct Pass {
    pub binary: Bytes,
    /// The buffer's start. The rest is zero.
    pub header: Vec<u64>,
    pub buffer_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct PassResult {
    pub duration_ns: u64,
    pub buffer: Bytes,
    /// By how much its floats differ from the plain pass's.
    pub rounding: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub device_name: String,
    pub kernel: String,
    /// Offset, global and local.
    pub sizes: [Vec<usize>; 3],
    pub form: Form,
    pub options: String,
    /// By argument: the size of the floats that it points to, or 0.
    pub float_bytes: Vec<u64>,
    pub passes: Vec<Pass>,
    pub wants_ceilings: bool,
}

fn store<T: Serialize>(folder: &Path, index: usize, result: Result<T>) -> io::Result<()> {
    let result = result.map_err(|cause| format!("{:.300}", format!("{cause:#}")));
    Writer(File::create(folder.join(index.to_string()))?).finish(&result).map(drop)
}

/// The child's side of a [`Runner`].
pub fn main(folder: &Path) -> Result<()> {
    child::end_with_parent()?;
    let (place, rehearsal): (OpenClPlace, Option<Unit>) =
        bulk::read(&File::open(folder.join(START))?)?;
    let driver = Driver::open(&place.library, place.device as usize)?;
    if let Some(Unit { form, code, options, .. }) = rehearsal {
        let _ = driver.build(form, &code, options.join(" ".as_ref()).as_bytes());
    }
    let mut line = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    // A failure is reported by the first error in the log, which must not be the rehearsal's.
    let mut log = File::from(io::stderr().as_fd().try_clone_to_owned()?);
    log.set_len(0).and_then(|()| log.rewind())?;
    line.write_all(&[0]).and_then(|()| line.read_exact(&mut [0]))?;

    let order: Order = bulk::read(&File::open(folder.join(ORDER))?)?;
    let job = File::open(folder.join(JOB))?;
    let Job::RunOpenCl { capture, .. } = bulk::read(&job)? else {
        anyhow::bail!("it has no capture")
    };
    let name = driver.name()?;
    ensure!(
        name.to_string_lossy() == order.device_name,
        "device {} is another one here: {name:?}",
        place.device
    );

    let memories = Memories::make(&driver, &capture.arguments, &capture.memories)?;
    for (index, pass) in order.passes.iter().enumerate() {
        let result = run_pass(&driver, (&memories, &job), &order, pass);
        // The other passes add to the first.
        let is_in_vain = index == 0 && result.is_err();
        store(folder, index, result)?;
        if is_in_vain {
            return Ok(());
        }
    }
    if order.wants_ceilings {
        store(folder, order.passes.len(), ceilings::measure(&driver))?;
    }
    Ok(())
}

fn run_pass(
    driver: &Driver,
    (memories, blocks): (&Memories, &File),
    order: &Order,
    pass: &Pass,
) -> Result<PassResult> {
    let program = driver.build(order.form, &pass.binary, order.options.as_bytes())?;
    let (kernel, buffer) =
        (driver.kernel(program, &order.kernel)?, driver.buffer(pass.buffer_bytes as usize)?);
    memories.bind(kernel)?;
    driver.set_handle(kernel, order.float_bytes.len(), buffer.handle)?;
    driver.zero(buffer)?;
    driver.write(
        buffer,
        0,
        Vec::from_iter(pass.header.iter().map(|it| it.to_le_bytes())).as_flattened(),
    )?;
    memories.fill(blocks)?;
    let duration_ns = driver.run(kernel, order.sizes.each_ref().map(Vec::as_slice))?;
    let rounding = memories.rounding(blocks, &order.float_bytes)?.context(
        "its output differs from the plain kernel's (as it does if that depends on the compiler, \
         or on the order of work-items)",
    )?;
    Ok(PassResult { duration_ns, buffer: driver.read(buffer, 0..buffer.bytes)?.into(), rounding })
}
