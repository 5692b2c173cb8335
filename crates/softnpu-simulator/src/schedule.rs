//! Runs a program on pipes that each keep their order, and lists what happens when.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use crate::program::{self, Instruction, Place};

pub const CACHE_LINE_BYTES: u32 = 128;
const MISS_TICKS: u64 = 90;
/// The scalar unit stalls on a pipe that holds this many instructions.
const QUEUE_DEPTH: usize = 8;

pub struct Record {
    pub tick: u64,
    pub address: u64,
    pub event: Event,
}

pub enum Event {
    Start(Rc<Execution>),
    End(Rc<Execution>),
    Miss,
    Fetch,
    Issue,
    /// On an interface of the transfer engines.
    Request {
        interface: &'static str,
        bytes: u64,
        serial: u64,
    },
}

pub struct Execution {
    /// Unique on its core.
    pub serial: u64,
    pub pipe: &'static str,
    pub name: &'static str,
    pub operands: String,
}

impl Record {
    /// Whether it is needed without `Overhead` and `PMSampling`.
    pub fn is_basic(&self) -> bool {
        matches!(self.event, Event::Start(_) | Event::End(_) | Event::Miss)
    }
}

#[derive(Default)]
struct Core {
    now: u64,
    /// The latest ends on each pipe.
    queues: HashMap<&'static str, VecDeque<u64>>,
    latest_set: u64,
    cached: HashSet<u64>,
    records: Vec<Record>,
}

/// In the order of time. The writes that open and close marks are not among the `instructions`.
pub fn run(place: Place, code: u64, instructions: usize, start_tick: u64) -> Vec<Record> {
    let stretches = program::of(place, (2 + instructions / 1000).min(40));
    let mut addresses = (code..).step_by(4);
    let mut order = Vec::new();
    for (stretch, times) in &stretches {
        let placed: Vec<_> = stretch.iter().zip(&mut addresses).collect();
        order.extend(placed.repeat(*times));
    }
    let (mut core, mut left) = (Core { now: start_tick, ..Core::default() }, instructions);
    for (&(instruction, address), serial) in order.iter().cycle().zip(start_tick..) {
        if left == 0 {
            break;
        }
        core.execute(instruction, address, serial);
        left -= usize::from(!instruction.is_mark());
    }
    core.records.sort_by_key(|record| record.tick);
    core.records
}

impl Core {
    fn execute(&mut self, instruction: &Instruction, address: u64, serial: u64) {
        let &Instruction { pipe, name, ticks, transfer, .. } = instruction;
        let mut record = |tick, address, event| self.records.push(Record { tick, address, event });
        let line = address & !u64::from(CACHE_LINE_BYTES - 1);
        if self.cached.insert(line) {
            record(self.now, line, Event::Miss);
            self.now += MISS_TICKS;
        }
        record(self.now, address, Event::Fetch);
        let all_done = self.queues.values().flatten().copied().max().unwrap_or(0);
        let queue = self.queues.entry(pipe).or_insert_with(|| [0; QUEUE_DEPTH].into());
        self.now = queue.pop_front().unwrap_or(0).max(self.now + 1);
        record(self.now, address, Event::Issue);

        let turn = if pipe == "SCALAR" { self.now } else { self.now.max(queue[queue.len() - 1]) };
        let (start, ready) = match name {
            "WAIT_FLAG" => (self.now, turn.max(self.latest_set)),
            "BAR" if pipe == "ALL" => (self.now, turn.max(all_done)),
            "BAR" | "SET_FLAG" => (self.now, turn),
            _ => (turn, turn),
        };
        let end = ready + ticks + serial % (1 + ticks / 8);
        queue.push_back(end);
        match (pipe, name) {
            (_, "SET_FLAG") => self.latest_set = end,
            ("ALL" | "FC", _) | ("SCALAR", "WAIT_FLAG") => self.now = end,
            _ => {}
        }
        if let Some((buffer, bytes)) = transfer {
            let bus = if buffer.ends_with("WIF") { "BRIF" } else { "BWIF" };
            record(start, address, Event::Request { interface: buffer, bytes, serial });
            record(end, address, Event::Request { interface: bus, bytes, serial });
        }
        let operands =
            instruction.operands.replace('@', &format!("{:#x}", 0x1240_0000 + serial * 0x100));
        let execution = Rc::new(Execution { serial, pipe, name, operands });
        record(start, address, Event::Start(execution.clone()));
        record(end, address, Event::End(execution));
    }
}

impl Execution {
    /// What the logs put between the tick and the operands.
    pub fn decoded(&self, address: u64, id: &str) -> String {
        let encoding = (address as u32).wrapping_mul(0x9e37_79b9);
        format!("(PC: {address:#x}) {:<9}: (Binary: {encoding:#010x}) {id}{}", self.pipe, self.name)
    }
}
