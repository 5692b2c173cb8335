//! `cl_khr_command_buffer`: one call that yields many launches, and only one event.
//!
//! PoCL's CPU devices run a buffer by enqueuing its commands one by one. There we do so in the
//! driver's stead, which gives each its own time. Elsewhere the driver runs the buffer as it is.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};

use foldhash::HashMap;
use protocol::record::{TransferKind, Work};

use super::api::{self, Owned, Query};
use super::sequence::Sequence;
use super::types::*;
use super::{kernels, launch, objects, properties, queues, submit};
use crate::host::fork::PerProcess;
use crate::host::guard::shield;
use crate::host::{lock, now_ns};
use crate::ranges;
use crate::session::{Session, session};

const FLAGS_PROPERTY: u64 = 0x1293;
const SIMULTANEOUS_USE: u64 = 1;
pub const STATE_QUERY: u32 = 0x1297;
pub const STATE_PENDING: u32 = 2;
pub const COMMAND_TYPE: u32 = 0x12A8;
const INCOMPATIBLE_QUEUE: Status = -1140;

/// The extension's version, packed as OpenCL does. Its signatures have changed over time.
pub fn version(device: Device) -> Option<u32> {
    const ENTRY_BYTES: usize = 4 + 64;
    let entries: Vec<u8> = device.list(cl::CL_DEVICE_EXTENSIONS_WITH_VERSION)?;
    entries.chunks(ENTRY_BYTES).find_map(|entry| {
        let (version, name) = entry.split_first_chunk()?;
        name.starts_with(b"cl_khr_command_buffer\0").then_some(u32::from_ne_bytes(*version))
    })
}

pub const fn version_0_9(patch: u32) -> u32 {
    9 << 12 | patch
}

/// Enqueues one recorded command as an ordinary one.
type Issue = dyn Fn(Command) -> Status + Send + Sync;

struct Recorded {
    work: Option<Work>,
    /// Only in a buffer that we run ourselves.
    issue: Option<Box<Issue>>,
}

struct Buffer {
    queue: Queue,
    references: u32,
    expand: bool,
    simultaneous: bool,
    finalized: bool,
    commands: Vec<Arc<Recorded>>,
    /// The marker behind the latest run.
    running: Option<Arc<Owned<Event>>>,
}

#[derive(Default)]
struct Registry {
    buffers: HashMap<CommandBuffer, Buffer>,
    /// Markers that the program takes for buffers' events. Our reference keeps each handle unique.
    stand_ins: HashMap<Event, Arc<Owned<Event>>>,
    prune_at: usize,
}

static UNSEEN_COMMANDS: AtomicBool = AtomicBool::new(false);

fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: PerProcess<Mutex<Registry>> = PerProcess::new();
    lock(REGISTRY.get())
}

pub fn created(handle: CommandBuffer, queues: &[Queue], list: In<u64>) -> Option<()> {
    session()?;
    let queue = *queues.first()?;
    let flags = properties::value(&properties::read(list), FLAGS_PROPERTY);
    let device: Device = queue.get(cl::CL_QUEUE_DEVICE)?;
    let platform = device.get::<Platform>(cl::CL_DEVICE_PLATFORM)?.text(cl::CL_PLATFORM_NAME)?;
    // Any other flag makes the buffer mutable, and its commands no longer what was recorded.
    let expand = platform == b"Portable Computing Language"
        && device.get::<u64>(cl::CL_DEVICE_TYPE)? & cl::CL_DEVICE_TYPE_CPU != 0
        && queues.len() == 1
        && flags & !SIMULTANEOUS_USE == 0;
    let (simultaneous, commands) = (flags & SIMULTANEOUS_USE != 0, Vec::new());
    let buffer = Buffer {
        queue,
        references: 1,
        expand,
        simultaneous,
        finalized: false,
        commands,
        running: None,
    };
    let replaced = registry().buffers.insert(handle, buffer);
    replaced.map(drop)
}

pub fn count_references(handle: CommandBuffer, change: i32) -> Option<()> {
    let mut registry = registry();
    let buffer = registry.buffers.get_mut(&handle)?;
    buffer.references = buffer.references.saturating_add_signed(change);
    let released = (buffer.references == 0).then(|| registry.buffers.remove(&handle));
    drop(registry);
    released.map(drop)
}

pub fn finalized(handle: CommandBuffer) -> Option<()> {
    registry().buffers.get_mut(&handle).map(|buffer| buffer.finalized = true)
}

/// The program can record a command that we do not see, so any buffer may hold one.
pub fn leave_all_to_driver() {
    UNSEEN_COMMANDS.store(true, Relaxed);
}

pub fn record_kernel(handle: CommandBuffer, given: Launch) -> Option<()> {
    let work = launch::work(session()?, &given, 0);
    let (queue, expand) = registry().buffers.get(&handle).map(|it| (it.queue, it.expand))?;
    let kernel = expand.then(|| keep_arguments(queue, given.kernel)).flatten();
    let dimensions = given.dimensions;
    let sizes = [given.offset, given.global, given.local];
    let sizes: [Vec<_>; 3] = sizes.map(|sizes| sizes.items(dimensions as usize).collect());
    let issue = kernel.map(|kernel| -> Box<Issue> {
        Box::new(move |command| {
            let ([offset, global, local], kernel) =
                (sizes.each_ref().map(|it| In::of(it)), &kernel);
            let again = Launch { kernel: kernel.0, dimensions, offset, global, local };
            launch::launch(command, again, |event| again.enqueue(Command { event, ..command }))
        })
    });
    add(handle, Recorded { work, issue })
}

fn keep_arguments(queue: Queue, kernel: Kernel) -> Option<Owned<Kernel>> {
    // These releases of PoCL run a recorded kernel with the arguments that it has at that moment.
    if version(queue.get(cl::CL_QUEUE_DEVICE)?)? == version_0_9(0) {
        return (api::clRetainKernel(kernel) == OK).then(|| kernel.owned())?;
    }
    let clone = api::clCloneKernel(kernel, Out::NULL).owned()?;
    kernels::created();
    objects::update(|objects| objects.cloned(kernel, clone.0));
    Some(clone)
}

pub fn record_transfer(
    handle: CommandBuffer,
    (kind, bytes): (TransferKind, usize),
    enqueue: impl Fn(Command) -> Status + Send + Sync + 'static,
) -> Option<()> {
    let issue = move |command: Command| {
        let enqueue = |event: Out<Event>| enqueue(Command { event, ..command });
        submit::transfer(command, cl::CL_FALSE, || (kind, bytes), enqueue)
    };
    let work = Some(Work::Transfer { kind, bytes: bytes as u64 });
    add(handle, Recorded { work, issue: Some(Box::new(issue)) })
}

fn add(handle: CommandBuffer, command: Recorded) -> Option<()> {
    let mut registry = registry();
    let buffer = registry.buffers.get_mut(&handle)?;
    buffer.expand &= command.issue.is_some();
    buffer.commands.push(Arc::new(command));
    Some(())
}

pub fn is_pending(handle: CommandBuffer) -> bool {
    let running = registry().buffers.get(&handle).and_then(|buffer| buffer.running.clone());
    running.is_some_and(|marker| marker.0.outcome().is_none())
}

pub fn is_stand_in(event: Event) -> bool {
    registry().stand_ins.contains_key(&event)
}

enum Plan {
    Driver,
    Expand,
    Refuse(Status),
}

/// `command.queue` is null where the program names none. `well_formed` is about that list.
pub fn enqueue(
    handle: CommandBuffer,
    mut command: Command,
    well_formed: bool,
    by_driver: impl FnOnce() -> Status,
) -> Status {
    let planned = shield(|| {
        let (own_queue, expand, simultaneous, commands) =
            registry().buffers.get(&handle).map(|it| {
                (
                    it.queue,
                    it.expand && it.finalized && !UNSEEN_COMMANDS.load(Relaxed),
                    it.simultaneous,
                    it.commands.clone(),
                )
            })?;
        if command.queue.0 == 0 {
            command.queue = own_queue;
        }
        let plan = match traits(command.queue).zip(traits(own_queue)) {
            Some((given, own)) if expand && well_formed && given.0 == own.0 => {
                if given != own {
                    Plan::Refuse(INCOMPATIBLE_QUEUE)
                } else if !simultaneous && is_pending(handle) {
                    Plan::Refuse(cl::CL_INVALID_OPERATION)
                } else {
                    Plan::Expand
                }
            }
            _ => Plan::Driver,
        };
        Some((session()?, plan, commands))
    });
    match planned {
        Some((_, Plan::Refuse(status), _)) => status,
        Some((_, Plan::Expand, commands)) if !commands.is_empty() => {
            expand(handle, command, &commands).err().unwrap_or(OK)
        }
        Some((session, _, commands)) => run_whole(session, command, &commands, by_driver),
        None => by_driver(),
    }
}

/// What two queues must share for a buffer to run on either.
fn traits(queue: Queue) -> Option<(Context, Device, u64)> {
    queues::known(queue).map(|it| (it.context, it.device, it.properties.load(Relaxed)))
}

/// Sync points only look back, so the recorded order satisfies them all.
fn expand(handle: CommandBuffer, whole: Command, commands: &[Arc<Recorded>]) -> Result<(), Status> {
    let mut sequence = Sequence::new(whole.queue);
    for (index, issue) in commands.iter().filter_map(|it| it.issue.as_ref()).enumerate() {
        sequence.then(|next| {
            issue(if index == 0 { Command { event: next.event, ..whole } } else { next })
        })?;
    }
    sequence
        .then(|it| api::clEnqueueMarkerWithWaitList(it.queue, it.wait_count, it.waits, it.event))?;
    shield(|| {
        let marker = Arc::new(sequence.into_last()?);
        if !whole.event.is_null() {
            api::clRetainEvent(marker.0);
            whole.event.set(marker.0);
            // Later releases of PoCL give a marker's event themselves.
            if version(whole.queue.get(cl::CL_QUEUE_DEVICE)?)? < version_0_9(5) {
                add_stand_in(marker.clone());
            }
        }
        let earlier = registry().buffers.get_mut(&handle)?.running.replace(marker);
        earlier.map(drop)
    });
    Ok(())
}

fn add_stand_in(marker: Arc<Owned<Event>>) {
    let mut registry = registry();
    let mut unused = Vec::new();
    if registry.stand_ins.len() >= registry.prune_at {
        let only_ours =
            |event: &Event, _: &mut _| event.get(cl::CL_EVENT_REFERENCE_COUNT) == Some(1u32);
        unused.extend(registry.stand_ins.extract_if(only_ours));
        registry.prune_at = 2 * registry.stand_ins.len();
    }
    registry.stand_ins.insert(marker.0, marker);
    drop(registry);
}

fn run_whole(
    session: &'static Session,
    command: Command,
    commands: &[Arc<Recorded>],
    by_driver: impl FnOnce() -> Status,
) -> Status {
    let host_ns = now_ns();
    let status = submit::unrecorded(command, by_driver);
    if status == OK && !commands.is_empty() && session.is_recording() {
        shield(|| {
            session.note(
                "The driver runs command buffers whole: their launches are counted, but neither \
                 timed nor profiled.",
            );
            queues::with(session, command.queue, |queue| {
                for command in commands.iter().filter(|_| queue.collects) {
                    match command.work {
                        Some(mut work) => {
                            if let Work::Kernel { scope, .. } = &mut work {
                                *scope = ranges::current(session).id;
                            }
                            submit::untimed(session, queue, host_ns, work);
                        }
                        None => session.count_dropped(true),
                    }
                }
            })
        });
    }
    status
}
