//! What one core did.

use std::num::NonZeroU32;

use super::instruction::Operation;
use super::marks::Mark;
use super::operands::Usage;
use super::overhead::Head;

#[derive(Default)]
pub struct Core {
    /// In the order of their ends, and then of their addresses.
    pub executions: Vec<Execution>,
    /// In the order of their starts.
    pub marks: Vec<Mark>,
    /// In the order of time.
    pub misses: Vec<Miss>,
    /// The address of each site, which is an instruction of the program.
    pub addresses: Vec<u64>,
    /// Starts and ends that have no partner.
    pub unpaired: u64,
    /// Marks that were nested, or not opened or closed.
    pub broken_marks: Vec<u8>,
    pub(super) operations: Vec<Operation>,
    pub(super) usage: Vec<Usage>,
    pub(super) heads: Vec<Head>,
    pub(super) details: String,
}

/// One run of an instruction.
#[derive(Clone, Copy, Default)]
pub struct Execution {
    pub start: u64,
    pub end: u64,
    /// Moved to or from global memory.
    pub bytes: u64,
    pub site: u32,
    /// Of a SIMT instruction.
    pub warp: Option<u8>,
    pub(super) detail_length: u16,
    /// This rises with the line of the start log.
    pub(super) detail_start: usize,
    pub(super) operation: u32,
    pub(super) head: Option<NonZeroU32>,
    pub(super) key: Key,
}

/// What a start has in common with its end: the 950's serial number, or else the address.
pub(super) type Key = u64;

pub struct Miss {
    pub tick: u64,
    pub address: u64,
    /// The address as the log spells it.
    pub name: String,
    pub detail: String,
}

impl Core {
    pub fn operation(&self, execution: &Execution) -> &Operation {
        &self.operations[execution.operation as usize]
    }

    /// Its operands without blanks, in ASCII that needs no escaping in JSON.
    pub fn detail(&self, execution: &Execution) -> &str {
        &self.details[execution.detail_start..][..execution.detail_length.into()]
    }

    pub fn head(&self, execution: &Execution) -> Option<Head> {
        execution.head.map(|number| self.heads[number.get() as usize - 1])
    }
}

/// Only ASCII passes the grammar.
pub(super) fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).expect("it is ASCII")
}
