//! The runtime's types, and the calls that we make ourselves.

use std::ffi::c_char;

pub use crate::host::pointer::{In, Out};

status_type!(i32, missing = 207_000);

/// The same for a string that fits in `room` bytes.
pub fn ask_text(room: u32, call: impl FnOnce(Out<u8>) -> Status) -> Option<Vec<u8>> {
    let mut text = vec![0; room as usize];
    call(Out::of_slice(&mut text)).checked().ok()?;
    Some(text[..memchr::memchr(0, &text)?].into())
}

/// A pointer that we pass on and never follow.
pub type Opaque = usize;
pub type Address = u64;
pub type Context = usize;
pub type Stream = usize;
pub type Graph = usize;
pub type BinaryHandle = usize;
pub type Function = usize;
pub type Text<'a> = In<'a, c_char>;

pub fn text(pointer: Text<'_>) -> &[u8] {
    pointer.text().unwrap_or_default().to_bytes()
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dim3(pub [u32; 3]);

/// The part of `rtArgsEx_t` that all its versions share, and the 40-byte one's flag.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ArgsEx<'a> {
    pub args: In<'a, u8>,
    /// Placeholders, as the tiling is one.
    pub host_inputs: In<'a, [u32; 2]>,
    pub size: u32,
    pub tiling: [u32; 2],
    pub host_input_count: u16,
    pub has_tiling: u8,
    pub on_device: u8,
}

impl<'a> ArgsEx<'a> {
    pub fn on_host(args: In<'a, u8>, size: u32, inputs: &'a [[u32; 2]]) -> Self {
        let (host_inputs, host_input_count) = (In::of(inputs), inputs.len() as u16);
        Self {
            args,
            host_inputs,
            size,
            tiling: [0; 2],
            host_input_count,
            has_tiling: 0,
            on_device: 0,
        }
    }

    /// The offset of each address that the runtime fills in, and that of its data.
    pub fn placeholders(self) -> Vec<[u32; 2]> {
        let tiling = (self.has_tiling != 0).then_some(self.tiling);
        self.host_inputs.items(self.host_input_count.into()).chain(tiling).collect()
    }
}

/// Each option is a kind, and a value in four words.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LoadOptions<'a> {
    pub options: In<'a, [u32; 5]>,
    pub count: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct DevBinary<'a> {
    pub magic: u32,
    version: u32,
    pub data: In<'a, u8>,
    pub length: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct PointerAttributes {
    device: u32,
    pub location: u32,
    rest: [u32; 5],
}

pub const MAGIC_OPTION: u32 = 2;
pub const HOST_TO_DEVICE: u32 = 1;
pub const DEVICE_TO_HOST: u32 = 2;
pub const DEVICE_TO_DEVICE: u32 = 3;

real_functions! {
    fn rtPeekAtLastError(level: u32) -> Status;
    fn rtGetLastError(level: u32) -> Status;
    fn rtGetDevice(device: Out<i32>) -> Status;
    fn rtGetVisibleDeviceIdByLogicDeviceId(device: i32, driver_id: Out<i32>) -> Status;
    fn rtGetSocVersion(name: Out<u8>, room: u32) -> Status;
    fn rtsDeviceGetInfo(device: i32, attribute: u32, value: Out<u64>) -> Status;
    fn rtCtxGetCurrent(context: Out<Context>) -> Status;
    fn rtCtxSetCurrent(context: Context) -> Status;
    fn rtGetTaskIdAndStreamID(task: Out<u32>, stream: Out<u32>) -> Status;
    fn rtGetC2cCtrlAddr(address: Out<Address>, size: Out<u32>) -> Status;
    fn rtProfSetProSwitch(command: In<u32>, size: u32) -> Status;
    fn profSetProfCommand(command: In<u32>, size: u32) -> Status;
    fn MsprofRegisterProfileCallback(slot: i32, callback: Opaque, size: u32) -> Status;

    fn rtStreamCreate(stream: Out<Stream>, priority: i32) -> Status;
    fn rtStreamDestroy(stream: Stream) -> Status;
    fn rtStreamQuery(stream: Stream) -> Status;
    fn rtStreamSynchronize(stream: Stream) -> Status;
    fn rtStreamSynchronizeWithTimeout(stream: Stream, milliseconds: i32) -> Status;
    fn rtDeviceSynchronizeWithTimeout(milliseconds: i32) -> Status;

    fn rtStreamBeginCapture(stream: Stream, mode: u32) -> Status;
    fn rtStreamEndCapture(stream: Stream, graph: Out<Graph>) -> Status;
    fn rtStreamGetCaptureInfo(stream: Stream, status: Out<u32>, graph: Out<Graph>) -> Status;
    fn rtModelExecute(graph: Graph, stream: Stream, flag: u32) -> Status;
    fn rtModelDestroy(graph: Graph) -> Status;

    fn rtsFuncGetName(function: Function, room: u32, name: Out<u8>) -> Status;
    fn rtsFuncGetAddr(function: Function, cube: Out<Address>, vector: Out<Address>) -> Status;
    fn rtFunctionGetBinary(function: Function, binary: Out<BinaryHandle>) -> Status;
    fn rtGetFuncBySymbol(symbol: Opaque, function: Out<Function>) -> Status;
    fn rtFunctionGetParamCount(function: Function, count: Out<usize>) -> Status;
    fn rtFunctionGetParamInfo(function: Function, index: usize, offset: Out<usize>, size: Out<usize>) -> Status;
    fn rtBinaryGetFunction(binary: BinaryHandle, key: u64, function: Out<Function>) -> Status;
    fn rtsFuncGetByEntry(binary: BinaryHandle, key: u64, function: Out<Function>) -> Status;
    fn rtBinaryGetFunctionByName(binary: BinaryHandle, name: In<u8>, function: Out<Function>) -> Status;
    fn rtsBinaryGetDevAddress(binary: BinaryHandle, address: Out<Address>, size: Out<u32>) -> Status;
    fn rtKernelLaunch(stub: Opaque, blocks: u32, args: In<u8>, size: u32, cache: Opaque, stream: Stream) -> Status;

    fn rtsBinaryLoadFromData(image: In<u8>, size: usize, options: In<LoadOptions>, binary: Out<BinaryHandle>) -> Status;
    fn rtsBinaryUnload(binary: BinaryHandle) -> Status;
    fn rtsLaunchKernelWithHostArgs(function: Function, blocks: u32, stream: Stream, config: Opaque, args: In<u8>, size: u32, places: In<[u32; 2]>, count: u32) -> Status;
    fn rtLaunchKernelByFuncHandleV3(function: Function, blocks: u32, args: In<ArgsEx>, stream: Stream, config: Opaque) -> Status;
    fn rtLaunchSIMTKernelWithHostArgs(function: Function, blocks: Dim3, threads: Dim3, shared: usize, stream: Stream, config: Opaque, args: In<u8>, size: u32, places: In<[u32; 2]>, count: u32) -> Status;

    fn rtMemset(to: Address, room: u64, byte: u32, size: u64) -> Status;
    fn rtMalloc(memory: Out<Address>, size: u64, kind: u32, module: u16) -> Status;
    fn rtFree(memory: Address) -> Status;
    fn rtMemGetInfoEx(kind: u32, free: Out<u64>, total: Out<u64>) -> Status;
    fn rtMemGetAddressRange(memory: Address, start: Out<Address>, size: Out<u64>) -> Status;
    fn rtsPointerGetAttributes(memory: Address, attributes: Out<PointerAttributes>) -> Status;
    fn rtMemcpy(to: Address, room: u64, from: Address, size: u64, kind: u32) -> Status;
    fn rtMemcpyAsync(to: Address, room: u64, from: Address, size: u64, kind: u32, stream: Stream) -> Status;
    fn rtCmoAsync(memory: Address, size: u64, operation: u32, stream: Stream) -> Status;
}
