//! Launches a captured kernel on the simulator, with its memory at new addresses.

use std::io::Read;

use anyhow::{Context, Result};
use protocol::ascend::simulator::Capture;

use crate::ascend::in_pieces;
use crate::cann::Device;
use crate::config::{MAGICS, Mode};

/// `memory` holds the capture's regions, one after the other.
pub fn run(capture: &Capture, image: Vec<u8>, mut memory: impl Read) -> Result<()> {
    let device = Device::open(Mode::Simulator, 0)?;
    let mut moves = Moves(Vec::new());
    for &(start, size) in &capture.regions {
        moves.0.push((start, size, device.zeroed(size)?));
    }
    let regions = moves.0.clone();
    if let Some(address) = capture.ffts_address {
        moves.0.push((address, 1, device.ffts_address()?));
        moves.0.sort_unstable();
    }
    for (start, size, target) in regions {
        in_pieces(size, |offset, piece| {
            memory.read_exact(piece).context("the captured memory stops short")?;
            let (first, length) = (start + offset, piece.len() as u64);
            for &(from, to) in &capture.tables {
                let [from, to] = [from, to].map(|it| it.saturating_sub(first).min(length) as usize);
                moves.apply(&mut piece[from..to], 8);
            }
            device.write(target + offset, piece)
        })?;
    }

    let mut arguments = capture.arguments.clone();
    // Packed arguments need not align an address to 8.
    moves.apply(&mut arguments, 4);
    if !capture.placeholders.is_empty() {
        let copy = device.zeroed(arguments.len() as u64)?;
        for &[place, data] in &capture.placeholders {
            let word = arguments.get_mut(place as usize..).and_then(|rest| rest.first_chunk_mut());
            *word.context("a placeholder lies outside the arguments")? =
                (copy + u64::from(data)).to_ne_bytes();
        }
        device.write(copy, &arguments)?;
    }
    arguments.resize(arguments.len().next_multiple_of(8), 0);
    let words =
        Vec::from_iter(arguments.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)));
    let [(_, any), (_, vector), (_, cube)] = MAGICS;
    let magic = match (capture.has_cube_code, capture.has_vector_code) {
        (true, false) => cube,
        (false, true) => vector,
        _ => any,
    };
    device.run((magic, image.leak()), (&capture.kernel, None), capture.blocks, &words)
}

/// Each region's old start, size and new start, in rising order.
struct Moves(Vec<(u64, u64, u64)>);

impl Moves {
    /// To every word that points into a region, among those that start each `step` bytes.
    fn apply(&self, bytes: &mut [u8], step: usize) {
        let mut at = 0;
        while let Some(word) = bytes.get_mut(at..).and_then(|rest| rest.first_chunk_mut()) {
            let address = u64::from_ne_bytes(*word);
            let region = self.0[..self.0.partition_point(|&(start, ..)| start <= address)].last();
            let moved = region.filter(|&&(start, size, _)| address - start < size);
            moved
                .inspect(|&&(start, _, target)| *word = (target + (address - start)).to_ne_bytes());
            at += if moved.is_some() { word.len() } else { step };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_inside_a_region_move() {
        let moves = Moves(vec![(0x7000_0000_1000, 16, 0x500), (0x7000_0000_2000, 8, 0x900)]);
        let packed = |words: [u64; 3]| {
            [&7u32.to_ne_bytes()[..], words.map(u64::to_ne_bytes).as_flattened()].concat()
        };
        let mut bytes = packed([0x7000_0000_100f, 0x7000_0000_1010, 0x7000_0000_2000]);
        moves.apply(&mut bytes, 4);
        assert_eq!(bytes, packed([0x50f, 0x7000_0000_1010, 0x900]));
    }
}
