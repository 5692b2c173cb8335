//! Calls that record a copy or a fill in a command buffer. Version 0.9.5 of the extension gave
//! each a third parameter.

use protocol::record::TransferKind::{DeviceToDevice, Fill};

use super::commands::svm_direction;
use super::extensions::then;
use crate::opencl::api::{self, ImageOf, Query};
use crate::opencl::command_buffers::record_transfer;
use crate::opencl::submit::{image_bytes, region_bytes};
use crate::opencl::types::*;

/// Each entry has the call's own parameters, its kind and bytes, the arrays to keep with their
/// lengths, and the ordinary call that does the same.
macro_rules! recorded_transfers {
    ($(fn $name:ident($($arg:ident: $type:ty),*) is $transfer:expr,
        keeps [$($array:ident: $length:expr),*], as $ordinary:ident($($passed:expr),*);)*) => {
        recorded_transfers!(@version before_0_9_5 $(
            fn $name($($arg: $type),*) $transfer, [$($array: $length),*], $ordinary($($passed),*);
        )*);
        recorded_transfers!(@version since_0_9_5 $(
            fn $name(list: Address, $($arg: $type),*) $transfer, [$($array: $length),*], $ordinary($($passed),*);
        )*);
    };
    (@version $module:ident $(fn $name:ident($($arg:ident: $type:ty),*) $transfer:expr,
        [$($array:ident: $length:expr),*], $ordinary:ident($($passed:expr),*);)*) => {
        pub mod $module {
            use super::*;

            hooks! {
                by_pointer |real, forward|
                $(fn $name(buffer: CommandBuffer, queue: Queue, $($arg: $type,)* count: u32, waits: Address,
                        point: Address, handle: Address) -> Status {
                    then(forward(), || {
                        let transfer = $transfer;
                        $(let $array: Vec<_> = $array.items($length).collect();)*
                        record_transfer(buffer, transfer, move |command| {
                            $(let $array = In::of(&$array);)*
                            api::$ordinary(command.queue, $($passed,)* command.wait_count, command.waits, command.event)
                        })
                    })
                })*
            }
        }
    };
}

recorded_transfers! {
    fn clCommandCopyBufferKHR(from: Mem, to: Mem, from_offset: usize, to_offset: usize, size: usize)
        is (DeviceToDevice, size), keeps [],
        as clEnqueueCopyBuffer(from, to, from_offset, to_offset, size);
    fn clCommandCopyBufferRectKHR(from: Mem, to: Mem, from_origin: Sizes, to_origin: Sizes, region: Sizes,
            from_row: usize, from_slice: usize, to_row: usize, to_slice: usize)
        is (DeviceToDevice, region_bytes(region)), keeps [from_origin: 3, to_origin: 3, region: 3],
        as clEnqueueCopyBufferRect(from, to, from_origin, to_origin, region, from_row, from_slice, to_row, to_slice);
    fn clCommandCopyImageKHR(from: Mem, to: Mem, from_origin: Sizes, to_origin: Sizes, region: Sizes)
        is (DeviceToDevice, image_bytes(from, region)), keeps [from_origin: 3, to_origin: 3, region: 3],
        as clEnqueueCopyImage(from, to, from_origin, to_origin, region);
    fn clCommandCopyBufferToImageKHR(from: Mem, to: Mem, offset: usize, origin: Sizes, region: Sizes)
        is (DeviceToDevice, image_bytes(to, region)), keeps [origin: 3, region: 3],
        as clEnqueueCopyBufferToImage(from, to, offset, origin, region);
    fn clCommandCopyImageToBufferKHR(from: Mem, to: Mem, origin: Sizes, region: Sizes, offset: usize)
        is (DeviceToDevice, image_bytes(from, region)), keeps [origin: 3, region: 3],
        as clEnqueueCopyImageToBuffer(from, to, origin, region, offset);
    fn clCommandFillBufferKHR(to: Mem, pattern: In<u8>, pattern_size: usize, offset: usize, size: usize)
        is (Fill, size), keeps [pattern: pattern_size],
        as clEnqueueFillBuffer(to, pattern, pattern_size, offset, size);
    fn clCommandFillImageKHR(to: Mem, colour: In<u8>, origin: Sizes, region: Sizes)
        is (Fill, image_bytes(to, region)), keeps [colour: colour_bytes(to), origin: 3, region: 3],
        as clEnqueueFillImage(to, colour, origin, region);
    fn clCommandSVMMemcpyKHR(to: Address, from: Address, size: usize)
        is (svm_direction(from, to), size), keeps [],
        as clEnqueueSVMMemcpy(cl::CL_FALSE, to, from, size);
    fn clCommandSVMMemFillKHR(to: Address, pattern: In<u8>, pattern_size: usize, size: usize)
        is (Fill, size), keeps [pattern: pattern_size],
        as clEnqueueSVMMemFill(to, pattern, pattern_size, size);
}

fn colour_bytes(image: Mem) -> usize {
    match ImageOf(image).get::<[u32; 2]>(cl::CL_IMAGE_FORMAT) {
        Some([cl::CL_DEPTH, _]) => 4,
        _ => 16,
    }
}
