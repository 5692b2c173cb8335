//! Gives each row a track on which nothing overlaps it, except by nesting. Viewers need that.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use store::{Device, Part, Row, Run, Site, Span};

use super::{blocks_by_part, in_order};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place<'a> {
    Thread(u32),
    /// With the stream's number.
    Stream(&'a Device, u32),
}

#[derive(Clone, Copy)]
pub struct Track<'a> {
    /// From 0, through the whole run.
    pub id: usize,
    pub place: Place<'a>,
    /// Above 0 for the extra tracks of a place whose work overlaps.
    pub lane: usize,
}

pub struct Placed {
    pub row: Row,
    pub track: usize,
    /// How many ranges on the track enclose it.
    pub depth: usize,
    /// The track of the thread that asked for a device's work, if that is known.
    pub caller: Option<usize>,
}

/// Is given each part, then its tracks and rows. A track comes before the rows on it.
pub trait Sink<'a> {
    type Error;
    fn part(&mut self, part: &'a Part) -> Result<(), Self::Error>;
    fn track(&mut self, track: Track<'a>) -> Result<(), Self::Error>;
    fn row(&mut self, placed: Placed) -> Result<(), Self::Error>;
}

/// The tracks of one place.
struct Lanes<'a> {
    first: Track<'a>,
    /// The ends of what is open on the first track, outermost first.
    open: Vec<u64>,
    /// When each other track falls free.
    extra: BinaryHeap<Reverse<(u64, usize)>>,
}

/// From the first launch to the last end.
pub fn extent(run: &Run) -> Range<u64> {
    let (mut first, mut last) = (u64::MAX, 0);
    for block in run.blocks() {
        let _ = block.for_each_row(|row| {
            first = first.min(row.launch_ns).min(row.time.map_or(u64::MAX, |it| it.start_ns));
            last = last.max(row.launch_ns).max(row.time.map_or(0, Span::end_ns));
        });
    }
    first.min(last)..last
}

pub fn lay_out<'a, S: Sink<'a>>(run: &'a Run, sink: &mut S) -> Result<(), S::Error> {
    let mut parts: Vec<_> = run.parts.iter().zip(blocks_by_part(run)).collect();
    parts.sort_by_key(|(part, _)| part.process.rank);
    let mut track_count = 0;
    for (part, blocks) in parts.iter().filter(|(_, blocks)| !blocks.is_empty()) {
        sink.part(part)?;
        let places = part.sites.iter().map(|site| places_of(part, site));
        let all = places.clone().flat_map(|(own, caller)| caller.into_iter().chain([own]));
        let mut indices: BTreeMap<_, _> = all.map(|place| (place, 0)).collect();
        let mut lanes = Vec::new();
        for (&place, index) in &mut indices {
            let first = Track { id: track_count, place, lane: 0 };
            sink.track(first)?;
            (*index, track_count) = (lanes.len(), track_count + 1);
            lanes.push(Lanes { first, open: Vec::new(), extra: BinaryHeap::new() });
        }
        let route = |(own, caller): (_, Option<_>)| {
            (indices[&own], caller.map(|place| lanes[indices[&place]].first.id))
        };
        let routes: Vec<_> = places.map(route).collect();
        in_order(blocks, |row| {
            let (index, caller) = routes[row.site as usize];
            let lanes = &mut lanes[index];
            let (track, depth) = match row.time {
                Ok(span) => match lanes.depth_on_first(span) {
                    Some(depth) => (lanes.first.id, depth),
                    None => (lanes.extra_track(span, &mut track_count, sink)?, 0),
                },
                Err(_) => (lanes.first.id, 0),
            };
            sink.row(Placed { row, track, depth, caller })
        })?;
    }
    Ok(())
}

/// Where the site's rows ran, and the thread that sent them there.
fn places_of<'a>(part: &'a Part, site: &Site) -> (Place<'a>, Option<Place<'a>>) {
    let thread = Place::Thread(site.tid);
    match part.place_of(site) {
        Some((device, number)) => {
            (Place::Stream(device, number), (site.tid != 0).then_some(thread))
        }
        None => (thread, None),
    }
}

impl<'a> Lanes<'a> {
    #[inline(always)]
    fn depth_on_first(&mut self, span: Span) -> Option<usize> {
        while self.open.pop_if(|end_ns| *end_ns <= span.start_ns).is_some() {}
        let nests = matches!(self.first.place, Place::Thread(_));
        let fits = self.open.last().is_none_or(|&end_ns| nests && span.end_ns() <= end_ns);
        fits.then(|| {
            self.open.push(span.end_ns());
            self.open.len() - 1
        })
    }

    fn extra_track<S: Sink<'a>>(
        &mut self,
        span: Span,
        track_count: &mut usize,
        sink: &mut S,
    ) -> Result<usize, S::Error> {
        if let Some(mut soonest) = self.extra.peek_mut().filter(|it| it.0.0 <= span.start_ns) {
            soonest.0.0 = span.end_ns();
            return Ok(soonest.0.1);
        }
        let id = std::mem::replace(track_count, *track_count + 1);
        self.extra.push(Reverse((span.end_ns(), id)));
        sink.track(Track { id, lane: self.extra.len(), ..self.first })?;
        Ok(id)
    }
}
