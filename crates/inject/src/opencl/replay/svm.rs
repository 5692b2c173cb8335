//! Finds the SVM that a launch can reach, saves it, and puts it back.
//!
//! Programs need not declare the pointers that they store in memory (PoCL ignores the
//! declaration). So anything that looks like a pointer into an allocation is taken for one.

use std::collections::BTreeMap;

use super::contents;
use super::copies::Copies;
use super::quiet::{self, refused};
use crate::engine::Declined;
use crate::opencl::api;
use crate::opencl::objects::{Argument, KernelState, Svm, objects};
use crate::opencl::queues::{self, QueueState};
use crate::opencl::sequence::Sequence;
use crate::opencl::types::*;

const SCAN_BYTES: usize = 16 << 20;

pub struct SavedSvm {
    context: Context,
    /// Each allocation with the one that holds its saved contents.
    saved: Vec<(Svm, Address)>,
}

struct Reach {
    unreached: BTreeMap<usize, Svm>,
    reached: Vec<Svm>,
}

impl SavedSvm {
    pub fn save(
        context: Context,
        kernel: &KernelState,
        copies: &Copies,
        sequence: &mut Sequence,
    ) -> Result<Self, Declined> {
        let reached = reachable(context, kernel, copies, sequence)?;
        if reached.iter().any(|svm| svm.fine_grained) {
            return Err("it can reach fine-grained SVM, which the host may be writing".into());
        } else if reached.iter().any(|svm| svm.mappings > 0) {
            return Err("it can reach SVM that the host has mapped".into());
        }
        let mut this = Self { context, saved: Vec::new() };
        for svm in reached {
            match api::clSVMAlloc(context, cl::CL_MEM_READ_WRITE, svm.size, 0) {
                Address(0) => {
                    return Err(format!("there is no room to save {} bytes of SVM", svm.size));
                }
                twin => this.saved.push((svm, twin)),
            }
        }
        let copied = (this.saved.iter())
            .try_for_each(|(svm, twin)| copy(sequence, Address(svm.start), *twin, svm.size));
        // A copy that is still running must keep its target.
        quiet::wait_for(sequence).inspect_err(|_| this.saved.clear())?;
        copied.map(|()| this).map_err(refused)
    }

    pub fn allocations(&self) -> impl Iterator<Item = &Svm> {
        self.saved.iter().map(|(svm, _)| svm)
    }

    pub fn is_empty(&self) -> bool {
        self.saved.is_empty()
    }

    pub fn restore(&self, sequence: &mut Sequence) -> Result<(), Status> {
        self.saved
            .iter()
            .try_for_each(|(svm, twin)| copy(sequence, *twin, Address(svm.start), svm.size))
    }

    /// A wait was given up with the restore still queued. The program's further work goes behind
    /// it, and the saved contents are leaked.
    pub fn abandon(&mut self, queue: &QueueState, sequence: &Sequence) {
        let restored = sequence.last();
        if std::mem::take(&mut self.saved).is_empty() || restored.and_then(Event::outcome).is_some()
        {
            return;
        }
        let others = quiet::neighbours(queue).filter(|it| it.context == self.context);
        for held in others.filter_map(|it| queues::hold(&it)) {
            api::clEnqueueBarrierWithWaitList(held.0, 1, In::of(restored.as_slice()), Out::NULL);
        }
    }
}

impl Drop for SavedSvm {
    fn drop(&mut self) {
        self.saved.iter().for_each(|&(_, twin)| api::clSVMFree(self.context, twin));
    }
}

pub fn copy(
    sequence: &mut Sequence,
    from: Address,
    to: Address,
    size: usize,
) -> Result<(), Status> {
    sequence.then(|it| {
        api::clEnqueueSVMMemcpy(
            it.queue,
            cl::CL_FALSE,
            to,
            from,
            size,
            it.wait_count,
            it.waits,
            it.event,
        )
    })
}

fn reachable(
    context: Context,
    kernel: &KernelState,
    copies: &Copies,
    sequence: &mut Sequence,
) -> Result<Vec<Svm>, Declined> {
    let mut unreached = objects().svm.clone();
    unreached.retain(|_, svm| svm.context == context);
    let mut reach = Reach { unreached, reached: Vec::new() };
    copies.on_svm.iter().for_each(|pointer| reach.visit(pointer.0));
    for argument in kernel.arguments.values() {
        match argument {
            Argument::Svm(pointer) => reach.visit_declared(pointer.0)?,
            Argument::Bytes(bytes) => reach.scan(bytes),
            Argument::SizeOnly(_) | Argument::Foreign => {}
        }
    }
    for (&what, bytes) in &kernel.exec_info {
        if what == cl::CL_KERNEL_EXEC_INFO_SVM_PTRS {
            let mut pointers = bytes.as_chunks().0.iter().map(|&bytes| usize::from_ne_bytes(bytes));
            pointers.try_for_each(|pointer| reach.visit_declared(pointer))?;
        } else if bytes.iter().any(|&byte| byte != 0) {
            return Err("it is allowed to reach memory beyond its arguments".into());
        }
    }

    if !reach.unreached.is_empty() {
        copies.refresh(sequence).map_err(refused)?;
    }
    for (extent, copy) in &copies.regions {
        reach.scan_device(sequence, extent.bytes.len(), |sequence, offset, size, to| {
            sequence.then(|Command { queue, wait_count, waits, event }| {
                api::clEnqueueReadBuffer(
                    queue,
                    copy.0,
                    cl::CL_FALSE,
                    offset,
                    size,
                    to,
                    wait_count,
                    waits,
                    event,
                )
            })
        })?;
    }
    let mut scanned = 0;
    // One that the host may be writing ends the search: there will be no replay.
    while let Some(&svm) =
        reach.reached.get(scanned).filter(|it| !it.fine_grained && it.mappings == 0)
    {
        reach.scan_device(sequence, svm.size, |sequence, offset, size, to| {
            copy(sequence, Address(svm.start + offset), to, size)
        })?;
        scanned += 1;
    }
    Ok(reach.reached)
}

impl Reach {
    /// A pointer just past the end counts, as in C. It may also be the next allocation's start.
    fn visit(&mut self, pointer: usize) {
        while let Some((&start, svm)) = self.unreached.range(..=pointer).next_back()
            && pointer - start <= svm.size
        {
            self.reached.extend(self.unreached.remove(&start));
        }
    }

    fn visit_declared(&mut self, pointer: usize) -> Result<(), Declined> {
        self.visit(pointer);
        match pointer == 0
            || self.reached.iter().any(|it| pointer.wrapping_sub(it.start) <= it.size)
        {
            true => Ok(()),
            false => Err("it has a pointer to ordinary host memory".into()),
        }
    }

    fn scan(&mut self, bytes: &[u8]) {
        let (Some((&lowest, _)), Some((_, last))) =
            (self.unreached.first_key_value(), self.unreached.last_key_value())
        else {
            return;
        };
        let span = last.start + last.size - lowest;
        // A packed structure can hold a pointer at any offset.
        for &window in bytes.array_windows() {
            let pointer = usize::from_ne_bytes(window);
            if pointer.wrapping_sub(lowest) <= span {
                self.visit(pointer);
            }
        }
    }

    /// `read` enqueues a copy of some bytes at an offset to the host.
    fn scan_device(
        &mut self,
        sequence: &mut Sequence,
        size: usize,
        read: impl Fn(&mut Sequence, usize, usize, Address) -> Result<(), Status>,
    ) -> Result<(), Declined> {
        let mut bytes = Vec::new();
        for offset in (0..size).step_by(SCAN_BYTES - size_of::<usize>()) {
            if self.unreached.is_empty() {
                break;
            }
            let size = SCAN_BYTES.min(size - offset);
            contents::read(sequence, size, &mut bytes, |it, to| read(it, offset, size, to))?;
            self.scan(&bytes);
        }
        Ok(())
    }
}
