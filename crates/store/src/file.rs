//! Reads files within limits, and replaces them atomically.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Result, cannot, damaged};
use crate::folder::random_letters;

/// In MiB.
const LARGEST_INPUT: u64 = 16;
const LARGEST_STORED: u64 = 1024;

/// The text of a file that a user wrote, in UTF-8, or in UTF-16 with a byte order mark. It may be a pipe.
pub fn read_input(path: &Path) -> io::Result<String> {
    decode(read_within(File::open(path)?, LARGEST_INPUT)?)
}

/// A pipe or a device in the place of a stored file would never end, so it is refused.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    file.metadata()?.is_file().then_some(file).ok_or_else(|| io::Error::other("it is not a file"))
}

pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_within(open(path)?, LARGEST_STORED)
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = read(path).and_then(decode).map_err(cannot("read", path))?;
    serde_json::from_str(&text).map_err(|cause| damaged(path, cause))
}

fn read_within(file: File, mebibytes: u64) -> io::Result<Vec<u8>> {
    let (most, stated, mut bytes) = (mebibytes << 20, file.metadata()?.len(), Vec::new());
    let is_within = stated <= most && {
        bytes.try_reserve_exact(stated as usize)?;
        file.take(most + 1).read_to_end(&mut bytes)? as u64 <= most
    };
    is_within
        .then_some(bytes)
        .ok_or_else(|| io::Error::other(format!("it is larger than {mebibytes} MiB")))
}

fn decode(bytes: Vec<u8>) -> io::Result<String> {
    let text = match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, mark)) => encoding
            .decode_without_bom_handling_and_without_replacement(&bytes[mark..])
            .map(Into::into),
        None => String::from_utf8(bytes).ok(),
    };
    text.ok_or_else(|| io::Error::other("it is not UTF-8"))
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(
        path,
        (serde_json::to_string_pretty(value).expect("it is plain data") + "\n").as_bytes(),
    )
}

pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    // Several ranks may write one file at once.
    let draft = path.with_extension(format!("{}.draft", random_letters()));
    fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path)).map_err(|cause| {
        let _ = fs::remove_file(&draft);
        cannot("write", path)(cause)
    })
}
