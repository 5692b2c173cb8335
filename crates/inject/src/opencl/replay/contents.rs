//! Reads the memory that a launch can reach.

use std::ops::Range;

use protocol::probes::{ImageShape, Shape};

use super::quiet::{self, refused};
use super::{Prepared, copies, svm};
use crate::engine::Declined;
use crate::opencl::api::{self, ImageOf, Owned, Query};
use crate::opencl::sequence::Sequence;
use crate::opencl::types::*;

/// A buffer, an image, or an SVM allocation.
#[derive(Clone, Copy)]
pub struct Reachable {
    pub shape: Shape,
    pub bytes: usize,
    object: Mem,
}

/// The private copies of buffers, then those of images, then SVM.
pub fn reachable(Prepared { copies, svm, .. }: &Prepared) -> Result<Vec<Reachable>, Declined> {
    let buffers = copies.regions.iter();
    let buffers = buffers.map(|(it, copy)| Some(Reachable::buffer(copy.0, it.bytes.len())));
    let images = copies.images.iter().map(|(_, copy)| Reachable::image(copy.0));
    let shared = svm.allocations().map(|it| Some(Reachable::svm(it.start, it.size)));
    let all = buffers.chain(images).chain(shared);
    all.collect::<Option<_>>().ok_or("an image cannot be queried".into())
}

impl Reachable {
    pub fn buffer(object: Mem, bytes: usize) -> Self {
        Self { shape: Shape::Buffer, bytes, object }
    }

    pub fn svm(start: usize, bytes: usize) -> Self {
        Self { shape: Shape::Address(start), bytes, object: Mem(0) }
    }

    pub fn image(object: Mem) -> Option<Self> {
        let (info, description) = (ImageOf(object), copies::describe(object)?);
        let ImageDescription { kind, width, height, depth, array_size, .. } = description;
        let (format, region) = (info.get(cl::CL_IMAGE_FORMAT)?, description.region());
        let shape = ImageShape { format, kind, sizes: [width, height, depth, array_size], region };
        let bytes =
            info.get::<usize>(cl::CL_IMAGE_ELEMENT_SIZE)? * region.iter().product::<usize>();
        Some(Self { shape: Shape::Image(shape), bytes, object })
    }

    /// An image is one piece.
    pub fn read_into(
        self,
        sequence: &mut Sequence,
        piece: Range<usize>,
        into: &mut Vec<u8>,
    ) -> Result<(), Declined> {
        let (from, offset, size) = (self.object, piece.start, piece.len());
        read(sequence, size, into, |sequence, to| match self.shape {
            Shape::Address(start) => svm::copy(sequence, Address(start + offset), to, size),
            Shape::Buffer => sequence.then(|Command { queue, wait_count, waits, event }| {
                api::clEnqueueReadBuffer(queue, from, 0, offset, size, to, wait_count, waits, event)
            }),
            Shape::Image(shape) => {
                sequence.then(|Command { queue, wait_count: n, waits, event }| {
                    let (origin, region) = (In::of(&[0; 3]), In::of(&shape.region));
                    api::clEnqueueReadImage(
                        queue, from, 0, origin, region, 0, 0, to, n, waits, event,
                    )
                })
            }
        })
    }
}

/// Copies a piece of an object that the host may not read into a buffer that it may.
pub fn stage(
    context: Context,
    sequence: &mut Sequence,
    Reachable { shape, object, .. }: Reachable,
    piece: Range<usize>,
) -> Result<Owned<Mem>, Declined> {
    let (offset, size) = (piece.start, piece.len());
    let stage = copies::create(|it| api::clCreateBuffer(context, 0, size, Address(0), it))?;
    let copy = |Command { queue, wait_count: n, waits, event }: Command| match shape {
        Shape::Image(shape) => {
            let (origin, region) = (In::of(&[0; 3]), In::of(&shape.region));
            api::clEnqueueCopyImageToBuffer(
                queue, object, stage.0, origin, region, 0, n, waits, event,
            )
        }
        _ => api::clEnqueueCopyBuffer(queue, object, stage.0, offset, 0, size, n, waits, event),
    };
    sequence.then(copy).map_err(refused).map(|()| stage)
}

/// `enqueue` copies `size` bytes to the host.
pub fn read(
    sequence: &mut Sequence,
    size: usize,
    into: &mut Vec<u8>,
    enqueue: impl FnOnce(&mut Sequence, Address) -> Result<(), Status>,
) -> Result<(), Declined> {
    into.resize(size, 0);
    enqueue(sequence, Address(into.as_mut_ptr() as usize)).map_err(refused)?;
    // The device may yet write there.
    quiet::wait_for(sequence).inspect_err(|_| std::mem::forget(std::mem::take(into)))
}
