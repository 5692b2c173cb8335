//! The tasks of each graph. A call that builds or edits a graph runs nothing; an execution runs all.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use protocol::ascend::TaskId;
use protocol::record::{TaskKey, Work};

use super::api::*;
use super::aside::quietly;
use super::kernels::Found;
use crate::host::fork::PerProcess;
use crate::host::lock;

const CAPTURING: u32 = 1;

#[derive(Clone)]
pub struct Node {
    pub task: TaskId,
    pub key: TaskKey,
    pub work: Work,
    /// Present for an AI Core kernel.
    pub kernel: Option<Found>,
}

/// What a call on some stream does in place of running.
#[derive(Clone, Copy)]
pub enum Role {
    Adds(Graph),
    Edits,
}

/// Nodes that can be edited together, in order.
#[derive(Clone, Default)]
struct Group {
    graph: Graph,
    nodes: Vec<usize>,
}

#[derive(Default)]
pub struct Graphs {
    nodes: HashMap<Graph, Arc<Vec<Node>>>,
    /// The streams on which a capture began. Others may join it through events.
    capturing: Vec<Stream>,
    /// Streams whose tasks all belong to a model.
    bound: HashMap<Stream, Graph>,
    grouping: HashMap<Stream, Group>,
    groups: HashMap<Opaque, Group>,
    /// With the nodes that are still to be edited, the next one last.
    updating: HashMap<Stream, Group>,
}

#[derive(Default)]
struct Shared {
    graphs: Mutex<Graphs>,
    /// While this is 0, every call runs.
    special_streams: AtomicUsize,
}

static SHARED: PerProcess<Shared> = PerProcess::new();

pub fn with<T>(act: impl FnOnce(&mut Graphs) -> T) -> T {
    let Shared { graphs, special_streams } = SHARED.get();
    let mut graphs = lock(graphs);
    let result = act(&mut graphs);
    special_streams
        .store(graphs.capturing.len() + graphs.bound.len() + graphs.updating.len(), Release);
    result
}

#[inline(always)]
pub fn may_be_building() -> bool {
    SHARED.get().special_streams.load(Acquire) > 0
}

pub fn role_of(stream: Stream) -> Option<Role> {
    let (known, any_capture) = with(|graphs| {
        let edits = graphs.updating.contains_key(&stream).then_some(Role::Edits);
        (edits.or(graphs.bound.get(&stream).map(|&graph| Role::Adds(graph))), graphs.is_capturing())
    });
    known.or_else(|| any_capture.then(|| quietly(|| captured_into(stream)).map(Role::Adds))?)
}

pub fn captured_into(stream: Stream) -> Option<Graph> {
    let mut graph = 0;
    let status = ask(|status| rtStreamGetCaptureInfo(stream, status, Out::of(&mut graph)));
    (status == Ok(CAPTURING)).then_some(graph)
}

impl Graphs {
    pub fn is_capturing(&self) -> bool {
        !self.capturing.is_empty()
    }

    pub fn begin_capture(&mut self, stream: Stream) {
        self.capturing.push(stream);
    }

    /// `graph` is where the tasks went, which is void unless the capture succeeded.
    pub fn end_capture(&mut self, stream: Stream, failed: Option<Graph>) {
        self.capturing.retain(|&it| it != stream);
        failed.inspect(|&graph| self.destroy(graph));
    }

    pub fn bind(&mut self, stream: Stream, graph: Graph) {
        self.bound.insert(stream, graph);
    }

    pub fn forget_stream(&mut self, stream: Stream) {
        self.capturing.retain(|&it| it != stream);
        self.bound.remove(&stream);
        self.grouping.remove(&stream);
        self.updating.remove(&stream);
    }

    pub fn destroy(&mut self, graph: Graph) {
        self.nodes.remove(&graph);
        self.bound.retain(|_, owner| *owner != graph);
        self.groups.retain(|_, group| group.graph != graph);
    }

    pub fn add(&mut self, graph: Graph, stream: Stream, node: Node) {
        let nodes = Arc::make_mut(self.nodes.entry(graph).or_default());
        if let Some(group) = self.grouping.get_mut(&stream) {
            group.graph = graph;
            group.nodes.push(nodes.len());
        }
        nodes.push(node);
    }

    /// The node keeps its ids.
    pub fn edit(&mut self, stream: Stream, work: Work, kernel: Option<Found>) -> Option<()> {
        let group = self.updating.get_mut(&stream)?;
        let node = Arc::make_mut(self.nodes.get_mut(&group.graph)?).get_mut(group.nodes.pop()?)?;
        (node.work, node.kernel) = (work, kernel);
        Some(())
    }

    pub fn begin_group(&mut self, stream: Stream) {
        self.grouping.insert(stream, Group::default());
    }

    pub fn end_group(&mut self, stream: Stream, handle: Opaque) {
        self.groups.extend(self.grouping.remove(&stream).map(|group| (handle, group)));
    }

    pub fn begin_update(&mut self, stream: Stream, handle: Opaque) {
        let mut group = self.groups.get(&handle).cloned().unwrap_or_default();
        group.nodes.reverse();
        self.updating.insert(stream, group);
    }

    pub fn end_update(&mut self, stream: Stream) {
        self.updating.remove(&stream);
    }

    pub fn nodes(&self, graph: Graph) -> Option<Arc<Vec<Node>>> {
        self.nodes.get(&graph).cloned()
    }
}
