//! NVTX, which CUDA programs use. It needs no GPU.

use std::cell::RefCell;
use std::ffi::c_char;

use super::{GetTable, Name, fill, handle_for, name, text};
use crate::host::guard::shield;
use crate::host::pointer::In;
use crate::session::session;
use crate::{engine, ranges};

/// What a push or a pop returns without a tool.
const NO_DEPTH: i32 = -2;

#[repr(C)]
#[derive(Clone, Copy)]
struct Callbacks {
    size: usize,
    get_table: GetTable,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Attributes<M> {
    _category_colour_and_payload: [u64; 4],
    message_type: i32,
    message: M,
}

/// Each call comes in several forms, which differ in how the message is given.
trait Message: Copy {
    fn text(self) -> Vec<u8>;
}

type Narrow<'a> = In<'a, c_char>;
type Wide<'a> = In<'a, u32>;
type Described<'a> = In<'a, Attributes<Narrow<'a>>>;

impl Message for Narrow<'_> {
    fn text(self) -> Vec<u8> {
        text(self).into()
    }
}

impl Message for Wide<'_> {
    fn text(self) -> Vec<u8> {
        let codes = self.items(usize::MAX).take_while(|&code| code != 0);
        let characters = codes.map(|it| char::from_u32(it).unwrap_or(char::REPLACEMENT_CHARACTER));
        characters.collect::<String>().into()
    }
}

impl Message for Described<'_> {
    fn text(self) -> Vec<u8> {
        match self.get().map(|it| (it.message_type, it.message)) {
            Some((1, message)) => Message::text(message),
            Some((2, message)) => Message::text(message.cast::<u32>()),
            Some((3, _)) => {
                let registered = self.cast::<Attributes<Name>>().get();
                name(registered.and_then(|it| it.message)).into()
            }
            _ => Vec::new(),
        }
    }
}

thread_local! {
    /// The pushed ranges, each with the address of its domain's name.
    static PUSHED: RefCell<Vec<(usize, u64)>> = const { RefCell::new(Vec::new()) };
}

/// Gives 0 for failure, which turns the program's NVTX calls into no-ops.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code, non_snake_case))]
extern "C" fn InitializeInjectionNvtx2(
    export_table: extern "C" fn(u32) -> In<'static, Callbacks>,
) -> i32 {
    const CORE: u32 = 1;
    const DOMAINS: u32 = 5;
    let core = [
        (1, mark::<Described> as _),
        (2, mark::<Narrow> as _),
        (3, mark::<Wide> as _),
        (4, start::<Described> as _),
        (5, start::<Narrow> as _),
        (6, start::<Wide> as _),
        (7, end as _),
        (8, push::<Described> as _),
        (9, push::<Narrow> as _),
        (10, push::<Wide> as _),
        (11, pop as _),
    ];
    let in_domain = [
        (1, mark_in::<Described> as _),
        (2, start_in::<Described> as _),
        (3, end_in as _),
        (4, push_in::<Described> as _),
        (5, pop_in as _),
        (10, register::<Narrow> as _),
        (11, register::<Wide> as _),
        (12, domain::<Narrow> as _),
        (13, domain::<Wide> as _),
    ];
    let filled = shield(|| {
        session()?;
        let get_table = export_table(1).get()?.get_table;
        fill(get_table, CORE, &core);
        fill(get_table, DOMAINS, &in_domain);
        Some(())
    });
    filled.is_some().into()
}

extern "C" fn mark<M: Message>(message: M) {
    mark_in(None, message);
}

extern "C" fn start<M: Message>(message: M) -> u64 {
    start_in(None, message)
}

extern "C" fn end(range: u64) {
    shield(|| engine::range::close(range));
}

extern "C" fn push<M: Message>(message: M) -> i32 {
    push_in(None, message)
}

extern "C" fn pop() -> i32 {
    pop_in(None)
}

extern "C" fn mark_in<M: Message>(domain: Name, message: M) {
    shield(|| ranges::mark(name(domain), &message.text()));
}

extern "C" fn start_in<M: Message>(domain: Name, message: M) -> u64 {
    shield(|| ranges::open(name(domain), &message.text())).unwrap_or(0)
}

extern "C" fn end_in(_domain: Name, range: u64) {
    end(range);
}

extern "C" fn push_in<M: Message>(domain: Name, message: M) -> i32 {
    let pushed = (identity(domain), start_in(domain, message));
    shield(|| PUSHED.try_with(|stack| stack.borrow_mut().push(pushed)).ok());
    NO_DEPTH
}

extern "C" fn pop_in(domain: Name) -> i32 {
    let innermost = |stack: &RefCell<Vec<(usize, u64)>>| {
        let mut stack = stack.borrow_mut();
        let index = stack.iter().rposition(|it| it.0 == identity(domain))?;
        Some(stack.remove(index).1)
    };
    shield(|| engine::range::close(PUSHED.try_with(innermost).ok()??));
    NO_DEPTH
}

extern "C" fn register<M: Message>(_domain: Name, message: M) -> Name<'static> {
    domain(message)
}

extern "C" fn domain<M: Message>(called: M) -> Name<'static> {
    shield(|| handle_for(&called.text()))
}

fn identity(domain: Name) -> usize {
    domain.map_or(0, |name| std::ptr::from_ref(name) as usize)
}
