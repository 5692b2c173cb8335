//! Loading and unloading kernels.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::noting;
use crate::ascend::api::*;
use crate::ascend::binaries::{Binary, registry};
use crate::ascend::submit::pass_gate;
use crate::session::{Session, session};

fn loaded(
    session: &Session,
    image: &[u8],
    magic: Option<u32>,
    handle: Out<BinaryHandle>,
) -> Option<()> {
    registry()
        .magics
        .extend(handle.get().zip(magic).filter(|_| session.settings.profile.is_some()));
    let binary = Binary::of(session, image);
    registry().loaded.insert(handle.get()?, binary).map(drop)
}

fn magic_in(options: In<LoadOptions>) -> Option<u32> {
    let LoadOptions { options, count } = options.get()?;
    options.items(count).find(|it| it[0] == MAGIC_OPTION).map(|it| it[1])
}

status_hooks! {
    |real, forward|

    fn rtDevBinaryRegister | rtRegisterAllKernel | rtBinaryLoad(image: In<DevBinary>, handle: Out<BinaryHandle>) {
        noting(forward(), |session| image.get().map(|it| loaded(session, it.data.bytes(it.length as usize), Some(it.magic), handle)))
    }
    fn rtBinaryLoadWithoutTilingKey(image: In<u8>, size: usize, handle: Out<BinaryHandle>) {
        noting(forward(), |session| loaded(session, image.bytes(size), None, handle))
    }
    fn aclrtBinaryLoadFromDataImpl | rtsBinaryLoadFromData(image: In<u8>, size: usize, options: In<LoadOptions>, handle: Out<BinaryHandle>) {
        noting(forward(), |session| loaded(session, image.bytes(size), magic_in(options), handle))
    }
    fn aclrtBinaryLoadFromFileImpl | rtsBinaryLoadFromFile(path: Text, options: In<LoadOptions>, handle: Out<BinaryHandle>) {
        noting(forward(), |session| loaded(session, &std::fs::read(OsStr::from_bytes(text(path))).ok()?, magic_in(options), handle))
    }
    fn aclrtBinaryLoadImpl(created: Opaque, handle: Out<BinaryHandle>) {
        noting(forward(), |_| {
            let registry = &mut *registry();
            registry.loaded.insert(handle.get()?, registry.created.get(&created)?.clone())
        })
    }
    fn aclrtDestroyBinaryImpl(created: Opaque) {
        noting(OK, |_| registry().created.remove(&created));
        forward()
    }

    fn rtFunctionRegister(binary: BinaryHandle, stub: Opaque, stub_name: Opaque, name: Text, mode: u32) {
        noting(forward(), |_| registry().register(stub, binary, text(name)))
    }
    fn rtRegisterFuncSymbol(binary: BinaryHandle, symbol: Opaque, name: Text, reserved: Opaque) {
        noting(forward(), |_| registry().register(symbol, binary, text(name)))
    }

    // Before the call, since another thread may be given the handle right after.
    fn aclrtBinaryUnLoadImpl | rtBinaryUnLoad | rtsBinaryUnload | rtDevBinaryUnRegister(binary: BinaryHandle) {
        let _passage = session().and_then(pass_gate);
        noting(OK, |_| registry().unload(binary));
        forward()
    }
}

pub mod creation {
    use super::*;

    hooks! {
        exported |real, forward|

        fn aclrtCreateBinaryImpl(image: In<u8>, size: usize) -> Opaque {
            let created = forward();
            if created != 0 {
                noting(OK, |session| {
                    let binary = Binary::of(session, image.bytes(size));
                    registry().created.insert(created, binary)
                });
            }
            created
        }
    }
}
