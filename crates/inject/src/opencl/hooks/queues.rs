//! Turns profiling on for every queue, and hides that from the program.

use std::sync::atomic::Ordering::Relaxed;

use crate::host::guard::shield;
use crate::opencl::types::*;
use crate::opencl::{api, harvest, properties, queues};
use crate::session::session;

const PROFILING: u64 = cl::CL_QUEUE_PROFILING_ENABLE;

hooks! {
    exported |real, forward|

    fn clCreateCommandQueue(context: Context, device: Device, wanted: u64, status: Out<Status>) -> Queue {
        create(wanted, None, || real(context, device, wanted | PROFILING, status), forward)
    }

    fn clCreateCommandQueueWithProperties(context: Context, device: Device, list: In<u64>, status: Out<Status>) -> Queue {
        create_from_list(list, |list| real(context, device, list, status))
    }

    fn clRetainCommandQueue(queue: Queue) -> Status {
        shield(|| session().map(|_| queues::count_references(queue, 1)));
        forward()
    }

    fn clReleaseCommandQueue(queue: Queue) -> Status {
        shield(|| {
            queues::count_references(queue, -1);
            session().map(harvest::released_queues)
        });
        forward()
    }

    fn clFinish(queue: Queue) -> Status {
        let status = forward();
        if status != cl::CL_INVALID_COMMAND_QUEUE {
            harvest::after_queue_wait(queue);
        }
        status
    }

    fn clGetCommandQueueInfo(queue: Queue, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status {
        let Some(state) = shield(|| queues::known(queue)) else { return forward() };
        match (what, &state.property_list) {
            // Drivers differ in how they give a list back, so we ask a queue that was made from it.
            (cl::CL_QUEUE_PROPERTIES_ARRAY, Some(list)) if real(queue, what, 0, Out::NULL, Out::of(&mut 0)) == OK => {
                let twin = api::clCreateCommandQueueWithProperties(state.context, state.device, In::of(list), Out::NULL);
                twin.owned().map_or_else(forward, |twin| real(twin.0, what, room, value, size))
            }
            (cl::CL_QUEUE_PROPERTIES, _) if state.hides_profiling() => {
                amend(forward(), value, |properties: u64| properties & !PROFILING)
            }
            // On some drivers each event that we hold holds its queue.
            (cl::CL_QUEUE_REFERENCE_COUNT, _) => {
                harvest::after_queue_wait(queue);
                forward()
            }
            _ => forward(),
        }
    }

    fn clGetContextInfo(context: Context, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status {
        shield(|| session().filter(|_| what == cl::CL_CONTEXT_REFERENCE_COUNT).map(harvest::all));
        forward()
    }

    fn clSetCommandQueueProperty(queue: Queue, change: u64, enable: Bool, old: Out<u64>) -> Status {
        let Some(state) = shield(|| queues::known(queue)) else { return forward() };
        let status = real(queue, change & !PROFILING, enable, old);
        if status == OK {
            let before = state.properties.load(Relaxed);
            old.set(before);
            state.properties.store(if enable == 0 { before & !change } else { before | change }, Relaxed);
            state.tasks().unordered = true;
        }
        status
    }
}

pub fn create_from_list(list: In<u64>, real: impl Fn(In<u64>) -> Queue) -> Queue {
    const KEY: u64 = cl::CL_QUEUE_PROPERTIES as u64;
    let given = properties::read(list);
    let wanted = properties::value(&given, KEY);
    let timed = properties::with_value(&given, KEY, wanted | PROFILING);
    create(wanted, Some(given), || real(In::of(&timed)), || real(list))
}

fn create(
    wanted: u64,
    list: Option<Vec<u64>>,
    with_profiling: impl FnOnce() -> Queue,
    as_asked: impl FnOnce() -> Queue,
) -> Queue {
    let on_host = wanted & cl::CL_QUEUE_ON_DEVICE == 0;
    let Some(session) = session().filter(|_| on_host) else { return as_asked() };
    let changed = (wanted & PROFILING == 0).then(with_profiling).filter(|queue| queue.0 != 0);
    let queue = changed.unwrap_or_else(as_asked);
    if queue.0 != 0 {
        shield(|| queues::created(session, queue, wanted, changed.and(list)));
    }
    queue
}

/// Changes the result of a query that succeeded.
pub fn amend<T: Copy>(status: Status, value: Out<u8>, change: impl FnOnce(T) -> T) -> Status {
    if status == OK
        && let Some(given) = value.cast().get()
    {
        value.cast().set(change(given));
    }
    status
}
