//! The binaries that the program has loaded, and the host addresses that stand for their kernels.

use std::sync::{Arc, Mutex, MutexGuard};

use foldhash::HashMap;
use twox_hash::XxHash64;

use super::api::{BinaryHandle, Opaque};
use super::elf::Contents;
use crate::host::cache::Epoch;
use crate::host::fork::PerProcess;
use crate::host::lock;
use crate::session::Session;

/// Advances when a function's handle may have come to mean another.
pub static HANDLES: Epoch = Epoch::new();

#[derive(Default)]
pub struct Binary {
    pub hash: u64,
    pub contents: Contents,
    /// Kept only under `profile`.
    pub image: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Registry {
    pub loaded: HashMap<BinaryHandle, Arc<Binary>>,
    /// Made by `aclrtCreateBinary`, to be loaded later.
    pub created: HashMap<Opaque, Arc<Binary>>,
    /// Which cores a binary was said to be for. Kept only under `profile`.
    pub magics: HashMap<BinaryHandle, u32>,
    /// By host stub or host symbol.
    pub registered: HashMap<Opaque, (BinaryHandle, Vec<u8>)>,
}

/// Libraries register their kernels as they load, so a forked worker needs its parent's.
pub fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: PerProcess<Mutex<Registry>> = PerProcess::new();
    let inherit = |parents: &Mutex<Registry>| {
        parents.try_lock().map(|it| it.clone()).unwrap_or_default().into()
    };
    lock(REGISTRY.get_inheriting(inherit))
}

impl Binary {
    pub fn of(session: &Session, image: &[u8]) -> Arc<Self> {
        let (hash, contents) = (XxHash64::oneshot(0, image), Contents::of(image));
        let image = if session.settings.profile.is_some() { image.into() } else { Vec::new() };
        Arc::new(Self { hash, contents, image })
    }
}

impl Registry {
    /// Without a name, the runtime takes the binary's first kernel.
    pub fn register(&mut self, address: Opaque, binary: BinaryHandle, name: &[u8]) {
        let first = self.loaded.get(&binary).and_then(|it| it.contents.kernels.first());
        let name = first.filter(|_| name.is_empty()).map_or(name, |(symbol, _)| symbol).into();
        if self.registered.insert(address, (binary, name)).is_some() {
            HANDLES.advance();
        }
    }

    pub fn unload(&mut self, binary: BinaryHandle) {
        self.loaded.remove(&binary);
        self.magics.remove(&binary);
        self.registered.retain(|_, (owner, _)| *owner != binary);
        HANDLES.advance();
    }
}
