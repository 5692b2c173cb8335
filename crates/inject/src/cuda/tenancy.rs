//! CUPTI serves one tenant. We move in if it is free, and out when the program wants it.

use std::ffi::CStr;
use std::sync::Mutex;

use super::api::{self, Status, Subscriber, ask, cupti_error};
use super::{activity, callbacks, library, replay};
use crate::hook::Hook;
use crate::host::fork::PerProcess;
use crate::host::guard::shield;
use crate::host::lock;
use crate::session::{Session, session};

const TAKEN: Status = Status(39);
const PROGRAM_USES_IT: &str = "the program uses CUPTI itself, as torch.profiler does, so its CUDA \
                               work is not recorded from then on";

#[derive(Default)]
enum Tenant {
    #[default]
    Nobody,
    Us(Subscriber),
    Program,
}

static TENANT: PerProcess<Mutex<Tenant>> = PerProcess::new();

pub fn move_in(session: &'static Session) {
    let mut tenant = lock(TENANT.get());
    match *tenant {
        Tenant::Us(_) => {}
        Tenant::Program => session.gap(PROGRAM_USES_IT),
        Tenant::Nobody => match subscribe(session) {
            Ok(subscriber) => *tenant = Tenant::Us(subscriber),
            Err(why) => session.gap(&format!("CUDA work is not recorded: {why}")),
        },
    }
}

fn subscribe(session: &'static Session) -> Result<Subscriber, String> {
    library::load()?;
    let subscriber =
        ask(|out| api::cuptiSubscribe(out, callbacks::on_callback, 0)).map_err(|status| {
            match status {
                TAKEN => "another profiler or a debugger holds CUPTI".into(),
                _ => cupti_error(status),
            }
        })?;
    match callbacks::enable(session, subscriber).and_then(|()| activity::start(session)) {
        Ok(()) => Ok(subscriber),
        Err(status) => {
            api::cuptiUnsubscribe(subscriber);
            Err(cupti_error(status))
        }
    }
}

fn move_out() -> Option<()> {
    let mut tenant = lock(TENANT.get());
    if let Tenant::Us(subscriber) = std::mem::replace(&mut *tenant, Tenant::Program) {
        let session = session()?;
        let _no_replay = replay::finish_all(session);
        api::cuptiUnsubscribe(subscriber);
        activity::stop();
        session.gap(PROGRAM_USES_IT);
    }
    Some(())
}

pub fn hook_named(name: &CStr) -> Option<&'static Hook> {
    name.to_bytes().starts_with(b"cupti").then(|| Hook::named(&[HOOKS], name))?
}

/// Any use of CUPTI starts with one of these.
macro_rules! first_calls {
    ($($name:ident($($arg:ident),*);)*) => {
        hooks! { exported |_real, forward|
            $(fn $name($($arg: usize),*) -> Status {
                shield(move_out);
                forward()
            })*
        }
    };
}

first_calls! {
    cuptiSubscribe(subscriber, callback, data);
    cuptiSubscribe_v2(subscriber, callback, data, parameters);
    cuptiActivityRegisterCallbacks(wanted, filled);
    cuptiActivityRegisterTimestampCallback(callback);
    cuptiActivitySetAttribute(attribute, size, value);
    cuptiActivityEnable(kind);
    cuptiActivityEnableContext(context, kind);
    cuptiProfilerInitialize(parameters);
    cuptiFinalize();
}
