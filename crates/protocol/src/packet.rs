//! Requests, replies and their framing: version, length, then bincode.

use std::io::{self, Read};
use std::path::PathBuf;

use bincode::config::standard;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::VERSION;
use crate::ascend;
use crate::rank::Rank;
use crate::settings::{ProfileSettings, Settings};

/// It holds a kernel's ELF, and a dozen counter passes over the most blocks that it can have.
const MAX_PACKET_BYTES: usize = 1 << 30;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// A process starts recording. The reply carries its arena's descriptor.
    Hello {
        program: Vec<u8>,
        rank: Option<Rank>,
    },
    /// A process opens the device of this index, for the first time or after closing it.
    OpenDevice {
        device: u32,
    },
    /// Comes with a [`Job`](crate::probes::Job), and the reply with its answer.
    Probe,
    /// The same with a [`Keep`](crate::keep::Keep).
    Keep,
    /// A launch was selected, and its collection starts.
    OutputPath {
        part: u32,
        device: u32,
        kernel: Vec<u8>,
    },
    /// The collection of a launch is over. No measurement: the runtime refused the launch.
    Collected {
        profile: u32,
        measurement: Option<Box<Measurement>>,
    },
    /// The arena says that profiles were asked for.
    RequestedProfiles,
    /// The last launch wanted on a device has finished.
    DeviceFinished {
        part: u32,
        device: u32,
    },
    Simulator {
        part: u32,
        step: ascend::simulator::Step,
    },
    /// Follows any other, whose reply the process no longer waits for.
    GaveUp,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Welcome {
        part: u32,
        settings: Settings,
    },
    /// `profile` names the launch from here on. `folder` is relative to the run.
    OutputPath {
        profile: u32,
        folder: PathBuf,
    },
    Device {
        collects: bool,
    },
    Profile(Box<ProfileSettings>),
    Done,
    Refused,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// The device's duration of each measured pass.
    pub samples_ns: Vec<u64>,
    /// Why the launch was not replayed.
    pub reason: Option<String>,
    /// Hardware counters, by the runtime's own names.
    pub counters: Vec<(String, f64)>,
    /// What else the user should know, such as why counters are missing.
    pub notes: Vec<String>,
    pub ascend: Option<ascend::Collected>,
}

pub fn encode(packet: &impl Serialize) -> io::Result<Vec<u8>> {
    let body = bincode::serde::encode_to_vec(packet, standard()).map_err(io::Error::other)?;
    check_size(body.len())?;
    Ok([&VERSION.to_le_bytes()[..], &(body.len() as u32).to_le_bytes(), &body].concat())
}

pub fn decode<T: DeserializeOwned>(mut source: impl Read) -> io::Result<T> {
    let mut word = || {
        let mut bytes = [0; 4];
        source.read_exact(&mut bytes).map(|()| u32::from_le_bytes(bytes))
    };
    let (version, length) = (word()?, word()? as usize);
    if version != VERSION {
        return Err(io::Error::other(format!("it speaks protocol {version}, not {VERSION}")));
    }
    check_size(length)?;
    // This grows with what arrives, and not with what was announced.
    let mut body = Vec::new();
    if source.take(length as u64).read_to_end(&mut body)? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    decode_value(&mut &body[..], length as u64)
}

pub(crate) fn encode_bulk(value: &impl Serialize, out: &mut impl io::Write) -> io::Result<()> {
    bincode::serde::encode_into_std_write(value, out, standard()).map_err(io::Error::other)?;
    Ok(())
}

/// bincode allocates whatever a string's length says, up to a limit that must be a constant. That
/// counts decoded bytes, and a one-byte varint may decode to eight.
pub(crate) fn decode_value<T: DeserializeOwned>(
    source: &mut impl Read,
    bytes: u64,
) -> io::Result<T> {
    use bincode::serde::decode_from_std_read as decode;
    let decoded = if bytes <= 16 << 20 {
        decode(source, standard().with_limit::<{ 128 << 20 }>())
    } else {
        decode(source, standard().with_limit::<{ 16 << 30 }>())
    };
    decoded.map_err(io::Error::other)
}

fn check_size(length: usize) -> io::Result<()> {
    if length > MAX_PACKET_BYTES {
        return Err(io::Error::other(format!("a packet of {length} bytes is past the limit")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn another_version_and_a_huge_length_are_named() {
        let error = |bytes: [u32; 2]| {
            decode::<Request>(bytes.map(u32::to_le_bytes).as_flattened()).unwrap_err().to_string()
        };
        assert!(error([999, 0]).contains("protocol 999"));
        assert!(error([VERSION, u32::MAX]).contains("past the limit"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whole_packets_round_trip_and_cut_ones_fail(part: u32, device: u32, kernel: Vec<u8>, cut: prop::sample::Index) {
            let request = Request::OutputPath { part, device, kernel };
            let bytes = encode(&request).unwrap();
            prop_assert_eq!(decode::<Request>(&bytes[..]).unwrap(), request);
            prop_assert!(decode::<Request>(&bytes[..cut.index(bytes.len())]).is_err());
        }
    }
}
