//! The page's data on ranks.

use analysis::ranks::Job;
use serde_json::{Value, json};

use super::room::Room;
use crate::ranks::{STRAGGLER_HEADER, WORKER_HEADER, alignment, straggler_row, worker_rows};

const ROWS: usize = 32;

pub fn data(job: &Job, room: &mut Room) -> Value {
    let Some(clocks) = &job.clocks else { return Value::Null };
    let mut first = |rows: &mut dyn ExactSizeIterator<Item = Vec<String>>| {
        let count = rows.len();
        let mut list = room.list(0.05, rows.take(ROWS).map(|row| json!(row)));
        list["count"] = count.into();
        list
    };
    json!({
        "clocks": alignment(clocks),
        "headers": (WORKER_HEADER, STRAGGLER_HEADER),
        "workers": first(&mut worker_rows(job, ROWS)),
        "stragglers": first(&mut job.stragglers.iter().map(straggler_row)),
    })
}
