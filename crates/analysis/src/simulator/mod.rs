//! From the logs of Ascend's simulator to what each instruction, source line and pipe cost.
//!
//! A [`Study`] looks at a launch's logs as a whole. Each core is then read by itself: the `reader`
//! takes lines of the `grammar`, `pairing` joins starts to ends, and `tally` adds them up. Only the
//! tallies need outlive the [`Core`], so memory follows the largest core and not their number.

mod chips;
mod core;
mod grammar;
mod instruction;
mod marks;
mod metrics;
mod operands;
mod overhead;
mod pairing;
mod pipe;
mod reader;
mod remarks;
mod result;
mod study;
mod tally;
mod throughput;

pub use self::core::{Core, Execution, Miss};
pub use crate::source_map::{Line, Stack};
pub use chips::Model;
pub use instruction::{Operation, Role, flag_parts, link_parts};
pub use marks::Mark;
pub use metrics::Metrics;
pub use operands::Usage;
pub use overhead::Head;
pub use pipe::Pipe;
pub use reader::{CoreReader, Log};
pub use remarks::Flaws;
pub use result::{CoreResult, PipeResult, PipeTotal, SimulationResult};
pub use study::{Options, Study, Subject};
pub use tally::{Figures, LineTally, SiteTally, Tallies};
pub use throughput::{CHANNELS, Throughput, TransferReader};
