//! This process's link to the controller: its settings, its rings and the ids that it has defined.

use std::cell::RefCell;
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStringExt;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::{Mutex, OnceLock};

use foldhash::{HashMap, HashSet};
use protocol::arena::{Arena, Mapping, PRIVATE_RINGS};
use protocol::packet::{Reply, Request};
use protocol::rank::Placement;
use protocol::record::{Record, Runtime};
use protocol::settings::{Selection, Settings};
use protocol::socket::{Answer, Asked};

use crate::host::fork::{self, PerProcess};
use crate::host::guard::shield;
use crate::host::{exit, lock};
use crate::switch::Switch;
use crate::writer::{self, Writer};

pub struct Session {
    pub part: u32,
    pub settings: Settings,
    socket_name: Vec<u8>,
    arena: &'static Arena,
    shared: Mutex<Shared>,
    late: Mutex<Writer>,
    private_rings: Mutex<PrivateRings>,
}

struct Shared {
    writer: Writer,
    devices: HashMap<(Runtime, usize), Device>,
    stream_count: u32,
    kernels: HashMap<(&'static [u8], u64), &'static Kernel>,
    notes: HashSet<String>,
}

#[derive(Default)]
struct PrivateRings {
    handed_out: usize,
    /// Left by threads that have ended.
    free: Vec<Writer>,
}

#[derive(Clone, Copy)]
pub struct Device {
    pub id: u32,
    /// What users call it.
    pub index: u32,
    pub switch: &'static Switch,
}

pub struct Kernel {
    pub id: u32,
    pub name: &'static [u8],
    pub binary: u64,
    /// The index of the pick of `--top` that is of this name.
    pub pick: Option<usize>,
    aliases: Vec<Vec<u8>>,
}

impl Kernel {
    /// Whether `--kernel-name` admits it.
    pub fn matches(&self, selection: &Selection) -> bool {
        let mut known_as = self.aliases.iter().map(Vec::as_slice).chain([self.name]);
        selection.names.as_ref().is_none_or(|names| known_as.any(|it| names.matches_symbol(it)))
    }
}

/// A thread's private ring, or the fact that none was free.
struct Lease {
    generation: u64,
    session: &'static Session,
    writer: Option<Writer>,
}

thread_local! {
    static LEASE: RefCell<Option<Lease>> = const { RefCell::new(None) };
}

/// Connects on first use. `None` if no controller wants this process recorded.
#[inline(always)]
pub fn session() -> Option<&'static Session> {
    static SESSION: PerProcess<OnceLock<Option<Session>>> = PerProcess::new();
    let cell = SESSION.get();
    cell.get().or_else(|| shield(|| Some(cell.get_or_init(Session::connect))))?.as_ref()
}

impl Session {
    #[cold]
    fn connect() -> Option<Self> {
        match std::env::var_os(protocol::SOCKET_VARIABLE) {
            Some(socket_name) => Self::greet(&socket_name.into_vec()),
            None => crate::on_demand::connect(Self::greet),
        }
    }

    fn greet(socket_name: &[u8]) -> Option<Self> {
        let socket_name = socket_name.to_vec();
        let program = std::env::current_exe().unwrap_or_default().into_os_string().into_vec();
        let rank = Placement::of_this_process().map(|it| it.rank);
        let hello = Request::Hello { program, rank };
        let (reply, memory) = Asked::new(&socket_name, &hello, None, None).ok()?.answer().ok()?;
        let Reply::Welcome { part, settings } = reply else { return None };
        let arena: &'static Arena = Box::leak(Box::new(Mapping::open(&memory?).ok()?));
        rank.inspect(|_| exit::leave_status_in(&arena.exit_code));
        let (devices, kernels, notes, private_rings) = Default::default();
        let writer = Writer::new(arena, &arena.shared);
        let shared = Mutex::new(Shared { writer, devices, stream_count: 0, kernels, notes });
        let late = Mutex::new(Writer::new(arena, &arena.late));
        Some(Self { part, settings, socket_name, arena, shared, late, private_rings })
    }

    /// While it is paused, new work is not recorded. What gives later work its name still is.
    #[inline(always)]
    pub fn is_recording(&self) -> bool {
        self.arena.paused.load(Relaxed) == 0
    }

    /// How often the controller has asked for profiles since the start.
    #[inline(always)]
    pub fn profile_requests(&self) -> u32 {
        self.arena.profile_requests.load(Relaxed)
    }

    /// `None` if the controller is gone or stalled.
    pub fn request(&self, request: &Request) -> Option<Reply> {
        self.request_with(request, None, || ()).map(|(reply, _)| reply)
    }

    /// The same with files. A stall of the controller holds the program only once.
    pub fn request_with(
        &self,
        request: &Request,
        file: Option<BorrowedFd>,
        meanwhile: impl FnOnce(),
    ) -> Option<Answer> {
        let pulse = || u64::from(self.arena.pulse.load(Relaxed)) + 1;
        (self.arena.stalled_at.load(Relaxed) != pulse()).then_some(())?;
        let asked = Asked::new(&self.socket_name, request, file, Some(&self.arena.pulse));
        let answer = asked.inspect(|_| meanwhile()).and_then(Asked::answer);
        if answer.as_ref().is_err_and(|it| it.kind() == io::ErrorKind::TimedOut) {
            self.arena.stalled_at.store(pulse(), Relaxed);
        }
        answer.ok()
    }

    /// Lends the calling thread's writer. It may be the shared one, so define nothing meanwhile,
    /// and take a runtime's locks inside, never around.
    #[inline(always)]
    pub fn write<T>(&'static self, mut write: impl FnMut(&mut Writer) -> T) -> T {
        let private = LEASE.try_with(|lease| {
            let mut lease = lease.try_borrow_mut().ok()?;
            if lease.as_ref().is_none_or(|lease| lease.generation != fork::generation()) {
                *lease = Some(self.lease());
            }
            lease.as_mut()?.writer.as_mut().map(&mut write)
        });
        private.ok().flatten().unwrap_or_else(|| self.write_shared(&mut write))
    }

    /// Lends the writer for what devices report.
    pub fn write_late<T>(&self, write: impl FnOnce(&mut Writer) -> T) -> T {
        write(&mut lock(&self.late))
    }

    /// For a thread that is being torn down, or one of very many.
    #[cold]
    fn write_shared<T>(&self, write: &mut dyn FnMut(&mut Writer) -> T) -> T {
        let writer = &mut lock(&self.shared).writer;
        writer.tid = thread_id();
        write(writer)
    }

    #[cold]
    fn lease(&'static self) -> Lease {
        let mut rings = lock(&self.private_rings);
        let mut writer = rings.free.pop();
        if writer.is_none() && rings.handed_out < PRIVATE_RINGS {
            writer = Some(Writer::new(self.arena, &self.arena.private[rings.handed_out]));
            rings.handed_out += 1;
            self.arena.private_in_use.store(rings.handed_out as u32, Release);
        }
        writer.iter_mut().for_each(|writer| writer.tid = thread_id());
        Lease { generation: fork::generation(), session: self, writer }
    }

    /// For work whose kernel or stream could not be defined.
    pub fn count_dropped(&self, is_kernel: bool) {
        writer::count_dropped(self.arena, is_kernel);
    }

    /// `handle` is the runtime's own. `describe` gives the index and name of a new device.
    pub fn device(
        &self,
        runtime: Runtime,
        handle: usize,
        simulated: bool,
        describe: impl FnOnce() -> (u32, Vec<u8>),
    ) -> Option<Device> {
        let handle = (runtime, handle);
        let known = lock(&self.shared).devices.get(&handle).copied();
        known.or_else(|| {
            let (index, name) = describe();
            let mut shared = lock(&self.shared);
            if !shared.devices.contains_key(&handle) {
                let id = shared.devices.len() as u32;
                shared
                    .writer
                    .push(&Record::Device { id, runtime, index, simulated, name: &name })
                    .then_some(())?;
                shared
                    .devices
                    .insert(handle, Device { id, index, switch: Box::leak(Box::default()) });
            }
            shared.devices.get(&handle).copied()
        })
    }

    /// A new stream's id. Without a `number` of the runtime's, users know it by that id.
    pub fn stream(&self, device: Device, number: Option<u32>) -> Option<u32> {
        let mut shared = lock(&self.shared);
        let id = shared.stream_count;
        let record = Record::Stream { id, device: device.id, number: number.unwrap_or(id) };
        shared.writer.push(&record).then_some(())?;
        shared.stream_count += 1;
        Some(id)
    }

    pub fn kernel(&self, name: &[u8], binary: u64) -> Option<&'static Kernel> {
        self.kernel_known_as(name, &[], binary)
    }

    /// `--kernel-name` also admits it by its `aliases`.
    pub fn kernel_known_as(
        &self,
        name: &[u8],
        aliases: &[&[u8]],
        binary: u64,
    ) -> Option<&'static Kernel> {
        let mut shared = lock(&self.shared);
        let known: &HashMap<(&[u8], u64), &'static Kernel> = &shared.kernels;
        if let Some(&kernel) = known.get(&(name, binary)) {
            return Some(kernel);
        }
        let id = shared.kernels.len() as u32;
        let mut picks = self.settings.profile.iter().flat_map(|it| &it.selection.picks);
        let pick = picks.position(|pick| pick.kernel == String::from_utf8_lossy(name));
        let name: &[u8] = Vec::leak(name.into());
        let aliases = aliases.iter().filter(|&&it| it != name).map(|it| it.to_vec()).collect();
        let kernel = Kernel { id, name, binary, pick, aliases };
        let matched = self.settings.profile.as_ref().is_none_or(|it| kernel.matches(&it.selection));
        shared
            .writer
            .push(&Record::Kernel { id, binary, matched, name: kernel.name })
            .then_some(())?;
        let kernel = &*Box::leak(Box::new(kernel));
        shared.kernels.insert((kernel.name, binary), kernel);
        Some(kernel)
    }

    /// For a definition whose ids the caller keeps in order. `None` if it was dropped.
    pub fn define(&self, record: &Record) -> Option<()> {
        lock(&self.shared).writer.push(record).then_some(())
    }

    /// Tells the user, once.
    pub fn note(&self, text: &str) {
        self.once(text, &Record::Note(text.as_bytes()));
    }

    /// Marks the run as partial. `why` is worded to follow "The run is partial:".
    pub fn gap(&self, why: &str) {
        self.once(why, &Record::Gap(why.as_bytes()));
    }

    fn once(&self, text: &str, record: &Record) {
        let mut shared = lock(&self.shared);
        if !shared.notes.contains(text) && shared.writer.push(record) {
            shared.notes.insert(text.into());
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.generation == fork::generation() {
            lock(&self.session.private_rings).free.extend(self.writer.take());
        }
    }
}

fn thread_id() -> u32 {
    rustix::thread::gettid().as_raw_pid() as u32
}
