//! Graphs. A stream that is bound to a model keeps its entries, for each execution to run.

use std::collections::BTreeMap;

use crate::bus::Address;
use crate::sqe::{self, Sqe};

#[derive(Clone, Copy)]
pub struct Node {
    pub stream: u32,
    pub slot: u32,
    pub sqe: Sqe,
}

#[derive(Default)]
pub struct Graphs {
    model_of_stream: BTreeMap<u32, u16>,
    /// By model, in the order of capture. That order respects every wait between its streams.
    nodes: BTreeMap<u16, Vec<Node>>,
    /// By stream: entries that the runtime keeps in memory instead of sending, and their count.
    tables: BTreeMap<u32, (Address, u32)>,
}

impl Graphs {
    pub fn bind(&mut self, model: u16, stream: u32) {
        self.model_of_stream.insert(stream, model);
    }

    pub fn unbind(&mut self, stream: u32) {
        if let Some(nodes) = self.nodes_beside(stream) {
            nodes.retain(|node| node.stream != stream);
        }
        self.model_of_stream.remove(&stream);
        self.tables.remove(&stream);
    }

    pub fn use_table(&mut self, stream: u32, table: Address, count: u32) {
        self.tables.insert(stream, (table, count));
    }

    pub fn keep(&mut self, node: Node) -> Option<()> {
        self.nodes_beside(node.stream).map(|nodes| nodes.push(node))
    }

    pub fn patch(&mut self, stream: u32, slot: u32, offset: usize, from: Address, size: usize) {
        let mut nodes = self.nodes_beside(stream).into_iter().flatten();
        let node = nodes.find(|node| (node.stream, node.slot) == (stream, slot));
        if let Some(node) = node.filter(|_| offset + size <= sqe::SIZE) {
            Address(node.sqe.0.as_mut_ptr() as usize).at(offset).copy_from(from, size);
        }
    }

    pub fn nodes(&self, model: u16) -> Vec<Node> {
        let mut tables = self.tables.iter();
        let mut next_table = || tables.find(|it| self.model_of_stream.get(it.0) == Some(&model));
        let Some((&stream, &(table, count))) = next_table() else {
            return self.nodes.get(&model).cloned().unwrap_or_default();
        };
        // Tables do not tell the order of capture.
        assert!(next_table().is_none(), "with expanded firmware, a graph can have only one stream");
        let entry = |slot| Sqe(table.get(slot as usize * sqe::SIZE));
        (0..count).map(|slot| Node { stream, slot, sqe: entry(slot) }).collect()
    }

    /// Those of the model that the stream is bound to.
    fn nodes_beside(&mut self, stream: u32) -> Option<&mut Vec<Node>> {
        Some(self.nodes.entry(*self.model_of_stream.get(&stream)?).or_default())
    }
}
