//! Rewrites an OpenCL kernel in SPIR-V so that it counts what it does, or samples its addresses.
//!
//! The rewritten kernel has one more argument, a buffer, and the control flow of the original.

mod classify;
mod counting;
mod emit;
mod flow;
mod module;
mod origins;
mod rewrite;
mod sampling;
mod sites;
mod types;

use anyhow::Result;

pub use self::counting::Counting;
use self::module::KernelModule;
pub use self::sampling::Sampling;
use self::sites::Place;
use crate::plugins::Site;

pub struct Kernel {
    module: KernelModule,
    /// One for each site.
    places: Vec<Place>,
    pub sites: Vec<Site>,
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
