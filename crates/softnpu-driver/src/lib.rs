//! A software Ascend driver, `libascend_hal.so`. `docs/softnpu.md` is its manual.
//!
//! A runtime sends entries (`sqe`) to a stream's `queue`. The queue's worker has the `engine` perform
//! each on its `device`, which runs a host function in place of a `kernel` and writes `records` to
//! the device's `channel`s. Device memory is host memory.

mod bus;
mod cache;
mod channel;
mod chip;
mod clock;
mod counters;
mod device;
mod doorbell;
mod engine;
mod events;
mod exports;
mod firmware;
mod graphs;
mod kernel;
mod memory;
mod probes;
mod queue;
mod records;
mod settings;
mod simulator;
mod sqe;
mod tally;
