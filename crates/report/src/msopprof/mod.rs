//! msopprof's results for Ascend launches: its files, its folder tree and its console lines.

mod basic_info;
pub mod console;
mod files;
pub mod simulator;
mod tables;
mod tree;
mod viewer;

use analysis::ascend::{Block, CoreKind};

pub use tree::write_results;

/// What marks every result of a simulated device.
const SIMULATED: &str = "These figures are from a simulated device, not from an NPU";

fn kind_name(kind: CoreKind) -> &'static str {
    if kind == CoreKind::Cube { "cube" } else { "vector" }
}

/// `vector1`
fn sub_block_name(block: Block) -> String {
    format!("{}{}", kind_name(block.kind), block.sub_block)
}
