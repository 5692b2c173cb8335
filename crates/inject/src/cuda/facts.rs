//! What is known of the kernels of the modules that the program has loaded.

use std::sync::Mutex;

use foldhash::HashMap;

use super::cubin::{Facts, read};
use crate::host::fork::PerProcess;
use crate::host::lock;

/// By kernel name. A handle cannot be traced to its cubin, so each with that name counts.
static FACTS: PerProcess<Mutex<HashMap<Vec<u8>, Vec<Facts>>>> = PerProcess::new();

pub fn loaded(cubin: &[u8]) {
    let kernels = read(cubin).unwrap_or_default();
    let mut all = lock(FACTS.get());
    for (name, facts) in kernels {
        let known = all.entry(name.into()).or_default();
        if !known.contains(&facts) {
            known.push(facts);
        }
    }
}

pub fn of(kernel: &[u8]) -> Vec<Facts> {
    lock(FACTS.get()).get(kernel).cloned().unwrap_or_default()
}
