//! From dumps to msopprof's results, against what msopprof itself made of them.

mod bad_input;
mod oracle;
mod own_dumps;
mod results;
#[path = "../../../../tests/support/shared_data.rs"]
mod shared_data;
mod synthetic;
