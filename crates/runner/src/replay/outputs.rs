//! Splits a capture's memory among the launch's arguments, and compares each part.

use std::ops::Range;

use analysis::agreement::Element;
use analysis::replay::Output;
use anyhow::{Result, ensure};
use protocol::probes::Memory;

use super::Rules;

/// An argument that refers to memory.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub argument: u32,
    pub memory: usize,
    pub offset: usize,
    /// If the kernel's code tells.
    pub element: Option<Element>,
}

/// Each with its memory and its bytes.
#[derive(Clone)]
pub struct Outputs(Vec<(usize, Range<usize>, Output)>);

/// An argument's bytes end where those of the next begin.
pub fn extent(pointer: &Pointer, all: &[Pointer], memories: &[Memory]) -> Range<usize> {
    let later = all.iter().filter(|it| it.memory == pointer.memory && it.offset > pointer.offset);
    pointer.offset..later.map(|it| it.offset).fold(memories[pointer.memory].bytes, usize::min)
}

impl Outputs {
    pub fn of(pointers: Vec<Pointer>, memories: &[Memory], rules: &Rules) -> Result<Self> {
        for &named in rules.elements.iter().filter_map(|it| it.0.as_ref()).chain(&rules.ignored) {
            ensure!(
                pointers.iter().any(|it| it.argument == named),
                "argument {named} is no buffer"
            );
        }
        let output = |argument: Option<u32>, known: Option<Element>| {
            let stated = |of| rules.elements.iter().rfind(|it| it.0 == of).map(|it| it.1);
            let element = stated(argument).or(known).or(stated(None));
            let tolerance = match element {
                None | Some(Element::Byte) => 0.0,
                Some(float) => rules.tolerance.unwrap_or(float.tolerance()),
            };
            Output { argument, element, tolerance, ..Output::default() }
        };
        let mut parts = Vec::new();
        for (index, memory) in memories.iter().enumerate() {
            let mut own = Vec::from_iter(pointers.iter().filter(|it| it.memory == index));
            own.sort_by_key(|it| it.offset);
            let first = own.first().map_or(memory.bytes, |it| it.offset);
            parts.extend((first > 0).then(|| (index, 0..first, output(None, None))));
            for same in own.chunk_by(|a, b| a.offset == b.offset) {
                if same.iter().all(|it| !rules.ignored.contains(&it.argument)) {
                    let is_stated = |it: &&&Pointer| {
                        rules.elements.iter().any(|rule| rule.0 == Some(it.argument))
                    };
                    let pointer = same.iter().find(is_stated).unwrap_or(&same[0]);
                    let bytes = extent(pointer, &pointers, memories);
                    parts.push((index, bytes, output(Some(pointer.argument), pointer.element)));
                }
            }
        }
        parts.iter_mut().for_each(|(_, bytes, output)| output.bytes = bytes.len() as u64);
        Ok(Self(parts))
    }

    /// For a piece: its input, its expected output, and what was found.
    pub fn add(&mut self, memory: usize, offset: usize, piece: [&[u8]; 3]) {
        for (_, bytes, output) in self.0.iter_mut().filter(|it| it.0 == memory) {
            let (start, end) = (bytes.start.max(offset), bytes.end.min(offset + piece[0].len()));
            if start < end {
                let [input, expected, found] = piece.map(|it| &it[start - offset..end - offset]);
                output.is_written |= input != expected;
                let (element, at) = (output.element.unwrap_or(Element::Byte), start - bytes.start);
                output.disagreement.add(element, output.tolerance, at as u64, [expected, found]);
            }
        }
    }

    /// Leaves out the inputs that stayed as they were.
    pub fn finish(self) -> Vec<Output> {
        let all = self.0.into_iter().map(|it| it.2);
        let mut all =
            Vec::from_iter(all.filter(|it| it.is_written || it.disagreement.differing > 0));
        all.sort_by_key(|it| it.argument.unwrap_or(u32::MAX));
        all
    }
}
