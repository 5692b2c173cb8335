//! Allocating, describing, copying and sharing memory.

use crate::bus::Address;
use crate::device;
use crate::memory::{self, Kind};
use crate::settings::SETTINGS;

const PAGE_BYTES: u32 = 4096;

export! {
    fn halMemAlloc(start: Address, size: usize, flags: u64) {
        let kind = if matches!(flags >> 10 & 15, 2 | 6) { Kind::Pinned } else { Kind::Device };
        let Some(address) = memory::allocate(flags as u32 & 0x3ff, kind, size) else {
            return Some(super::OUT_OF_MEMORY);
        };
        start.set(0, address);
        Some(0)
    }

    fn halMemFree(start: Address) {
        let freed = memory::free(start)?;
        device::get(freed.device)?.cache.lock().evict(&start.range(freed.size));
        Some(0)
    }

    fn halMemGetAddressRange(address: Address, start: Address, size: Address) {
        let allocation = memory::find(address)?;
        for (to, value) in [(start, allocation.start.0), (size, allocation.size)] {
            if !to.is_null() {
                to.set(0, value);
            }
        }
        Some(0)
    }

    /// The first four kinds ask for total and free bytes, of normal, huge and giant pages.
    fn halMemGetInfo(id: u32, kind: u32, info: Address) {
        if !(1..=4).contains(&kind) {
            return Some(super::UNSUPPORTED);
        }
        info.set(0, [SETTINGS.memory_bytes, memory::free_bytes(id)?, 0, 0, 0, 0]);
        Some(0)
    }

    fn drvMemGetAttribute(address: Address, attributes: Address) {
        let (kind, id) = match memory::find(address) {
            Some(found) if found.kind == Kind::Pinned => (0x08, 0),
            Some(found) => (0x10, found.device),
            None => (0x80u32, 0),
        };
        attributes.set(0, [kind, 0, 0, id, PAGE_BYTES]);
        Some(0)
    }

    /// Request 2 asks for features: the host can reach device memory.
    fn halMemCtl(request: i32, _input: Address, _size: usize, output: Address) {
        if request == 2 {
            output.set(0, 0x2u64 | 0x8);
        }
        Some(0)
    }

    fn drvMemAddressTranslate(address: Address, translated: Address) {
        translated.set(0, address);
        Some(0)
    }

    fn halHostRegister(address: Address, _size: usize, _flags: u32, _id: u32, mapped: Address) {
        mapped.set(0, address);
        Some(0)
    }

    fn drvMemcpy(to: Address, room: usize, from: Address, size: usize) {
        (size <= room).then(|| device::copy(to, from, size))?;
        Some(0)
    }

    fn drvMemsetD8(to: Address, room: usize, byte: u8, size: usize) {
        (size <= room).then(|| device::fill(to, byte, size))?;
        Some(0)
    }

    fn drvDeviceGetTransWay(_from: Address, _to: Address, way: Address) {
        way.set(0, 0u8);
        Some(0)
    }

    /// Prepares a copy of kernel arguments.
    fn drvMemConvertAddr(from: Address, to: Address, size: u32, copy: Address) {
        copy.set(0, [from, to]);
        copy.set(32, size);
        Some(0)
    }

    fn halMemcpySumbit(copy: Address) {
        let [from, to]: [Address; 2] = copy.get(0);
        to.copy_from(from, copy.get::<u32>(32) as usize);
        Some(0)
    }

    fn halShmemCreateHandle(start: Address, _size: usize, key: Address, room: u32) {
        key.set_text(&memory::export(start).filter(|path| path.len() < room as usize)?);
        Some(0)
    }

    fn halShmemOpenHandleByDevId(id: u32, key: Address, start: Address) {
        start.set(0, memory::import(device::get(id)?.id, &key.text())?);
        Some(0)
    }

    fn halShmemCloseHandle(start: Address) {
        Some(halMemFree(start))
    }
}
