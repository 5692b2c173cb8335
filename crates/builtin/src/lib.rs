//! The plugins that come with kernscope. They know no more than any other plugin can.

#![forbid(unsafe_code)]

mod memory;
mod operations;
mod source;
mod strides;

use plugin::abi::Descriptor;
use plugin::describe;

pub const ALL: [(&str, Descriptor); 4] = [
    ("memory", describe::<memory::MemoryChart>()),
    ("strides", describe::<strides::Strides>()),
    ("operations", describe::<operations::Operations>()),
    ("source", describe::<source::Source>()),
];

pub fn named(name: &str) -> Option<Descriptor> {
    ALL.into_iter().find_map(|(known, descriptor)| (known == name).then_some(descriptor))
}
