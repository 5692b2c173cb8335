//! Calls by which the program learns that a command is over, or could notice our events.

use std::ffi::c_void;

use super::queues::amend;
use crate::host::guard::{lifted, shield};
use crate::opencl::api::Query;
use crate::opencl::types::*;
use crate::opencl::{callbacks, command_buffers, harvest, objects, queues, submit};
use crate::session::session;

hooks! {
    exported |real, forward|

    fn clWaitForEvents(count: u32, events: In<Event>) -> Status {
        let status = forward();
        if [OK, cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST].contains(&status) {
            harvest::after_event_wait(events.items(count as usize));
        }
        status
    }

    fn clGetEventInfo(event: Event, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status {
        let status = forward();
        match what {
            cl::CL_EVENT_COMMAND_EXECUTION_STATUS => amend(status, value, |state: Status| {
                if state <= cl::CL_COMPLETE {
                    harvest::after_event_wait([event].into_iter());
                }
                state
            }),
            cl::CL_EVENT_COMMAND_TYPE => amend(status, value, |kind: u32| {
                let is_buffer = kind == cl::CL_COMMAND_MARKER && command_buffers::is_stand_in(event);
                if is_buffer { command_buffers::COMMAND_TYPE } else { kind }
            }),
            cl::CL_EVENT_REFERENCE_COUNT => amend(status, value, |count: u32| {
                shield(|| references_without_ours(event)).unwrap_or(count)
            }),
            _ => status,
        }
    }

    fn clGetEventProfilingInfo(event: Event, what: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Status {
        let hidden = shield(|| {
            let queue: Queue = session().and(event.get(cl::CL_EVENT_COMMAND_QUEUE))?;
            queues::with(session().filter(|_| queue.0 != 0)?, queue, |it| it.hides_profiling())
        });
        if hidden == Some(true) {
            return cl::CL_PROFILING_INFO_NOT_AVAILABLE;
        }
        let status = forward();
        if status == OK {
            harvest::after_event_wait([event].into_iter());
        }
        status
    }

    fn clSetEventCallback(event: Event, on: Status, callback: Option<EventCallback>, data: *mut c_void) -> Status {
        let (Some(session), Some(callback)) = (session(), callback) else { return forward() };
        let _passage = submit::pass_gate(session);
        callbacks::wrap(callback, data, |callback, data| real(event, on, Some(callback), data))
    }

    fn clCreateUserEvent(context: Context, status: Out<Status>) -> Event {
        let event = forward();
        if event.0 != 0 {
            objects::update(|objects| objects.pending_user_events.insert(event));
        }
        event
    }

    fn clSetUserEventStatus(event: Event, state: Status) -> Status {
        // It goes first: the call wakes threads that may launch at once.
        if state <= cl::CL_COMPLETE {
            objects::update(|objects| objects.pending_user_events.remove(&event));
        }
        lifted(forward)
    }
}

fn references_without_ours(event: Event) -> Option<u32> {
    let queue = queues::known(event.get(cl::CL_EVENT_COMMAND_QUEUE)?)?;
    harvest::one(session()?, &queue);
    let stand_in = command_buffers::is_stand_in(event);
    let tasks = queue.try_tasks()?;
    let ours = stand_in || tasks.pending.iter().any(|pending| pending.event == event);
    Some(event.get::<u32>(cl::CL_EVENT_REFERENCE_COUNT)? - u32::from(ours))
}
