//! What a launch's dump says about it besides the records.

use std::sync::Mutex;

use foldhash::HashMap;
use protocol::ascend::{ASCEND_910B, Collected};
use protocol::record::Grid;

use crate::ascend::api::*;
use crate::ascend::driver;
use crate::ascend::kernels::Found;
use crate::ascend::npu::Npu;
use crate::host::fork::PerProcess;
use crate::host::lock;

pub fn blocks(Grid { global, local }: Grid) -> u32 {
    let along = global
        .into_iter()
        .zip(local)
        .map(|(all, threads)| (all / u64::from(threads.max(1))).max(1));
    along.fold(1, u64::saturating_mul).try_into().unwrap_or(u32::MAX)
}

pub fn described(
    records: Collected,
    npu: &Npu,
    found: &Found,
    grid: Grid,
    is_mc2: bool,
) -> Collected {
    let (device, contents) = (npu.device.index, &found.binary.contents);
    let symbol = contents.symbol_of(found.kernel.name);
    Collected {
        symbol: symbol.map_or(found.kernel.name, |(symbol, _)| symbol).into(),
        soc: npu.soc.clone(),
        blocks: blocks(grid),
        simulated: npu.simulated,
        is_mc2,
        is_lccl: contents.is_lccl,
        has_simt: contents.has_simt || grid.local[0] > 0,
        current_mhz: records.current_mhz.or_else(|| driver::current_mhz(device)),
        rated_mhz: driver::figure(device, driver::RATED_MHZ),
        counter_khz: Some(npu.counter_khz),
        cube_cores: driver::figure(device, driver::CUBE_CORES),
        memory_vendor: memory_vendor(npu),
        binary: found.binary.image.clone(),
        address: symbol
            .and_then(|&(_, offset)| {
                entry_addresses(found)?.into_iter().find(|&it| it != 0)?.checked_sub(offset)
            })
            .unwrap_or(0),
        ..records
    }
}

/// Of its cube and its vector code; 0 for the one that it lacks.
pub fn entry_addresses(found: &Found) -> Option<[Address; 2]> {
    let name = [found.kernel.name, b"\0"].concat();
    let function = ask(|it| rtBinaryGetFunctionByName(found.handle, In::of(&name), it)).ok()?;
    let mut vector = 0;
    let cube = ask(|cube| rtsFuncGetAddr(function, cube, Out::of(&mut vector))).ok()?;
    Some([cube, vector])
}

fn memory_vendor(npu: &Npu) -> Option<u32> {
    static VENDORS: PerProcess<Mutex<HashMap<u32, Option<u32>>>> = PerProcess::new();
    let device =
        Some(npu.device.index).filter(|_| npu.family == Some(&ASCEND_910B) && !npu.simulated)?;
    *lock(VENDORS.get()).entry(device).or_insert_with(|| driver::memory_vendor(device))
}
