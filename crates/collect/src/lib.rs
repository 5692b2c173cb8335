//! The controller's side of a run: serves the program's processes, drains their rings, joins
//! device times to launches, and hands the result to the store.

#![forbid(unsafe_code)]

mod calls;
mod clock;
pub mod device_settings;
mod drain;
mod dumps;
mod join;
mod keeper;
mod policy;
pub mod processes;
mod profiles;
mod recorder;
mod remote;
mod rows;
mod server;
mod simulator;
mod sites;
mod task_log;

pub use policy::Policy;
#[doc(hidden)]
pub use recorder::Recorder;
pub use remote::Remote;
pub use server::{Collector, Endpoint};
