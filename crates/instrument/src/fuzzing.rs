//! Runs this crate's readers on any bytes, for `fuzz/`.

use std::os::unix::ffi::OsStringExt;

use plugin::Probes;
use protocol::probes::Unit;

pub use crate::ascend::fuzzing::{ascend_binary, probes};
use crate::opencl::options;
use crate::spirv::{Counting, Kernel, Sampling};

/// What is accepted is rewritten, and the module's own bytes stand in for what its probes left.
pub fn spirv(module: &[u8]) {
    let Ok(mut kernel) = Kernel::read(module, "k") else { return };
    kernel.fuse_products();
    kernel.keep_events_private();
    let probes = vec![Probes::TOTAL | Probes::BY_GROUP | Probes::ADDRESSES; kernel.sites.len()];
    let is_known = |site, _| assert!((site as usize) < probes.len());
    Counting::new(&kernel, &probes, 2).decode(module, 64, is_known);
    Sampling::new(&kernel, &probes);
    let arguments = (0..probes.len()).filter_map(|site| kernel.argument_of(site));
    assert!(arguments.max() < Some(kernel.argument_types().count()));
}

pub fn build_options(text: &[u8]) {
    let unit = Unit { options: vec![OsStringExt::from_vec(text.into())], ..Unit::default() };
    options::for_clang(&unit);
    options::for_driver(&[unit]);
}
