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
        self.nodes.get(&model).cloned().unwrap_or_default()
    }

    /// Those of the model that the stream is bound to.
    fn nodes_beside(&mut self, stream: u32) -> Option<&mut Vec<Node>> {
        Some(self.nodes.entry(*self.model_of_stream.get(&stream)?).or_default())
    }
}
