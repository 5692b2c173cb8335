//! Reads the memory that a launch can reach.

use std::ops::Range;

use protocol::probes::{ImageShape, Shape};

use super::quiet::{self, refused};
use super::{Prepared, copies, svm};
use crate::engine::Declined;
use crate::opencl::api::{self, ImageOf, Query};
use crate::opencl::sequence::Sequence;
use crate::opencl::types::*;

const PIECE_BYTES: usize = 4 << 20;

/// A private copy, or an SVM allocation.
#[derive(Clone, Copy)]
pub struct Reachable {
    pub shape: Shape,
    pub bytes: usize,
    copy: Mem,
}

/// Buffers, then images, then SVM.
pub fn reachable(Prepared { copies, svm, .. }: &Prepared) -> Result<Vec<Reachable>, Declined> {
    let buffers = copies.regions.iter();
    let buffers = buffers.map(|(it, copy)| Some((Shape::Buffer, it.bytes.len(), copy.0)));
    let images = copies.images.iter().map(|(_, copy)| {
        let (info, description) = (ImageOf(copy.0), copies::describe(copy.0)?);
        let ImageDescription { kind, width, height, depth, array_size, .. } = description;
        let (format, region) = (info.get(cl::CL_IMAGE_FORMAT)?, description.region());
        let shape = ImageShape { format, kind, sizes: [width, height, depth, array_size], region };
        let texel: usize = info.get(cl::CL_IMAGE_ELEMENT_SIZE)?;
        Some((Shape::Image(shape), texel * region.iter().product::<usize>(), copy.0))
    });
    let shared = svm.allocations().map(|it| Some((Shape::Svm(it.start), it.size, Mem(0))));
    let all = buffers.chain(images).chain(shared);
    let all = all.map(|it| it.map(|(shape, bytes, copy)| Reachable { shape, bytes, copy }));
    all.collect::<Option<_>>().ok_or("an image cannot be queried".into())
}

impl Reachable {
    /// An image is one piece.
    pub fn pieces(self) -> impl Iterator<Item = Range<usize>> {
        let step = if let Shape::Image(_) = self.shape { self.bytes.max(1) } else { PIECE_BYTES };
        (0..self.bytes).step_by(step).map(move |start| start..self.bytes.min(start + step))
    }

    pub fn read(self, sequence: &mut Sequence, piece: Range<usize>) -> Result<Vec<u8>, Declined> {
        let (copy, offset, size) = (self.copy, piece.start, piece.len());
        read(sequence, size, |sequence, to| match self.shape {
            Shape::Svm(start) => svm::copy(sequence, Address(start + offset), to, size),
            Shape::Buffer => sequence.then(|Command { queue, wait_count, waits, event }| {
                api::clEnqueueReadBuffer(queue, copy, 0, offset, size, to, wait_count, waits, event)
            }),
            Shape::Image(shape) => {
                sequence.then(|Command { queue, wait_count: n, waits, event }| {
                    let (origin, region) = (In::of(&[0; 3]), In::of(&shape.region));
                    api::clEnqueueReadImage(
                        queue, copy, 0, origin, region, 0, 0, to, n, waits, event,
                    )
                })
            }
        })
    }
}

/// `enqueue` copies `size` bytes to the host.
pub fn read(
    sequence: &mut Sequence,
    size: usize,
    enqueue: impl FnOnce(&mut Sequence, Address) -> Result<(), Status>,
) -> Result<Vec<u8>, Declined> {
    let mut bytes = vec![0; size];
    enqueue(sequence, Address(bytes.as_mut_ptr() as usize)).map_err(refused)?;
    if let Err(reason) = quiet::wait_for(sequence) {
        // The device may yet write there.
        bytes.leak();
        return Err(reason);
    }
    Ok(bytes)
}
