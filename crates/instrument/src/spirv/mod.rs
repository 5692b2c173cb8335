//! Rewrites an OpenCL kernel in SPIR-V so that it counts what it does, or samples its addresses.
//!
//! The rewritten kernel has one more argument, a buffer, and the control flow of the original.

mod classify;
mod counting;
mod emit;
mod flow;
mod module;
mod origins;
mod repairs;
mod rewrite;
mod rows;
mod sampling;
mod sites;
mod types;

use anyhow::Result;

pub use self::counting::Counting;
use self::module::KernelModule;
pub use self::rows::most_planes;
pub use self::sampling::Sampling;
use self::sites::Place;
use crate::plugins::Site;

pub struct Kernel {
    module: KernelModule,
    /// One for each site.
    places: Vec<Place>,
    pub sites: Vec<Site>,
}

pub struct ArgumentType {
    pub is_sampler: bool,
    /// The size of the floats that it points to, or 0.
    pub float_bytes: u64,
}

impl Kernel {
    pub fn read(binary: &[u8], name: &str) -> Result<Self> {
        let module = KernelModule::read(binary, name)?;
        let (sites, places) = sites::find(&module)?.into_iter().unzip();
        Ok(Self { module, places, sites })
    }

    pub fn argument_count(&self) -> usize {
        self.module.kernel().parameters.len()
    }

    pub fn argument_types(&self) -> impl Iterator<Item = ArgumentType> {
        self.module.kernel().parameters.iter().filter_map(|it| it.result_id).map(|id| {
            ArgumentType {
                is_sampler: self.module.types.of_value(id).is_sampler,
                float_bytes: self.module.types.pointee(id).float_bytes,
            }
        })
    }

    /// The argument that a site accesses.
    pub fn argument_of(&self, site: usize) -> Option<usize> {
        self.places[site].argument
    }
}

/// The buffer's first words: a parameter of the pass, then the size of each argument.
fn header(parameter: u64, argument_bytes: &[u64]) -> Vec<u64> {
    let mut header = [&[parameter], argument_bytes].concat();
    header.resize(header_words(argument_bytes.len()), 0);
    header
}

/// What follows the header is written to, so it starts on a cache line of its own.
fn header_words(arguments: usize) -> usize {
    (1 + arguments).next_multiple_of(LINE_WORDS)
}

const LINE_WORDS: usize = 8;

fn word(buffer: &[u8], index: usize) -> u64 {
    buffer.as_chunks().0.get(index).map_or(0, |&bytes| u64::from_le_bytes(bytes))
}
