//! The ranges and marks that a program sets, by whichever interface.
//!
//! A range covers the launches that its own thread makes while it is open. Any thread may close it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use protocol::record::Record;

use crate::host::fork::PerProcess;
use crate::host::{lock, now_ns, starting_ns};
use crate::session::{Session, session};

/// A thread's ranges past this many are recorded, but cover no launches.
const MAX_DEPTH: usize = 256;

/// The ranges that are open on a thread.
#[derive(Clone, Copy, Default)]
pub struct Scope {
    /// 0 outside all ranges.
    pub id: u32,
    /// Whether `--mstx-include` admits one of them.
    pub included: bool,
}

#[derive(Clone, Copy)]
struct Label {
    id: u32,
    included: bool,
}

#[derive(Default)]
struct Registry {
    labels: HashMap<Vec<u8>, Label>,
    /// By outer scope and label.
    scopes: HashMap<(u32, u32), u32>,
    open: HashMap<u64, Open>,
    last_range: u64,
}

struct Open {
    label: Label,
    tid: u32,
    start_ns: u64,
    thread: Arc<Thread>,
}

#[derive(Default)]
struct Thread {
    /// The innermost scope, packed, for the launch path.
    scope: AtomicU64,
    /// Oldest first, each with the scope that it completes.
    ranges: Mutex<Vec<(u64, Label, Scope)>>,
}

static REGISTRY: PerProcess<Mutex<Registry>> = PerProcess::new();
/// The session that last opened a range, by its address. Until one has, launches skip all this.
static USED_BY: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static THREAD: std::cell::RefCell<(u64, Arc<Thread>)> = Default::default();
}

fn identity(session: &Session) -> u64 {
    std::ptr::from_ref(session) as u64
}

/// What a forked child's thread inherits is its parent's, and is replaced.
fn with_thread<T>(session: &Session, act: impl FnOnce(&Arc<Thread>) -> T) -> Option<T> {
    let acted = THREAD.try_with(|thread| {
        let mut thread = thread.try_borrow_mut().ok()?;
        if thread.0 != identity(session) {
            *thread = (identity(session), Arc::default());
        }
        Some(act(&thread.1))
    });
    acted.ok().flatten()
}

#[inline(always)]
pub fn current(session: &Session) -> Scope {
    if USED_BY.load(Relaxed) != identity(session) {
        return Scope::default();
    }
    let packed = with_thread(session, |thread| thread.scope.load(Relaxed)).unwrap_or(0);
    Scope { id: (packed >> 1) as u32, included: packed & 1 != 0 }
}

/// The range's id, which is never 0.
pub fn open(domain: &[u8], message: &[u8]) -> Option<u64> {
    let session = session()?;
    USED_BY.store(identity(session), Relaxed);
    let (thread, tid) = (with_thread(session, Arc::clone)?, session.write(|writer| writer.tid));
    let mut registry = lock(REGISTRY.get());
    let label = registry.label(session, domain, message)?;
    registry.last_range += 1;
    let id = registry.last_range;
    let mut ranges = lock(&thread.ranges);
    if ranges.len() < MAX_DEPTH {
        ranges.push((id, label, Scope::default()));
        let from = ranges.len() - 1;
        registry.rescope(session, &thread, &mut ranges, from);
    }
    drop(ranges);
    registry.open.insert(id, Open { label, tid, start_ns: starting_ns(), thread });
    Some(id)
}

/// Gives the thread that opened it, and the ranges that it still has open.
pub fn close(id: u64) -> Option<(u32, Scope)> {
    let (end_ns, session) = (Some(now_ns()), session()?);
    let mut registry = lock(REGISTRY.get());
    let Open { label, tid, start_ns, thread } = registry.open.remove(&id)?;
    let mut ranges = lock(&thread.ranges);
    if let Some(index) = ranges.iter().rposition(|range| range.0 == id) {
        ranges.remove(index);
        registry.rescope(session, &thread, &mut ranges, index);
    }
    let left = ranges.last().map_or(Scope::default(), |range| range.2);
    drop((ranges, registry));
    let record = Record::Range { label: label.id, tid, start_ns, end_ns };
    if session.is_recording() {
        session.write(|writer| writer.push(&record));
    }
    Some((tid, left))
}

pub fn mark(domain: &[u8], message: &[u8]) -> Option<()> {
    let (start_ns, session) = (starting_ns(), session().filter(|it| it.is_recording())?);
    let label = lock(REGISTRY.get()).label(session, domain, message)?.id;
    let record = |tid| Record::Range { label, tid, start_ns, end_ns: None };
    session.write(|writer| writer.push(&record(writer.tid))).then_some(())
}

impl Registry {
    fn label(&mut self, session: &Session, domain: &[u8], message: &[u8]) -> Option<Label> {
        let text = [domain, b"\0", message].concat();
        if let Some(&known) = self.labels.get(&text) {
            return Some(known);
        }
        let id = self.labels.len() as u32;
        session.define(&Record::Label { id, text: &text })?;
        let wanted = session.settings.profile.as_ref().and_then(|it| it.selection.ranges.as_ref());
        let included = wanted.is_none_or(|it| it.is_empty() || it.iter().any(|it| it == message));
        self.labels.insert(text, Label { id, included });
        Some(Label { id, included })
    }

    /// Works out the scopes of a thread's ranges anew, from the one that changed.
    fn rescope(
        &mut self,
        session: &Session,
        thread: &Thread,
        ranges: &mut [(u64, Label, Scope)],
        from: usize,
    ) {
        let mut scope = ranges[..from].last().map_or(Scope::default(), |range| range.2);
        for (_, label, own) in &mut ranges[from..] {
            let id = self.scope(session, scope.id, label.id).unwrap_or(scope.id);
            scope = Scope { id, included: scope.included || label.included };
            *own = scope;
        }
        thread.scope.store(u64::from(scope.id) << 1 | u64::from(scope.included), Relaxed);
    }

    fn scope(&mut self, session: &Session, outer: u32, label: u32) -> Option<u32> {
        if let Some(&known) = self.scopes.get(&(outer, label)) {
            return Some(known);
        }
        let id = self.scopes.len() as u32 + 1;
        session.define(&Record::Scope { id, outer, label })?;
        self.scopes.insert((outer, label), id);
        Some(id)
    }
}
