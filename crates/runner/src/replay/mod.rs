//! Runs a captured launch, and an edited kernel beside it, on any runtime. Whoever traces this
//! process gets the times.

pub(crate) mod ascend;
mod opencl;
mod outputs;
mod unpack;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use analysis::agreement::Element;
use analysis::replay::{Checked, Output};
use anyhow::{Context, Result, ensure};
use protocol::capture::Launch;
use serde::{Deserialize, Serialize};
use store::capture::Reader;

use self::outputs::{Outputs, Pointer};
pub use self::unpack::unpack;
use crate::config::Mode;

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub capture: PathBuf,
    pub device: Option<u32>,
    pub edit: Edit,
    pub rules: Rules,
    /// How often each kernel runs after its check. The two take turns.
    pub passes: u32,
}

/// What differs from the captured launch.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub binary: Option<PathBuf>,
    pub kernel: Option<String>,
    pub source: Option<PathBuf>,
    pub build_options: Option<String>,
    pub global: Option<Vec<usize>>,
    pub local: Option<Vec<usize>>,
    pub blocks: Option<u32>,
    pub tiling: Option<PathBuf>,
    pub tiling_key: Option<u64>,
}

/// How outputs are compared.
#[derive(Serialize, Deserialize)]
pub struct Rules {
    pub tolerance: Option<f64>,
    /// For one argument, or for all.
    pub elements: Vec<(Option<u32>, Element)>,
    pub ignored: Vec<u32>,
}

/// A device with room for a capture's memories, which go by their places in it.
trait Bench {
    type Kernel;

    fn load(&self, edit: &Edit) -> Result<Self::Kernel>;
    /// It is over when this returns.
    fn launch(&self, kernel: &Self::Kernel) -> Result<()>;
    fn pointers(&self, kernel: &Self::Kernel) -> Vec<Pointer>;
    /// Makes the addresses in some captured bytes those of this process.
    fn moved(&self, memory: usize, offset: usize, bytes: Vec<u8>) -> Vec<u8>;
    fn write(&self, memory: usize, offset: usize, bytes: &[u8]) -> Result<()>;
    fn read(&self, memory: usize, bytes: Range<usize>) -> Result<Vec<u8>>;
}

impl Edit {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Refuses the options of the other runtime.
    pub fn check(&self, launch: &Launch) -> Result<()> {
        let (runtime, others) = match launch {
            Launch::OpenCl(_) => (
                "an OpenCL",
                vec![
                    ("--blocks", self.blocks.is_some()),
                    ("--tiling", self.tiling.is_some()),
                    ("--tiling-key", self.tiling_key.is_some()),
                ],
            ),
            Launch::Ascend(_) => (
                "an Ascend",
                vec![
                    ("--source", self.source.is_some()),
                    ("--build-options", self.build_options.is_some()),
                    ("--global", self.global.is_some()),
                    ("--local", self.local.is_some()),
                ],
            ),
        };
        others.into_iter().try_for_each(|(option, is_given)| {
            ensure!(!is_given, "{option} does not apply to {runtime} capture");
            Ok(())
        })
    }
}

/// `checked` is told of the captured kernel, and then of the edited one.
pub fn run(order: &Order, checked: impl FnMut(Checked) -> Result<()>) -> Result<()> {
    let reader = Reader::open(&order.capture)?;
    let memories = &reader.capture.memories;
    match &reader.capture.launch {
        Launch::OpenCl(launch) => {
            let driver = opencl::open(launch, order.device)?;
            compare(&opencl::OpenCl::new(&driver, launch, memories)?, &reader, order, checked)
        }
        Launch::Ascend(launch) => {
            let device = order.device.unwrap_or(0) as i32;
            let bench = ascend::Ascend::new(Mode::Device, device, launch, memories)?;
            compare(&bench, &reader, order, checked)
        }
    }
}

fn compare(
    bench: &impl Bench,
    reader: &Reader,
    order: &Order,
    mut checked: impl FnMut(Checked) -> Result<()>,
) -> Result<()> {
    let mut kernels =
        vec![bench.load(&Edit::default()).context("cannot load the captured kernel")?];
    if !order.edit.is_empty() {
        kernels.push(bench.load(&order.edit).context("cannot load the edited kernel")?);
    }
    let outputs = Outputs::of(bench.pointers(&kernels[0]), &reader.capture.memories, &order.rules)?;
    fill(bench, reader)?;
    let mut changed = Changed::new();
    for kernel in &kernels {
        pass(bench, kernel, &changed)?;
        checked(Checked::of(check(bench, reader, &outputs, &mut changed)?))?;
    }
    (0..order.passes).try_for_each(|_| kernels.iter().try_for_each(|it| pass(bench, it, &changed)))
}

/// The input of each piece that a kernel has changed, by memory and offset.
type Changed = BTreeMap<(usize, usize), Vec<u8>>;

fn pass<B: Bench>(bench: &B, kernel: &B::Kernel, changed: &Changed) -> Result<()> {
    changed.iter().try_for_each(|(&(memory, offset), bytes)| bench.write(memory, offset, bytes))?;
    bench.launch(kernel)
}

fn fill(bench: &impl Bench, reader: &Reader) -> Result<()> {
    for (index, memory) in reader.capture.memories.iter().enumerate() {
        for (at, piece) in memory.pieces.iter().enumerate() {
            let bytes = reader.piece(memory, at, &piece.before)?;
            bench.write(index, piece.offset, &bench.moved(index, piece.offset, bytes))?;
        }
    }
    Ok(())
}

/// All memory is compared, so that a write to an input shows too.
fn check(
    bench: &impl Bench,
    reader: &Reader,
    outputs: &Outputs,
    changed: &mut Changed,
) -> Result<Vec<Output>> {
    let mut outputs = outputs.clone();
    for (index, memory) in reader.capture.memories.iter().enumerate() {
        for (at, piece) in memory.pieces.iter().enumerate() {
            let stored = |block| {
                reader.piece(memory, at, block).map(|it| bench.moved(index, piece.offset, it))
            };
            let (input, found) = (stored(&piece.before)?, bench.read(index, memory.bytes_of(at))?);
            let output = (piece.after != piece.before).then(|| stored(&piece.after)).transpose()?;
            outputs.add(index, piece.offset, [&input, output.as_ref().unwrap_or(&input), &found]);
            if found != input {
                changed.insert((index, piece.offset), input);
            }
        }
    }
    Ok(outputs.finish())
}

fn read_file(path: &std::path::Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
