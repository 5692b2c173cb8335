//! What `kernscope_watch` and `kernscope_unwatch` of `include/kernscope.h` call.

use std::ffi::c_char;

use super::text;
use crate::engine::watch::{self, Registration};
use crate::host::guard::shield;
use crate::host::pointer::In;

#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
extern "C" fn kernscope_watch_v1(memory: usize, offset: u64, bytes: u64, name: In<c_char>) -> u64 {
    let register = || {
        let name = match text(name) {
            [] => format!("{memory:#x}+{offset}"),
            name => String::from_utf8_lossy(name).into(),
        };
        watch::register(Registration { memory, offset, bytes, name })
    };
    shield(register).unwrap_or(0)
}

#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
extern "C" fn kernscope_unwatch_v1(id: u64) {
    shield(|| (id != 0).then(|| watch::unregister(id)));
}
