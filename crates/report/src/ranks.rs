//! Ranks, stragglers and clocks, as the terminal and the page both show them.

use analysis::ranks::{Clocks, Job, State, Straggler, Worker};

use crate::screen::Screen;
use crate::text::{duration, printable};

pub const WORKER_HEADER: [&str; 6] =
    ["process", "host", "devices", "launches", "kernel time", "end"];
pub const STRAGGLER_HEADER: [&str; 5] =
    ["kernel", "straggler", "its mean", "the others'", "time lost"];
const UNSYNCHRONISED_NAMED: usize = 3;

/// At most `rows` in each table.
pub fn tables(job: &Job, rows: usize, screen: Screen) -> String {
    let Some(clocks) = &job.clocks else { return String::new() };
    let shown = |all: &mut dyn ExactSizeIterator<Item = Vec<String>>| {
        let more = crate::table::more(all.len(), rows, "");
        Vec::from_iter(all.take(rows).chain(more))
    };
    let mut text = screen.table(&WORKER_HEADER, shown(&mut worker_rows(job, rows)));
    text += &(alignment(clocks) + "\n");
    if !job.stragglers.is_empty() {
        text += "\n";
        text +=
            &screen.table(&STRAGGLER_HEADER, shown(&mut job.stragglers.iter().map(straggler_row)));
    }
    text
}

/// Where not all fit, those that ended badly come first, and then the busiest.
pub fn worker_rows(job: &Job, room: usize) -> impl ExactSizeIterator<Item = Vec<String>> {
    let mut workers = Vec::from_iter(&job.ranks);
    if workers.len() > room {
        let is_well = |it: &Worker| matches!(it.state, State::Ok | State::Excluded);
        workers.sort_by_key(|it| (is_well(it), std::cmp::Reverse(it.kernel_ns)));
    }
    workers.into_iter().map(|worker| {
        let or_dash = |text: String| if text.is_empty() { "-".into() } else { text };
        vec![
            worker.label.clone(),
            or_dash(printable(worker.host.as_deref().unwrap_or_default())),
            or_dash(Vec::from_iter(worker.devices.iter().map(u32::to_string)).join(",")),
            worker.launches.to_string(),
            duration(worker.pid.map(|_| worker.kernel_ns)),
            match (worker.state, worker.exit_status) {
                (State::Died, Some(status)) => format!("died ({status})"),
                (state, _) => state.name().into(),
            },
        ]
    })
}

pub fn straggler_row(it: &Straggler) -> Vec<String> {
    vec![
        printable(&it.demangled),
        match it.collective {
            _ if it.lost_ns == 0 => "none".into(),
            true => format!("{} (waited for)", it.label),
            false => it.label.clone(),
        },
        duration(it.mean_ns),
        duration(it.others_mean_ns),
        duration(it.lost_ns),
    ]
}

pub fn alignment(Clocks { error_ns, hosts }: &Clocks) -> String {
    let aligned = format!("The {} hosts' clocks are aligned by wall time", hosts.len());
    match error_ns {
        _ if hosts.len() < 2 => "All share one host clock, so their times compare exactly.".into(),
        Some(error_ns) => format!("{aligned}, to within {}.", duration(*error_ns)),
        None => {
            let loose =
                Vec::from_iter(hosts.iter().filter(|it| it.error_ns.is_none()).map(|it| &*it.host));
            let more = if loose.len() > UNSYNCHRONISED_NAMED { " and others" } else { "" };
            let names = printable(&loose[..loose.len().min(UNSYNCHRONISED_NAMED)].join(", "));
            format!(
                "{aligned}, with an unknown error: no NTP or PTP keeps the time on {names}{more}."
            )
        }
    }
}
