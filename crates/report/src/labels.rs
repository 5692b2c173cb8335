//! What the timelines call processes, tracks and rows.

use std::collections::HashMap;
use std::rc::Rc;

use analysis::names::{demangle, dimensions};
use analysis::timeline::{Place, Subject};
use store::{Device, Label, Part, TransferKind, Work};

use crate::text::sizes;

pub fn process(part: &Part) -> String {
    let store::Process { rank, pid, program, .. } = &part.process;
    format!("rank {rank}: {} (pid {pid})", program.rsplit('/').next().unwrap_or_default())
}

pub fn device(device: &Device) -> String {
    let host = device.host.as_ref().map(|host| format!("{host} ")).unwrap_or_default();
    format!("{host}{} {}: {}", device.runtime, device.index, device.name)
}

pub fn track(place: Place, lane: usize) -> String {
    let overlap = if lane == 0 { String::new() } else { format!(" ({})", lane + 1) };
    match place {
        Place::Thread(tid) => format!("thread {tid}{overlap}"),
        Place::Stream(_, number) => format!("stream {number}{overlap}"),
    }
}

pub fn label(label: &Label) -> String {
    match label.domain.as_str() {
        "" => label.name.clone(),
        domain => format!("{domain}: {}", label.name),
    }
}

pub fn transfer(kind: TransferKind) -> String {
    kind.name().replace('_', " ")
}

pub fn subject(subject: Subject) -> String {
    match subject {
        Subject::Kernel(name) => demangle(name),
        Subject::Transfer(kind) => transfer(kind),
        Subject::Range(it) | Subject::Mark(it) => label(it),
        Subject::Idle => "idle".into(),
    }
}

/// What each of a part's sites is, and its name. Many sites share a name, and demangling is slow.
pub fn sites(part: &Part) -> impl Iterator<Item = (Work, Subject<'_>, Rc<str>)> {
    let mut names = HashMap::<_, Rc<str>>::new();
    part.sites.iter().map(move |site| {
        let it = Subject::of(part, site.work);
        (site.work, it, names.entry(it).or_insert_with(|| subject(it).into()).clone())
    })
}

pub fn category(subject: Subject) -> &'static str {
    match subject {
        Subject::Kernel(_) => "kernel",
        Subject::Transfer(_) => "transfer",
        Subject::Range(_) => "range",
        Subject::Mark(_) => "mark",
        Subject::Idle => "idle",
    }
}

/// What a viewer shows of a launch when it is selected.
pub fn details(work: Work) -> Vec<(&'static str, String)> {
    let Work::Kernel { global, local, .. } = work else { return Vec::new() };
    let all = [("global", sizes(&dimensions(global))), ("local", sizes(&dimensions(local)))];
    all.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

/// Goes before the name of each process, where no reader can miss it.
pub fn warning(summary: &analysis::Summary) -> &'static str {
    match (summary.is_from_software(), summary.partial) {
        (true, true) => "SIMULATED, PARTIAL ",
        (true, false) => "SIMULATED ",
        (false, true) => "PARTIAL ",
        (false, false) => "",
    }
}
