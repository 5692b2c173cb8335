//! For each parser: sound inputs, and what must hold for any input. A check panics if it does not.
//!
//! `tests/seeded.rs` runs a fixed set of mutations, and `main.rs` hands the targets to libFuzzer.

mod borrowed;
mod files;
mod mutation;
mod runs;
mod simulator;
mod wire;

use std::path::{Path, PathBuf};

pub use mutation::mutate;

pub struct Target {
    pub name: &'static str,
    pub seeds: fn() -> Vec<Vec<u8>>,
    pub check: fn(&[u8]),
}

pub const TARGETS: [Target; 12] = [
    Target { name: "runs", seeds: runs::run_seeds, check: runs::check_run },
    Target { name: "dumps", seeds: runs::dump_seeds, check: runs::check_dump },
    Target { name: "records", seeds: wire::record_seeds, check: wire::check_records },
    Target { name: "packets", seeds: wire::packet_seeds, check: wire::check_packet },
    Target { name: "captures", seeds: files::capture_seeds, check: files::check_capture },
    Target { name: "configs", seeds: files::config_seeds, check: files::check_config },
    Target { name: "names", seeds: files::name_seeds, check: files::check_names },
    Target { name: "binaries", seeds: files::binary_seeds, check: files::check_binary },
    Target { name: "sources", seeds: || vec![sample("kernel.cl")], check: files::check_source },
    Target {
        name: "spirv",
        seeds: || vec![sample("kernel.spv")],
        check: instrument::fuzzing::spirv,
    },
    Target { name: "probes", seeds: files::probe_seeds, check: instrument::fuzzing::probes },
    Target { name: "logs", seeds: || vec![sample("simulator.log")], check: simulator::check },
];

fn sample_path(name: &str) -> PathBuf {
    let package = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or("fuzz".into());
    Path::new(&package).join("samples").join(name)
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(sample_path(name)).expect(name)
}

/// What comes before the first NUL, and what comes after it.
fn halves(input: &[u8]) -> (&[u8], &[u8]) {
    let at = input.iter().position(|&it| it == 0);
    at.map_or((input, &[]), |at| (&input[..at], &input[at + 1..]))
}
