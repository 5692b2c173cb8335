//! What a launch starts from: its arguments and its module's variables.

use std::ops::Range;

use super::lane::refused;
use crate::cuda::api::*;
use crate::cuda::launch::{Launch, Target};
use crate::cuda::{facts, memory};
use crate::engine::{Allocations, Declined, Sharing, addresses_in};

const READS_PAGEABLE_MEMORY: u32 = 88;
const BUFFER_POINTER: usize = 1;
const BUFFER_SIZE: usize = 2;

/// The allocations, and the words that may point into them.
pub fn memory_of(launch: &Launch, target: Target) -> Result<(Allocations, Vec<u64>), Declined> {
    let function = ask(|out| cuKernelGetFunction(out, launch.function)).unwrap_or(launch.function);
    cuFuncLoad(function);
    let module = ask(|module| cuFuncGetModule(module, function)).map_err(refused)?;
    let (mut allocations, mut roots) = (memory::allocations(target.ordinal), Vec::new());
    for (start, bytes) in variables(module, target)? {
        allocations.add(start, bytes, None);
        roots.push(start);
    }
    let host_memory = host_memory_in_reach(target.ordinal);
    for argument in arguments(launch, function) {
        for word in addresses_in(argument).filter(|&word| allocations.containing(word).is_none()) {
            // Padding in a structure holds stale host addresses, so only whole arguments count.
            if argument.len() == 8 && host_memory.iter().any(|range| range.contains(&word)) {
                return Err(Sharing::Host.reason());
            } else if word >> 32 != 0 && memory::sharing_of(word, target.ordinal).is_ok() {
                return Err(Sharing::Opaque.reason());
            }
        }
        roots.extend(addresses_in(argument));
    }
    Ok((allocations, roots))
}

/// Start and size of each. Fails if the kernel's code does what cannot be undone.
fn variables(module: Module, target: Target) -> Result<Vec<(u64, u64)>, Declined> {
    let (all_facts, mut found) = (facts::of(target.kernel.name), Vec::new());
    if all_facts.is_empty() {
        return Err("its code could not be inspected".into());
    }
    for facts in all_facts {
        match facts.system_call.as_deref() {
            Some("vprintf") => return Err("it may call printf".into()),
            Some(name) => return Err(format!("it may call {name}, which cannot be undone")),
            None if facts.variables.any_managed => return Err(Sharing::Host.reason()),
            None => {}
        }
        for name in &facts.variables.names {
            let (mut bytes, name) = (0, In::of_text(name));
            let start = ask(|start| cuModuleGetGlobal_v2(start, Out::of(&mut bytes), module, name));
            found.extend(start.map(|start| (start, bytes)));
        }
    }
    Ok(found)
}

fn arguments<'a>(launch: &Launch<'a>, function: Function) -> Vec<&'a [u8]> {
    let layout = (0..).map_while(|index| {
        let mut offset = 0;
        let bytes = ask(|bytes| cuFuncGetParamInfo(function, index, Out::of(&mut offset), bytes));
        bytes.ok().map(|bytes| offset..offset + bytes)
    });
    match packed_arguments(launch.extra) {
        Some(packed) => layout.filter_map(|place| packed.get(place)).collect(),
        None => {
            let pointers = launch.arguments.items(usize::MAX);
            layout.zip(pointers).map(|(place, pointer)| pointer.bytes(place.len())).collect()
        }
    }
}

/// `extra` is pairs of a key and a value, up to a null key.
fn packed_arguments<'a>(extra: Pointers<'a>) -> Option<&'a [u8]> {
    let (mut items, mut buffer, mut size) = (extra.items(usize::MAX), None, None);
    loop {
        match items.next()?.address() {
            BUFFER_POINTER => buffer = items.next(),
            BUFFER_SIZE => size = items.next()?.cast::<usize>().get(),
            _ => return Some(buffer?.bytes(size?)),
        }
    }
}

/// On some systems a kernel can write to any memory of the process.
fn host_memory_in_reach(device: Ordinal) -> Vec<Range<u64>> {
    let reads_it = ask(|it| cuDeviceGetAttribute(it, READS_PAGEABLE_MEMORY, device)) == Ok(1);
    let maps =
        reads_it.then(|| std::fs::read("/proc/self/maps").ok()).flatten().unwrap_or_default();
    let writable = |line: &str| {
        let (addresses, permissions) = line.split_once(' ')?;
        let (start, end) = addresses.split_once('-').filter(|_| permissions.starts_with("rw"))?;
        Some(u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?)
    };
    String::from_utf8_lossy(&maps).lines().filter_map(writable).collect()
}
