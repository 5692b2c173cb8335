//! A capture's folder. `docs/capture.md` describes it.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use protocol::bulk::{Block, read_block};
use protocol::capture::{Capture, Launch};
use protocol::probes::{Form, Memory};
use serde_json::json;
use walkdir::WalkDir;
use zstd::zstd_safe;

use crate::error::{Error, Result, cannot, damaged};
use crate::folder::folder_name;
use crate::run::children;

/// The version of the capture that this release writes.
pub const FORMAT: u32 = 1;
pub const FILE: &str = "launch.capture";
pub const CONFIG_FILE: &str = "config.json";

const FOLDER: &str = "captures";
const MAGIC: &[u8; 12] = b"kernscope-c\n";
const HEADER_BYTES: u64 = 16;
const LONGEST_FRAME_HEADER: u64 = 18;
const LEVEL: i32 = 1;
const MOST_DESCRIPTION_BYTES: u64 = 1 << 30;

/// Its folder is hidden until it is whole, and removed if it never is.
pub struct Writer {
    draft: PathBuf,
    folder: PathBuf,
    file: File,
    compressor: zstd::bulk::Compressor<'static>,
}

pub struct Reader {
    pub capture: Capture,
    path: PathBuf,
    file: File,
}

/// The folder of a run's captures.
pub fn folder(run: &Path) -> PathBuf {
    run.join(FOLDER)
}

/// The folder of a profile's capture, relative to the run, if it has one.
pub(crate) fn of_profile(run: &Path, profile: u32, kernel: &str) -> Option<PathBuf> {
    Some(place(Path::new(""), profile, kernel)).filter(|it| run.join(it).exists())
}

fn place(run: &Path, profile: u32, kernel: &str) -> PathBuf {
    folder(run).join(format!("{profile}-{:.100}", folder_name(kernel)))
}

/// A new file that only its owner can read.
pub fn private_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

pub fn private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

impl Writer {
    pub fn create(run: &Path, profile: u32, kernel: &str) -> Result<Self> {
        let draft = folder(run).join(format!(".{profile}"));
        let create = || {
            private_folder(&draft)?;
            let (mut file, mut compressor) =
                (private_file(&draft.join(FILE))?, zstd::bulk::Compressor::new(LEVEL)?);
            compressor.include_checksum(true)?;
            file.write_all(&[&MAGIC[..], &FORMAT.to_le_bytes()].concat())?;
            Ok(Self { draft: draft.clone(), folder: place(run, profile, kernel), file, compressor })
        };
        create().map_err(cannot("create", &draft))
    }

    pub fn add(&mut self, bytes: &[u8]) -> Result<Block> {
        let mut add = || {
            let (start, frame) = (self.file.stream_position()?, self.compressor.compress(bytes)?);
            self.file.write_all(&frame).map(|()| start..start + frame.len() as u64)
        };
        add().map_err(cannot("write", &self.folder))
    }

    pub fn finish(mut self, capture: &Capture) -> Result<()> {
        let description = self.add(&serde_json::to_vec(capture).expect("it is plain data"))?;
        let mut finish = || {
            self.file.write_all(&description.start.to_le_bytes())?;
            for (name, bytes) in side_files(&capture.launch) {
                private_file(&self.draft.join(name))?.write_all(&bytes)?;
            }
            fs::rename(&self.draft, &self.folder)
        };
        finish().map_err(cannot("write", &self.folder))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.draft);
    }
}

/// Copies for the user to edit.
fn side_files(launch: &Launch) -> Vec<(&'static str, Vec<u8>)> {
    match launch {
        Launch::OpenCl(it) => match &it.launch.units[..] {
            [unit] if unit.form == Form::Source => vec![("kernel.cl", unit.code.to_vec())],
            _ => Vec::new(),
        },
        Launch::Ascend(it) => {
            let config = json!({
                "mode": "onboard", "kernel_name": it.kernel, "kernel_path": "kernel.o",
                "magic": it.magic(), "blockdim": it.blocks, "device_id": 0, "capture": FILE,
            });
            vec![("kernel.o", it.binary.to_vec()), (CONFIG_FILE, format!("{config:#}\n").into())]
        }
    }
}

impl Reader {
    /// `path` is a capture's file or folder, a run with one capture, or a parent of such runs.
    pub fn find(path: &Path) -> Result<PathBuf> {
        if !path.is_dir() {
            return Ok(path.into());
        }
        let is_run = |it: &PathBuf| it.join(crate::MANIFEST_FILE).exists();
        let run = match !is_run(&path.into()) && children(path)?.iter().any(is_run) {
            true => crate::run::newest(path)?,
            false => path.into(),
        };
        let entries = WalkDir::new(&run).max_depth(4).sort_by_file_name().into_iter();
        let entries = entries.filter_entry(|it| {
            it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".")
        });
        let mut files: Vec<_> =
            entries.flatten().map(|it| it.into_path()).filter(|it| it.ends_with(FILE)).collect();
        let cause = match &files[..] {
            [_] => return Ok(files.remove(0)),
            [] => "it holds no capture; `profile --capture` makes one".into(),
            [first, ..] => {
                let example = first.parent().unwrap_or(first).display();
                format!("it holds {} captures; name one, such as {example}", files.len())
            }
        };
        Err(Error::Capture { path: run, cause })
    }

    /// Each block is checked as it is read.
    pub fn open(path: &Path) -> Result<Self> {
        let file = crate::file::open(path).map_err(cannot("read", path))?;
        let refused = |cause: String| Err(Error::Capture { path: path.into(), cause });
        let (mut magic, mut format) = ([0; MAGIC.len()], [0; 4]);
        if (&file).read_exact(&mut magic).is_err() || magic != *MAGIC {
            return refused("it is not a capture, or its start is damaged".into());
        }
        (&file).read_exact(&mut format).map_err(|cause| damaged(path, cause))?;
        match u32::from_le_bytes(format) {
            FORMAT => {}
            found => {
                return refused(format!(
                    "it has format {found}, and this kernscope reads format {FORMAT}"
                ));
            }
        }
        let describe = || {
            let (end, mut start) = (file.metadata()?.len() - 8, [0; 8]);
            file.read_exact_at(&mut start, end)?;
            let text = frame(&file, &(u64::from_le_bytes(start)..end), MOST_DESCRIPTION_BYTES)?;
            let capture: Capture = serde_json::from_slice(&text)?;
            let is_sound = capture.memories.iter().all(is_covered);
            is_sound.then_some(capture).ok_or(io::Error::other("its pieces do not add up"))
        };
        let capture = describe().map_err(|cause| damaged(path, cause))?;
        Ok(Self { capture, path: path.into(), file })
    }

    /// The piece of a memory at that place among its pieces, before or after the launch.
    pub fn piece(&self, memory: &Memory, index: usize, block: &Block) -> Result<Vec<u8>> {
        let size = memory.bytes_of(index).len();
        match frame(&self.file, block, size as u64).map_err(|cause| damaged(&self.path, cause))? {
            bytes if bytes.len() == size => Ok(bytes),
            _ => Err(damaged(&self.path, "a piece of its memory has the wrong size")),
        }
    }
}

fn is_covered(memory: &Memory) -> bool {
    memory.pieces.first().map_or(memory.bytes, |it| it.offset) == 0
        && (0..memory.pieces.len()).all(|index| !memory.bytes_of(index).is_empty())
}

fn frame(file: &File, block: &Block, most_bytes: u64) -> io::Result<Vec<u8>> {
    if block.start < HEADER_BYTES || block.is_empty() || block.end > file.metadata()?.len() {
        return Err(io::Error::other("it is cut short, or its end is overwritten"));
    }
    let head = read_block(file, &(block.start..block.end.min(block.start + LONGEST_FRAME_HEADER)))?;
    let size = zstd_safe::get_frame_content_size(&head).ok().flatten().filter(|&size| {
        size <= most_bytes
            && block.end - block.start <= zstd_safe::compress_bound(size as usize) as u64
    });
    let size = size.ok_or(io::Error::other(format!("no block starts at byte {}", block.start)))?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize)?;
    zstd::bulk::Decompressor::new()?.decompress_to_buffer(&read_block(file, block)?, &mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use protocol::capture::Ascend;
    use protocol::probes::{Piece, Shape};

    use super::*;

    fn read_all(file: &Path) -> Result<(String, Vec<u8>)> {
        let reader = Reader::open(file)?;
        let memory = &reader.capture.memories[0];
        let bytes = reader.piece(memory, 0, &memory.pieces[0].before)?;
        Ok((serde_json::to_string(&reader.capture).unwrap(), bytes))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn damage_is_refused_or_changes_nothing(
            bytes in prop::collection::vec(0..4u8, 1..900),
            at: prop::sample::Index,
            bit in 0..8u8,
        ) {
            let run = tempfile::tempdir().unwrap();
            let mut writer = Writer::create(run.path(), 1, "k").unwrap();
            let before = writer.add(&bytes).unwrap();
            let pieces = vec![Piece { offset: 0, after: before.clone(), before }];
            let memories = vec![Memory { shape: Shape::Address(64), bytes: bytes.len(), pieces }];
            writer.finish(&Capture { launch: Launch::Ascend(Ascend::default()), memories }).unwrap();
            let file = Reader::find(run.path()).unwrap();
            let (whole, mut stored) = (read_all(&file).unwrap(), fs::read(&file).unwrap());
            prop_assert_eq!(&whole.1, &bytes);

            let at = at.index(stored.len());
            fs::write(&file, &stored[..at]).unwrap();
            prop_assert!(read_all(&file).is_err());
            stored[at] ^= 1u8 << bit;
            fs::write(&file, &stored).unwrap();
            prop_assert!(read_all(&file).ok().is_none_or(|it| it == whole));
        }
    }
}
