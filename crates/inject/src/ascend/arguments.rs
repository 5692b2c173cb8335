//! The forms that a launch's arguments take, and our copy of those behind a handle.

use std::sync::{Mutex, MutexGuard};

use foldhash::HashMap;

use super::api::*;
use super::binaries::registry;
use crate::host::fork::PerProcess;
use crate::host::lock;

#[derive(Clone, Copy)]
pub enum Arguments<'a> {
    OnHost(In<'a, u8>, usize),
    /// On the host too, with placeholders: where an address goes, and what it points to.
    Placed(In<'a, u8>, usize, In<'a, [u32; 2]>, usize),
    OnDevice(Address, usize),
    Either(In<'a, ArgsEx<'a>>),
    /// A pointer to each of the function's parameters.
    Array(Function, In<'a, In<'a, u8>>),
    Handle(Opaque),
    Unknown,
}

/// What was put into a handle. Values that were replaced stay, which only widens the reach.
#[derive(Clone, Default)]
pub struct Appended {
    bytes: Vec<u8>,
    /// By parameter.
    pub updated: HashMap<Opaque, Vec<u8>>,
    /// The runtime's buffers, which the program fills directly.
    pub buffers: Vec<(Address, usize)>,
}

/// Filled only under `profile`.
pub fn handles() -> MutexGuard<'static, HashMap<Opaque, Appended>> {
    static HANDLES: PerProcess<Mutex<HashMap<Opaque, Appended>>> = PerProcess::new();
    lock(HANDLES.get())
}

impl Appended {
    pub fn add(&mut self, value: &[u8]) {
        self.bytes.extend(value);
        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
    }
}

/// The offset and size of each. A launch may name a host symbol, but these queries may not.
fn parameters(launched: Function) -> Option<Vec<(usize, usize)>> {
    let is_symbol = registry().registered.contains_key(&launched);
    let function =
        if is_symbol { ask(|it| rtGetFuncBySymbol(launched, it)).ok()? } else { launched };
    let parameter = |index| {
        let mut offset = 0;
        let size = ask(|size| rtFunctionGetParamInfo(function, index, Out::of(&mut offset), size));
        Some((offset, size.ok()?))
    };
    (0..ask(|count| rtFunctionGetParamCount(function, count)).ok()?).map(parameter).collect()
}

impl Arguments<'_> {
    /// All their bytes, or `None` if they cannot be seen. Reading the device's may wait.
    pub fn bytes(self) -> Option<Vec<u8>> {
        match self {
            Self::OnHost(bytes, size) | Self::Placed(bytes, size, ..) => {
                Some(bytes.bytes(size).into())
            }
            Self::OnDevice(address, size) => {
                // The kernel may also write to them.
                let mut bytes = address.to_ne_bytes().to_vec();
                bytes.resize(8 + size, 0);
                let (to, size) = (bytes[8..].as_mut_ptr() as Address, size as u64);
                (size == 0 || rtMemcpy(to, size, address, size, DEVICE_TO_HOST) == OK)
                    .then_some(bytes)
            }
            Self::Either(pointer) => match pointer.get()? {
                ArgsEx { args, size, on_device: 0, .. } => {
                    Self::OnHost(args, size as usize).bytes()
                }
                ArgsEx { args, size, .. } => {
                    Self::OnDevice(args.address() as Address, size as usize).bytes()
                }
            },
            Self::Array(function, values) => {
                let (mut all, parameters) = (Appended::default(), parameters(function)?);
                for (value, (_, size)) in values.items(parameters.len()).zip(parameters) {
                    all.add(value.bytes(size));
                }
                Some(all.bytes)
            }
            Self::Handle(handle) => {
                let mut all = handles().get(&handle)?.clone();
                std::mem::take(&mut all.updated).values().for_each(|value| all.add(value));
                for (address, size) in std::mem::take(&mut all.buffers) {
                    // SAFETY: the runtime gave out this buffer, which lives until the handle is used anew.
                    all.add(unsafe { std::slice::from_raw_parts(address as *const u8, size) });
                }
                Some(all.bytes)
            }
            Self::Unknown => None,
        }
    }

    /// The bytes that the kernel gets, and their placeholders.
    pub fn layout(self, ffts_address: Option<u64>) -> Option<(Vec<u8>, Vec<[u32; 2]>)> {
        let plain = |bytes| Some((bytes, Vec::new()));
        match self {
            Self::OnHost(..) => plain(self.bytes()?),
            Self::Placed(_, _, places, count) => {
                Some((self.bytes()?, places.items(count).collect()))
            }
            // Their own address leads what was read.
            Self::OnDevice(..) => plain(self.bytes()?.split_off(size_of::<Address>())),
            Self::Either(pointer) => match pointer.get()? {
                it @ ArgsEx { on_device: 0, .. } => Some((self.bytes()?, it.placeholders())),
                it => Self::OnDevice(it.args.address() as Address, it.size as usize).layout(None),
            },
            Self::Array(function, values) => {
                let (mut bytes, parameters) = (Vec::new(), parameters(function)?);
                for (value, (offset, size)) in values.items(parameters.len()).zip(parameters) {
                    bytes.resize(bytes.len().max(offset + size), 0);
                    bytes[offset..][..size].copy_from_slice(value.bytes(size));
                }
                plain(bytes)
            }
            Self::Handle(handle) => {
                handles()
                    .get(&handle)
                    .filter(|it| it.updated.is_empty() && it.buffers.is_empty())?;
                plain(
                    ffts_address
                        .into_iter()
                        .flat_map(u64::to_ne_bytes)
                        .chain(self.bytes()?)
                        .collect(),
                )
            }
            Self::Unknown => None,
        }
    }
}
