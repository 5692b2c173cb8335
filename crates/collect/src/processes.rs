//! What `/proc` says of the program's processes.

use std::fs;

use foldhash::HashMap;

struct Status {
    parent: u32,
    running: bool,
}

fn status(pid: u32) -> Option<Status> {
    let bytes = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // The name before the last parenthesis may hold anything.
    let fields: Vec<_> = text.rsplit_once(')')?.1.split_whitespace().collect();
    let (state, parent, threads) = (*fields.first()?, fields.get(1)?, *fields.get(17)?);
    // A process whose first thread has left shows as a zombie while the others work on.
    Some(Status { parent: parent.parse().ok()?, running: state != "Z" || threads != "1" })
}

pub fn is_running(pid: u32) -> bool {
    match status(pid) {
        Some(status) => status.running,
        // Being out of descriptors must not read as the end of a process.
        None => fs::exists(format!("/proc/{pid}")).unwrap_or(true),
    }
}

/// The running processes below this one.
pub fn descendants() -> Vec<u32> {
    let mut children: HashMap<u32, Vec<u32>> = HashMap::default();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Ok(pid) = entry.file_name().to_string_lossy().parse()
            && let Some(Status { parent, running: true }) = status(pid)
        {
            children.entry(parent).or_default().push(pid);
        }
    }
    let mut found = children.remove(&std::process::id()).unwrap_or_default();
    let mut visited = 0;
    while let Some(pid) = found.get(visited) {
        found.extend(children.remove(pid).unwrap_or_default());
        visited += 1;
    }
    found
}

/// Whether it is below this process.
pub fn is_descendant(pid: u32) -> bool {
    let mut line = std::iter::successors(Some(pid), |&pid| Some(status(pid)?.parent));
    line.any(|it| it == std::process::id())
}

fn words(pid: u32, file: &str) -> Vec<String> {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).split_terminator('\0').map(String::from).collect()
}

pub fn command(pid: u32) -> Vec<String> {
    words(pid, "cmdline")
}

/// Going up from `pid`, the last process that was started with the same value of `variable`. The
/// shell that exported it was not.
pub fn outermost_with(pid: u32, variable: &str) -> u32 {
    let setting =
        |pid| words(pid, "environ").into_iter().find(|it| it.split('=').next() == Some(variable));
    let own = setting(pid);
    let parent =
        |&pid: &u32| Some(status(pid)?.parent).filter(|&it| own.is_some() && setting(it) == own);
    std::iter::successors(Some(pid), parent).last().unwrap_or(pid)
}
