//! What a kernel binary says about itself.

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use protocol::ascend::without_mixed_suffix;

/// In `.ascend.meta`: the entry that asks for something of the runtime's, and the print buffers.
const IMPLICIT_INFO: u16 = 4;
const PRINT_BUFFERS: [u32; 2] = [1, 4];

#[derive(Debug, Default, PartialEq)]
pub struct Contents {
    /// Each kernel's symbol and its offset.
    pub kernels: Vec<(Vec<u8>, u64)>,
    pub prints: bool,
    pub has_variables: bool,
    pub is_lccl: bool,
    pub has_simt: bool,
}

impl Contents {
    /// Empty for anything but an ELF file.
    pub fn of(image: &[u8]) -> Self {
        let Ok(file) = ElfFile64::<LittleEndian>::parse(image) else { return Self::default() };
        let kernels = file.symbols().filter(|it| it.kind() == SymbolKind::Text && it.is_global());
        let kernels = kernels.filter_map(|it| Some((it.name_bytes().ok()?.into(), it.address())));
        let writable = [SectionKind::Data, SectionKind::UninitializedData];
        let meta = file.section_by_name(".ascend.meta").and_then(|section| section.data().ok());
        Self {
            kernels: kernels.collect(),
            prints: asks_for_print_buffer(meta.unwrap_or_default()),
            has_variables: file.sections().any(|it| it.size() > 0 && writable.contains(&it.kind())),
            is_lccl: file.section_by_name("Attr_Section_Lcal").is_some(),
            has_simt: file.symbols().any(|it| it.name().is_ok_and(|name| name.starts_with("$t"))),
        }
    }

    /// Of a mixed kernel, the cube's.
    pub fn symbol_of(&self, name: &[u8]) -> Option<&(Vec<u8>, u64)> {
        self.kernels.iter().filter(|(symbol, _)| without_mixed_suffix(symbol) == name).min()
    }

    pub fn name_of_key(&self, tiling_key: u64) -> Option<&[u8]> {
        let ending = format!("_{tiling_key}");
        let mut names = self.kernels.iter().map(|(symbol, _)| without_mixed_suffix(symbol));
        names.find(|name| name.ends_with(ending.as_bytes()))
    }
}

/// Each entry is a tag, a length and a value.
fn asks_for_print_buffer(mut entries: &[u8]) -> bool {
    while let Some((&[a, b, c, d], rest)) = entries.split_first_chunk()
        && let Some((value, rest)) = rest.split_at_checked(u16::from_le_bytes([c, d]).into())
    {
        let wanted = value.first_chunk().map(|&word| u32::from_le_bytes(word));
        if u16::from_le_bytes([a, b]) == IMPLICIT_INFO
            && wanted.is_some_and(|it| PRINT_BUFFERS.contains(&it))
        {
            return true;
        }
        entries = rest;
    }
    false
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_a_print_buffer_counts_as_printing() {
        let after_version =
            |wanted: u8| asks_for_print_buffer(&[0, 0, 2, 0, 4, 0, 4, 0, 4, 0, wanted, 0, 0, 0]);
        assert_eq!([1, 2, 4, 5].map(after_version), [true, false, true, false]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_bytes_are_read_without_harm(bytes: Vec<u8>) {
            prop_assert!(bytes.len() >= 8 || !asks_for_print_buffer(&bytes));
            prop_assert!(Contents::of(&[b"\x7fELF\x02\x01\x01", &bytes[..]].concat()).kernels.is_empty());
        }
    }
}
