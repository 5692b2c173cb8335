//! Finds or starts the controller of a program that none has started.

use std::ffi::{CString, OsStr, OsString};
use std::hash::Hasher;
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use protocol::{CONTROLLER_EXTENSION, INJECTION_VARIABLES, OUTPUT_VARIABLE, SERVE_COMMAND};
use twox_hash::XxHash64;

use crate::host::{loader, poll, spawn_detached};

const LONGEST_START: Duration = Duration::from_secs(10);
/// A controller that was just leaving may have kept ours from listening.
const MOST_STARTS: u32 = 5;

/// `greet` gets the socket's name. Programs with one output folder and library share a controller.
pub fn connect<T>(greet: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
    let output = std::path::absolute(std::env::var_os(OUTPUT_VARIABLE)?).ok()?;
    let controller = loader::own_path()?.with_extension(CONTROLLER_EXTENSION);
    let mut hasher = XxHash64::with_seed(0);
    output
        .components()
        .chain(controller.components())
        .for_each(|it| hasher.write(it.as_os_str().as_bytes()));
    let name =
        format!("kernscope-{}-{:016x}", rustix::process::geteuid().as_raw(), hasher.finish());

    let (mut started, mut starts) = (None, 0);
    let outcome = poll(LONGEST_START, || {
        let is_starting = started.is_some_and(is_running);
        greet(name.as_bytes()).map(Some).or_else(|| {
            if !is_starting {
                starts += 1;
                started = (starts <= MOST_STARTS)
                    .then(|| start(&controller, &name, &output, starts == 1))
                    .flatten();
            }
            started.is_none().then_some(None)
        })
    });
    outcome.flatten().or_else(|| {
        let line = format!("kernscope: {controller:?} did not start, so this process is not recorded; see `kernscope env`\n");
        let _ = std::io::stderr().write_all(line.as_bytes());
        None
    })
}

fn is_running(pid: u32) -> bool {
    // A zombie has no executable.
    std::fs::read_link(format!("/proc/{pid}/exe")).is_ok()
}

/// Only the first attempt says what is wrong.
fn start(controller: &Path, socket_name: &str, output: &Path, may_speak: bool) -> Option<u32> {
    let pid = std::process::id().to_string();
    let words = [
        controller.as_os_str(),
        SERVE_COMMAND.as_ref(),
        socket_name.as_ref(),
        pid.as_ref(),
        output.as_os_str(),
    ];
    let words = words.into_iter().chain((!may_speak).then_some(OsStr::new("--quiet")));
    let inherited =
        std::env::vars_os().filter(|(name, _)| name != "LD_PRELOAD" && name != OUTPUT_VARIABLE);
    let variables = inherited.map(|(name, value)| OsString::from_iter([name, "=".into(), value]));
    let texts = |all: Vec<OsString>| {
        all.into_iter().map(|it| CString::new(it.into_vec()).ok()).collect::<Option<Vec<_>>>()
    };
    spawn_detached(&texts(words.map(Into::into).collect())?, &texts(variables.collect())?)
}

/// CUDA's driver and NVTX load a tool only if a variable names it.
extern "C" fn name_ourselves() {
    let own = std::env::var_os(OUTPUT_VARIABLE).and_then(|_| loader::own_path());
    let unset = INJECTION_VARIABLES.into_iter().filter(|name| std::env::var_os(name).is_none());
    for (name, path) in
        own.iter().flat_map(|path: &PathBuf| unset.clone().map(move |name| (name, path)))
    {
        // SAFETY: preloaded libraries are initialised before `main`, when no thread reads variables.
        unsafe { std::env::set_var(name, path) };
    }
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = name_ourselves;
