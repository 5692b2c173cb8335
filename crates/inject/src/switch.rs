//! Whether a device collects: served when it opens, and dropped when it closes.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use protocol::packet::{Reply, Request};

use crate::session::{Device, Session};

const CLOSED: u8 = 0;
const ON: u8 = 1;
const OFF: u8 = 2;

#[derive(Default)]
pub struct Switch(AtomicU8);

impl Device {
    /// A device that does not has no records, no selected launch and no driver channel.
    #[inline(always)]
    pub fn collects(self, session: &Session) -> bool {
        match self.switch.0.load(Relaxed) {
            CLOSED => self.open(session),
            state => state == ON,
        }
    }

    pub fn close(self) {
        self.switch.0.store(CLOSED, Relaxed);
    }

    #[cold]
    fn open(self, session: &Session) -> bool {
        let reply = session.request(&Request::OpenDevice { device: self.index });
        let collects = reply != Some(Reply::Device { collects: false });
        if !collects {
            let index = self.index;
            session.note(&format!("Device {index} is switched off by PROFILING_IS_EXECUTE_ON=0."));
        }
        self.switch.0.store(if collects { ON } else { OFF }, Relaxed);
        collects
    }
}
