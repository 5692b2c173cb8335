//! Ids, submission queues and completion queues.

use crate::bus::Address;
use crate::sqe::{self, Sqe};
use crate::{device, queue};

const NO_COMPLETIONS: i32 = 16;
const COMPLETION_SIZE: usize = 32;
const SUBMISSION_QUEUE: u32 = 0;
/// Keeps the kinds of queue apart from the kinds of resource.
const QUEUE_IDS: u32 = 1000;

export! {
    fn halResourceIdAlloc(id: u32, request: Address, resource: Address) {
        resource.set(0, device::get(id)?.allocate_id(request.get(0)));
        Some(0)
    }

    fn halResourceIdFree(id: u32, request: Address) {
        device::get(id)?.free_id(request.get(0), request.get(8));
        Some(0)
    }

    /// Setting 0 names a stream's completion queue.
    fn halResourceConfig(id: u32, resource: Address, setting: Address) {
        if setting.get::<u32>(0) == 0 {
            let mut completions = device::get(id)?.completions.lock();
            completions.queue_of_stream.insert(resource.get(8), setting.get(4));
        }
        Some(0)
    }

    fn halSqCqAllocate(id: u32, request: Address, answer: Address) {
        let (device, kind) = (device::get(id)?, request.get::<u32>(0));
        let queue = device.allocate_id(QUEUE_IDS + kind);
        if kind == SUBMISSION_QUEUE {
            queue::open(device, queue, request.get(40), request.get(16))?;
        }
        answer.set(0, [queue, queue, 0, 0, 0]);
        Some(0)
    }

    fn halSqCqFree(id: u32, request: Address) {
        let (device, kind) = (device::get(id)?, request.get::<u32>(0));
        let queue = request.get(if kind == SUBMISSION_QUEUE { 8 } else { 12 });
        if kind == SUBMISSION_QUEUE {
            queue::get(device, queue)?.close();
        } else {
            device.completions.lock().waiting.remove(&queue);
        }
        device.free_id(QUEUE_IDS + kind, queue);
        Some(0)
    }

    fn halSqCqQuery(id: u32, query: Address) {
        let device = device::get(id)?;
        let queue = queue::get(device, query.get(8))?;
        match query.get::<u32>(16) {
            1 => query.set(20, queue.head()),
            2 => query.set(20, queue.tail()),
            4 => {
                let (stream, completions) = (queue.stream(), device.completions.lock());
                let queue = completions.queue_of_stream.get(&stream);
                let waiting = queue.and_then(|queue| completions.waiting.get(queue));
                query.set(20, u32::from(waiting.is_some_and(|it| !it.is_empty())));
            }
            // A register's address and length. The runtime refuses zero, and never follows it.
            5 => query.set(20, [0u32, 0x1000, 0x1000]),
            _ => query.set(20, 0u32),
        }
        Some(0)
    }

    fn halSqTaskSend(id: u32, request: Address) {
        let queue = queue::get(device::get(id)?, request.get(8))?;
        let entries: Address = request.get(16);
        for index in 0..request.get::<u32>(24) as usize {
            let slot = queue.send(Sqe(entries.get(index * sqe::SIZE)))?;
            if index == 0 {
                request.set(28, slot);
            }
        }
        Some(0)
    }

    /// With expanded firmware, a graph's entries arrive all at once, before it first executes.
    fn halStreamTaskFill(id: u32, stream: u32, table: Address, entries: Address, count: u32) {
        table.copy_from(entries, count as usize * sqe::SIZE);
        device::get(id)?.graphs.lock().use_table(stream, table, count);
        Some(0)
    }

    fn halCqReportRecv(id: u32, request: Address) {
        let mut completions = device::get(id)?.completions.lock();
        let waiting = completions.waiting.entry(request.get(8)).or_default();
        let count = waiting.len().min(request.get::<u32>(24) as usize);
        for (index, completion) in waiting.drain(..count).enumerate() {
            request.get::<Address>(16).set(index * COMPLETION_SIZE, completion);
        }
        request.set(28, count as u32);
        Some(if count == 0 { NO_COMPLETIONS } else { 0 })
    }
}
