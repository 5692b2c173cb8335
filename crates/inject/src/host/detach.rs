//! Starts a process that the program never learns of: no child to reap, no SIGCHLD, and none of the
//! program's descriptors but stderr.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use super::threads::without_signals;

const STACK_BYTES: usize = 256 << 10;

struct Job<'a> {
    words: &'a [*const c_char],
    variables: &'a [*const c_char],
    descriptors: &'a [c_int],
    pid: libc::pid_t,
}

/// The first word is the file. Gives the pid.
pub fn spawn_detached(words: &[CString], variables: &[CString]) -> Option<u32> {
    let list =
        |texts: &[CString]| Vec::from_iter(texts.iter().map(|it| it.as_ptr()).chain([null()]));
    let open = std::fs::read_dir("/proc/self/fd").ok()?.flatten();
    let descriptors = Vec::from_iter(open.filter_map(|it| it.file_name().to_str()?.parse().ok()));
    let mut job =
        Job { words: &list(words), variables: &list(variables), descriptors: &descriptors, pid: 0 };
    let mut stack = vec![0u128; STACK_BYTES / 16];
    // SAFETY: this thread stands still until the go-between has ended, so that may use its memory
    // and its thread-locals. No handler runs there. Having no exit signal, it is ours alone to reap.
    without_signals(|| unsafe {
        let (top, flags) =
            (stack.as_mut_ptr_range().end.cast(), libc::CLONE_VM | libc::CLONE_VFORK);
        let between = libc::clone(go_between, top, flags, (&raw mut job).cast());
        (between > 0).then(|| libc::waitpid(between, null_mut(), libc::__WCLONE))
    })?;
    u32::try_from(job.pid).ok().filter(|&pid| pid > 0)
}

/// It has descriptors of its own. When it ends, its child passes to init.
extern "C" fn go_between(job: *mut c_void) -> c_int {
    const NOWHERE: &CStr = c"/dev/null";
    // SAFETY: `job` is the caller's, whose lists end in null. None of these calls allocates, and
    // each structure is initialised before it is read.
    unsafe {
        let job = &mut *job.cast::<Job>();
        for &descriptor in job.descriptors.iter().filter(|&&it| it != libc::STDERR_FILENO) {
            libc::syscall(libc::SYS_close, descriptor);
        }
        for _stdin_and_stdout in 0..2 {
            libc::syscall(libc::SYS_openat, libc::AT_FDCWD, NOWHERE.as_ptr(), libc::O_RDWR);
        }
        libc::setsid();
        let (mut attributes, mut none) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        libc::posix_spawnattr_init(attributes.as_mut_ptr());
        libc::sigemptyset(none.as_mut_ptr());
        libc::posix_spawnattr_setsigmask(attributes.as_mut_ptr(), none.as_ptr());
        libc::posix_spawnattr_setflags(attributes.as_mut_ptr(), libc::POSIX_SPAWN_SETSIGMASK as _);
        let (words, variables) = (job.words.as_ptr().cast(), job.variables.as_ptr().cast());
        libc::posix_spawn(&mut job.pid, job.words[0], null(), attributes.as_ptr(), words, variables)
    }
}
