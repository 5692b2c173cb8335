//! Numbers what many rows have in common: which thread did what, and where.

use foldhash::HashMap;
use protocol::record::{self, Grid, Work};
use store::{Entry, PartWriter, Site};

/// Thread, stream and work, without a transfer's size. Packed, since it is hashed for each launch.
type Key = (u64, u64, u64, u64, u64, u64, u64);

#[derive(Default)]
pub struct Sites(HashMap<Key, u32>);

impl Sites {
    #[inline(always)]
    pub fn known(&self, tid: u32, stream: u32, work: Work) -> Option<u32> {
        self.0.get(&key(tid, stream, work)).copied()
    }

    pub fn of_work(&mut self, part: &mut PartWriter, tid: u32, stream: u32, sent: Work) -> u32 {
        let work = match sent {
            Work::Kernel { kernel, profile, scope, grid: Grid { global, local } } => {
                let profile = (profile != 0).then_some(profile);
                store::Work::Kernel { kernel, global, local, scope, profile }
            }
            Work::Transfer { kind, .. } => store::Work::Transfer(stored_kind(kind)),
        };
        self.intern(part, key(tid, stream, sent), Site { tid, stream: Some(stream), work })
    }

    pub fn of_label(&mut self, part: &mut PartWriter, tid: u32, label: u32, is_range: bool) -> u32 {
        let work = if is_range { store::Work::Range(label) } else { store::Work::Mark(label) };
        let key = (tid.into(), label.into(), is_range.into(), u64::MAX - 1, 0, 0, 0);
        self.intern(part, key, Site { tid, stream: None, work })
    }

    fn intern(&mut self, part: &mut PartWriter, key: Key, site: Site) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(key).or_insert_with(|| {
            part.entry(&Entry::Site(site));
            next
        })
    }
}

#[inline(always)]
fn key(tid: u32, stream: u32, work: Work) -> Key {
    let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    match work {
        Work::Kernel {
            kernel,
            profile,
            scope,
            grid: Grid { global: [x, y, z], local: [i, j, k] },
        } => (pair(tid, stream), pair(kernel, profile), pair(i, j), pair(scope, k), x, y, z),
        Work::Transfer { kind, .. } => (pair(tid, stream), kind as u64, 0, u64::MAX, 0, 0, 0),
    }
}

fn stored_kind(kind: record::TransferKind) -> store::TransferKind {
    use record::TransferKind as Sent;
    use store::TransferKind as Stored;
    match kind {
        Sent::HostToDevice => Stored::HostToDevice,
        Sent::DeviceToHost => Stored::DeviceToHost,
        Sent::DeviceToDevice => Stored::DeviceToDevice,
        Sent::HostToHost => Stored::HostToHost,
        Sent::Fill => Stored::Fill,
        Sent::Map => Stored::Map,
    }
}
