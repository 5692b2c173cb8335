//! Which kernel a launch names.

use std::sync::Arc;

use protocol::ascend::without_mixed_suffix;
use protocol::record::MAX_TEXT_BYTES;

use super::api::*;
use super::aside::quietly;
use super::binaries::{Binary, HANDLES, registry};
use crate::host::cache::Cache;
use crate::session::{Kernel, Session};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Code {
    /// A function's handle, a host symbol or a host stub.
    Address(usize),
    TilingKey(BinaryHandle, u64),
}

#[derive(Clone)]
pub struct Found {
    pub kernel: &'static Kernel,
    /// 0 and empty for a binary that we did not see being loaded.
    pub handle: BinaryHandle,
    pub binary: Arc<Binary>,
}

thread_local! {
    static FOUND: Cache<Code, Found> = const { Cache::new() };
}

#[inline(always)]
pub fn with<T>(session: &Session, code: Code, act: impl FnMut(&Found) -> T) -> Option<T> {
    Cache::with(&FOUND, &HANDLES, code, || find(session, code), act)
}

#[cold]
fn find(session: &Session, code: Code) -> Option<Found> {
    let (handle, name) = match code {
        Code::Address(address) => {
            let registered = registry().registered.get(&address).cloned();
            let binary = || ask(|binary| rtFunctionGetBinary(address, binary)).unwrap_or(0);
            registered.or_else(|| quietly(|| Some((binary(), name_of(address)?))))?
        }
        Code::TilingKey(binary, key) => {
            let asked = quietly(|| name_of(ask(|it| rtBinaryGetFunction(binary, key, it)).ok()?));
            // Older runtimes cannot be asked.
            let read = || Some(registry().loaded.get(&binary)?.contents.name_of_key(key)?.into());
            (binary, asked.or_else(read)?)
        }
    };
    let binary = registry().loaded.get(&handle).cloned().unwrap_or_default();
    let name = without_mixed_suffix(&name);
    let symbol = binary.contents.symbol_of(name).map_or(name, |(symbol, _)| symbol);
    let other_half = symbol.strip_suffix(b"_mix_aic").map(|name| [name, b"_mix_aiv"].concat());
    let aliases = [symbol, other_half.as_deref().unwrap_or(symbol)];
    Some(Found { kernel: session.kernel_known_as(name, &aliases, binary.hash)?, handle, binary })
}

fn name_of(function: Function) -> Option<Vec<u8>> {
    let with_room = |room| ask_text(room, |name| rtsFuncGetName(function, room, name));
    with_room(1024).or_else(|| with_room(MAX_TEXT_BYTES as u32))
}
