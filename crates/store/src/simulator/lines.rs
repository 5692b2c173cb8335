//! Reads a log of any size, line by line.

use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Result, cannot};

/// The rest of a longer line is left out.
const LINE_BYTES: usize = 64 << 10;

/// Gives each line that is not blank, without the white space around it, and its number from 1.
pub fn for_each_line(
    file: &Path,
    mut each: impl FnMut(&[u8], u64) -> ControlFlow<()>,
) -> Result<()> {
    let opened = crate::file::open(file).map_err(cannot("read", file))?;
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(opened);
    split(text, |line, number| match line.trim_ascii() {
        [] => ControlFlow::Continue(()),
        line => each(line, number),
    })
    .map_err(cannot("read", file))
}

fn split(
    text: impl Read,
    mut each: impl FnMut(&[u8], u64) -> ControlFlow<()>,
) -> std::io::Result<()> {
    let mut text = BufReader::with_capacity(LINE_BYTES, text);
    let (mut begun, mut number) = (Vec::new(), 1);
    loop {
        let block = text.fill_buf()?;
        if block.is_empty() {
            let _ = each(&begun, number);
            return Ok(());
        }
        // A file that was emptied under its writer starts with a hole.
        let mut start = block.iter().take_while(|&&byte| byte == 0).count();
        let keep = |begun: &mut Vec<u8>, more: &[u8]| {
            begun.extend_from_slice(&more[..more.len().min(LINE_BYTES - begun.len())]);
        };
        for end in memchr::memchr_iter(b'\n', block) {
            let mut line = &block[start..end];
            if !begun.is_empty() {
                keep(&mut begun, line);
                line = &begun;
            }
            if each(line, number).is_break() {
                return Ok(());
            }
            begun.clear();
            (start, number) = (end + 1, number + 1);
        }
        keep(&mut begun, &block[start..]);
        let length = block.len();
        text.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn read(bytes: &[u8]) -> Vec<(Vec<u8>, u64)> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let mut lines = Vec::new();
        let collect = |line: &[u8], number| {
            lines.push((line.to_vec(), number));
            ControlFlow::Continue(())
        };
        for_each_line(file.path(), collect).unwrap();
        lines
    }

    #[test]
    fn every_way_of_saving_reads_alike() {
        let utf16: Vec<_> =
            "\u{feff}a\r\n\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let holed = [vec![0; 3 * LINE_BYTES + 5], b"a\n\nb\n".into()].concat();
        for saved in [&b"a\n\nb\n"[..], b"\xef\xbb\xbfa\r\n \r\nb\r\n", &utf16, &holed] {
            assert_eq!(read(saved), [(b"a".into(), 1), (b"b".into(), 3)]);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 16, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn lines_survive_the_edges_of_blocks(lengths in vec(1..2 * LINE_BYTES, 1..8)) {
            let lines: Vec<_> = lengths.iter().zip(b'a'..).map(|(&n, byte)| vec![byte; n]).collect();
            let kept = lines.iter().map(|line| line[..line.len().min(LINE_BYTES)].to_vec());
            prop_assert!(read(&lines.join(&b'\n')).into_iter().eq(kept.zip(1..)));
        }
    }
}
