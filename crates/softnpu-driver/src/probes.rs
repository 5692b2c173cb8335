//! Stands in for the probes of an instrumented kernel, by playing a script.
//!
//! A marker's name may be followed by a second string: the offset of the probes' buffer among the
//! arguments, a blank, and a file. Each line of that is `buffer OFFSET HEX` or `channel INDEX HEX`.

use std::fs;

use crate::bus::Address;
use crate::device::Device;

/// The 950 has so many instruction channels, from this id on.
pub const CHANNELS: usize = 18;
pub const FIRST_CHANNEL: u32 = 11;
pub const RECORD_SIZE: usize = 4;

pub fn play(device: &Device, annex: &str, arguments: Address) {
    let Some((offset, file)) = annex.split_once(' ') else { return };
    let buffer = arguments.get::<Address>(offset.parse().expect("the offset is a number"));
    for line in fs::read_to_string(file).expect("the script is readable").lines() {
        let [target, place, hex] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("bad line: {line}")
        };
        let byte =
            |at| u8::from_str_radix(&hex[at..at + 2], 16).expect("the bytes are hexadecimal");
        let bytes: Vec<_> = (0..hex.len()).step_by(2).map(byte).collect();
        let place: usize = place.parse().expect("the place is a number");
        match target {
            "buffer" => buffer.at(place).set_bytes(&bytes),
            _ => device.instructions[place]
                .record(|(), to| bytes.chunks(RECORD_SIZE).for_each(|it| to.push(it))),
        }
    }
}
