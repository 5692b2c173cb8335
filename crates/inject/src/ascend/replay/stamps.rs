//! Receives the timestamps that a kernel takes of itself.

use std::sync::Mutex;

use super::meter::Switch;
use crate::ascend::api::*;
use crate::host::fork::PerProcess;
use crate::host::lock;

const OPERATOR_TIMESTAMPS: u64 = 1 << 32;
/// The runtime's one callback for records of no fixed type.
const ADDITIONAL_INFO: i32 = 5;
const RECORD_BYTES: usize = 256;
/// After a record's magic: the AI Cores' level, 3000, and type 0.
const STAMPS: [u8; 6] = [0xb8, 0x0b, 0, 0, 0, 0];
pub const STAMP_BYTES: usize = 24;
const MOST_BYTES: usize = STAMP_BYTES << 20;

/// They are reported while this lives. The gate is closed, so there is one at a time.
pub struct Stamps(Option<Switch>);

fn received() -> &'static Mutex<Vec<u8>> {
    static RECEIVED: PerProcess<Mutex<Vec<u8>>> = PerProcess::new();
    RECEIVED.get()
}

extern "C" fn receive(_aging: u32, record: In<u8>, size: u32) -> i32 {
    if let Some(record) = record.bytes(size as usize).first_chunk::<RECORD_BYTES>()
        && record[2..8] == STAMPS
    {
        let length = u32::from_ne_bytes(record.as_chunks().0[3]) as usize;
        let length = length.min(RECORD_BYTES - 24);
        let mut received = lock(received());
        if received.len() < MOST_BYTES {
            received.extend(record[24..].iter().take(length - length % STAMP_BYTES));
        }
    }
    0
}

impl Stamps {
    pub fn start(device: u32) -> Self {
        lock(received()).clear();
        MsprofRegisterProfileCallback(ADDITIONAL_INFO, receive as *const () as usize, 8);
        Self(Some(Switch::on(device, OPERATOR_TIMESTAMPS)))
    }

    pub fn finish(self) -> Vec<u8> {
        drop(self);
        std::mem::take(&mut lock(received()))
    }
}

impl Drop for Stamps {
    fn drop(&mut self) {
        self.0 = None;
        MsprofRegisterProfileCallback(ADDITIONAL_INFO, 0, 8);
    }
}
