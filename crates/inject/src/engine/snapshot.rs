//! Replays in place: saves a device's memory once, and puts it back.
//!
//! Between passes only what the launch can reach is restored. Before the real launch everything
//! is, so the program's results never depend on our having found every pointer.

use std::hash::Hasher;
use std::ops::Range;
use std::time::Instant;

use twox_hash::XxHash64;

use super::reach::{BLOCK_BYTES, DeviceMemory, Reach};
use super::{Allocation, Allocations, Declined};
use crate::host::room;

const TWIN_ALIGNMENT: u64 = 512;
/// Memory is compared with its copy in pieces of this size.
const COMPARED_AT_ONCE: u64 = 16 * BLOCK_BYTES;

pub struct Snapshot<D: DeviceMemory> {
    device: D,
    saved: Vec<Saved>,
    /// The allocation that holds every twin on the device.
    twins: Option<u64>,
    /// The blocks whose contents after a pass show whether it started like the first.
    watched: Vec<Range<u64>>,
    first_results: u64,
    /// Whether finding what a pass changes is quicker than restoring all that it can reach.
    worth_comparing: bool,
    passes: u32,
    restores_all: bool,
    must_start_over: bool,
    timed_out: bool,
}

struct Saved {
    allocation: Allocation,
    twin: Twin,
    /// The offsets to restore between passes.
    stale: Vec<Range<u64>>,
}

enum Twin {
    OnDevice(u64),
    OnHost(Vec<u8>),
}

impl<D: DeviceMemory> Snapshot<D> {
    /// The device is idle. `roots` are the words of the arguments; `passes` is an estimate.
    pub fn take(
        device: D,
        allocations: &Allocations,
        roots: &[u64],
        passes: u32,
    ) -> Result<Self, Declined> {
        let started = Instant::now();
        let reach = Reach::find(&device, allocations, roots)?;
        let searched: u64 = reach.blocks.iter().map(|block| block.end - block.start).sum();
        let read_cost = started.elapsed().as_secs_f64() / searched as f64;

        let mut private: Vec<_> = allocations.iter().filter(|it| it.sharing.is_none()).collect();
        // What is restored most often gets the room on the device.
        private.sort_by_key(|it| !reach.allocations.contains(&it.start));
        let (twins, places) = place_twins(&device, &private);
        let mut snapshot = Self {
            device,
            saved: Vec::new(),
            twins,
            watched: reach.blocks,
            first_results: 0,
            worth_comparing: false,
            passes: 0,
            restores_all: false,
            must_start_over: false,
            timed_out: false,
        };
        let spilled = private.iter().zip(&places).filter(|(_, place)| place.is_none());
        let spilled: u64 = spilled.map(|(allocation, _)| allocation.bytes).sum();
        if spilled > 0 && spilled > room::available_bytes() / 4 * 3 {
            return Err("neither the device nor the host has room for a copy of its memory".into());
        }

        let (started, all_bytes) = (Instant::now(), private.iter().map(|it| it.bytes).sum::<u64>());
        for (allocation, place) in private.into_iter().zip(places) {
            let twin = snapshot.save(allocation, place)?;
            let reached = reach.allocations.contains(&allocation.start);
            let stale = Vec::from_iter(reached.then_some(0..allocation.bytes));
            snapshot.saved.push(Saved { allocation, twin, stale });
        }
        snapshot.wait()?;
        let copy_cost = started.elapsed().as_secs_f64() / all_bytes as f64;
        snapshot.worth_comparing = 2.0 * read_cost < f64::from(passes) * copy_cost;
        Ok(snapshot)
    }

    pub fn device(&self) -> &D {
        &self.device
    }

    /// `launch` queues one pass. When this returns it is over, and undone.
    pub fn pass(
        &mut self,
        launch: impl FnOnce(&D) -> Result<(), Declined>,
    ) -> Result<(), Declined> {
        self.passes += 1;
        launch(&self.device)?;
        self.wait()?;
        if !self.restores_all && self.passes.is_power_of_two() {
            let results = self.results()?;
            if self.passes == 1 {
                self.first_results = results;
                self.narrow_to_changes()?;
            } else if results != self.first_results {
                self.must_start_over = true;
                self.widen_to_all();
            }
        }
        self.restore()?;
        self.wait()
    }

    pub fn must_start_over(&mut self) -> bool {
        std::mem::take(&mut self.must_start_over)
    }

    fn save(&self, allocation: Allocation, place: Option<u64>) -> Result<Twin, Declined> {
        let Allocation { start, bytes, .. } = allocation;
        match place {
            Some(twin) => self.device.copy(twin, start, bytes).map(|()| Twin::OnDevice(twin)),
            None => {
                let mut twin = room::large_buffer(bytes as usize);
                self.device.read(&mut twin, start).map(|()| Twin::OnHost(twin))
            }
        }
    }

    /// A pass of another kernel, after the usual ones. Gives whether it leaves what the first did.
    pub fn checked_pass(
        &mut self,
        launch: impl FnOnce(&D) -> Result<(), Declined>,
    ) -> Result<bool, Declined> {
        let launched = launch(&self.device);
        self.wait()?;
        let is_alike = launched.and_then(|()| self.results()).map(|it| it == self.first_results);
        if is_alike != Ok(true) {
            self.widen_to_all();
        }
        self.restore()?;
        self.wait().and(is_alike)
    }

    fn results(&self) -> Result<u64, Declined> {
        let (mut hasher, mut buffer) = (XxHash64::with_seed(0), vec![0; BLOCK_BYTES as usize]);
        for block in &self.watched {
            let bytes = &mut buffer[..(block.end - block.start) as usize];
            self.device.read(bytes, block.start)?;
            hasher.write(bytes);
        }
        Ok(hasher.finish())
    }

    fn narrow_to_changes(&mut self) -> Result<(), Declined> {
        let is_large = |it: &&mut Saved| it.allocation.bytes > COMPARED_AT_ONCE;
        for saved in self.saved.iter_mut().filter(is_large) {
            let is_slow_to_restore = self.worth_comparing || matches!(saved.twin, Twin::OnHost(_));
            if is_slow_to_restore && !saved.stale.is_empty() {
                saved.stale = saved.changes(&self.device)?;
            }
        }
        Ok(())
    }

    fn widen_to_all(&mut self) {
        self.restores_all = true;
        for saved in &mut self.saved {
            saved.stale = Vec::from_iter(Some(0..saved.allocation.bytes));
        }
    }

    /// One failure does not keep the rest from being restored.
    fn restore(&self) -> Result<(), Declined> {
        let mut result = Ok(());
        for Saved { allocation, twin, stale } in &self.saved {
            for &Range { start, end } in stale {
                let to = allocation.start + start;
                result = result.and(match twin {
                    Twin::OnDevice(twin) => self.device.copy(to, twin + start, end - start),
                    Twin::OnHost(twin) => {
                        self.device.write(to, &twin[start as usize..end as usize])
                    }
                });
            }
        }
        result
    }

    fn wait(&mut self) -> Result<(), Declined> {
        self.device.wait().inspect_err(|_| self.timed_out = true)
    }
}

impl<D: DeviceMemory> Drop for Snapshot<D> {
    /// After a wait was given up, the restore is queued behind the pass, and its source is leaked.
    fn drop(&mut self) {
        if self.passes > 0 {
            self.widen_to_all();
            let _ = self.restore();
        }
        if !self.timed_out && self.wait().is_ok() {
            self.twins.inspect(|&twins| self.device.free(twins));
        }
    }
}

impl Saved {
    fn changes(&self, device: &impl DeviceMemory) -> Result<Vec<Range<u64>>, Declined> {
        let [mut now, mut before] = [(); 2].map(|()| vec![0; COMPARED_AT_ONCE as usize]);
        let mut changes: Vec<Range<u64>> = Vec::new();
        for offset in (0..self.allocation.bytes).step_by(COMPARED_AT_ONCE as usize) {
            let length = COMPARED_AT_ONCE.min(self.allocation.bytes - offset) as usize;
            device.read(&mut now[..length], self.allocation.start + offset)?;
            let before = match &self.twin {
                Twin::OnHost(twin) => &twin[offset as usize..][..length],
                Twin::OnDevice(twin) => {
                    device.read(&mut before[..length], twin + offset)?;
                    &before[..length]
                }
            };
            let blocks = now[..length].chunks(BLOCK_BYTES as usize);
            let mut start = offset;
            for (now, before) in blocks.zip(before.chunks(BLOCK_BYTES as usize)) {
                let end = start + now.len() as u64;
                match changes.last_mut() {
                    _ if now == before => {}
                    Some(last) if last.end == start => last.end = end,
                    _ => changes.push(start..end),
                }
                start = end;
            }
        }
        Ok(changes)
    }
}

/// One allocation, and in it a place for each twin that fits.
fn place_twins(
    device: &impl DeviceMemory,
    allocations: &[Allocation],
) -> (Option<u64>, Vec<Option<u64>>) {
    let mut room = device.room();
    loop {
        let mut used = 0;
        let place = |allocation: &Allocation| {
            let end = used + allocation.bytes.next_multiple_of(TWIN_ALIGNMENT);
            (end <= room).then(|| std::mem::replace(&mut used, end))
        };
        let offsets: Vec<_> = allocations.iter().map(place).collect();
        if used == 0 {
            return (None, offsets);
        } else if let Some(twins) = device.allocate(used) {
            return (Some(twins), offsets.into_iter().map(|it| Some(twins + it?)).collect());
        }
        room = used / 2;
    }
}
