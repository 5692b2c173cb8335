//! The OpenCL calls that we make ourselves. No hook sees them.

use std::ffi::c_char;

use super::types::*;

real_functions! {
    fn clCreateCommandQueueWithProperties(context: Context, device: Device, list: In<u64>, status: Out<Status>) -> Queue;
    fn clGetPlatformIDs(room: u32, platforms: Out<Platform>, count: Out<u32>) -> Status;
    fn clGetDeviceIDs(platform: Platform, kinds: u64, room: u32, devices: Out<Device>, count: Out<u32>) -> Status;

    fn clGetPlatformInfo(of: Platform, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status;
    fn clGetDeviceInfo(of: Device, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status;
    fn clGetContextInfo(of: Context, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status;
    fn clGetCommandQueueInfo(of: Queue, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status;
    fn clGetProgramInfo(of: Program, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status;
    fn clGetProgramBuildInfo(of: Program, on: Device, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status;
    fn clGetKernelInfo(of: Kernel, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status;
    fn clGetMemObjectInfo(of: Mem, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status;
    fn clGetImageInfo(of: Mem, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status;
    fn clGetSamplerInfo(of: Sampler, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status;
    fn clGetEventInfo(of: Event, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status;
    fn clGetEventProfilingInfo(of: Event, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status;

    fn clRetainEvent(event: Event) -> Status;
    fn clReleaseEvent(event: Event) -> Status;
    fn clRetainCommandQueue(queue: Queue) -> Status;
    fn clReleaseCommandQueue(queue: Queue) -> Status;
    fn clRetainKernel(kernel: Kernel) -> Status;
    fn clReleaseKernel(kernel: Kernel) -> Status;
    fn clRetainMemObject(memory: Mem) -> Status;
    fn clReleaseMemObject(memory: Mem) -> Status;
    fn clSetMemObjectDestructorCallback(memory: Mem, callback: extern "C" fn(Mem, Address), data: Address) -> Status;

    fn clRetainProgram(program: Program) -> Status;
    fn clReleaseProgram(program: Program) -> Status;

    fn clCreateKernel(program: Program, name: In<c_char>, status: Out<Status>) -> Kernel;
    fn clCloneKernel(kernel: Kernel, status: Out<Status>) -> Kernel;
    fn clSetKernelArg(kernel: Kernel, index: u32, size: usize, value: In<u8>) -> Status;
    fn clSetKernelArgSVMPointer(kernel: Kernel, index: u32, pointer: Address) -> Status;
    fn clSetKernelExecInfo(kernel: Kernel, what: u32, size: usize, value: In<u8>) -> Status;

    fn clCreateBuffer(context: Context, flags: u64, size: usize, host: Address, status: Out<Status>) -> Mem;
    fn clCreateSubBuffer(parent: Mem, flags: u64, kind: u32, region: Sizes, status: Out<Status>) -> Mem;
    fn clCreateImage(context: Context, flags: u64, format: In<u32>, description: In<ImageDescription>, host: Address, status: Out<Status>) -> Mem;
    fn clSVMAlloc(context: Context, flags: u64, size: usize, alignment: u32) -> Address;
    fn clSVMFree(context: Context, pointer: Address) -> ();

    fn clFlush(queue: Queue) -> Status;
    fn clEnqueueMarkerWithWaitList(queue: Queue, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
    fn clEnqueueBarrierWithWaitList(queue: Queue, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
    fn clEnqueueNDRangeKernel(queue: Queue, kernel: Kernel, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
    fn clEnqueueReadBuffer(queue: Queue, from: Mem, blocking: Bool, offset: usize, size: usize, to: Address, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
    fn clEnqueueReadImage(queue: Queue, from: Mem, blocking: Bool, origin: Sizes, region: Sizes, row: usize, slice: usize, to: Address, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
    fn clEnqueueCopyBuffer(queue: Queue, from: Mem, to: Mem, from_offset: usize, to_offset: usize, size: usize, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
    fn clEnqueueCopyBufferRect(queue: Queue, from: Mem, to: Mem, from_origin: Sizes, to_origin: Sizes, region: Sizes, from_row: usize, from_slice: usize, to_row: usize, to_slice: usize, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
    fn clEnqueueCopyImage(queue: Queue, from: Mem, to: Mem, from_origin: Sizes, to_origin: Sizes, region: Sizes, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
    fn clEnqueueCopyBufferToImage(queue: Queue, from: Mem, to: Mem, offset: usize, origin: Sizes, region: Sizes, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
    fn clEnqueueCopyImageToBuffer(queue: Queue, from: Mem, to: Mem, origin: Sizes, region: Sizes, offset: usize, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
    fn clEnqueueFillBuffer(queue: Queue, to: Mem, pattern: In<u8>, pattern_size: usize, offset: usize, size: usize, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
    fn clEnqueueFillImage(queue: Queue, to: Mem, colour: In<u8>, origin: Sizes, region: Sizes, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
    fn clEnqueueSVMMemcpy(queue: Queue, blocking: Bool, to: Address, from: Address, size: usize, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
    fn clEnqueueSVMMemFill(queue: Queue, to: Address, pattern: In<u8>, pattern_size: usize, size: usize, count: u32, waits: In<Event>, event: Out<Event>) -> Status;
}

/// Something that answers `clGet…Info` queries.
pub trait Query: Copy {
    fn query(self, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status;

    #[inline(always)]
    fn get<T: Plain>(self, what: u32) -> Option<T> {
        let mut value = T::default();
        let status = self.query(what, size_of::<T>(), Out::of(&mut value).cast(), Out::NULL);
        (status == OK).then_some(value)
    }

    fn list<T: Plain>(self, what: u32) -> Option<Vec<T>> {
        let mut size = 0;
        (self.query(what, 0, Out::NULL, Out::of(&mut size)) == OK).then_some(())?;
        let mut items = vec![T::default(); size.div_ceil(size_of::<T>())];
        let value = Out::of_slice(&mut items).cast();
        (size == 0 || self.query(what, size, value, Out::NULL) == OK).then_some(items)
    }

    /// Without its terminator.
    fn text(self, what: u32) -> Option<Vec<u8>> {
        let mut text = self.list(what)?;
        text.truncate(memchr::memchr(0, &text).unwrap_or(text.len()));
        Some(text)
    }
}

#[derive(Clone, Copy)]
pub struct ImageOf(pub Mem);

#[derive(Clone, Copy)]
pub struct TimesOf(pub Event);

#[derive(Clone, Copy)]
pub struct BuildOf(pub Program, pub Device);

macro_rules! queries {
    ($($type:ty: |$subject:pat_param| $function:ident($($handle:ident),*);)*) => {$(
        impl Query for $type {
            #[inline(always)]
            fn query(self, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status {
                let $subject = self;
                $function($($handle,)* what, room, value, size)
            }
        }
    )*};
}

queries! {
    Platform: |it| clGetPlatformInfo(it);
    Device: |it| clGetDeviceInfo(it);
    Context: |it| clGetContextInfo(it);
    Queue: |it| clGetCommandQueueInfo(it);
    Program: |it| clGetProgramInfo(it);
    Kernel: |it| clGetKernelInfo(it);
    Mem: |it| clGetMemObjectInfo(it);
    Sampler: |it| clGetSamplerInfo(it);
    Event: |it| clGetEventInfo(it);
    ImageOf: |Self(image)| clGetImageInfo(image);
    TimesOf: |Self(event)| clGetEventProfilingInfo(event);
    BuildOf: |Self(program, device)| clGetProgramBuildInfo(program, device);
}

impl Event {
    /// `OK` or the command's error once it is over.
    #[inline]
    pub fn outcome(self) -> Option<Status> {
        let status =
            self.get(cl::CL_EVENT_COMMAND_EXECUTION_STATUS).unwrap_or(cl::CL_INVALID_EVENT);
        (status <= cl::CL_COMPLETE).then_some(status)
    }

    /// Start and end on the device's clock.
    #[inline(always)]
    pub fn times(self) -> Option<(u64, u64)> {
        let times = TimesOf(self);
        Some((times.get(cl::CL_PROFILING_COMMAND_START)?, times.get(cl::CL_PROFILING_COMMAND_END)?))
    }
}

/// One reference of ours to an object.
pub struct Owned<T: Copy>(pub T, fn(T) -> Status);

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        (self.1)(self.0);
    }
}

macro_rules! owned {
    ($($type:ty: $release:ident;)*) => {$(
        impl $type {
            /// Takes over a reference that we hold. `None` for null.
            pub fn owned(self) -> Option<Owned<Self>> {
                (self.0 != 0).then(|| Owned(self, $release))
            }
        }
    )*};
}

owned! {
    Queue: clReleaseCommandQueue;
    Program: clReleaseProgram;
    Kernel: clReleaseKernel;
    Mem: clReleaseMemObject;
    Event: clReleaseEvent;
}

impl Launch<'_> {
    pub fn enqueue(self, command: Command) -> Status {
        let Self { kernel, dimensions, offset, global, local } = self;
        let Command { queue, wait_count, waits, event } = command;
        clEnqueueNDRangeKernel(
            queue, kernel, dimensions, offset, global, local, wait_count, waits, event,
        )
    }
}
