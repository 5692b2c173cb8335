//! CUDA, through CUPTI. The driver starts us, so none of its functions is interposed.
//!
//! A callback says who made each call, an activity record says what ran, and the controller joins
//! the two.

mod activity;
mod api;
mod callbacks;
mod captures;
mod cubin;
mod facts;
mod launch;
mod library;
mod memory;
mod places;
mod replay;
mod tenancy;

pub use tenancy::hook_named;

use crate::host::guard::{self, shield};
use crate::session::session;

/// The driver calls this as it starts, since `CUDA_INJECTION64_PATH` names us.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code, non_snake_case))]
extern "C" fn InitializeInjection() -> i32 {
    let _guard = guard::enter();
    shield(|| session().map(tenancy::move_in));
    1
}
