//! The cores' counters, per block and per task: channel 53, or 43 on the 310P.

use super::{FFTS_PLUS, Record, Subject, context_type};
use crate::bus::Address;
use crate::channel::Buffer;
use crate::chip::Family;
use crate::clock;
use crate::counters::{Run, SubBlock};
use crate::kernel::Cores;
use crate::settings::SETTINGS;

pub const RECORD_SIZE: usize = 128;

#[derive(Default)]
pub struct Unit {
    pub events: Vec<u32>,
    per_task: bool,
    per_block: bool,
}

pub struct Config {
    pub cube: Unit,
    pub vector: Unit,
}

impl Unit {
    fn parse(block: Address, slots: u32) -> Option<Self> {
        let [kinds, _period, _cores, count]: [u32; 4] = block.get(0);
        let events = (0..count as usize).map(|slot| block.get::<u16>(16 + slot * 2).into());
        let (per_task, per_block) = (kinds & 1 != 0, kinds & 4 != 0);
        (count <= slots).then(|| Self { events: events.collect(), per_task, per_block })
    }
}

impl Config {
    pub fn parse(config: Address, size: usize) -> Option<Self> {
        let (slots, vector_offset) = match (SETTINGS.chip.family, size) {
            (Family::Ascend910B, 72) => (8, 36),
            (Family::Ascend950, 88) => (10, 40),
            (Family::Ascend310P, 56) => {
                let events = config.get::<[u32; 8]>(20).get(..config.get::<u32>(16) as _)?.to_vec();
                let cube = Unit { events, per_task: config.get::<u32>(0) == 0, per_block: false };
                return Some(Self { cube, vector: Unit::default() });
            }
            _ => return None,
        };
        let unit = |mode: u32, offset| match config.get::<u32>(0) & mode {
            0 => Some(Unit::default()),
            _ => Unit::parse(config.at(offset), slots),
        };
        Some(Self { cube: unit(1, 4)?, vector: unit(2, vector_offset)? })
    }

    pub fn write(&self, buffer: &mut Buffer, subject: &Subject, run: &Run) {
        let family = SETTINGS.chip.family;
        // The 310P's cores are of one kind.
        let run =
            &if family == Family::Ascend310P { Run { cores: Cores::Cube, ..*run } } else { *run };
        let mut push = |unit, parts: &[SubBlock], scope| {
            let record = encode(buffer.next_count(), subject, run, unit, parts, scope);
            buffer.push(&record.0);
        };
        let units = [(&self.cube, false), (&self.vector, true)];
        for (unit, on_vector) in units.into_iter().filter(|(unit, _)| unit.per_block) {
            run.sub_blocks(on_vector).for_each(|part| push(unit, &[part], Scope::Block));
        }
        for (unit, on_vector) in units.into_iter().filter(|(unit, _)| unit.per_task) {
            let parts: Vec<_> = run.sub_blocks(on_vector).collect();
            // Only the 950's task record can say which kind of core it is about.
            let can_tell = family == Family::Ascend950 || on_vector == run.is_led_by_vector();
            if can_tell && !parts.is_empty() {
                push(unit, &parts, Scope::Task);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Block,
    Task,
}

/// The record holds the sums over `parts`, which are all on one kind of core.
fn encode(
    count: u16,
    subject: &Subject,
    run: &Run,
    unit: &Unit,
    parts: &[SubBlock],
    scope: Scope,
) -> Record {
    let (chip, first, last) = (&SETTINGS.chip, parts[0], parts[parts.len() - 1]);
    let cycles = run.block_cycles() * parts.len() as u64;
    let counts =
        unit.events.iter().map(|&event| parts.iter().map(|&on| run.count(event, on)).sum());
    let times = [first.block, last.block + 1]
        .map(|block| clock::counter(subject.device, run.block_start(block)));
    let is_mixed = matches!(run.cores, Cores::CubeLed | Cores::VectorLed);
    let core = match first.on_vector {
        true => {
            (first.block * (1 + u64::from(run.cores == Cores::CubeLed)) + first.index)
                % chip.vector_cores
        }
        false => first.block % chip.cube_cores,
    } as u8;
    let (on_vector, place) = (u8::from(first.on_vector), (first.index | first.block << 16) as u32);
    let kind = match (scope, chip.family) {
        (Scope::Block, _) => 0x29,
        (Scope::Task, Family::Ascend950) => 0x2a,
        (Scope::Task, _) => 0x28,
    };
    let mut record = Record::new(kind, count, subject);
    match chip.family {
        Family::Ascend910B => {
            record.put(16, [context_type(run.cores)]);
            record.put(18, subject.context.unwrap_or(0).to_le_bytes());
            record.put(21, [subject.context.map_or(on_vector, |_| FFTS_PLUS) << 5]);
            if scope == Scope::Block {
                record.put(20, [on_vector | core << 1]);
                record.put(28, place.to_le_bytes());
            }
            record.put_longs(32, [cycles]);
            record.put_longs(48, counts);
            record.put_longs(112, times);
        }
        Family::Ascend950 => {
            let leads = first.on_vector == run.is_led_by_vector();
            record.put_longs(8, [cycles]);
            record.put(16, [context_type(run.cores), u8::from(leads) | u8::from(is_mixed) << 1]);
            record.put(20, [on_vector, core]);
            record.put(24, place.to_le_bytes());
            record.put_longs(32, counts);
            record.put_longs(112, times);
        }
        Family::Ascend310P => {
            record.put_longs(16, [cycles]);
            record.put_longs(32, counts);
        }
    }
    record
}
