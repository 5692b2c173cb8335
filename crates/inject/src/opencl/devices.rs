//! Numbers devices as `clinfo` lists them, so that processes agree.

use protocol::record::Runtime;

use super::api::{Query, clGetDeviceIDs, clGetPlatformIDs};
use super::types::*;
use crate::session::{self, Session};

/// A sub-device counts as the device that it is part of.
pub fn define(session: &Session, mut device: Device) -> Option<session::Device> {
    while let Some(parent) = device.get(cl::CL_DEVICE_PARENT_DEVICE).filter(|it: &Device| it.0 != 0)
    {
        device = parent;
    }
    session.device(Runtime::OpenCl, device.0, false, || {
        (index(device).unwrap_or(0), device.text(cl::CL_DEVICE_NAME).unwrap_or_default())
    })
}

fn index(device: Device) -> Option<u32> {
    let own: Platform = device.get(cl::CL_DEVICE_PLATFORM)?;
    let earlier = platforms().into_iter().take_while(|&platform| platform != own);
    let before: usize = earlier.map(|platform| of(platform).len()).sum();
    Some((before + of(own).iter().position(|&it| it == device)?) as u32)
}

pub fn platforms() -> Vec<Platform> {
    listed(clGetPlatformIDs)
}

pub fn of(platform: Platform) -> Vec<Device> {
    listed(|room, out, count| clGetDeviceIDs(platform, cl::CL_DEVICE_TYPE_ALL, room, out, count))
}

fn listed<T: Plain>(list: impl Fn(u32, Out<T>, Out<u32>) -> Status) -> Vec<T> {
    let mut count = 0;
    list(0, Out::NULL, Out::of(&mut count));
    let mut items = vec![T::default(); count as usize];
    if count == 0 || list(count, Out::of_slice(&mut items), Out::NULL) != OK {
        items.clear();
    }
    items
}
