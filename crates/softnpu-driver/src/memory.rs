//! Allocations of device and pinned memory, and sharing them between processes.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::fd::{AsRawFd, OwnedFd};
use std::ptr::null_mut;

use parking_lot::RwLock;
use rustix::fs::{MemfdFlags, ftruncate, memfd_create};
use rustix::mm::{MapFlags, MremapFlags, ProtFlags, mmap, mmap_anonymous, mremap_fixed, munmap};

use crate::bus::Address;
use crate::settings::SETTINGS;

const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Device,
    Pinned,
    /// Device memory that another process allocated.
    Imported,
}

#[derive(Clone, Copy)]
pub struct Allocation {
    pub start: Address,
    pub size: usize,
    pub device: u32,
    pub kind: Kind,
}

struct Memory {
    /// By start, each with the file behind it once it is exported.
    allocations: BTreeMap<Address, (Allocation, Option<OwnedFd>)>,
    used: [usize; 64],
}

static MEMORY: RwLock<Memory> = RwLock::new(Memory { allocations: BTreeMap::new(), used: [0; 64] });

/// Zeroed, and free of cost until it is touched.
pub fn allocate(device: u32, kind: Kind, size: usize) -> Option<Address> {
    let mut memory = MEMORY.write();
    let charge = if kind == Kind::Device { size } else { 0 };
    let used = memory.used.get(device as usize)?.checked_add(charge)?;
    if used > SETTINGS.memory_bytes {
        return None;
    }
    let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
    // SAFETY: a new mapping, at an address that the kernel chooses.
    let start = Address(unsafe { mmap_anonymous(null_mut(), size, READ_WRITE, flags) }.ok()? as _);
    memory.used[device as usize] = used;
    memory.allocations.insert(start, (Allocation { start, size, device, kind }, None));
    Some(start)
}

pub fn free(start: Address) -> Option<Allocation> {
    let mut memory = MEMORY.write();
    let (allocation, _) = memory.allocations.remove(&start)?;
    if allocation.kind == Kind::Device {
        memory.used[allocation.device as usize] -= allocation.size;
    }
    // SAFETY: mapped by this module, and its owner has given it up.
    unsafe { munmap(start.0 as _, allocation.size) }.ok()?;
    Some(allocation)
}

pub fn find(address: Address) -> Option<Allocation> {
    let memory = MEMORY.read();
    let (_, (allocation, _)) = memory.allocations.range(..=address).next_back()?;
    (address < allocation.start.at(allocation.size)).then_some(*allocation)
}

/// `None` for host memory.
pub fn device_of(address: Address) -> Option<u32> {
    find(address).filter(|it| it.kind != Kind::Pinned).map(|it| it.device)
}

pub fn free_bytes(device: u32) -> Option<usize> {
    Some(SETTINGS.memory_bytes - MEMORY.read().used.get(device as usize)?)
}

/// Moves a whole allocation into a file, and returns the path by which others open it.
pub fn export(start: Address) -> Option<String> {
    let mut memory = MEMORY.write();
    let (Allocation { size, .. }, file) = memory.allocations.get_mut(&start)?;
    if file.is_none() {
        let shared = memfd_create("softnpu", MemfdFlags::CLOEXEC).ok()?;
        ftruncate(&shared, *size as u64).ok()?;
        // SAFETY: a new mapping, at an address that the kernel chooses.
        let copy = unsafe { mmap(null_mut(), *size, READ_WRITE, MapFlags::SHARED, &shared, 0) };
        let copy = copy.ok()?;
        Address(copy as usize).copy_from(start, *size);
        // SAFETY: replaces exactly a mapping of this module's, by one with the same contents.
        unsafe { mremap_fixed(copy, *size, *size, MremapFlags::MAYMOVE, start.0 as _) }.ok()?;
        *file = Some(shared);
    }
    Some(format!("/proc/{}/fd/{}", std::process::id(), file.as_ref()?.as_raw_fd()))
}

pub fn import(device: u32, path: &str) -> Option<Address> {
    let file = File::options().read(true).write(true).open(path).ok()?;
    let size = file.metadata().ok()?.len() as usize;
    // SAFETY: a new mapping, at an address that the kernel chooses.
    let start = unsafe { mmap(null_mut(), size, READ_WRITE, MapFlags::SHARED, &file, 0) }.ok()?;
    let allocation = Allocation { start: Address(start as _), size, device, kind: Kind::Imported };
    MEMORY.write().allocations.insert(allocation.start, (allocation, None));
    Some(allocation.start)
}
