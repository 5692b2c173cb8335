//! Follows the program's allocations, and who else can write to each.

use std::sync::Mutex;

use foldhash::HashMap;

use super::api::*;
use crate::engine::{Allocations, Sharing};
use crate::host::fork::PerProcess;
use crate::host::lock;

const MEMORY_TYPE: u32 = 2;
const DEVICE_ORDINAL: u32 = 9;
const DEVICE_MEMORY: u32 = 2;

/// What a call does. Its parameters are read as words, and a number here is an index into them.
#[derive(Clone, Copy)]
pub enum Change {
    Allocate(Option<Sharing>),
    AllocatePitched,
    Register,
    Import,
    Free,
    Share(usize),
    CreateSurface,
    CreateHandle,
    ShareHandle,
    Map,
    Unmap,
}

#[derive(Default)]
struct Memory {
    allocations: Allocations,
    /// The physical allocations that only this process has, and where each is mapped.
    own_handles: HashMap<u64, Vec<u64>>,
}

static MEMORY: PerProcess<Mutex<Memory>> = PerProcess::new();

pub fn change_by(call: &str) -> Option<Change> {
    Some(match call {
        "cuMemAlloc" | "cuMemAllocAsync" | "cuMemAllocFromPoolAsync" => Change::Allocate(None),
        "cuMemAllocHost" | "cuMemHostAlloc" | "cuMemAllocManaged" => {
            Change::Allocate(Some(Sharing::Host))
        }
        "cuMemAllocPitch" => Change::AllocatePitched,
        "cuMemHostRegister" => Change::Register,
        "cuIpcOpenMemHandle" | "cuMemPoolImportPointer" | "cuExternalMemoryGetMappedBuffer" => {
            Change::Import
        }
        "cuMemFree"
        | "cuMemFreeAsync"
        | "cuMemFreeHost"
        | "cuMemHostUnregister"
        | "cuIpcCloseMemHandle"
        | "cuSurfObjectDestroy" => Change::Free,
        "cuIpcGetMemHandle" | "cuMemPoolExportPointer" | "cuMemGetHandleForAddressRange" => {
            Change::Share(1)
        }
        // Its one attribute prepares memory for a network card.
        "cuPointerSetAttribute" => Change::Share(2),
        "cuSurfObjectCreate" => Change::CreateSurface,
        "cuMemCreate" => Change::CreateHandle,
        "cuMemExportToShareableHandle" => Change::ShareHandle,
        "cuMemMap" => Change::Map,
        "cuMemUnmap" => Change::Unmap,
        _ => return None,
    })
}

pub fn apply(change: Change, parameters: In<u64>) -> Option<()> {
    let word = |index: usize| parameters.items(index + 1).last();
    let result = |index: usize| parameters.cast::<In<u64>>().items(index + 1).last()?.get();
    let Memory { allocations, own_handles } = &mut *lock(MEMORY.get());
    match change {
        Change::Allocate(sharing) => allocations.add(result(0)?, word(1)?, sharing),
        Change::AllocatePitched => allocations.add(result(0)?, result(1)? * word(3)?, None),
        Change::Register => allocations.add(word(0)?, word(1)?, Some(Sharing::Host)),
        Change::Import => {
            let start = result(0)?;
            let bytes = ask(|bytes| cuMemGetAddressRange_v2(Out::NULL, bytes, start)).unwrap_or(1);
            allocations.add(start, bytes, Some(Sharing::Peer));
        }
        Change::Free => allocations.remove(word(0)?),
        Change::Share(index) => allocations.share(word(index)?, Sharing::Peer),
        // A launch that holds the handle's value anywhere counts as reaching it.
        Change::CreateSurface => allocations.add(result(0)?, 1, Some(Sharing::Opaque)),
        Change::CreateHandle => drop(own_handles.insert(result(0)?, Vec::new())),
        Change::ShareHandle => {
            let mappings = own_handles.remove(&word(1)?)?;
            mappings.into_iter().for_each(|start| allocations.share(start, Sharing::Peer));
        }
        Change::Map => {
            let start = word(0)?;
            let is_own = own_handles.get_mut(&word(3)?).map(|it| it.push(start)).is_some();
            allocations.add(start, word(1)?, (!is_own).then_some(Sharing::Peer));
        }
        Change::Unmap => allocations.remove_range(word(0)?, word(1)?),
    }
    Some(())
}

/// As a kernel on one device sees them. What went with its context or its graph is left out.
pub fn allocations(device: Ordinal) -> Allocations {
    let mut allocations = lock(MEMORY.get()).allocations.clone();
    allocations.retain(|allocation| {
        if allocation.sharing.is_some() {
            return true;
        }
        sharing_of(allocation.start, device).map(|it| allocation.sharing = it).is_ok()
    });
    allocations
}

/// Fails for an address that the driver does not know.
pub fn sharing_of(address: u64, device: Ordinal) -> Result<Option<Sharing>, Status> {
    let attribute = |which| ask(|value| cuPointerGetAttribute(value, which, address));
    Ok(match attribute(MEMORY_TYPE)? {
        DEVICE_MEMORY => (attribute(DEVICE_ORDINAL)? != device).then_some(Sharing::OtherDevice),
        _ => Some(Sharing::Host),
    })
}
