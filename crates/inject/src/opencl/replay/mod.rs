//! Replays a launch on a kernel object of our own.
//!
//! Buffers and images are replaced by private copies, so the program's are only ever read. SVM
//! holds pointers to itself, so it is used in place and restored behind each pass.

mod capture;
mod contents;
mod copies;
mod instrumented;
mod printing;
mod quiet;
mod range;
mod source;
mod svm;
pub mod watch;

use std::ffi::CString;
use std::sync::Arc;

use self::copies::Copies;
use self::quiet::refused;
pub use self::range::Range;
use self::svm::SavedSvm;
use super::api::{self, BuildOf, Owned, Query};
use super::objects::{Argument, KernelState, objects};
use super::queues::{self, QueueState};
use super::sequence::Sequence;
use super::types::*;
use crate::engine::{Closed, Declined, Profiler, Replay};
use crate::session;

pub struct Prepared<'a> {
    launch: Launch<'a>,
    queue: Arc<QueueState>,
    sequence: Sequence,
    copies: Copies,
    svm: SavedSvm,
    kernel: OwnKernel,
    /// The arguments that are samplers, once the controller has instrumented the kernel.
    samplers: Option<Vec<u32>>,
    _closed: Closed<'static>,
}

pub fn prepare<'a>(
    profiler: Profiler,
    known: &'static session::Kernel,
    command: Command,
    launch: Launch<'a>,
) -> Result<Prepared<'a>, Declined> {
    let queue = queues::known(command.queue).ok_or("its queue is unknown")?;
    let kernel = OwnKernel::like(launch.kernel, known, &queue)?;
    let closed = quiet::hold_and_drain(profiler.gate(), &queue, command)?;
    let mut sequence = Sequence::new(command.queue);
    let copies = Copies::make(&queue, kernel.memory())?;
    let svm = SavedSvm::save(queue.context, &kernel.state, &copies, &mut sequence)?;
    kernel.set_arguments(|original| copies.stand_in(original))?;
    let launch = Launch { kernel: kernel.handle(), ..launch };
    Ok(Prepared { launch, queue, sequence, copies, svm, kernel, samplers: None, _closed: closed })
}

impl Replay for Prepared<'_> {
    fn pass(&mut self) -> Result<u64, Declined> {
        self.run(|_| Ok(()))
    }

    fn plan(&mut self, profiler: Profiler, profile: u32) -> Result<(), Declined> {
        self.have_planned(profiler, profile)
    }

    fn instrument(&mut self, session: &session::Session, profile: u32) {
        self.hand_over(session, profile);
    }
}

impl Prepared<'_> {
    /// `inspect` comes between the launch and the restore.
    fn run(
        &mut self,
        inspect: impl FnOnce(&mut Sequence) -> Result<(), Declined>,
    ) -> Result<u64, Declined> {
        self.copies.refresh(&mut self.sequence).map_err(refused)?;
        self.sequence.then(|command| self.launch.enqueue(command)).map_err(refused)?;
        let event = self.sequence.hold_last();
        let inspected = inspect(&mut self.sequence);
        self.svm.restore(&mut self.sequence).map_err(refused)?;
        if let Err(reason) = quiet::wait_for(&self.sequence) {
            self.svm.abandon(&self.queue, &self.sequence);
            return Err(reason);
        }
        inspected.and_then(|()| duration_of(event))
    }
}

fn duration_of(event: Option<Owned<Event>>) -> Result<u64, Declined> {
    let times = event.and_then(|event| event.0.times()).filter(|&(start, _)| start != 0);
    let duration = times.and_then(|(start, end)| end.checked_sub(start));
    duration.ok_or_else(|| "the driver gave no time for the replay".into())
}

/// A twin of one of the program's kernel objects, and the arguments that it had.
struct OwnKernel {
    kernel: Owned<Kernel>,
    state: KernelState,
    memory: Vec<(u32, Mem)>,
}

impl OwnKernel {
    fn like(
        original: Kernel,
        known: &'static session::Kernel,
        queue: &QueueState,
    ) -> Result<Self, Declined> {
        let program = original.get(cl::CL_KERNEL_PROGRAM).ok_or("its program is unknown")?;
        if printing::may_print(program, known) {
            return Err("it may call printf".into());
        }
        let globals =
            BuildOf(program, queue.device).get(cl::CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
        if globals.unwrap_or(0usize) > 0 {
            return Err("its program has global variables, which cannot be saved".into());
        }
        let state = objects().kernels.get(&original).cloned().unwrap_or_default();
        let kernel = own_kernel(program, known.name)?;
        let memory = memory_arguments(kernel.0, &state)?;
        Ok(Self { kernel, state, memory })
    }

    fn handle(&self) -> Kernel {
        self.kernel.0
    }

    fn memory(&self) -> impl Iterator<Item = Mem> {
        self.memory.iter().map(|&(_, memory)| memory)
    }

    fn set_arguments(&self, stand_in: impl Fn(Mem) -> Mem) -> Result<(), Declined> {
        set_arguments(self.kernel.0, &self.state)?;
        self.memory.iter().try_for_each(|&(index, original)| {
            let copy = stand_in(original).0.to_ne_bytes();
            accepted(api::clSetKernelArg(self.kernel.0, index, copy.len(), In::of(&copy)))
        })
    }
}

fn own_kernel(program: Program, name: &[u8]) -> Result<Owned<Kernel>, Declined> {
    let (name, mut status) = (CString::new(name).unwrap_or_default(), OK);
    let kernel = api::clCreateKernel(program, In::of_text(&name), Out::of(&mut status));
    kernel.owned().ok_or_else(|| refused(status))
}

/// The arguments that are memory objects. Fails if one refers to memory that we cannot copy.
fn memory_arguments(kernel: Kernel, state: &KernelState) -> Result<Vec<(u32, Mem)>, Declined> {
    let mut found = Vec::new();
    for index in 0..kernel.get(cl::CL_KERNEL_NUM_ARGS).unwrap_or(0) {
        let unknown = || format!("argument {index} refers to memory that cannot be copied");
        let handle = match state.arguments.get(&index) {
            None => return Err(format!("argument {index} was not seen being set")),
            Some(Argument::Foreign) => return Err(unknown()),
            Some(Argument::Bytes(bytes)) => bytes[..].try_into().map_or(0, usize::from_ne_bytes),
            Some(Argument::SizeOnly(_) | Argument::Svm(_)) => 0,
        };
        let known = objects().memory.get(&Mem(handle)).copied();
        // Only a pointer takes null. This finds buffers that came by a route that we do not hook.
        let is_pointer = || api::clSetKernelArg(kernel, index, size_of::<Mem>(), In::NULL) == OK;
        match known {
            Some(memory) if !memory.foreign => found.push((index, Mem(handle))),
            Some(_) => return Err(unknown()),
            None if could_be_handle(handle) && is_pointer() => return Err(unknown()),
            None => {}
        }
    }
    Ok(found)
}

/// Spares plain numbers the probe, whose failure a driver may report to the program's callback.
fn could_be_handle(value: usize) -> bool {
    (1 << 22..1 << 56).contains(&value) && value.is_multiple_of(8)
}

fn set_arguments(kernel: Kernel, state: &KernelState) -> Result<(), Declined> {
    for (&index, argument) in &state.arguments {
        accepted(match argument {
            Argument::Bytes(bytes) => {
                api::clSetKernelArg(kernel, index, bytes.len(), In::of(bytes))
            }
            Argument::SizeOnly(size) => api::clSetKernelArg(kernel, index, *size, In::NULL),
            Argument::Svm(pointer) => api::clSetKernelArgSVMPointer(kernel, index, *pointer),
            Argument::Foreign => cl::CL_INVALID_ARG_VALUE,
        })?;
    }
    let mut exec_info = state.exec_info.iter();
    exec_info.try_for_each(|(&what, bytes)| {
        accepted(api::clSetKernelExecInfo(kernel, what, bytes.len(), In::of(bytes)))
    })
}

fn accepted(status: Status) -> Result<(), Declined> {
    if status == OK { Ok(()) } else { Err(refused(status)) }
}
