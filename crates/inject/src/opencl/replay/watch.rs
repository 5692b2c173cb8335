//! OpenCL's side of `--watch`.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use protocol::record::Runtime;

use super::contents::{self, Reachable};
use super::copies::{self, Extent};
use super::quiet::{self, refused};
use crate::engine::watch::{self, Domain, Pointer, Region, Registration, Watchable};
use crate::engine::{Closed, Declined, Profiler};
use crate::opencl::api::{self, Query};
use crate::opencl::objects::{Argument, objects};
use crate::opencl::queues::QueueState;
use crate::opencl::sequence::Sequence;
use crate::opencl::types::*;

pub struct Watching<'a> {
    pub profiler: Profiler,
    pub queue: Arc<QueueState>,
    pub command: Command<'a>,
    pub kernel: Kernel,
}

/// Lets go of what the program has released. We hold one reference for each watched region.
pub fn sweep() -> Option<()> {
    watch::sweep(Runtime::OpenCl, |region, holders| match Mem(region.object) {
        Mem(0) => objects().svm_at(Address(region.bytes.start as usize)).is_none(),
        memory => memory.get::<u32>(cl::CL_MEM_REFERENCE_COUNT).is_none_or(|it| it <= holders),
    })
}

/// With its context. `None` unless it is one of the program's own memory objects.
fn of_object(memory: Mem) -> Option<(Context, Region)> {
    let state = objects().memory.get(&memory).copied().filter(|it| !it.foreign)?;
    let Extent { root, mut bytes } = Extent::of(memory)?;
    let is_image = copies::is_image(root);
    if is_image {
        bytes = 0..Reachable::image(root)?.bytes;
    }
    let host = root.get(cl::CL_MEM_HOST_PTR).unwrap_or_default();
    let (object, base) = match objects().svm_at(host) {
        Some(_) if !is_image => (0, host.0),
        _ => (root.0, 0),
    };
    let bytes = (base + bytes.start) as u64..(base + bytes.end) as u64;
    Some((state.context, Region { object, bytes, is_image }))
}

fn of_svm(address: usize) -> Option<(Context, Region)> {
    let svm = *objects().svm_at(Address(address))?;
    let bytes = address as u64..(svm.start + svm.size) as u64;
    Some((svm.context, Region { object: 0, bytes, is_image: false }))
}

impl Watchable for Watching<'_> {
    fn domain(&self) -> Domain {
        (Runtime::OpenCl, self.queue.context.0)
    }

    fn hold(&self) -> Result<Closed<'static>, Declined> {
        let closed = quiet::hold_and_drain(self.profiler.gate(), &self.queue, self.command)?;
        sweep();
        Ok(closed)
    }

    fn finish(&self) -> Result<(), Declined> {
        let mut sequence = Sequence::new(self.command.queue);
        let marker =
            |it: Command| api::clEnqueueMarkerWithWaitList(it.queue, 0, In::NULL, it.event);
        sequence.then(marker).map_err(refused)?;
        quiet::wait_for(&sequence)
    }

    fn pointers(&self) -> Option<Vec<Pointer>> {
        let state = objects().kernels.get(&self.kernel).cloned().unwrap_or_default();
        let count: u32 = self.kernel.get(cl::CL_KERNEL_NUM_ARGS)?;
        (state.arguments.len() == count as usize).then_some(())?;
        let pointer = |(argument, value)| {
            let (_, region) = match &value {
                Argument::Bytes(bytes) => {
                    of_object(Mem(usize::from_ne_bytes(bytes[..].try_into().ok()?)))?
                }
                Argument::Svm(address) => of_svm(address.0)?,
                Argument::SizeOnly(_) | Argument::Foreign => return None,
            };
            Some(Pointer { argument, region, is_bounded: matches!(value, Argument::Bytes(_)) })
        };
        Some(state.arguments.into_iter().filter_map(pointer).collect())
    }

    fn locate(&self, wanted: &Registration) -> Result<Option<Region>, Declined> {
        let found = of_object(Mem(wanted.memory)).or_else(|| of_svm(wanted.memory));
        let (context, whole) = found.ok_or("it is neither a memory object nor in SVM")?;
        (context == self.queue.context).then(|| whole.part(wanted)).transpose()
    }

    fn read(
        &self,
        region: &Region,
        piece: Range<usize>,
        into: &mut Vec<u8>,
    ) -> Result<(), Declined> {
        let (memory, start) = (Mem(region.object), region.bytes.start as usize);
        let (mut piece, size) = (start + piece.start..start + piece.end, piece.len());
        let mut sequence = Sequence::new(self.command.queue);
        let mut source = match memory {
            Mem(0) => Reachable::svm(0, piece.end),
            _ if region.is_image => Reachable::image(memory).ok_or("an image cannot be queried")?,
            _ => Reachable::buffer(memory, piece.end),
        };
        let unreadable = cl::CL_MEM_HOST_NO_ACCESS | cl::CL_MEM_HOST_WRITE_ONLY;
        let flags = || memory.get::<u64>(cl::CL_MEM_FLAGS).unwrap_or(0);
        let mut _staged = None;
        if memory.0 != 0 && flags() & unreadable != 0 {
            let stage = contents::stage(self.queue.context, &mut sequence, source, piece)?;
            (source, piece) = (Reachable::buffer(stage.0, size), 0..size);
            _staged = Some(stage);
        }
        source.read_into(&mut sequence, piece, into)
    }

    fn hold_on_to(&self, region: &Region) -> Option<Box<dyn Any + Send>> {
        let memory = Mem(region.object);
        (memory.0 != 0 && api::clRetainMemObject(memory) == OK).then_some(())?;
        Some(Box::new(memory.owned()?))
    }
}
