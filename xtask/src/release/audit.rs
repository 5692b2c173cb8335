//! What an executable and the library in it ask of a system, and offer to a program.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Endianness, Object, ObjectSymbol, elf};

use super::platform::GLIBC;

type Elf<'a> = ElfFile64<'a, Endianness>;

const EXPORTS_PATH: &str = "crates/inject/exports.txt";
const EXPORTS: &str = include_str!("../../../crates/inject/exports.txt");
/// The newest symbol versions of a system with that glibc.
const NEWEST: [(&str, &str); 2] = [("GLIBC", GLIBC), ("GCC", "7.0.0")];

/// Each export takes the place of the program's own function of that name.
pub fn exports(executable: &Path) -> Result<()> {
    let bytes = std::fs::read(executable)?;
    let found = exported(&embedded_library(&bytes)?);
    let listed = BTreeSet::from_iter(EXPORTS.lines());
    let [extra, missing] =
        [found.difference(&listed), listed.difference(&found)].map(Vec::from_iter);
    ensure!(
        found == listed,
        "the library's exports differ from {EXPORTS_PATH}\nnot listed: {extra:?}\nnot exported: {missing:?}"
    );
    Ok(())
}

pub fn release(executable: &Path) -> Result<()> {
    exports(executable)?;
    let bytes = std::fs::read(executable)?;
    let library = embedded_library(&bytes)?;
    for (name, file) in [("executable", &Elf::parse(&*bytes)?), ("library", &library)] {
        let unmet = unmet_needs(file)?;
        ensure!(unmet.is_empty(), "the {name} needs more than glibc {GLIBC}: {unmet:?}");
        ensure!(fits_any_page_size(file), "the {name} would not load with 64 KiB pages");
    }
    let unwinds = library.imports()?.iter().any(|it| it.name() == b"_Unwind_Resume");
    ensure!(
        unwinds,
        "the library has its own unwinder, which the program's exceptions would crash"
    );
    Ok(())
}

fn embedded_library(executable: &[u8]) -> Result<Elf<'_>> {
    let files = memchr::memmem::find_iter(executable, &elf::ELFMAG).skip(1);
    let mut files = files.filter_map(|at| Elf::parse(&executable[at..]).ok());
    files.find(|it| !exported(it).is_empty()).context("the executable holds no library")
}

fn exported<'a>(file: &Elf<'a>) -> BTreeSet<&'a str> {
    let defined = file.dynamic_symbols().filter(|it| it.is_global() && !it.is_undefined());
    defined.filter_map(|it| it.name().ok()).collect()
}

/// A symbol that has no version was in none of the libraries that the linker saw.
fn unmet_needs(file: &Elf) -> Result<Vec<String>> {
    let (order, sections) = (file.endian(), file.elf_section_table());
    let versions = sections.versions(order, file.data())?.context("no symbol versions")?;
    let mut unmet = Vec::new();
    for symbol in file.dynamic_symbols().filter(|it| it.is_undefined()) {
        let version = versions.version(versions.version_index(order, symbol.index()))?;
        let version = version.map(|it| String::from_utf8_lossy(it.name()));
        if !version.as_deref().map_or(symbol.is_weak(), is_old_enough) {
            unmet.push(format!("{}@{}", symbol.name()?, version.unwrap_or_default()));
        }
    }
    Ok(unmet)
}

fn is_old_enough(version: &str) -> bool {
    let numbers =
        |text: &str| text.split('.').map(|it| it.parse().ok()).collect::<Option<Vec<u32>>>();
    let Some((family, number)) = version.split_once('_') else { return false };
    let newest = NEWEST.iter().find(|it| it.0 == family).and_then(|it| numbers(it.1));
    numbers(number).zip(newest).is_some_and(|(number, newest)| number <= newest)
}

fn fits_any_page_size(file: &Elf) -> bool {
    let (order, headers) = (file.endian(), file.elf_program_headers());
    let mut loaded = headers.iter().filter(|it| it.p_type(order) == elf::PT_LOAD);
    file.architecture() != object::Architecture::Aarch64
        || loaded.all(|it| it.p_align(order) >= 64 << 10)
}

#[cfg(test)]
mod tests {
    use xshell::{Shell, cmd};

    use super::*;

    #[test]
    fn versions_compare_by_number() {
        for version in ["GLIBC_2.2.5", "GLIBC_2.3", "GLIBC_2.28", "GCC_4.2.0"] {
            assert!(is_old_enough(version), "{version}");
        }
        for version in ["GLIBC_2.29", "GLIBC_2.100", "GLIBC_PRIVATE", "GCC_12.0.0", "ZLIB_1.2"] {
            assert!(!is_old_enough(version), "{version}");
        }
    }

    #[test]
    fn new_and_unknown_functions_are_unmet_but_old_and_weak_ones_are_not() {
        let source =
            "int gettid(void), getpid(void), absent(void), optional(void) __attribute__((weak));
                      int all(void) { return gettid() + getpid() + absent() + optional(); }";
        let (shell, folder) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
        let library = folder.path().join("library.so");
        cmd!(shell, "cc -shared -fPIC -xc - -o {library}").stdin(source).quiet().run().unwrap();
        let bytes = std::fs::read(library).unwrap();
        let file = Elf::parse(&*bytes).unwrap();
        let unmet = unmet_needs(&file).unwrap();
        let names = BTreeSet::from_iter(unmet.iter().filter_map(|it| it.split('@').next()));
        assert_eq!(names, ["absent", "gettid"].into());
        assert!(exported(&file).contains("all"));
    }
}
