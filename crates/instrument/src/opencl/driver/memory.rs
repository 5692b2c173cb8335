//! Allocates device memory, and copies to and from it.

use std::ops::Range;

use anyhow::{Result, ensure};
use opencl_sys as cl;
use protocol::probes::ImageShape;

use super::{Driver, Handle, Sizes, Status, check, made};
use crate::foreign::call;

/// An allocation, whose size bounds every copy.
#[derive(Clone, Copy)]
pub struct Allocation {
    /// For SVM, its address.
    pub handle: Handle,
    place: Place,
    pub bytes: usize,
}

#[derive(Clone, Copy)]
enum Place {
    Buffer,
    Image([usize; 3]),
    Svm,
}

impl Driver {
    pub fn buffer(&self, bytes: usize) -> Result<Allocation> {
        // SAFETY: see `Driver`.
        let handle = made("a buffer", |status| unsafe {
            Ok(
                call!(self.library, clCreateBuffer(self.context => Handle, 0 => u64, bytes => usize, 0 => usize, status => Status) -> Handle),
            )
        })?;
        Ok(Allocation { handle, place: Place::Buffer, bytes })
    }

    pub fn part_of(&self, buffer: Allocation, bytes: &Range<usize>) -> Result<Handle> {
        // SAFETY: see `Driver`.
        made("a sub-buffer", |status| unsafe {
            Ok(
                call!(self.library, clCreateSubBuffer(buffer.handle => Handle, 0 => u64, cl::CL_BUFFER_CREATE_TYPE_REGION => u32,
                [bytes.start, bytes.len()].as_ptr() => Sizes, status => Status) -> Handle),
            )
        })
    }

    /// `bytes` is what its shape comes to.
    pub fn image(&self, shape: &ImageShape, bytes: usize) -> Result<Allocation> {
        let description = [&[shape.kind as usize][..], &shape.sizes, &[0; 4]].concat();
        // SAFETY: see `Driver`. Those words are a `cl_image_desc`.
        let handle = made("an image", |status| unsafe {
            Ok(
                call!(self.library, clCreateImage(self.context => Handle, 0 => u64, shape.format.as_ptr() => *const u32,
                description.as_ptr() => Sizes, 0 => usize, status => Status) -> Handle),
            )
        })?;
        Ok(Allocation { handle, place: Place::Image(shape.region), bytes })
    }

    pub fn svm(&self, bytes: usize) -> Result<Allocation> {
        // SAFETY: see `Driver`.
        let handle = unsafe {
            call!(self.library, clSVMAlloc(self.context => Handle, cl::CL_MEM_READ_WRITE => u64, bytes => usize, 0 => u32) -> Handle)
        };
        ensure!(!handle.0.is_null(), "there is no room for {bytes} bytes of SVM");
        Ok(Allocation { handle, place: Place::Svm, bytes })
    }

    /// An image is written whole, and read whole.
    pub fn write(&self, to: Allocation, offset: usize, bytes: &[u8]) -> Result<()> {
        self.copy(to, offset..offset + bytes.len(), bytes.as_ptr().cast_mut(), true)
    }

    pub fn read(&self, from: Allocation, bytes: Range<usize>) -> Result<Vec<u8>> {
        let mut read = vec![0; bytes.len()];
        self.copy(from, bytes, read.as_mut_ptr(), false).map(|()| read)
    }

    fn copy(
        &self,
        memory: Allocation,
        bytes: Range<usize>,
        host: *mut u8,
        is_write: bool,
    ) -> Result<()> {
        let is_image = matches!(memory.place, Place::Image(_));
        ensure!(
            bytes.end <= memory.bytes && (!is_image || bytes.len() == memory.bytes),
            "a copy does not fit"
        );
        let Self { library, queue, .. } = *self;
        let name = format!(
            "clEnqueue{}{}",
            if is_write { "Write" } else { "Read" },
            if is_image { "Image" } else { "Buffer" }
        );
        // SAFETY: see `Driver`. Reads and writes have the same signature, and the bounds hold.
        check("a copy", unsafe {
            match memory.place {
                Place::Buffer => {
                    call!(library, [name.as_str()](queue => Handle, memory.handle => Handle, 1 => u32,
                    bytes.start => usize, bytes.len() => usize, host => *mut u8, 0 => u32, 0 => usize, 0 => usize) -> i32)
                }
                Place::Image(region) => {
                    call!(library, [name.as_str()](queue => Handle, memory.handle => Handle, 1 => u32,
                    [0; 3].as_ptr() => Sizes, region.as_ptr() => Sizes, 0 => usize, 0 => usize, host => *mut u8,
                    0 => u32, 0 => usize, 0 => usize) -> i32)
                }
                Place::Svm => {
                    let device = memory.handle.0.cast::<u8>().wrapping_add(bytes.start);
                    let (to, from) = if is_write { (device, host) } else { (host, device) };
                    call!(library, clEnqueueSVMMemcpy(queue => Handle, 1 => u32, to => *mut u8, from => *mut u8,
                        bytes.len() => usize, 0 => u32, 0 => usize, 0 => usize) -> i32)
                }
            }
        })
    }

    pub fn zero(&self, buffer: Allocation) -> Result<()> {
        // SAFETY: see `Driver`. The pattern is copied before the call returns.
        check("a fill", unsafe {
            call!(self.library, clEnqueueFillBuffer(self.queue => Handle, buffer.handle => Handle, [0; 64].as_ptr() => *const u8,
                64 => usize, 0 => usize, buffer.bytes => usize, 0 => u32, 0 => usize, 0 => usize) -> i32)
        })
    }
}
