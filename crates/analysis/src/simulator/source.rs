//! From an address to its source lines, by the kernel's DWARF.

use std::fmt;
use std::sync::{Arc, Mutex};

use addr2line::Context;
use foldhash::HashMap;
use gimli::{Dwarf, EndianArcSlice, LittleEndian};
use object::{Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget};

/// In the path of every header that comes with CANN.
const TOOLKIT: &str = "ascend-toolkit";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    pub file: Arc<str>,
    pub number: u32,
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.number)
    }
}

/// An instruction's line, and then those of the calls that it was inlined through.
#[derive(Clone, Debug, Default)]
pub struct Stack(pub Arc<[Line]>);

impl Stack {
    /// Without the lines of CANN's headers.
    pub fn own_lines(&self) -> impl Iterator<Item = &Line> {
        self.0.iter().filter(|line| !line.file.contains(TOOLKIT))
    }

    /// The innermost line of the user's own, if there is one.
    pub fn home(&self) -> Option<&Line> {
        self.own_lines().next().or(self.0.first())
    }
}

/// Cores share it, since they mostly run the same code.
pub(super) struct SourceMap(Mutex<(Context<Section>, HashMap<u64, Stack>)>);

type Section = EndianArcSlice<LittleEndian>;

impl SourceMap {
    pub fn of(binary: &[u8]) -> Result<Self, String> {
        let file =
            object::File::parse(binary).map_err(|cause| format!("it is no ELF file ({cause})"))?;
        if file.section_by_name(".debug_line").is_none() {
            return Err("it was compiled without -g".into());
        }
        let dwarf = Dwarf::load(|id| Ok(Section::new(section(&file, id)?.into(), LittleEndian)));
        let dwarf = dwarf.map_err(|cause: object::Error| {
            format!("its debug sections cannot be read ({cause})")
        })?;
        let context = Context::from_dwarf(dwarf)
            .map_err(|cause| format!("its DWARF is damaged ({cause})"))?;
        Ok(Self(Mutex::new((context, HashMap::default()))))
    }

    /// Empty where the DWARF says nothing.
    pub fn stack(&self, offset: u64) -> Stack {
        let (context, known) = &mut *self.0.lock().expect("no lookup panics");
        let look_up = || {
            let mut frames = context.find_frames(offset).skip_all_loads().ok();
            let mut lines = Vec::new();
            while let Some(frame) = frames.as_mut().and_then(|frames| frames.next().ok()?) {
                let line = frame
                    .location
                    .and_then(|it| Some(Line { file: it.file?.into(), number: it.line? }));
                lines.extend(line.filter(|line| !lines.contains(line)));
            }
            Stack(lines.into())
        };
        known.entry(offset).or_insert_with(look_up).clone()
    }
}

/// With the relocations of an object that has not been linked.
fn section(file: &object::File, id: gimli::SectionId) -> object::Result<Vec<u8>> {
    let Some(section) = file.section_by_name(id.name()) else { return Ok(Vec::new()) };
    let mut bytes = section.uncompressed_data()?.into_owned();
    for (offset, relocation) in section.relocations() {
        let (RelocationKind::Absolute, RelocationTarget::Symbol(symbol)) =
            (relocation.kind(), relocation.target())
        else {
            continue;
        };
        let value =
            file.symbol_by_index(symbol)?.address().wrapping_add_signed(relocation.addend());
        let place = bytes.iter_mut().skip(offset as usize).take(usize::from(relocation.size() / 8));
        place.zip(value.to_le_bytes()).for_each(|(byte, new)| *byte = new);
    }
    Ok(bytes)
}
