//! Lets readers of the channels sleep while the devices are idle, at no cost to a busy sender.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

static ARMED: AtomicBool = AtomicBool::new(false);
static RINGS: Mutex<u64> = Mutex::new(0);
static BELL: Condvar = Condvar::new();

pub struct Armed(u64);

/// Call this before looking at the channels, so that no record in between is missed.
pub fn arm() -> Armed {
    let rings = RINGS.lock();
    ARMED.store(true, Ordering::SeqCst);
    Armed(*rings)
}

impl Armed {
    pub fn sleep_until(self, deadline: Instant) {
        BELL.wait_while_until(&mut RINGS.lock(), |rings| *rings == self.0, deadline);
    }
}

pub fn ring() {
    if ARMED.load(Ordering::SeqCst) {
        let mut rings = RINGS.lock();
        ARMED.store(false, Ordering::SeqCst);
        *rings += 1;
        BELL.notify_all();
    }
}
