//! Finds the real functions behind our hooks.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::num::NonZeroUsize;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use once_cell::race::OnceNonZeroUsize;

use super::guard::shield;

pub type Dlsym = unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;

/// The function of some name that the program would reach without us.
pub struct Symbol {
    pub name: &'static CStr,
    address: OnceNonZeroUsize,
}

impl Symbol {
    /// `name` ends in a NUL.
    pub const fn new(name: &'static str) -> Self {
        let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else { panic!("no NUL") };
        Self { name, address: OnceNonZeroUsize::new() }
    }

    /// A miss is not remembered: the library may be loaded later.
    #[inline(always)]
    pub fn address(&self) -> Option<usize> {
        let found = self.address.get_or_try_init(|| find(self.name).ok_or(()));
        found.ok().map(NonZeroUsize::get)
    }
}

/// The C library's `dlsym`. By plain name, we would get our own.
pub fn real_dlsym() -> Dlsym {
    const VERSION: &CStr =
        if cfg!(target_arch = "x86_64") { c"GLIBC_2.2.5" } else { c"GLIBC_2.17" };
    static ADDRESS: OnceNonZeroUsize = OnceNonZeroUsize::new();
    let address = ADDRESS.get_or_init(|| {
        // SAFETY: both strings are terminated.
        let found = unsafe { libc::dlvsym(libc::RTLD_NEXT, c"dlsym".as_ptr(), VERSION.as_ptr()) };
        NonZeroUsize::new(found as usize).expect("every glibc has this version of dlsym")
    });
    // SAFETY: that is the address of dlsym, and this is its signature.
    unsafe { std::mem::transmute::<usize, Dlsym>(address.get()) }
}

pub fn is_ours(address: usize) -> bool {
    let base = |address| object_at(address).map(|object| object.dli_fbase);
    base(address) == base(is_ours as *const () as usize)
}

/// The path of the library that has this function.
pub fn file_of(name: &CStr) -> Option<std::ffi::OsString> {
    let object = object_at(find(name)?.get())?;
    // SAFETY: the file name of a loaded object is a terminated string.
    let path = unsafe { CStr::from_ptr(object.dli_fname) };
    Some(std::os::unix::ffi::OsStringExt::from_vec(path.to_bytes().into()))
}

#[cold]
fn find(name: &CStr) -> Option<NonZeroUsize> {
    // RTLD_NEXT misses a library loaded with RTLD_LOCAL, as under a Python extension.
    let in_later_object = || objects_after_ours().iter().find_map(|path| in_object(path, name));
    shield(|| {
        let found = look_up(libc::RTLD_NEXT, name).or_else(in_later_object);
        // SAFETY: the name is that of a loaded object. The handle is kept, which pins it.
        found.and_then(object_at).map(|object| unsafe { libc::dlopen(object.dli_fname, LOADED) });
        // SAFETY: no conditions. It clears our misses, which the program must not see.
        unsafe { libc::dlerror() };
        NonZeroUsize::new(found?)
    })
}

const LOADED: c_int = libc::RTLD_LAZY | libc::RTLD_NOLOAD;

fn look_up(handle: *mut c_void, name: &CStr) -> Option<usize> {
    // SAFETY: the handle is open or a pseudo-handle, and the name is terminated.
    let address = unsafe { real_dlsym()(handle, name.as_ptr()) } as usize;
    (address != 0 && !is_ours(address)).then_some(address)
}

fn in_object(path: &CStr, name: &CStr) -> Option<usize> {
    // SAFETY: the path is terminated, and nothing new gets loaded.
    let handle = std::ptr::NonNull::new(unsafe { libc::dlopen(path.as_ptr(), LOADED) })?;
    let address = look_up(handle.as_ptr(), name);
    // SAFETY: this gives back the reference taken above.
    unsafe { libc::dlclose(handle.as_ptr()) };
    address
}

fn object_at(address: usize) -> Option<libc::Dl_info> {
    let mut object = std::mem::MaybeUninit::uninit();
    // SAFETY: dladdr takes any address, and fills `object` when it returns non-zero.
    unsafe { (libc::dladdr(address as _, object.as_mut_ptr()) != 0).then(|| object.assume_init()) }
}

fn own_name() -> Option<&'static CStr> {
    // SAFETY: the file name of a loaded object is a terminated string, and ours is never unloaded.
    object_at(is_ours as *const () as usize).map(|it| unsafe { CStr::from_ptr(it.dli_fname) })
}

pub fn own_path() -> Option<PathBuf> {
    std::path::absolute(OsStr::from_bytes(own_name()?.to_bytes())).ok()
}

/// An earlier object may be an interposer, which would call us back.
fn objects_after_ours() -> Vec<CString> {
    let ours = own_name();
    loaded_objects().into_iter().skip_while(|path| Some(path.as_c_str()) != ours).skip(1).collect()
}

/// The paths of the loaded libraries, in the order of loading.
pub fn loaded_objects() -> Vec<CString> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, paths: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid entry, and `paths` is the vector below.
        unsafe { (*paths.cast::<Vec<CString>>()).push(CStr::from_ptr((*info).dlpi_name).into()) };
        0
    }
    let mut paths = Vec::<CString>::new();
    // SAFETY: the callback uses `paths` only during this call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut paths).cast()) };
    paths
}
