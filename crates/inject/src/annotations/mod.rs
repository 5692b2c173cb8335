//! The interfaces by which programs set ranges and marks.
//!
//! They are header-only, so there is nothing to interpose. On first use each copy looks for a
//! tool, and lets it fill tables of function pointers.

mod mstx;
mod nvtx;
mod watch;

use std::ffi::c_char;
use std::sync::Mutex;

use foldhash::HashSet;

use crate::host::fork::PerProcess;
use crate::host::lock;
use crate::host::pointer::{In, Out};

/// Gives a module's table, whose entries point to the slots, and its size.
type GetTable = extern "C" fn(module: u32, table: Out<In<Out<usize>>>, size: Out<u32>) -> i32;

/// The handle of a domain or of a registered string, which is its text. Null is the empty one.
type Name<'a> = Option<&'a Vec<u8>>;

fn fill(get_table: GetTable, module: u32, functions: &[(usize, *const ())]) {
    let (mut table, mut size) = (In::NULL, 0);
    get_table(module, Out::of(&mut table), Out::of(&mut size));
    let slots: Vec<_> = table.items(size as usize).collect();
    for &(id, function) in functions {
        slots.get(id).inspect(|slot| slot.set(function as usize));
    }
}

/// Handles stay valid for good, and programs ask for the same one again and again.
fn handle_for(text: &[u8]) -> Name<'static> {
    static NAMES: PerProcess<Mutex<HashSet<&'static Vec<u8>>>> = PerProcess::new();
    let (mut names, text) = (lock(NAMES.get()), text.to_vec());
    names.get(&text).copied().or_else(|| {
        let name = &*Box::leak(Box::new(text));
        names.insert(name);
        Some(name)
    })
}

fn name(handle: Name<'_>) -> &[u8] {
    handle.map_or(&[], Vec::as_slice)
}

fn text(pointer: In<'_, c_char>) -> &[u8] {
    pointer.text().unwrap_or_default().to_bytes()
}
