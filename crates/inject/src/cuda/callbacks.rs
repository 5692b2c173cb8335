//! Sorts the driver's calls by what they mean to us, and passes each on.

use std::cell::RefCell;
use std::ffi::c_char;
use std::sync::OnceLock;

use protocol::record::{Call, Record};

use super::api::*;
use super::launch::{self, Form, Launch};
use super::memory::{self, Change};
use super::{activity, captures, facts, places, replay};
use crate::engine::{Passage, Profiler};
use crate::host::guard::{self, shield};
use crate::host::now_ns;
use crate::ranges;
use crate::session::{Session, session};

const DRIVER: u32 = 1;
const RESOURCE: u32 = 3;
/// Above every id of a driver call.
const CALL_IDS: u32 = 2048;

const CONTEXT_CREATED: u32 = 1;
const CONTEXT_ENDING: u32 = 2;
const STREAM_ENDING: u32 = 4;
const MODULE_LOADED: u32 = 6;
const MODULE_UNLOADING: u32 = 7;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct DriverCall<'a> {
    is_over: u32,
    _function_name: usize,
    pub parameters: In<'a, u64>,
    status: In<'a, Status>,
    pub symbol: In<'a, c_char>,
    pub context: Context,
    _context_id_and_user_data: [u64; 2],
    pub id: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Resource<'a> {
    context: Context,
    _stream: Stream,
    module: In<'a, LoadedModule<'a>>,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct LoadedModule<'a> {
    _id: u32,
    bytes: usize,
    cubin: In<'a, u8>,
}

#[derive(Clone, Copy)]
enum Role {
    Launch(Form),
    Submit(Call),
    Capture,
    EndContext,
    /// These two matter only to replay.
    Memory(Change),
    Held,
}

#[derive(Clone, Copy)]
struct Handling {
    role: Role,
    /// Whether the call's null stream is the thread's own.
    per_thread: bool,
    under_profile: bool,
}

/// By the call's id.
static CALLS: OnceLock<Vec<Option<Handling>>> = OnceLock::new();

thread_local! {
    static PASSAGE: RefCell<Option<Passage<'static>>> = const { RefCell::new(None) };
}

/// Ids differ between releases, and each call has variants, so they go by name.
fn role_of(name: &str) -> Option<Role> {
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    Some(match name.split('_').next()? {
        "cuLaunchKernel" => Role::Launch(Form::Plain),
        "cuLaunchKernelEx" => Role::Launch(Form::Configured),
        "cuLaunchCooperativeKernel" => Role::Launch(Form::Cooperative),
        "cuGraphLaunch" => Role::Submit(Call::Graph),
        "cuLaunchHostFunc" => Role::Held,
        _ if is(&["cuLaunch", "cuMemcpy", "cuMemset"]) => Role::Submit(Call::Other),
        _ if is(&["cuStreamBeginCapture", "cuStreamEndCapture"]) => Role::Capture,
        _ if is(&["cuCtxDestroy", "cuDevicePrimaryCtxRe"]) && !name.contains("Retain") => {
            Role::EndContext
        }
        _ if is(&["cuStreamWriteValue", "cuStreamBatchMemOp", "cuModuleUnload"]) => Role::Held,
        call => Role::Memory(memory::change_by(call)?),
    })
}

pub fn enable(session: &Session, subscriber: Subscriber) -> Result<(), Status> {
    let replays = session.settings.profile.is_some();
    let wanted = |id| {
        let name =
            ask(|name| cuptiGetCallbackName(DRIVER, id, name)).ok()?.text()?.to_str().ok()?;
        let role =
            role_of(name).filter(|it| replays || !matches!(it, Role::Memory(_) | Role::Held));
        Some(Handling { role: role?, per_thread: name.ends_with("_ptsz"), under_profile: replays })
    };
    let roles = CALLS.get_or_init(|| (0..CALL_IDS).map(wanted).collect());
    for (id, _) in (0..).zip(roles).filter(|(_, role)| role.is_some()) {
        cuptiEnableCallback(1, subscriber, DRIVER, id).checked()?;
    }
    let for_replay = [CONTEXT_CREATED, MODULE_LOADED].into_iter().filter(|_| replays);
    let mut resources =
        [CONTEXT_ENDING, STREAM_ENDING, MODULE_UNLOADING].into_iter().chain(for_replay);
    resources.try_for_each(|id| cuptiEnableCallback(1, subscriber, RESOURCE, id).checked())
}

pub extern "C" fn on_callback(_: usize, domain: u32, id: u32, data: In<u8>) {
    if domain == RESOURCE {
        // Our own calls load modules too, so this does not step aside for them.
        let _guard = guard::enter();
        shield(|| on_resource(id, data.cast().get()?));
    } else {
        on_call(id, data.cast());
    }
}

#[inline(always)]
fn on_call(id: u32, call: In<DriverCall>) -> Option<()> {
    let (Handling { role, per_thread, under_profile }, call) =
        ((*CALLS.get()?.get(id as usize)?)?, call.get()?);
    let submits = matches!(role, Role::Launch(_) | Role::Submit(_));
    if call.is_over != 0 && submits && !under_profile && call.status.get()? == OK {
        return None;
    }
    let _guard = guard::enter()?;
    shield(|| match call.is_over {
        0 => before(session()?, role, per_thread, &call),
        _ => after(session()?, role, per_thread, &call),
    })
}

#[inline(always)]
fn before(
    session: &'static Session,
    role: Role,
    per_thread: bool,
    call: &DriverCall,
) -> Option<()> {
    let submitted = match role {
        Role::Launch(form) => launch::before(session, &Launch::read(form, per_thread, call)?),
        Role::Submit(Call::Graph) if places::is_switched_off(session) => None,
        Role::Submit(kind) => Some(kind),
        _ => None,
    };
    if let Some(profiler) = Profiler::of(session) {
        let _ = PASSAGE.try_with(|passage| passage.replace(Some(profiler.gate().pass())));
    }
    if let Role::EndContext = role {
        replay::end_counting();
        activity::flush();
    }
    let (id, call, scope, host_ns) = (call.id, submitted?, ranges::current(session).id, now_ns());
    let is_selected = matches!(call, Call::Launch { profile: 1.., .. });
    let call = if session.is_recording() || is_selected { call } else { Call::Paused };
    let called = |tid| Record::Called { id, tid, host_ns, scope, call };
    if !session.write(|writer| writer.push(&called(writer.tid)))
        && !matches!(call, Call::Other | Call::Paused)
    {
        session.count_dropped(true);
    }
    activity::AT_EXIT.arm();
    Some(())
}

#[inline(never)]
fn after(session: &'static Session, role: Role, per_thread: bool, call: &DriverCall) -> Option<()> {
    let accepted = call.status.get()? == OK;
    match role {
        Role::Launch(_) | Role::Submit(_) if !accepted => {
            session.write(|writer| writer.push(&Record::Refused { id: call.id }));
        }
        Role::Capture => {
            captures::changed(launch::stream_meant(call.parameters.get()? as Stream, per_thread));
        }
        Role::Memory(change) if accepted => drop(memory::apply(change, call.parameters)),
        _ => {}
    }
    if session.settings.profile.is_some() {
        let _ = PASSAGE.try_with(RefCell::take);
        launch::after(accepted);
    }
    Some(())
}

#[inline(never)]
fn on_resource(id: u32, resource: Resource) -> Option<()> {
    match id {
        CONTEXT_CREATED => replay::context_created(resource.context),
        CONTEXT_ENDING => replay::context_ending(resource.context),
        MODULE_LOADED => {
            let module = resource.module.get()?;
            facts::loaded(module.cubin.bytes(module.bytes));
        }
        _ => {}
    }
    launch::HANDLES.advance();
    Some(())
}
