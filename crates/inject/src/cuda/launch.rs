//! A kernel launch: named and, under `profile`, perhaps replayed first.

use std::cell::RefCell;

use protocol::record::Call;

use super::api::*;
use super::callbacks::DriverCall;
use super::{activity, captures, places, replay};
use crate::engine::{Decision, LONGEST_WAIT, Profiler};
use crate::host::cache::{Cache, Epoch};
use crate::host::poll;
use crate::session::{Kernel, Session};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Plain,
    Configured,
    Cooperative,
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub call: &'a DriverCall<'a>,
    pub form: Form,
    pub function: Function,
    pub config: LaunchConfig<'a>,
    pub arguments: Pointers<'a>,
    pub extra: Pointers<'a>,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct CooperativeParameters<'a> {
    function: Function,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stream: Stream,
    arguments: Pointers<'a>,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct PlainParameters<'a>(CooperativeParameters<'a>, Pointers<'a>);

#[repr(C)]
#[derive(Clone, Copy)]
struct ConfiguredParameters<'a>(In<'a, LaunchConfig<'a>>, Function, Pointers<'a>, Pointers<'a>);

/// What a launch's handles stand for.
#[derive(Clone, Copy)]
pub struct Target {
    pub kernel: &'static Kernel,
    pub ordinal: Ordinal,
    pub device_index: u32,
    pub stream_number: u32,
    /// Absent on a device that is switched off.
    stream: Option<u32>,
}

pub static HANDLES: Epoch = Epoch::new();

thread_local! {
    static TARGETS: Cache<(Context, Function, Stream), Target> = const { Cache::new() };
    /// With the call's id, from before the real launch until after it.
    static DECISION: RefCell<Option<(Decision, u32)>> = const { RefCell::new(None) };
}

#[inline(always)]
pub fn stream_meant(stream: Stream, per_thread: bool) -> Stream {
    if stream == 0 && per_thread { PER_THREAD_STREAM } else { stream }
}

impl<'a> Launch<'a> {
    #[inline(always)]
    pub fn read(form: Form, per_thread: bool, call: &'a DriverCall<'a>) -> Option<Self> {
        let unpack = |given: CooperativeParameters<'a>, extra| {
            let CooperativeParameters { function, grid, block, shared_bytes, stream, arguments } =
                given;
            let (attributes, attribute_count) = (In::NULL, 0);
            let config =
                LaunchConfig { grid, block, shared_bytes, stream, attributes, attribute_count };
            Self { call, form, function, config, arguments, extra }
        };
        let mut launch = match form {
            Form::Cooperative => unpack(call.parameters.cast().get()?, In::NULL),
            Form::Plain => {
                let PlainParameters(given, extra) = call.parameters.cast().get()?;
                unpack(given, extra)
            }
            Form::Configured => {
                let ConfiguredParameters(config, function, arguments, extra) =
                    call.parameters.cast().get()?;
                Self { call, form, function, config: config.get()?, arguments, extra }
            }
        };
        launch.config.stream = stream_meant(launch.config.stream, per_thread);
        Some(launch)
    }

    #[cold]
    fn target(&self, session: &Session) -> Option<Target> {
        let ordinal = ask(cuCtxGetDevice).ok()?;
        let (context, stream) = (self.call.context, self.config.stream);
        let per_thread = u8::from(stream == PER_THREAD_STREAM);
        let stream_number = ask(|id| cuptiGetStreamIdEx(context, stream, per_thread, id)).ok()?;
        let device = places::device(session, ordinal)?;
        Some(Target {
            kernel: session.kernel(self.call.symbol.text()?.to_bytes(), 0)?,
            ordinal,
            device_index: device.index,
            stream_number,
            stream: match device.collects(session) {
                true => Some(places::stream(session, ordinal, stream_number)?),
                false => None,
            },
        })
    }
}

/// `None` if nothing will run now, or its device is switched off.
#[inline(always)]
pub fn before(session: &'static Session, launch: &Launch) -> Option<Call> {
    if captures::includes(launch.config.stream) {
        return None;
    }
    let key = (launch.call.context, launch.function, launch.config.stream);
    let target = Cache::with(&TARGETS, &HANDLES, key, || launch.target(session), |&it| it);
    let Some(target) = target else { return Some(Call::Other) };
    let stream = target.stream?;
    let profile = Profiler::of(session).map_or(0, |profiler| consider(profiler, launch, target));
    Some(Call::Launch { kernel: target.kernel.id, stream, profile })
}

#[inline(never)]
fn consider(profiler: Profiler, launch: &Launch, target: Target) -> u32 {
    let grid = activity::work_sizes(launch.config.grid, launch.config.block);
    crate::engine::watch::refuse(profiler, "CUDA");
    let mut decision = profiler.consider(target.device_index, target.kernel, grid, |turn| {
        activity::set_apart(launch.call.id, target);
        replay::prepare(profiler, turn, *launch, target)
    });
    decision.decline_capture("captures are made on OpenCL and Ascend, and not on CUDA");
    let profile = decision.profile_id();
    // Until the measurement is stored, the end of the launch must not bring `--kill`.
    let _ = DECISION.try_with(|slot| slot.replace(Some((decision, launch.call.id))));
    profile
}

pub fn after(accepted: bool) -> Option<()> {
    let (decision, id) = DECISION.try_with(RefCell::take).ok()??;
    let should_wait = accepted && decision.should_wait();
    decision.settle(accepted)?;
    accepted.then(|| activity::settled(id))?;
    should_wait.then(|| poll(LONGEST_WAIT, || activity::has_finished(id).then_some(())))?
}
