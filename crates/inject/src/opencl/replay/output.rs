//! Reads what a pass has left in memory.

use std::hash::Hasher;
use std::ops::Range;

use twox_hash::XxHash64;

use super::copies;
use super::quiet::{self, refused};
use super::{Prepared, svm};
use crate::engine::Declined;
use crate::opencl::api::{self, ImageOf, Query};
use crate::opencl::sequence::Sequence;
use crate::opencl::types::*;

const PIECE_BYTES: usize = 4 << 20;

/// Of all that the launch can write.
pub fn digest(Prepared { copies, svm, sequence, .. }: &mut Prepared) -> Result<u64, Declined> {
    let mut hasher = XxHash64::with_seed(0);
    for (extent, copy) in &copies.regions {
        for piece in pieces(extent.bytes.len()) {
            hasher.write(&read_buffer(sequence, copy.0, piece)?);
        }
    }
    for (_, copy) in &copies.images {
        hasher.write(&read_image(sequence, copy.0)?);
    }
    for allocation in svm.allocations() {
        for piece in pieces(allocation.size) {
            let (from, size) = (Address(allocation.start + piece.start), piece.len());
            hasher.write(&read(sequence, size, |it, to| svm::copy(it, from, to, size))?);
        }
    }
    Ok(hasher.finish())
}

fn pieces(size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..size).step_by(PIECE_BYTES).map(move |start| start..size.min(start + PIECE_BYTES))
}

pub fn read_buffer(
    sequence: &mut Sequence,
    buffer: Mem,
    bytes: Range<usize>,
) -> Result<Vec<u8>, Declined> {
    let (offset, size) = (bytes.start, bytes.len());
    read(sequence, size, |sequence, to| {
        sequence.then(|Command { queue, wait_count, waits, event }| {
            api::clEnqueueReadBuffer(queue, buffer, 0, offset, size, to, wait_count, waits, event)
        })
    })
}

fn read_image(sequence: &mut Sequence, image: Mem) -> Result<Vec<u8>, Declined> {
    let texel = ImageOf(image).get::<usize>(cl::CL_IMAGE_ELEMENT_SIZE);
    let (description, texel) =
        copies::describe(image).zip(texel).ok_or("an image cannot be queried")?;
    let whole = description.region();
    let (origin, region) = (In::of(&[0; 3]), In::of(&whole));
    read(sequence, texel * whole.iter().product::<usize>(), |sequence, to| {
        sequence.then(|Command { queue, wait_count: count, waits, event }| {
            api::clEnqueueReadImage(queue, image, 0, origin, region, 0, 0, to, count, waits, event)
        })
    })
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
