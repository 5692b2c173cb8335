//! Under `profile`: the memory that the program has, and who else can write to it.

use std::sync::{Mutex, MutexGuard};

use foldhash::{HashMap, HashSet};

use super::api::*;
use crate::engine::{Allocations, Sharing};
use crate::host::fork::PerProcess;
use crate::host::lock;

#[derive(Default)]
pub struct Memory {
    all: Allocations,
    /// The user's id of each allocation's device, by its start.
    devices: HashMap<Address, i32>,
    /// The physical memory behind each mapped range.
    mapped: HashMap<Address, Opaque>,
    shared_handles: HashSet<Opaque>,
    imports: HashMap<Vec<u8>, Address>,
    /// A reset or the end of a context may free memory without a call for each piece.
    pub may_have_shrunk: bool,
}

pub fn memory() -> MutexGuard<'static, Memory> {
    static MEMORY: PerProcess<Mutex<Memory>> = PerProcess::new();
    lock(MEMORY.get())
}

impl Memory {
    pub fn add(&mut self, start: Address, bytes: u64, sharing: Option<Sharing>) {
        self.all.add(start, bytes, sharing);
        if sharing.is_none() {
            self.devices.insert(start, ask(rtGetDevice).unwrap_or(0));
        }
    }

    pub fn remove(&mut self, start: Address) {
        self.all.remove(start);
        self.devices.remove(&start);
        self.mapped.remove(&start);
    }

    pub fn map(&mut self, start: Address, bytes: u64, handle: Opaque) {
        self.add(start, bytes, None);
        self.mapped.insert(start, handle);
    }

    pub fn share(&mut self, address: Address) {
        self.all.share(address, Sharing::Peer);
    }

    pub fn share_handle(&mut self, handle: Opaque) {
        self.shared_handles.insert(handle);
    }

    /// For memory whose size is not told.
    pub fn add_unless_known(&mut self, start: Address, sharing: Sharing) {
        if self.all.containing(start).is_none() {
            self.add(start, 1, Some(sharing));
        }
    }

    pub fn import(&mut self, key: &[u8], start: Address, bytes: Option<u64>) {
        self.add(start, bytes.unwrap_or(1), Some(Sharing::Peer));
        self.imports.insert(key.into(), start);
    }

    pub fn close_import(&mut self, key: &[u8]) {
        self.imports.remove(key).inspect(|&start| self.all.remove(start));
    }

    pub fn holds(&self, address: Address) -> bool {
        self.all.containing(address).is_some()
    }

    pub fn forget_what_is_gone(&mut self) {
        if std::mem::take(&mut self.may_have_shrunk) {
            self.all.retain(|it| it.sharing.is_some() || is_on_device(it.start) != Some(false));
        }
    }

    /// As a launch on that device finds it.
    pub fn seen_from(&mut self, user_id: i32) -> Allocations {
        self.forget_what_is_gone();
        let mut all = self.all.clone();
        all.retain(|allocation| {
            let handle = self.mapped.get(&allocation.start);
            if handle.is_some_and(|handle| self.shared_handles.contains(handle)) {
                allocation.sharing = Some(Sharing::Peer);
            } else if self.devices.get(&allocation.start).is_some_and(|&it| it != user_id) {
                allocation.sharing.get_or_insert(Sharing::OtherDevice);
            }
            true
        });
        all
    }

    /// A tensor may go on into the ranges that are mapped right behind its own.
    pub fn mapped_behind(&self, address: Address) -> impl Iterator<Item = Address> {
        let mapped =
            |address| self.all.containing(address).filter(|it| self.mapped.contains_key(&it.start));
        std::iter::successors(mapped(address), move |it| mapped(it.end()))
            .skip(1)
            .map(|it| it.start)
    }
}

pub fn is_on_device(address: Address) -> Option<bool> {
    const DEVICE: u32 = 1;
    Some(ask(|found| rtsPointerGetAttributes(address, found)).ok()?.location == DEVICE)
}
