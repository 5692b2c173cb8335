//! What to profile, and how far that has got. A running program can be given a new one.

use std::sync::Mutex;

use foldhash::HashMap;
use protocol::packet::{Reply, Request};
use protocol::settings::ProfileSettings;

use super::selector::Selector;
use crate::host::fork::PerProcess;
use crate::host::guard::shield;
use crate::host::lock;
use crate::session::Session;

/// By device.
pub type Selectors = Mutex<HashMap<u32, Selector>>;

/// Launches that are under way keep the one that they began in, so none is ever freed.
pub type Campaign = (&'static ProfileSettings, &'static Selectors);

#[inline(always)]
pub fn current(session: &'static Session) -> Option<Campaign> {
    static FIRST: PerProcess<Selectors> = PerProcess::new();
    let first = session.settings.profile.as_ref()?;
    let requested = Some(session.profile_requests()).filter(|&count| count > 0);
    requested
        .and_then(|count| shield(|| requested_last(session, count)))
        .or(Some((first, FIRST.get())))
}

#[cold]
fn requested_last(session: &Session, count: u32) -> Option<Campaign> {
    static LAST: PerProcess<Mutex<(u32, Option<Campaign>)>> = PerProcess::new();
    let (known, campaign) = &mut *lock(LAST.get());
    if *known < count {
        *known = count;
        if let Some(Reply::Profile(settings)) = session.request(&Request::RequestedProfiles) {
            *campaign = Some((Box::leak(settings), Box::leak(Box::default())));
        }
    }
    *campaign
}
