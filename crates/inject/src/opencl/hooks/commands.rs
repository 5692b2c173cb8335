//! The `clEnqueue` calls.

use protocol::record::TransferKind::{self, *};

use crate::opencl::launch::launch;
use crate::opencl::objects::{self, objects};
use crate::opencl::submit::{image_bytes, region_bytes, transfer, unrecorded};
use crate::opencl::types::*;

/// Declares calls that start with a queue and end with a wait list and an event. A body gets
/// those as one [`Command`], and a closure that makes the real call with an event of its choice.
macro_rules! command_hooks {
    (|$command:ident, $enqueue:ident| $(fn $name:ident($($arg:ident: $type:ty),*) $body:block)*) => {
        hooks! {
            exported |real, forward|
            $(fn $name(queue: Queue, $($arg: $type,)* wait_count: u32, waits: In<Event>, event: Out<Event>) -> Status {
                let $command = Command { queue, wait_count, waits, event };
                let $enqueue = |event: Out<Event>| real(queue, $($arg,)* wait_count, waits, event);
                $body
            })*
        }
    };
}

command_hooks! {
    |command, enqueue|

    fn clEnqueueNDRangeKernel(kernel: Kernel, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes) {
        launch(command, Launch { kernel, dimensions, offset, global, local }, enqueue)
    }
    fn clEnqueueTask(kernel: Kernel) {
        let one = In::of(&[1]);
        launch(command, Launch { kernel, dimensions: 1, offset: In::NULL, global: one, local: one }, enqueue)
    }

    fn clEnqueueReadBuffer(from: Mem, blocking: Bool, offset: usize, size: usize, to: Address) {
        transfer(command, blocking, || (DeviceToHost, size), enqueue)
    }
    fn clEnqueueWriteBuffer(to: Mem, blocking: Bool, offset: usize, size: usize, from: Address) {
        transfer(command, blocking, || (HostToDevice, size), enqueue)
    }
    fn clEnqueueReadBufferRect(from: Mem, blocking: Bool, origin: Sizes, host_origin: Sizes, region: Sizes,
            row: usize, slice: usize, host_row: usize, host_slice: usize, to: Address) {
        transfer(command, blocking, || (DeviceToHost, region_bytes(region)), enqueue)
    }
    fn clEnqueueWriteBufferRect(to: Mem, blocking: Bool, origin: Sizes, host_origin: Sizes, region: Sizes,
            row: usize, slice: usize, host_row: usize, host_slice: usize, from: Address) {
        transfer(command, blocking, || (HostToDevice, region_bytes(region)), enqueue)
    }
    fn clEnqueueReadImage(from: Mem, blocking: Bool, origin: Sizes, region: Sizes, row: usize, slice: usize, to: Address) {
        transfer(command, blocking, || (DeviceToHost, image_bytes(from, region)), enqueue)
    }
    fn clEnqueueWriteImage(to: Mem, blocking: Bool, origin: Sizes, region: Sizes, row: usize, slice: usize, from: Address) {
        transfer(command, blocking, || (HostToDevice, image_bytes(to, region)), enqueue)
    }
    fn clEnqueueCopyBuffer(from: Mem, to: Mem, from_offset: usize, to_offset: usize, size: usize) {
        transfer(command, 0, || (DeviceToDevice, size), enqueue)
    }
    fn clEnqueueCopyBufferRect(from: Mem, to: Mem, from_origin: Sizes, to_origin: Sizes, region: Sizes,
            from_row: usize, from_slice: usize, to_row: usize, to_slice: usize) {
        transfer(command, 0, || (DeviceToDevice, region_bytes(region)), enqueue)
    }
    fn clEnqueueCopyImage(from: Mem, to: Mem, from_origin: Sizes, to_origin: Sizes, region: Sizes) {
        transfer(command, 0, || (DeviceToDevice, image_bytes(from, region)), enqueue)
    }
    fn clEnqueueCopyImageToBuffer(from: Mem, to: Mem, origin: Sizes, region: Sizes, offset: usize) {
        transfer(command, 0, || (DeviceToDevice, image_bytes(from, region)), enqueue)
    }
    fn clEnqueueCopyBufferToImage(from: Mem, to: Mem, offset: usize, origin: Sizes, region: Sizes) {
        transfer(command, 0, || (DeviceToDevice, image_bytes(to, region)), enqueue)
    }
    fn clEnqueueFillBuffer(to: Mem, pattern: Address, pattern_size: usize, offset: usize, size: usize) {
        transfer(command, 0, || (Fill, size), enqueue)
    }
    fn clEnqueueFillImage(to: Mem, colour: Address, origin: Sizes, region: Sizes) {
        transfer(command, 0, || (Fill, image_bytes(to, region)), enqueue)
    }
    fn clEnqueueSVMMemcpy(blocking: Bool, to: Address, from: Address, size: usize) {
        transfer(command, blocking, || (svm_direction(from, to), size), enqueue)
    }
    fn clEnqueueSVMMemFill(to: Address, pattern: Address, pattern_size: usize, size: usize) {
        transfer(command, 0, || (Fill, size), enqueue)
    }

    fn clEnqueueSVMMap(blocking: Bool, flags: u64, pointer: Address, size: usize) {
        let map = |event: Out<Event>| on_success(enqueue(event), |it| it.count_svm_mappings(pointer, 1));
        transfer(command, blocking, || (Map, size), map)
    }
    fn clEnqueueSVMUnmap(pointer: Address) {
        unrecorded(command, || on_success(enqueue(command.event), |it| it.count_svm_mappings(pointer, -1)))
    }
    fn clEnqueueUnmapMemObject(memory: Mem, pointer: Address) {
        unrecorded(command, || on_success(enqueue(command.event), |it| it.count_mappings(memory, -1)))
    }
    fn clEnqueueSVMFree(count: u32, pointers: In<Address>, callback: Address, data: Address) {
        unrecorded(command, || {
            // The driver may free them, and hand their addresses out again, before it returns.
            let mut freed = Vec::new();
            objects::update_svm(|it| {
                freed.extend(pointers.items(count as usize).filter_map(|at| it.svm.remove_entry(&at.0)));
            });
            let status = enqueue(command.event);
            // With a callback, freeing is left to the program.
            if status != OK || callback.0 != 0 {
                objects::update_svm(|it| it.svm.extend(freed));
            }
            status
        })
    }

    fn clEnqueueMarkerWithWaitList() { unrecorded(command, || enqueue(command.event)) }
    fn clEnqueueBarrierWithWaitList() { unrecorded(command, || enqueue(command.event)) }
    fn clEnqueueMigrateMemObjects(count: u32, list: Address, flags: u64) {
        unrecorded(command, || enqueue(command.event))
    }
    fn clEnqueueSVMMigrateMem(count: u32, pointers: Address, sizes: Address, flags: u64) {
        unrecorded(command, || enqueue(command.event))
    }
    fn clEnqueueNativeKernel(function: Address, arguments: Address, size: usize, count: u32, list: Address, places: Address) {
        unrecorded(command, || enqueue(command.event))
    }
}

pub fn on_success(status: Status, change: impl FnOnce(&mut objects::Objects)) -> Status {
    if status == OK {
        objects::update(change);
    }
    status
}

pub fn svm_direction(from: Address, to: Address) -> TransferKind {
    let mut objects = objects();
    match [from, to].map(|pointer| objects.svm_at(pointer).is_some()) {
        [true, true] => DeviceToDevice,
        [true, false] => DeviceToHost,
        [false, true] => HostToDevice,
        [false, false] => HostToHost,
    }
}

/// The calls whose parameters do not follow the pattern.
pub mod plain {
    use super::*;

    hooks! {
        exported |real, forward|

        fn clEnqueueMapBuffer(queue: Queue, buffer: Mem, blocking: Bool, flags: u64, offset: usize, size: usize,
                wait_count: u32, waits: In<Event>, event: Out<Event>, status: Out<Status>) -> Address {
            map(Command { queue, wait_count, waits, event }, buffer, blocking, || size, status, |event, status| {
                real(queue, buffer, blocking, flags, offset, size, wait_count, waits, event, status)
            })
        }

        fn clEnqueueMapImage(queue: Queue, image: Mem, blocking: Bool, flags: u64, origin: Sizes, region: Sizes,
                row: Address, slice: Address, wait_count: u32, waits: In<Event>, event: Out<Event>,
                status: Out<Status>) -> Address {
            let bytes = || image_bytes(image, region);
            map(Command { queue, wait_count, waits, event }, image, blocking, bytes, status, |event, status| {
                real(queue, image, blocking, flags, origin, region, row, slice, wait_count, waits, event, status)
            })
        }

        fn clEnqueueWaitForEvents(queue: Queue, wait_count: u32, waits: In<Event>) -> Status {
            unrecorded(Command { queue, wait_count, waits, event: Out::NULL }, forward)
        }
    }

    fn map(
        command: Command,
        memory: Mem,
        blocking: Bool,
        bytes: impl FnOnce() -> usize,
        status: Out<Status>,
        enqueue: impl FnOnce(Out<Event>, Out<Status>) -> Address,
    ) -> Address {
        let mut pointer = Address(0);
        let map = |event: Out<Event>| {
            let mut status = OK;
            pointer = enqueue(event, Out::of(&mut status));
            on_success(status, |objects| objects.count_mappings(memory, 1))
        };
        status.set(transfer(command, blocking, || (Map, bytes()), map));
        pointer
    }
}
