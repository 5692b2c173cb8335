//! One watched buffer.

use std::any::Any;

use protocol::keep::Keep;
use protocol::watch::Difference;

use super::{Domain, Region, Watchable, shadow};
use crate::engine::{Declined, pieces};
use crate::host::room;
use crate::probes;
use crate::session::Session;

pub struct Buffer {
    pub id: u32,
    pub domain: Domain,
    pub region: Region,
    /// What `kernscope_watch` returned for it.
    pub registration: Option<u64>,
    pub checksum: u64,
    version: u64,
    shadow: Vec<u8>,
    _held: Option<Box<dyn Any + Send>>,
}

impl Buffer {
    pub fn read(
        side: &impl Watchable,
        id: u32,
        region: Region,
        scratch: &mut Vec<u8>,
    ) -> Result<Self, Declined> {
        if region.len() as u64 > room::available_bytes() / 2 {
            return Err(format!("the host has no room for a copy of its {} bytes", region.len()));
        }
        let mut shadow = room::large_buffer(region.len());
        for piece in pieces(region.len(), region.is_image) {
            side.read(&region, piece.clone(), scratch)?;
            shadow[piece].copy_from_slice(scratch);
        }
        let (domain, checksum, _held) =
            (side.domain(), shadow::checksum(&shadow), side.hold_on_to(&region));
        Ok(Self { id, domain, region, registration: None, checksum, version: 0, shadow, _held })
    }

    /// How it differs from when it was last read.
    pub fn read_again(
        &mut self,
        side: &impl Watchable,
        scratch: &mut Vec<u8>,
    ) -> Result<Option<Difference>, Declined> {
        let mut found = None;
        for piece in pieces(self.region.len(), self.region.is_image) {
            side.read(&self.region, piece.clone(), scratch)?;
            shadow::update(&mut self.shadow, piece.start, scratch, &mut found);
        }
        if found.is_some() {
            (self.checksum, self.version) = (shadow::checksum(&self.shadow), self.version + 1);
        }
        Ok(found)
    }

    pub fn send_content(&self, session: &Session) -> Option<()> {
        let (part, buffer, version) = (session.part, self.id, self.version);
        pieces(self.shadow.len(), false).try_for_each(|piece| {
            let content = |block| Keep::Content { part, buffer, version, block };
            probes::keep_bytes(session, &self.shadow[piece], content)
        })
    }
}
