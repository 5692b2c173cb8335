//! The devices that this process uses.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use protocol::ascend::{Family, TASK_QUEUE_VARIABLE};
use protocol::record::{Record, Runtime};

use super::api::*;
use super::aside::quietly;
use super::driver;
use super::streams::Streams;
use crate::host::cache::{Cache, Epoch};
use crate::host::fork::PerProcess;
use crate::host::guard::shield;
use crate::host::lock;
use crate::session::{Device, Session};

pub struct Npu {
    pub session: &'static Session,
    /// Its index is the driver's id, which `ASCEND_RT_VISIBLE_DEVICES` does not change.
    pub device: Device,
    pub user_id: i32,
    pub soc: String,
    pub family: Option<&'static Family>,
    pub counter_khz: u32,
    pub simulated: bool,
    /// Whether its task log is being read.
    pub listening: AtomicBool,
    pub streams: Streams,
    /// Under `profile`: those that have had work.
    pub contexts: Mutex<Vec<Context>>,
}

static NPUS: PerProcess<Mutex<Vec<&'static Npu>>> = PerProcess::new();
/// Advances when streams may have been destroyed.
pub static STREAM_HANDLES: Epoch = Epoch::new();
/// Advances when contexts may have been.
pub static CONTEXTS: Epoch = Epoch::new();

thread_local! {
    /// By stream, or for the null one by the thread's device.
    static OWNERS: Cache<(Stream, i32), &'static Npu> = const { Cache::new() };
}

pub fn all() -> Vec<&'static Npu> {
    lock(NPUS.get()).clone()
}

/// `None` for a device that is switched off, too.
#[inline(always)]
pub fn of(session: &'static Session, stream: Stream) -> Option<&'static Npu> {
    owner(session, stream).filter(|npu| npu.device.collects(session))
}

#[cold]
pub fn is_switched_off(session: &'static Session, stream: Stream) -> bool {
    shield(|| Some(!owner(session, stream)?.device.collects(session))).unwrap_or(false)
}

/// The runtime takes work only for a stream of the thread's device.
#[inline(always)]
fn owner(session: &'static Session, stream: Stream) -> Option<&'static Npu> {
    let key = (stream, if stream == 0 { ask(rtGetDevice).ok()? } else { 0 });
    Cache::with(&OWNERS, &STREAM_HANDLES, key, || current(session), |&npu| npu)
}

#[cold]
fn current(session: &'static Session) -> Option<&'static Npu> {
    let user_id = ask(rtGetDevice).ok()?;
    let mut npus = lock(NPUS.get());
    let known = npus.iter().copied().find(|npu| npu.user_id == user_id);
    known.or_else(|| {
        let npu = &*Box::leak(Box::new(quietly(|| Npu::describe(session, user_id))?));
        npus.push(npu);
        Some(npu)
    })
}

impl Npu {
    fn describe(session: &'static Session, user_id: i32) -> Option<Self> {
        let id =
            ask(|id| rtGetVisibleDeviceIdByLogicDeviceId(user_id, id)).unwrap_or(user_id) as u32;
        let soc = ask_text(256, |name| rtGetSocVersion(name, 256)).unwrap_or_default();
        let soc = String::from_utf8_lossy(&soc).into_owned();
        let by_code = || Family::of_chip_code((driver::value(id, driver::VERSION)? >> 8) as u8);
        let (family, simulated) = (Family::of_soc(&soc).or_else(by_code), driver::is_simulated());
        let counter_khz = driver::figure(id, driver::COUNTER_KHZ);
        let counter_khz = counter_khz.or(family.map(|it| it.counter_khz)).unwrap_or(0);
        let describe = || (id, soc.clone().into_bytes());
        let device = session.device(Runtime::Ascend, id as usize, simulated, describe)?;
        if let Some(&Family { chip_code, .. }) = family {
            session.define(&Record::Chip { device: device.id, chip_code, counter_khz })?;
        }
        if session.settings.profile.is_some()
            && std::env::var_os(TASK_QUEUE_VARIABLE).is_some_and(|it| it == "0")
        {
            session.note(&format!("The program has {TASK_QUEUE_VARIABLE}=0, so torch_npu launches from the calling thread."));
        }
        let (listening, streams, contexts) = Default::default();
        Some(Self {
            session,
            device,
            user_id,
            soc,
            family,
            counter_khz,
            simulated,
            listening,
            streams,
            contexts,
        })
    }
}
