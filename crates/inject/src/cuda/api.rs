//! The few functions and types of the driver and of CUPTI that we use.

use std::ffi::c_char;

pub use crate::host::pointer::{In, Out};

// The driver's or CUPTI's.
status_type!(u32, missing = 999);

pub type Context = usize;
pub type Stream = usize;
pub type Event = usize;
pub type Module = usize;
/// A `CUfunction`, or a `CUkernel` in its place.
pub type Function = usize;
pub type Subscriber = usize;
/// A device's ordinal among those that the process sees.
pub type Ordinal = u32;

pub const PER_THREAD_STREAM: Stream = 2;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct LaunchConfig<'a> {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: Stream,
    pub attributes: In<'a, LaunchAttribute>,
    pub attribute_count: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct LaunchAttribute {
    pub id: u32,
    pub value: [u64; 8],
}

pub type Pointers<'a> = In<'a, In<'a, u8>>;
pub type Callback = extern "C" fn(usize, domain: u32, id: u32, data: In<u8>);
pub type BufferWanted = extern "C" fn(Out<*mut u8>, size: Out<usize>, most_records: Out<usize>);
pub type BufferFilled = unsafe extern "C" fn(Context, u32, *mut u8, size: usize, used: usize);

real_functions! {
    fn cuDriverGetVersion(version: Out<u32>) -> Status;
    fn cuDeviceGetName(name: Out<u8>, room: u32, device: Ordinal) -> Status;
    fn cuDeviceGetPCIBusId(id: Out<u8>, room: u32, device: Ordinal) -> Status;
    fn cuDeviceGetAttribute(value: Out<u32>, attribute: u32, device: Ordinal) -> Status;
    fn cuCtxGetDevice(device: Out<Ordinal>) -> Status;
    fn cuCtxPushCurrent_v2(context: Context) -> Status;
    fn cuCtxPopCurrent_v2(context: Out<Context>) -> Status;
    fn cuCtxRecordEvent(context: Context, event: Event) -> Status;
    fn cuStreamCreate(stream: Out<Stream>, flags: u32) -> Status;
    fn cuStreamDestroy_v2(stream: Stream) -> Status;
    fn cuStreamQuery(stream: Stream) -> Status;
    fn cuStreamGetCtx(stream: Stream, context: Out<Context>) -> Status;
    fn cuStreamIsCapturing(stream: Stream, status: Out<u32>) -> Status;
    fn cuStreamWaitEvent(stream: Stream, event: Event, flags: u32) -> Status;
    fn cuEventCreate(event: Out<Event>, flags: u32) -> Status;
    fn cuEventRecord(event: Event, stream: Stream) -> Status;
    fn cuEventQuery(event: Event) -> Status;
    fn cuEventDestroy_v2(event: Event) -> Status;
    fn cuMemGetInfo_v2(free: Out<u64>, total: Out<u64>) -> Status;
    fn cuMemAlloc_v2(address: Out<u64>, bytes: u64) -> Status;
    fn cuMemFree_v2(address: u64) -> Status;
    fn cuMemGetAddressRange_v2(start: Out<u64>, bytes: Out<u64>, address: u64) -> Status;
    fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: u64, stream: Stream) -> Status;
    fn cuMemcpyDtoHAsync_v2(to: Out<u8>, from: u64, bytes: usize, stream: Stream) -> Status;
    fn cuMemcpyHtoDAsync_v2(to: u64, from: In<u8>, bytes: usize, stream: Stream) -> Status;
    fn cuPointerGetAttribute(value: Out<u32>, attribute: u32, address: u64) -> Status;
    fn cuModuleLoadData(module: Out<Module>, image: In<c_char>) -> Status;
    fn cuModuleGetFunction(function: Out<Function>, module: Module, name: In<c_char>) -> Status;
    fn cuModuleGetGlobal_v2(
        start: Out<u64>, bytes: Out<u64>, module: Module, name: In<c_char>
    ) -> Status;
    fn cuKernelGetFunction(function: Out<Function>, kernel: Function) -> Status;
    fn cuFuncGetModule(module: Out<Module>, function: Function) -> Status;
    fn cuFuncLoad(function: Function) -> Status;
    fn cuFuncGetParamInfo(
        function: Function, index: usize, offset: Out<usize>, bytes: Out<usize>
    ) -> Status;
    fn cuLaunchKernelEx(
        config: &LaunchConfig, function: Function, arguments: Pointers, extra: Pointers
    ) -> Status;

    fn cuptiSubscribe(subscriber: Out<Subscriber>, callback: Callback, data: usize) -> Status;
    fn cuptiUnsubscribe(subscriber: Subscriber) -> Status;
    fn cuptiEnableCallback(enable: u32, subscriber: Subscriber, domain: u32, id: u32) -> Status;
    fn cuptiGetCallbackName(domain: u32, id: u32, name: Out<In<c_char>>) -> Status;
    fn cuptiGetResultString(status: Status, text: Out<In<c_char>>) -> Status;
    fn cuptiGetTimestamp(nanoseconds: Out<u64>) -> Status;
    fn cuptiGetStreamIdEx(context: Context, stream: Stream, per_thread: u8, id: Out<u32>) -> Status;
    fn cuptiActivityRegisterCallbacks(wanted: BufferWanted, filled: BufferFilled) -> Status;
    fn cuptiActivityEnable(kind: u32) -> Status;
    fn cuptiActivityDisable(kind: u32) -> Status;
    fn cuptiActivityFlushAll(forced: u32) -> Status;
    fn cuptiActivityGetNextRecord(buffer: In<u8>, used: usize, record: Out<In<u8>>) -> Status;
    fn cuptiActivityGetNumDroppedRecords(context: Context, stream: u32, count: Out<usize>) -> Status;
}

pub fn cupti_error(status: Status) -> String {
    let mut name = In::NULL;
    cuptiGetResultString(status, Out::of(&mut name));
    format!("CUPTI error {} ({})", status.0, name.text().unwrap_or(c"unknown").to_string_lossy())
}
