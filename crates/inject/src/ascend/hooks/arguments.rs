//! Building arguments behind a handle, which only the runtime can read through.

use super::noting;
use crate::ascend::api::*;
use crate::ascend::arguments::{Appended, handles};

fn mirrored(
    status: Status,
    handle: impl FnOnce() -> Option<Opaque>,
    change: impl FnOnce(&mut Appended),
) -> Status {
    noting(status, |session| {
        session.settings.profile.as_ref()?;
        change(handles().entry(handle()?).or_default());
        Some(())
    })
}

status_hooks! {
    |real, forward|

    fn aclrtKernelArgsInitImpl | rtsKernelArgsInit(function: Function, handle: Out<Opaque>) {
        mirrored(forward(), || handle.get(), |it| *it = Appended::default())
    }
    fn aclrtKernelArgsInitByUserMemImpl | rtsKernelArgsInitByUserMem(function: Function, handle: Opaque, memory: Opaque, size: usize) {
        mirrored(forward(), || Some(handle), |it| *it = Appended::default())
    }
    fn aclrtKernelArgsAppendImpl | rtsKernelArgsAppend(handle: Opaque, value: In<u8>, size: usize, parameter: Opaque) {
        mirrored(forward(), || Some(handle), |it| it.add(value.bytes(size)))
    }
    fn aclrtKernelArgsParaUpdateImpl | rtsKernelArgsParaUpdate(handle: Opaque, parameter: Opaque, value: In<u8>, size: usize) {
        mirrored(forward(), || Some(handle), |it| it.updated.insert(parameter, value.bytes(size).into()).map_or((), drop))
    }
    fn aclrtKernelArgsGetPlaceHolderBufferImpl | rtsKernelArgsGetPlaceHolderBuffer(handle: Opaque, parameter: Opaque, size: usize, buffer: Out<Address>) {
        mirrored(forward(), || Some(handle), |it| it.buffers.extend(buffer.get().map(|buffer| (buffer, size))))
    }
}
