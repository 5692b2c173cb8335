//! mstx, which Ascend programs use, and `include/kernscope.h` offers to any other.

use std::ffi::c_char;

use super::{GetTable, Name, fill, handle_for, name, text};
use crate::host::guard::shield;
use crate::host::pointer::In;
use crate::session::session;
use crate::{engine, ranges};

type Message<'a> = In<'a, c_char>;

/// Gives 0 for success. Failure turns the program's mstx calls into no-ops.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code, non_snake_case))]
extern "C" fn InitInjectionMstx(get_table: GetTable) -> i32 {
    const CORE: u32 = 1;
    const DOMAINS: u32 = 2;
    let filled = shield(|| {
        session()?;
        fill(get_table, CORE, &[(1, mark as _), (2, start as _), (3, end as _)]);
        let in_domain = [(1, domain as _), (3, mark_in as _), (4, start_in as _), (5, end_in as _)];
        fill(get_table, DOMAINS, &in_domain);
        Some(())
    });
    filled.is_none().into()
}

extern "C" fn mark(message: Message, stream: usize) {
    mark_in(None, message, stream);
}

extern "C" fn start(message: Message, stream: usize) -> u64 {
    start_in(None, message, stream)
}

extern "C" fn end(range: u64) {
    shield(|| engine::range::close(range));
}

extern "C" fn domain(called: Message) -> Name<'static> {
    shield(|| handle_for(text(called)))
}

extern "C" fn mark_in(domain: Name, message: Message, _stream: usize) {
    shield(|| ranges::mark(name(domain), text(message)));
}

extern "C" fn start_in(domain: Name, message: Message, _stream: usize) -> u64 {
    shield(|| ranges::open(name(domain), text(message))).unwrap_or(0)
}

extern "C" fn end_in(_domain: Name, range: u64) {
    end(range);
}
