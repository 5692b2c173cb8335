//! What a replay must know and OpenCL will not tell: kernel arguments, which values are memory
//! objects, what the host has mapped, and which user events are pending.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use foldhash::{HashMap, HashSet};

use super::api::{Query, clSetMemObjectDestructorCallback};
use super::types::*;
use crate::engine::profiler;
use crate::host::fork::PerProcess;
use crate::host::guard::shield;
use crate::host::lock;
use crate::session::session;

/// Only `svm` is kept under `trace`, where it gives a copy its direction.
#[derive(Default)]
pub struct Objects {
    pub kernels: HashMap<Kernel, KernelState>,
    pub memory: HashMap<Mem, MemState>,
    /// By start address.
    pub svm: BTreeMap<usize, Svm>,
    pub samplers: HashSet<Sampler>,
    pub pending_user_events: HashSet<Event>,
}

#[derive(Clone, Default)]
pub struct KernelState {
    pub arguments: BTreeMap<u32, Argument>,
    pub exec_info: BTreeMap<u32, Vec<u8>>,
}

#[derive(Clone)]
pub enum Argument {
    /// A value, a memory object or a sampler.
    Bytes(Vec<u8>),
    /// Local memory, or a null buffer.
    SizeOnly(usize),
    Svm(Address),
    /// A pointer of some vendor's extension.
    Foreign,
}

#[derive(Clone, Copy)]
pub struct MemState {
    pub context: Context,
    /// 0 for a view of another object.
    pub own_bytes: usize,
    pub mappings: u32,
    /// Shared with a graphics API, or a pipe.
    pub foreign: bool,
}

#[derive(Clone, Copy)]
pub struct Svm {
    pub context: Context,
    pub start: usize,
    pub size: usize,
    pub fine_grained: bool,
    pub mappings: u32,
}

/// Never call the driver while holding this: its destructor callbacks take it too.
pub fn objects() -> MutexGuard<'static, Objects> {
    static OBJECTS: PerProcess<Mutex<Objects>> = PerProcess::new();
    lock(OBJECTS.get())
}

/// Does nothing under `trace`.
#[inline(always)]
pub fn update<T>(change: impl FnOnce(&mut Objects) -> T) {
    if profiler().is_some() {
        shield(|| Some(change(&mut objects())));
    }
}

pub fn update_svm<T>(change: impl FnOnce(&mut Objects) -> T) {
    shield(|| session().map(|_| change(&mut objects())));
}

pub fn memory_created(memory: Mem, foreign: bool) -> Mem {
    extern "C" fn destroyed(memory: Mem, _: Address) {
        update(|objects| objects.memory.remove(&memory));
    }
    if memory.0 != 0 && profiler().is_some() {
        shield(|| {
            let is_view =
                memory.get(cl::CL_MEM_ASSOCIATED_MEMOBJECT).is_some_and(|it: Mem| it.0 != 0);
            let own_bytes = if is_view { 0 } else { memory.get(cl::CL_MEM_SIZE)? };
            let context = memory.get(cl::CL_MEM_CONTEXT)?;
            (clSetMemObjectDestructorCallback(memory, destroyed, Address(0)) == OK).then_some(())?;
            objects().memory.insert(memory, MemState { context, own_bytes, mappings: 0, foreign })
        });
    }
    memory
}

impl Objects {
    pub fn set_argument(&mut self, kernel: Kernel, index: u32, argument: Argument) {
        self.kernels.entry(kernel).or_default().arguments.insert(index, argument);
    }

    pub fn cloned(&mut self, original: Kernel, clone: Kernel) {
        let state = self.kernels.get(&original).cloned().unwrap_or_default();
        self.kernels.insert(clone, state);
    }

    pub fn count_mappings(&mut self, memory: Mem, change: i32) {
        if let Some(state) = self.memory.get_mut(&memory) {
            state.mappings = state.mappings.saturating_add_signed(change);
        }
    }

    pub fn svm_at(&mut self, pointer: Address) -> Option<&mut Svm> {
        let (_, svm) = self.svm.range_mut(..=pointer.0).next_back()?;
        (pointer.0 - svm.start < svm.size).then_some(svm)
    }

    pub fn count_svm_mappings(&mut self, pointer: Address, change: i32) {
        if let Some(svm) = self.svm_at(pointer) {
            svm.mappings = svm.mappings.saturating_add_signed(change);
        }
    }
}
