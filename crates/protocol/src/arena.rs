//! The memory that one process shares with the controller. Only the pages in use cost anything.

use std::io;
use std::ops::Deref;
use std::os::fd::OwnedFd;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

use rustix::fs::{self, MemfdFlags, SealFlags};
use rustix::mm::{self, MapFlags, ProtFlags};
use rustix::thread::futex;

use crate::ring::Ring;

/// This many threads at once have a ring to themselves.
pub const PRIVATE_RINGS: usize = 64;

#[repr(C)]
pub struct Arena {
    doorbell: AtomicU32,
    /// How many of `private` were ever handed out.
    pub private_in_use: AtomicU32,
    /// These two are the controller's. Unless this is 0, new work is not recorded.
    pub paused: AtomicU32,
    /// Goes up when there are new settings to profile by.
    pub profile_requests: AtomicU32,
    /// Goes up many times a second, unless the controller is stopped or gone.
    pub pulse: AtomicU32,
    /// 1 more than a rank's exit status. It stays 0 if a signal ends the process.
    pub exit_code: AtomicU32,
    /// 1 more than the pulse at which the process last gave up waiting for a reply.
    pub stalled_at: AtomicU64,
    /// Launches and transfers whose record found no room.
    pub dropped_launches: AtomicU64,
    pub dropped_transfers: AtomicU64,
    /// Written under a lock: definitions, and the records of threads without a private ring.
    pub shared: Ring,
    /// What devices report, under a lock. It is drained last, so a task comes after its launch.
    pub late: Ring,
    pub private: [Ring; PRIVATE_RINGS],
}

impl Arena {
    pub fn wake_controller(&self) {
        self.doorbell.fetch_add(1, Release);
        let _ = futex::wake(&self.doorbell, futex::Flags::empty(), 1);
    }

    /// Read before draining and pass to [`Arena::sleep`], so that no wake-up is missed.
    pub fn wake_count(&self) -> u32 {
        self.doorbell.load(Acquire)
    }

    pub fn sleep(&self, wake_count: u32, at_most: Duration) {
        let timeout = at_most.try_into().ok();
        let _ = futex::wait(&self.doorbell, futex::Flags::empty(), wake_count, timeout.as_ref());
    }
}

pub struct Mapping(NonNull<Arena>);

// SAFETY: an arena consists of atomics, and the mapping belongs to no thread.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn create() -> io::Result<(Self, OwnedFd)> {
        let memory =
            fs::memfd_create("kernscope", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        fs::ftruncate(&memory, size_of::<Arena>() as u64)?;
        // Neither side can make the other fault by shrinking it.
        fs::fcntl_add_seals(&memory, SealFlags::SHRINK | SealFlags::SEAL)?;
        Ok((Self::open(&memory)?, memory))
    }

    pub fn open(memory: &OwnedFd) -> io::Result<Self> {
        let size = size_of::<Arena>();
        if fs::fstat(memory)?.st_size as usize != size {
            return Err(io::Error::other("the shared memory has the wrong size"));
        }
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: the kernel chooses the address, so nothing is replaced.
        let address =
            unsafe { mm::mmap(std::ptr::null_mut(), size, access, MapFlags::SHARED, memory, 0) }?;
        // SAFETY: this only keeps our own mapping out of the program's core dumps.
        let _ = unsafe { mm::madvise(address, size, mm::Advice::LinuxDontDump) };
        NonNull::new(address.cast()).map(Self).ok_or_else(|| io::Error::other("mapped at null"))
    }
}

impl Deref for Mapping {
    type Target = Arena;

    fn deref(&self) -> &Arena {
        // SAFETY: the mapping is page-aligned, of an arena's size and alive until `drop`, and any
        // bytes are valid atomics.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: every reference into the mapping borrows `self`.
        let _ = unsafe { mm::munmap(self.0.as_ptr().cast(), size_of::<Arena>()) };
    }
}
