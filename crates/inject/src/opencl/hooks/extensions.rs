//! Functions that programs reach only through extension pointers, with one signature each.

use super::commands::on_success;
use super::queues::{amend, create_from_list};
use crate::host::guard::shield;
use crate::opencl::command_buffers::{self, STATE_PENDING, STATE_QUERY};
use crate::opencl::objects::Argument;
use crate::opencl::types::*;

hooks! {
    by_pointer |real, forward|

    fn clCreateCommandQueueWithPropertiesKHR(context: Context, device: Device, list: In<u64>, status: Out<Status>) -> Queue {
        create_from_list(list, |list| real(context, device, list, status))
    }

    fn clSetKernelArgMemPointerINTEL(kernel: Kernel, index: u32, pointer: Address) -> Status {
        on_success(forward(), |objects| objects.set_argument(kernel, index, Argument::Foreign))
    }

    fn clSetKernelArgDevicePointerEXT(kernel: Kernel, index: u32, pointer: u64) -> Status {
        on_success(forward(), |objects| objects.set_argument(kernel, index, Argument::Foreign))
    }

    fn clCreateCommandBufferKHR(count: u32, queues: In<Queue>, list: In<u64>, status: Address) -> CommandBuffer {
        let buffer = forward();
        if buffer.0 != 0 {
            shield(|| command_buffers::created(buffer, &Vec::from_iter(queues.items(count as usize)), list));
        }
        buffer
    }

    fn clRetainCommandBufferKHR(buffer: CommandBuffer) -> Status {
        then(forward(), || command_buffers::count_references(buffer, 1))
    }

    fn clReleaseCommandBufferKHR(buffer: CommandBuffer) -> Status {
        shield(|| command_buffers::count_references(buffer, -1));
        forward()
    }

    fn clFinalizeCommandBufferKHR(buffer: CommandBuffer) -> Status {
        then(forward(), || command_buffers::finalized(buffer))
    }

    fn clCommandNDRangeKernelKHR(buffer: CommandBuffer, queue: Queue, list: Address, kernel: Kernel, dimensions: u32,
            offset: Sizes, global: Sizes, local: Sizes, count: u32, waits: Address, point: Address, handle: Address) -> Status {
        then(forward(), || command_buffers::record_kernel(buffer, Launch { kernel, dimensions, offset, global, local }))
    }

    fn clEnqueueCommandBufferKHR(count: u32, queues: In<Queue>, buffer: CommandBuffer, wait_count: u32,
            waits: In<Event>, event: Out<Event>) -> Status {
        let named = queues.items(count.min(1) as usize).next();
        let well_formed = named.map_or(count == 0 && queues.is_null(), |queue| count == 1 && queue.0 != 0);
        let command = Command { queue: named.unwrap_or_default(), wait_count, waits, event };
        command_buffers::enqueue(buffer, command, well_formed, forward)
    }

    fn clGetCommandBufferInfoKHR(buffer: CommandBuffer, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status {
        let pending = what == STATE_QUERY && shield(|| Some(command_buffers::is_pending(buffer))) == Some(true);
        if pending { amend(forward(), value, |_: u32| STATE_PENDING) } else { forward() }
    }
}

/// Does our bookkeeping after a call that succeeded.
pub fn then(status: Status, work: impl FnOnce() -> Option<()>) -> Status {
    if status == OK {
        shield(work);
    }
    status
}
