//! Loading and unloading kernels.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::noting;
use crate::ascend::api::*;
use crate::ascend::binaries::{Binary, registry};
use crate::ascend::submit::pass_gate;
use crate::session::{Session, session};

fn loaded(session: &Session, image: &[u8], handle: Out<BinaryHandle>) -> Option<()> {
    let binary = Binary::of(session, image);
    registry().loaded.insert(handle.get()?, binary).map(drop)
}

status_hooks! {
    |real, forward|

    fn rtDevBinaryRegister | rtRegisterAllKernel | rtBinaryLoad(image: In<DevBinary>, handle: Out<BinaryHandle>) {
        noting(forward(), |session| image.get().map(|it| loaded(session, it.data.bytes(it.length as usize), handle)))
    }
    fn rtBinaryLoadWithoutTilingKey(image: In<u8>, size: usize, handle: Out<BinaryHandle>) {
        noting(forward(), |session| loaded(session, image.bytes(size), handle))
    }
    fn aclrtBinaryLoadFromDataImpl | rtsBinaryLoadFromData(image: In<u8>, size: usize, options: Opaque, handle: Out<BinaryHandle>) {
        noting(forward(), |session| loaded(session, image.bytes(size), handle))
    }
    fn aclrtBinaryLoadFromFileImpl | rtsBinaryLoadFromFile(path: Text, options: Opaque, handle: Out<BinaryHandle>) {
        noting(forward(), |session| loaded(session, &std::fs::read(OsStr::from_bytes(text(path))).ok()?, handle))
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
