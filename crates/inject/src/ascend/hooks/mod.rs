//! Every CANN function that we stand in front of.
//!
//! ACL's public functions only forward to their `Impl` twins in another library, so those are
//! hooked. In CANN 9.1 these reach the `rt` layer unseen, and in older releases through its hooks,
//! which then step aside.

/// Declares hooks that return a status. Names split by `|` share a signature and a body.
macro_rules! status_hooks {
    (|$real:ident, $forward:ident| $(fn $($name:ident)|+ ($($parameter:tt)*) $body:block)*) => {
        status_hooks! { @each $real, $forward, $([$($name)+] ($($parameter)*) $body)* }
    };
    (@each $real:ident, $forward:ident, $([$($name:ident)+] $parameters:tt $body:block)*) => {
        hooks! { exported |$real, $forward| $($(fn $name $parameters -> Status $body)+)* }
    };
}

mod arguments;
mod binaries;
mod compiler;
mod graphs;
mod launches;
mod lifetime;
mod memory;
mod simulator;
mod transfers;

use std::ffi::CStr;

use super::api::{OK, Status};
use crate::hook::Hook;
use crate::host::guard::shield;
use crate::session::{Session, session};

pub fn hook_named(name: &CStr) -> Option<&'static Hook> {
    if ![&b"acl"[..], b"rt", b"prof_"].iter().any(|start| name.to_bytes().starts_with(start)) {
        return None;
    }
    let tables = [
        arguments::HOOKS,
        binaries::HOOKS,
        binaries::creation::HOOKS,
        compiler::HOOKS,
        graphs::HOOKS,
        launches::HOOKS,
        lifetime::HOOKS,
        memory::HOOKS,
        simulator::HOOKS,
        transfers::HOOKS,
    ];
    Hook::named(&tables, name)
}

/// Takes note of a call that has succeeded, if this process records.
fn noting<T>(status: Status, note: impl FnOnce(&'static Session) -> T) -> Status {
    if let Some(session) = session().filter(|_| status == OK) {
        shield(|| Some(note(session)));
    }
    status
}
