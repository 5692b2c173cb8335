//! A stream's submission queue, and the thread that works through it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;

use parking_lot::Mutex;

use crate::clock;
use crate::device::Device;
use crate::engine::Engine;
use crate::events::Ticket;
use crate::graphs::Node;
use crate::settings::SETTINGS;
use crate::sqe::{Sqe, Work};

const QUEUES_PER_DEVICE: usize = 2048;

/// Never freed: a queue and its worker serve each stream that gets its id in turn.
pub struct Queue {
    device: &'static Device,
    id: u32,
    head: AtomicU32,
    intake: Mutex<Intake>,
}

#[derive(Default)]
struct Intake {
    stream: u32,
    /// Zero while no stream has the queue.
    depth: u32,
    tail: u32,
    in_graph: bool,
    /// When the last task ended, at the instant pace.
    time: u64,
    worker: Option<Sender<Task>>,
}

struct Task {
    sqe: Sqe,
    stream: u32,
    slot: u32,
    next_head: u32,
    sent_at: u64,
    event: Option<Ticket>,
}

type Slots = Box<[OnceLock<Queue>]>;
static QUEUES: [OnceLock<Slots>; 64] = [const { OnceLock::new() }; 64];

fn slots(device: &Device) -> &'static Slots {
    QUEUES[device.id as usize]
        .get_or_init(|| (0..QUEUES_PER_DEVICE).map(|_| OnceLock::new()).collect())
}

pub fn get(device: &Device, id: u32) -> Option<&'static Queue> {
    slots(device).get(id as usize)?.get()
}

pub fn open(device: &'static Device, id: u32, stream: u32, depth: u32) -> Option<()> {
    let queue = slots(device).get(id as usize)?.get_or_init(|| Queue {
        device,
        id,
        head: AtomicU32::new(0),
        intake: Mutex::default(),
    });
    let mut intake = queue.intake.lock();
    (intake.stream, intake.depth, intake.tail, intake.in_graph) = (stream, depth, 0, false);
    queue.head.store(0, Ordering::Release);
    Some(())
}

impl Queue {
    pub fn close(&self) {
        self.intake.lock().depth = 0;
    }

    pub fn head(&self) -> u32 {
        self.head.load(Ordering::Acquire)
    }

    pub fn tail(&self) -> u32 {
        self.intake.lock().tail
    }

    pub fn stream(&self) -> u32 {
        self.intake.lock().stream
    }

    /// Returns the entry's slot.
    pub fn send(&'static self, sqe: Sqe) -> Option<u32> {
        let work = sqe.work();
        self.apply_binding(&work);
        let mut intake = self.intake.lock();
        let (stream, slot) = (intake.stream, intake.tail);
        if intake.depth == 0 {
            return None;
        }
        intake.tail = if slot + 1 == intake.depth { 0 } else { slot + 1 };
        if intake.in_graph {
            self.device.graphs.lock().keep(Node { stream, slot, sqe })?;
            return Some(slot);
        }
        let event = match work {
            Work::RecordEvent(event) => Some(self.device.events.note_sent(event)),
            Work::AwaitEvent(event) => Some(self.device.events.latest(event)),
            _ => None,
        };
        let task = Task { sqe, stream, slot, next_head: intake.tail, sent_at: clock::now(), event };
        if SETTINGS.instant {
            intake.time = self.finish(&task, &work, intake.time);
        } else {
            intake.worker.get_or_insert_with(|| self.start_worker()).send(task).ok()?;
        }
        Some(slot)
    }

    /// Takes effect at once, since the runtime may send a graph's entries without waiting.
    fn apply_binding(&self, work: &Work) {
        let (stream, in_graph) = match *work {
            Work::Bind { model, stream } => {
                self.device.graphs.lock().bind(model, stream.into());
                (stream.into(), true)
            }
            Work::Unbind { stream } => {
                self.device.graphs.lock().unbind(stream.into());
                (stream.into(), false)
            }
            _ => return,
        };
        for queue in slots(self.device).iter().map_while(OnceLock::get) {
            let mut intake = queue.intake.lock();
            if intake.depth != 0 && intake.stream == stream {
                intake.in_graph = in_graph;
            }
        }
    }

    fn start_worker(&'static self) -> Sender<Task> {
        let (sender, tasks) = mpsc::channel::<Task>();
        let work = move || {
            tasks.iter().fold(0, |time, task| self.finish(&task, &task.sqe.work(), time));
        };
        thread::Builder::new().name("softnpu".into()).spawn(work).expect("a thread can start");
        sender
    }

    /// Takes the time at which the previous task ended, and returns this one's.
    fn finish(&self, task: &Task, work: &Work, idle_since: u64) -> u64 {
        let device = self.device;
        let mut engine = Engine { device, stream: task.stream, time: idle_since.max(task.sent_at) };
        let code = engine.perform(&task.sqe, work);
        match (work, task.event) {
            (Work::RecordEvent(_), Some(ticket)) => device.events.finish(ticket, engine.time),
            (_, Some(ticket)) => engine.time = engine.time.max(device.events.wait(ticket)),
            (&Work::Patch { queue, slot, offset, from, size }, _) => {
                if let Some(stream) = get(device, queue).map(Queue::stream) {
                    device.graphs.lock().patch(stream, slot, offset, from, size);
                }
            }
            _ => {}
        }
        if task.sqe.wants_completion() {
            self.complete(task, code, clock::counter(device.id, engine.time));
        }
        self.head.store(task.next_head, Ordering::Release);
        engine.time
    }

    fn complete(&self, task: &Task, code: u32, counter: u64) {
        let ids = task.stream & 0xffff | task.sqe.ids() & 0xffff_0000;
        let origin = u32::from(task.sqe.kind()) << 8 | self.id << 16;
        let completion =
            [ids, code, origin, task.slot, counter as u32, (counter >> 32) as u32, 0, 0];
        let mut completions = self.device.completions.lock();
        if let Some(&queue) = completions.queue_of_stream.get(&task.stream) {
            completions.waiting.entry(queue).or_default().push_back(completion);
        }
    }
}
