//! Hooks `dlsym`, since a look-up through a library's handle passes `LD_PRELOAD` by.

use std::ffi::{CStr, c_char, c_void};

use crate::hook::Hook;
use crate::host::loader::{Dlsym, is_ours, real_dlsym};

/// glibc reads the return address to know whose `RTLD_NEXT` and whose scope is meant. So this
/// jumps to the function that [`choose`] names, and leaves no frame of ours on the stack.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
#[unsafe(naked)]
unsafe extern "C" fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!(
        "push rdi", "push rsi", "sub rsp, 8",
        "call {choose}",
        "add rsp, 8", "pop rsi", "pop rdi",
        "jmp rax",
        choose = sym choose,
    );
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!(
        "stp x29, x30, [sp, #-32]!", "stp x0, x1, [sp, #16]",
        "bl {choose}",
        "mov x16, x0", "ldp x0, x1, [sp, #16]", "ldp x29, x30, [sp], #32",
        "br x16",
        choose = sym choose,
    );
}

/// # Safety
/// `name` is a terminated string.
unsafe fn hook_for(name: *const c_char) -> Option<&'static Hook> {
    // SAFETY: by this function's contract.
    let name = unsafe { CStr::from_ptr(name) };
    [crate::opencl::hook_named, crate::ascend::hook_named, crate::cuda::hook_named]
        .iter()
        .find_map(|named| named(name))
}

unsafe extern "C" fn choose(handle: *mut c_void, name: *const c_char) -> Dlsym {
    // Sanitizers ask for RTLD_NEXT before the C library works, so nothing else is done for it.
    if handle == libc::RTLD_NEXT || name.is_null() {
        return real_dlsym();
    }
    // SAFETY: dlsym's caller passes a terminated string.
    match unsafe { hook_for(name) } {
        Some(hook) if handle != libc::RTLD_DEFAULT || hook.next.address().is_none() => hooked,
        _ => real_dlsym(),
    }
}

unsafe extern "C" fn hooked(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: these are the arguments that the program gave dlsym.
    let (found, hook) = unsafe { (real_dlsym()(handle, name), hook_for(name)) };
    match hook.filter(|_| !found.is_null()) {
        Some(hook) if !is_ours(found as usize) => hook.route_to(found as usize) as *mut c_void,
        // Our export must not pass for a runtime that is absent. This fails, and sets dlerror.
        Some(hook) if hook.next.address().is_none() => {
            // SAFETY: as above. The black box rules out a jump, which would change the caller.
            std::hint::black_box(unsafe { real_dlsym()(libc::RTLD_NEXT, name) })
        }
        _ => found,
    }
}
