//! Runs the instrumented passes of a captured launch, or measures the ceilings, in a child process.

mod ceilings;
mod compare;
mod memory;

use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use protocol::DeserializeOwned;
use protocol::bulk::{self, Writer};
use protocol::probes::{Bytes, Capture, Form, Job};
use serde::{Deserialize, Serialize};
use store::Ceilings;

pub use self::memory::Memories;
use super::driver::Driver;
use crate::child;

const ORDER: &str = "order";
const LOG: &str = "log";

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

/// Each is stored as soon as it is known, so that a crash spares the earlier ones.
pub struct Results {
    pub passes: Vec<Result<PassResult>>,
    pub ceilings: Option<Result<Ceilings>>,
}

/// `job` is the file of the capture's [`Job`].
pub fn run(order: &Order, capture: &Capture, job: &File) -> io::Result<Results> {
    let folder = tempfile::tempdir()?;
    Writer(File::create(folder.path().join(ORDER))?).finish(order)?;
    let (mut command, log) =
        (child::own_command("opencl-runner"), File::create(folder.path().join(LOG))?);
    let variables = capture
        .environment
        .iter()
        .filter(|it| it.0 != "LD_PRELOAD" && it.0 != protocol::SOCKET_VARIABLE);
    command.arg(folder.path()).env_clear().envs(variables.cloned());
    let ending = child::run_with_input(
        command.stdout(log.try_clone()?).stderr(log),
        job.try_clone()?.into(),
    );
    let log = fs::read(folder.path().join(LOG))?;
    let failure = format!("the process that ran it {ending}{}", child::first_error(&log));
    let passes = (0..order.passes.len()).map(|it| stored(folder.path(), it, &failure)).collect();
    let ceilings =
        order.wants_ceilings.then(|| stored(folder.path(), order.passes.len(), &failure));
    Ok(Results { passes, ceilings })
}

fn stored<T: DeserializeOwned>(folder: &Path, index: usize, failure: &str) -> Result<T> {
    let read = File::open(folder.join(index.to_string())).and_then(|it| bulk::read(&it));
    read.unwrap_or(Err(failure.to_owned())).map_err(|why: String| anyhow!(why))
}

fn store<T: Serialize>(folder: &Path, index: usize, result: Result<T>) -> io::Result<()> {
    let result = result.map_err(|cause| format!("{:.300}", format!("{cause:#}")));
    Writer(File::create(folder.join(index.to_string()))?).finish(&result).map(drop)
}

/// The child's side. Its stdin is the file of the capture's [`Job`].
pub fn main(folder: &Path) -> Result<()> {
    child::end_with_parent()?;
    let order: Order = bulk::read(&File::open(folder.join(ORDER))?)?;
    let job = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let Job::RunOpenCl { capture, .. } = bulk::read(&job)? else {
        anyhow::bail!("it has no capture")
    };
    let driver = Driver::open(&capture.library, capture.device as usize)?;
    let name = driver.name()?;
    ensure!(
        name.to_string_lossy() == order.device_name,
        "device {} is another one here: {name:?}",
        capture.device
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
