//! Every route by which a kernel is launched.

use std::cell::RefCell;
use std::ffi::CStr;

use crate::ascend::api::*;
use crate::ascend::arguments::Arguments::{self, Array, Either, Handle, OnHost, Placed, Unknown};
use crate::ascend::kernels::Code;
use crate::ascend::launch::{Extras, Launch, Subject, grid, launch, launch_apart};
use crate::ascend::profile::MC2_IS_NEXT;

const AI_CPU: &CStr = c"aicpu_task";
const FFTS_PLUS: &CStr = c"ffts_plus_task";
const FUSION: &CStr = c"fusion_task";
/// The kinds of AI CPU kernel that serve an MC2 operator.
const KFC: [u32; 2] = [5, 6];
/// The runtime's own limit is far lower.
const MAX_CONFIGURED_BYTES: usize = 1 << 20;

type Args<'a> = In<'a, ArgsEx<'a>>;
type Pointers<'a> = In<'a, In<'a, u8>>;

/// What `rtLaunch` will use.
#[derive(Default)]
struct Configured {
    blocks: u32,
    cache: Opaque,
    stream: Stream,
    bytes: Vec<u8>,
}

thread_local! {
    static CONFIGURED: RefCell<Configured> = RefCell::default();
}

#[inline(always)]
fn of(subject: Subject<'_>, blocks: u32, stream: Stream) -> Launch<'_> {
    Launch { subject, grid: grid([blocks, 0, 0], [0; 3]), stream, extras: Extras::default() }
}

#[inline(always)]
fn core(address: usize, blocks: u32, arguments: Arguments<'_>, stream: Stream) -> Launch<'_> {
    of(Subject::Core(Code::Address(address), arguments), blocks, stream)
}

#[inline(always)]
fn keyed(
    binary: BinaryHandle,
    key: u64,
    blocks: u32,
    args: Args<'_>,
    stream: Stream,
) -> Launch<'_> {
    of(Subject::Core(Code::TilingKey(binary, key), Either(args)), blocks, stream)
}

fn simt(
    function: Function,
    blocks: Dim3,
    threads: Dim3,
    shared_bytes: usize,
    arguments: Arguments<'_>,
    stream: Stream,
) -> Launch<'_> {
    let extras = Extras { shared_bytes, ..Extras::default() };
    Launch { grid: grid(blocks.0, threads.0), extras, ..core(function, 0, arguments, stream) }
}

fn nameless(kind: &'static CStr, stream: Stream) -> Launch<'static> {
    of(Subject::Named(In::of_text(kind)), 1, stream)
}

#[inline(always)]
fn on_device(address: Address, size: usize) -> Arguments<'static> {
    Arguments::OnDevice(address, size)
}

status_hooks! {
    |real, forward|

    fn aclrtLaunchKernelImpl(function: Function, blocks: u32, args: Address, size: usize, stream: Stream) {
        launch(core(function, blocks, on_device(args, size), stream), |on| real(function, blocks, args, size, on))
    }
    fn aclrtLaunchKernelV2Impl(function: Function, blocks: u32, args: Address, size: usize, config: Opaque, stream: Stream) {
        launch(core(function, blocks, on_device(args, size), stream).with_attributes(config), |on| real(function, blocks, args, size, config, on))
    }
    fn rtsLaunchKernelWithDevArgs(function: Function, blocks: u32, stream: Stream, config: Opaque, args: Address, size: u32, reserved: Opaque) {
        let described = core(function, blocks, on_device(args, size as usize), stream).with_attributes(config);
        launch(described, |on| real(function, blocks, on, config, args, size, reserved))
    }
    fn aclrtLaunchKernelWithConfigImpl | rtsLaunchKernelWithConfig(function: Function, blocks: u32, stream: Stream, config: Opaque, args: Opaque, reserved: Opaque) {
        launch(core(function, blocks, Handle(args), stream), |on| real(function, blocks, on, config, args, reserved))
    }
    fn aclrtLaunchKernelWithHostArgsImpl(function: Function, blocks: u32, stream: Stream, config: Opaque, args: In<u8>, size: usize, places: In<[u32; 2]>, count: usize) {
        let described = core(function, blocks, Placed(args, size, places, count), stream).with_attributes(config);
        launch(described, |on| real(function, blocks, on, config, args, size, places, count))
    }
    fn rtsLaunchKernelWithHostArgs(function: Function, blocks: u32, stream: Stream, config: Opaque, args: In<u8>, size: u32, places: In<[u32; 2]>, count: u32) {
        let described = core(function, blocks, Placed(args, size as usize, places, count as usize), stream).with_attributes(config);
        launch(described, |on| real(function, blocks, on, config, args, size, places, count))
    }
    fn aclrtLaunchKernelWithArgsArrayImpl | rtLaunchKernelWithArgsArray(function: Function, blocks: u32, stream: Stream, config: Opaque, args: Pointers) {
        launch(core(function, blocks, Array(function, args), stream).with_attributes(config), |on| real(function, blocks, on, config, args))
    }
    fn rtLaunchKernelByFuncHandle(function: Function, blocks: u32, args: Opaque, stream: Stream) {
        launch(core(function, blocks, Unknown, stream), |on| real(function, blocks, args, on))
    }
    fn rtLaunchKernelByFuncHandleV2(function: Function, blocks: u32, args: Opaque, stream: Stream, config: Opaque) {
        launch(core(function, blocks, Unknown, stream), |on| real(function, blocks, args, on, config))
    }
    fn rtLaunchKernelByFuncHandleV3(function: Function, blocks: u32, args: Args, stream: Stream, config: Opaque) {
        launch(core(function, blocks, Either(args), stream).with_task_config(config), |on| real(function, blocks, args, on, config))
    }

    fn aclrtLaunchSIMTKernelWithArgsArrayImpl | rtLaunchSIMTKernelWithArgsArray(function: Function, blocks: Dim3, threads: Dim3, shared: usize,
            stream: Stream, config: Opaque, args: Pointers) {
        let described = simt(function, blocks, threads, shared, Array(function, args), stream).with_attributes(config);
        launch(described, |on| real(function, blocks, threads, shared, on, config, args))
    }
    fn aclrtLaunchSIMTKernelWithHostArgsImpl(function: Function, blocks: Dim3, threads: Dim3, shared: usize, stream: Stream, config: Opaque,
            args: In<u8>, size: usize, places: In<[u32; 2]>, count: usize) {
        let described = simt(function, blocks, threads, shared, Placed(args, size, places, count), stream).with_attributes(config);
        launch(described, |on| real(function, blocks, threads, shared, on, config, args, size, places, count))
    }
    fn rtLaunchSIMTKernelWithHostArgs(function: Function, blocks: Dim3, threads: Dim3, shared: usize, stream: Stream, config: Opaque,
            args: In<u8>, size: u32, places: In<[u32; 2]>, count: u32) {
        let described = simt(function, blocks, threads, shared, Placed(args, size as usize, places, count as usize), stream).with_attributes(config);
        launch(described, |on| real(function, blocks, threads, shared, on, config, args, size, places, count))
    }

    fn rtKernelLaunch(stub: Opaque, blocks: u32, args: In<u8>, size: u32, cache: Opaque, stream: Stream) {
        launch(core(stub, blocks, OnHost(args, size as usize), stream), |on| real(stub, blocks, args, size, cache, on))
    }
    fn rtKernelLaunchWithFlag(stub: Opaque, blocks: u32, args: Args, cache: Opaque, stream: Stream, flags: u32) {
        launch(core(stub, blocks, Either(args), stream), |on| real(stub, blocks, args, cache, on, flags))
    }
    fn rtKernelLaunchWithFlagV2 | rtVectorCoreKernelLaunch(stub: Opaque, blocks: u32, args: Args, cache: Opaque, stream: Stream, flags: u32, config: Opaque) {
        launch(core(stub, blocks, Either(args), stream).with_task_config(config), |on| real(stub, blocks, args, cache, on, flags, config))
    }
    fn rtKernelLaunchWithHandle(binary: BinaryHandle, key: u64, blocks: u32, args: Args, cache: Opaque, stream: Stream, info: Opaque) {
        launch(keyed(binary, key, blocks, args, stream), |on| real(binary, key, blocks, args, cache, on, info))
    }
    fn rtKernelLaunchWithHandleV2 | rtVectorCoreKernelLaunchWithHandle(binary: BinaryHandle, key: u64, blocks: u32,
            args: Args, cache: Opaque, stream: Stream, config: Opaque) {
        launch(keyed(binary, key, blocks, args, stream).with_task_config(config), |on| real(binary, key, blocks, args, cache, on, config))
    }

    fn rtConfigureCall(blocks: u32, cache: Opaque, stream: Stream) {
        let _ = CONFIGURED.try_with(|it| it.replace(Configured { blocks, cache, stream, bytes: Vec::new() }));
        forward()
    }
    fn rtSetupArgument(value: In<u8>, size: u32, offset: u32) {
        let (status, place) = (forward(), offset as usize..offset as usize + size as usize);
        if status == OK && !value.is_null() && place.end <= MAX_CONFIGURED_BYTES {
            let _ = CONFIGURED.try_with(|configured| {
                let bytes = &mut configured.borrow_mut().bytes;
                bytes.resize(bytes.len().max(place.end), 0);
                bytes[place].copy_from_slice(value.bytes(size as usize));
            });
        }
        status
    }
    fn rtLaunch(stub: Opaque) {
        let Configured { blocks, cache, stream, bytes } = CONFIGURED.try_with(RefCell::take).unwrap_or_default();
        let (args, size) = (In::of(&bytes), bytes.len());
        let again = |on| crate::ascend::api::rtKernelLaunch(stub, blocks, args, size as u32, cache, on);
        launch_apart(&core(stub, blocks, OnHost(args, size), stream), forward, &again)
    }

    fn rtCpuKernelLaunchWithFlag(library: Opaque, name: Text, blocks: u32, args: Opaque, cache: Opaque, stream: Stream, flags: u32) {
        launch(of(Subject::Named(name), blocks, stream), |_| forward())
    }
    fn rtAicpuKernelLaunchWithFlag(names: In<[Text; 3]>, blocks: u32, args: Opaque, cache: Opaque, stream: Stream, flags: u32) {
        // The kernel is often only a dispatcher, such as `RunCpuKernel`.
        let [_, kernel, operator] = names.get().unwrap_or_default();
        let name = if text(operator).is_empty() { kernel } else { operator };
        launch(of(Subject::Named(name), blocks, stream), |_| forward())
    }
    fn rtAicpuKernelLaunchExWithArgs(kind: u32, name: Text, blocks: u32, args: Opaque, cache: Opaque, stream: Stream, flags: u32) {
        MC2_IS_NEXT.set(KFC.contains(&kind));
        launch(of(Subject::Named(name), blocks, stream), |_| forward())
    }
    fn rtsLaunchCpuKernel(function: Function, blocks: u32, stream: Stream, config: Opaque, args: Opaque) {
        launch(of(Subject::CpuFunction(function), blocks, stream), |_| forward())
    }
    fn rtKernelLaunchFwk(name: Text, args: Opaque, size: u32, flags: u32, stream: Stream) {
        launch(of(Subject::Named(name), 1, stream), |_| forward())
    }
    fn rtKernelLaunchEx(args: Opaque, size: u32, flags: u32, stream: Stream) {
        launch(nameless(AI_CPU, stream), |_| forward())
    }

    fn rtFftsPlusTaskLaunch(task: Opaque, stream: Stream) {
        launch(nameless(FFTS_PLUS, stream), |_| forward())
    }
    fn rtFftsPlusTaskLaunchWithFlag(task: Opaque, stream: Stream, flag: u32) {
        launch(nameless(FFTS_PLUS, stream), |_| forward())
    }
    fn rtGeneralCtrl(words: In<usize>, count: u32, kind: u32) {
        match words.items(count as usize).nth(1) {
            Some(stream) if matches!(kind, 2 | 3) => launch(nameless(FFTS_PLUS, stream), |_| forward()),
            _ => forward(),
        }
    }
    fn rtFusionLaunch(fusion: Opaque, stream: Stream, args: Opaque) {
        launch(nameless(FUSION, stream), |_| forward())
    }
}
