//! What a module's code says about replaying its kernels.

use std::ffi::CString;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolIndex};

const FUNCTION: u8 = 2;
const VARIABLE_TYPES: [u8; 2] = [1, 13];
const IS_ENTRY: u8 = 0x10;
const IS_MANAGED: u8 = 4;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    /// A function of the driver's that it can call, such as `vprintf` or `malloc`.
    pub system_call: Option<String>,
    pub variables: Arc<Variables>,
}

/// Of a whole module.
#[derive(Debug, Default, PartialEq)]
pub struct Variables {
    pub names: Vec<CString>,
    pub any_managed: bool,
}

pub fn read(cubin: &[u8]) -> Option<Vec<(&[u8], Facts)>> {
    let file = ElfFile64::<LittleEndian>::parse(cubin).ok()?;
    let (mut variables, mut entries) = (Variables::default(), Vec::new());
    for symbol in file.symbols().filter(|symbol| !symbol.is_undefined()) {
        let (raw, name) = (symbol.elf_symbol(), symbol.name_bytes().ok()?);
        if raw.st_type() == FUNCTION && raw.st_other & IS_ENTRY != 0 {
            entries.push((name, symbol.index().0));
        } else if VARIABLE_TYPES.contains(&raw.st_type()) && !is_literal(name) {
            variables.any_managed |= raw.st_other & IS_MANAGED != 0;
            variables.names.extend(CString::new(name));
        }
    }
    let graph = file.section_by_name(".nv.callgraph").and_then(|section| section.data().ok());
    let (calls, variables) = (calls(graph.unwrap_or_default()), Arc::new(variables));
    let system_call = |function| {
        let symbol = file.symbol_by_index(SymbolIndex(function)).ok()?;
        // A failed assertion ends the context, with or without a replay.
        let name =
            symbol.name().ok().filter(|&name| symbol.is_undefined() && name != "__assertfail");
        name.map(String::from)
    };
    let facts = |(name, entry)| {
        let system_call = reachable(&calls, entry).into_iter().filter_map(system_call).min();
        (name, Facts { system_call, variables: variables.clone() })
    };
    Some(entries.into_iter().map(facts).collect())
}

fn is_literal(name: &[u8]) -> bool {
    name.starts_with(b"$") || name.starts_with(b"__unnamed_")
}

/// The graph is pairs of symbols, in parts that a negative number opens.
fn calls(graph: &[u8]) -> HashMap<usize, Vec<usize>> {
    const DIRECT_AND_INDIRECT_CALLS: [i32; 2] = [-1, -4];
    let (mut calls, mut part) = (HashMap::<_, Vec<_>>::default(), -1);
    for pair in graph.as_chunks::<4>().0.as_chunks::<2>().0 {
        match pair.map(i32::from_le_bytes) {
            [_, opened @ ..0] => part = opened,
            [caller, callee] if DIRECT_AND_INDIRECT_CALLS.contains(&part) => {
                calls.entry(caller as usize).or_default().push(callee as usize);
            }
            _ => {}
        }
    }
    calls
}

fn reachable(calls: &HashMap<usize, Vec<usize>>, entry: usize) -> HashSet<usize> {
    let (mut seen, mut waiting) = (HashSet::default(), vec![entry]);
    while let Some(function) = waiting.pop() {
        if seen.insert(function) {
            waiting.extend(calls.get(&function).into_iter().flatten());
        }
    }
    seen
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// What nvcc makes of `tests/programs/cuda/system_calls.cu`, whole and relocatable.
    const CUBINS: [&[u8]; 2] = [
        include_bytes!("../../../../tests/fixtures/cuda/system_calls.cubin"),
        include_bytes!("../../../../tests/fixtures/cuda/system_calls.relocatable.cubin"),
    ];

    #[test]
    fn each_kernel_has_the_system_calls_of_its_source() {
        for cubin in CUBINS {
            let kernels: HashMap<_, _> = read(cubin).unwrap().into_iter().collect();
            let call = |name: &str| kernels[name.as_bytes()].system_call.as_deref();
            let calls = ["plain", "asserts", "prints", "prints_indirectly", "allocates"].map(call);
            assert_eq!(calls, [None, None, Some("vprintf"), Some("vprintf"), Some("malloc")]);
            let variables = &kernels[&b"plain"[..]].variables;
            let mut names: Vec<_> = variables.names.iter().map(|it| it.to_str().unwrap()).collect();
            names.sort();
            assert_eq!(names, ["actions", "last", "managed", "target"]);
            assert!(variables.any_managed && kernels.len() == 5);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_damaged_cubin_yields_no_more_kernels_than_it_has_room_for(damage: Vec<(prop::sample::Index, u8)>) {
            let mut cubin = CUBINS[0].to_vec();
            damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut cubin) = byte);
            prop_assert!(read(&cubin).unwrap_or_default().len() <= cubin.len() / 24);
        }
    }
}
