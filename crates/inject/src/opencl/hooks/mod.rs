//! Every OpenCL function that we stand in front of.

mod commands;
mod events;
mod extensions;
mod kernels;
mod memory;
mod queues;
mod recording;

use std::ffi::{CStr, c_char};

use super::types::*;
use super::{command_buffers, devices};
use crate::hook::Hook;
use crate::host::guard::shield;

pub fn hook_named(name: &CStr) -> Option<&'static Hook> {
    if !name.to_bytes().starts_with(b"cl") {
        return None;
    }
    let tables = [
        HOOKS,
        commands::HOOKS,
        commands::plain::HOOKS,
        events::HOOKS,
        extensions::HOOKS,
        kernels::HOOKS,
        memory::HOOKS,
        queues::HOOKS,
    ];
    Hook::named(&tables, name)
}

hooks! {
    exported |real, forward|

    fn clGetExtensionFunctionAddress(name: In<c_char>) -> Address {
        extension(None, name, forward())
    }

    fn clGetExtensionFunctionAddressForPlatform(platform: Platform, name: In<c_char>) -> Address {
        extension(Some(platform), name, forward())
    }
}

fn extension(platform: Option<Platform>, name: In<c_char>, real: Address) -> Address {
    let hooked = shield(|| {
        let name = name.text().filter(|_| real.0 != 0)?;
        let hook = hook_named(name).or_else(|| recording_hook(platform, name))?;
        Some(Address(hook.route_to(real.0)))
    });
    hooked.unwrap_or(real)
}

fn recording_hook(platform: Option<Platform>, name: &CStr) -> Option<&'static Hook> {
    // A barrier needs no hook: we run a buffer's commands one after another anyway.
    if !name.to_bytes().starts_with(b"clCommand") || name == c"clCommandBarrierWithWaitListKHR" {
        return None;
    }
    let platforms = platform.map_or_else(devices::platforms, |one| vec![one]);
    let table = match platforms.into_iter().flat_map(devices::of).find_map(command_buffers::version)
    {
        Some(version) if version >= command_buffers::version_0_9(5) => {
            recording::since_0_9_5::HOOKS
        }
        Some(_) => recording::before_0_9_5::HOOKS,
        None => &[],
    };
    let hook = Hook::named(&[table], name);
    if hook.is_none() {
        command_buffers::leave_all_to_driver();
    }
    hook
}
