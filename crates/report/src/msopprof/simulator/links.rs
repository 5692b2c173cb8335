//! The flags between a block's cube core and its two vector cores, on the 950.

use std::collections::BTreeMap;

use analysis::simulator::{Core, Execution, Pipe, Role, link_parts};
use store::simulator::{CoreName, Unit};

use super::colours;
use super::events::{Arguments, Event, Events, SiteText, Texts, place};
use super::flags::meet;

/// The cube core's flags from this number on are those of the second vector core.
const FLAGS_EACH: u64 = 16;

pub struct Link {
    /// The block, whether the cube core sets it, whether its number is immediate, and the cube
    /// core's number for it.
    flag: (u32, bool, bool, u64),
    is_wait: bool,
    name: String,
    pipe: String,
    place: String,
    site: SiteText,
    detail: String,
    start: u64,
    end: u64,
}

impl Link {
    #[inline]
    pub fn of(owner: CoreName, core: &Core, execution: &Execution, texts: &Texts) -> Option<Self> {
        let operation = core.operation(execution);
        let is_wait = operation.role == Role::LinkWait;
        let detail =
            (is_wait || operation.role == Role::LinkSet).then(|| core.detail(execution))?;
        let ((pipe, number), (unit, index)) = (link_parts(detail)?, owner.unit?);
        let number = number.saturating_add(u64::from(index) * FLAGS_EACH);
        Some(Self {
            flag: (
                owner.number,
                (unit == Unit::Cube) != is_wait,
                operation.name.ends_with('I'),
                number,
            ),
            is_wait,
            name: operation.name.clone(),
            pipe: pipe.into(),
            place: place(owner.to_string(), pipe),
            site: texts.site(execution).clone(),
            detail: detail.into(),
            start: execution.start,
            end: execution.end,
        })
    }
}

pub fn write(links: Vec<Link>, events: &mut Events) {
    let mut flags = BTreeMap::<_, [Vec<usize>; 2]>::new();
    for (index, link) in links.iter().enumerate() {
        flags.entry(link.flag).or_default()[usize::from(link.is_wait)].push(index);
    }
    for (number, meeting) in flags.values().flat_map(|[sets, waits]| meet(sets, waits)).enumerate()
    {
        let id = &format!("intra_{number}");
        let [set, wait] = [meeting.set, meeting.wait].map(|index| {
            let Link { name, pipe, place, site, detail, start, end, .. } = &links[index?];
            let colour = Pipe::named(pipe.as_bytes()).map_or(colours::UNKNOWN, colours::of_pipe);
            let arguments = Arguments::Instruction { site, detail, bytes: 0 };
            events.edges(
                Event { name, colour, place, arguments, id, ..Default::default() },
                *start,
                colours::UNKNOWN,
                *end,
            );
            Some((&**pipe, (&**place, events.us(*end))))
        });
        if let (Some(set), Some(wait)) = (set, wait) {
            events.flow(id, [set.0, wait.0], [set.1, wait.1]);
        }
    }
}
