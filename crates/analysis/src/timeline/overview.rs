//! A timeline of bounded size: what is too small to see is merged with its neighbours.

use std::convert::Infallible;
use std::ops::Range;

use foldhash::HashMap;
use store::{Device, Label, Part, Run, Span, TransferKind, Work};

use super::{Place, Placed, Sink, Track, extent, lay_out};

pub struct Overview<'a> {
    pub extent: Range<u64>,
    /// Whatever lasts this long is an item by itself. 0 if nothing was merged.
    pub resolution_ns: u64,
    pub subjects: Vec<Subject<'a>>,
    /// In the order to show them. None is empty.
    pub lanes: Vec<Lane<'a>>,
    /// Rows that have no lane, since there were too many of those.
    pub left_out: u64,
    pub idle: Idle<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject<'a> {
    Kernel(&'a str),
    Transfer(TransferKind),
    Range(&'a Label),
    Mark(&'a Label),
    Idle,
}

pub struct Lane<'a> {
    pub part: &'a Part,
    pub kind: LaneKind<'a>,
    /// In order, and without overlap.
    pub items: Vec<Item>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LaneKind<'a> {
    Work {
        place: Place<'a>,
        lane: usize,
        depth: usize,
    },
    /// When the device ran nothing of this process.
    Idle(&'a Device),
}

/// One row, or several short ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item {
    pub start_ns: u64,
    pub end_ns: u64,
    pub busy_ns: u64,
    pub count: u64,
    /// The longest row's index in [`Overview::subjects`], and its duration.
    pub subject: usize,
    pub longest_ns: u64,
}

/// The gaps between each process's work on each device.
#[derive(Default)]
pub struct Idle<'a> {
    pub total_ns: u64,
    /// The part of it in which the next work had not been launched yet.
    pub unfed_ns: u64,
    /// With the work that ended it.
    pub longest: Option<(Span, Subject<'a>)>,
}

struct Builder<'a> {
    overview: Overview<'a>,
    most_items: usize,
    item_count: usize,
    shows_idle: bool,
    subject_indices: HashMap<Subject<'a>, usize>,
    part: Option<&'a Part>,
    first_lane_of_part: usize,
    site_subjects: Vec<usize>,
    tracks: Vec<TrackState<'a>>,
    devices: Vec<DeviceState<'a>>,
    first_device_of_part: usize,
}

struct TrackState<'a> {
    track: Track<'a>,
    device: Option<usize>,
    lane_at_depth: Vec<Option<usize>>,
}

struct DeviceState<'a> {
    device: &'a Device,
    busy_until: Option<u64>,
    lane: Option<usize>,
}

const IDLE: usize = 0;
/// Each lane needs a few items whatever the resolution.
const ITEMS_FOR_A_LANE: usize = 16;

impl<'a> Overview<'a> {
    pub fn of(run: &'a Run, most_items: usize) -> Self {
        let overview = Self {
            extent: extent(run),
            resolution_ns: 0,
            subjects: vec![Subject::Idle],
            lanes: Vec::new(),
            left_out: 0,
            idle: Idle::default(),
        };
        let mut builder = Builder {
            overview,
            most_items,
            item_count: 0,
            // Under `profile`, replays fill the gaps.
            shows_idle: run.manifest.profile.is_none(),
            subject_indices: HashMap::default(),
            part: None,
            first_lane_of_part: 0,
            site_subjects: Vec::new(),
            tracks: Vec::new(),
            devices: Vec::new(),
            first_device_of_part: 0,
        };
        let Ok(()) = lay_out(run, &mut builder);
        builder.finish_part();
        builder.overview
    }
}

impl<'a> Sink<'a> for Builder<'a> {
    type Error = Infallible;

    fn part(&mut self, part: &'a Part) -> Result<(), Infallible> {
        self.finish_part();
        self.part = Some(part);
        let subjects = &mut self.overview.subjects;
        let index = |site: &store::Site| {
            let subject = Subject::of(part, site.work);
            *self.subject_indices.entry(subject).or_insert_with(|| {
                subjects.push(subject);
                subjects.len() - 1
            })
        };
        self.site_subjects = part.sites.iter().map(index).collect();
        Ok(())
    }

    fn track(&mut self, track: Track<'a>) -> Result<(), Infallible> {
        let device = match track.place {
            Place::Stream(device, _) if self.shows_idle => {
                let mut own = self.first_device_of_part..self.devices.len();
                own.find(|&index| self.devices[index].device == device).or_else(|| {
                    self.devices.push(DeviceState { device, busy_until: None, lane: None });
                    Some(self.devices.len() - 1)
                })
            }
            _ => None,
        };
        self.tracks.push(TrackState { track, device, lane_at_depth: Vec::new() });
        Ok(())
    }

    #[inline]
    fn row(&mut self, Placed { row, track, depth, .. }: Placed) -> Result<(), Infallible> {
        let Ok(span) = row.time else { return Ok(()) };
        let subject = self.site_subjects[row.site as usize];
        let TrackState { track: Track { place, lane, .. }, device, ref mut lane_at_depth } =
            self.tracks[track];
        if lane_at_depth.len() <= depth {
            lane_at_depth.resize(depth + 1, None);
        }
        let known = lane_at_depth[depth];
        self.tracks[track].lane_at_depth[depth] =
            self.add(known, LaneKind::Work { place, lane, depth }, span, subject);
        if let Some(device) = device {
            self.add_gap_before(device, span, row.launch_ns, subject);
        }
        Ok(())
    }
}

impl<'a> Builder<'a> {
    #[inline(always)]
    fn add_gap_before(&mut self, index: usize, work: Span, launch_ns: u64, subject: usize) {
        let DeviceState { device, busy_until, lane } = self.devices[index];
        self.devices[index].busy_until = busy_until.max(Some(work.end_ns()));
        let Some(start_ns) = busy_until.filter(|&ns| ns < work.start_ns) else { return };
        let gap = Span { start_ns, duration_ns: work.start_ns - start_ns };
        let idle = &mut self.overview.idle;
        idle.total_ns = idle.total_ns.saturating_add(gap.duration_ns);
        let unfed_ns = launch_ns.saturating_sub(start_ns).min(gap.duration_ns);
        idle.unfed_ns = idle.unfed_ns.saturating_add(unfed_ns);
        if idle.longest.is_none_or(|(longest, _)| longest.duration_ns < gap.duration_ns) {
            idle.longest = Some((gap, self.overview.subjects[subject]));
        }
        self.devices[index].lane = self.add(lane, LaneKind::Idle(device), gap, IDLE);
    }

    /// Gives the lane's index, unless there is no room for another lane.
    #[inline(always)]
    fn add(
        &mut self,
        lane: Option<usize>,
        kind: LaneKind<'a>,
        span: Span,
        subject: usize,
    ) -> Option<usize> {
        let lane = lane.or_else(|| self.new_lane(kind))?;
        let Span { start_ns, duration_ns } = span;
        let (end_ns, busy_ns, longest_ns) = (span.end_ns(), duration_ns, duration_ns);
        let item = Item { start_ns, end_ns, busy_ns, count: 1, subject, longest_ns };
        let (items, resolution_ns) =
            (&mut self.overview.lanes[lane].items, self.overview.resolution_ns);
        if !items.last_mut().is_some_and(|last| last.absorb(&item, resolution_ns)) {
            items.push(item);
            self.item_count += 1;
            if self.item_count > self.most_items {
                self.coarsen();
            }
        }
        Some(lane)
    }

    #[cold]
    fn new_lane(&mut self, kind: LaneKind<'a>) -> Option<usize> {
        let lanes = &mut self.overview.lanes;
        if lanes.len() >= self.most_items / ITEMS_FOR_A_LANE {
            self.overview.left_out += u64::from(!matches!(kind, LaneKind::Idle(_)));
            return None;
        }
        lanes.push(Lane { part: self.part?, kind, items: Vec::new() });
        Some(lanes.len() - 1)
    }

    #[cold]
    fn coarsen(&mut self) {
        let Overview { lanes, resolution_ns, .. } = &mut self.overview;
        while self.item_count > self.most_items * 7 / 8 && *resolution_ns < u64::MAX {
            *resolution_ns = resolution_ns.saturating_mul(2).max(64);
            for Lane { items, .. } in lanes.iter_mut() {
                items.dedup_by(|next, last| last.absorb(next, *resolution_ns));
                items.shrink_to(2 * items.len());
            }
            self.item_count = lanes.iter().map(|lane| lane.items.len()).sum();
        }
    }

    /// Threads come first, then each device's streams and its idle time.
    fn finish_part(&mut self) {
        let lanes = &mut self.overview.lanes;
        lanes[self.first_lane_of_part..].sort_by_key(|lane| (lane.kind.device(), lane.kind));
        (self.first_lane_of_part, self.first_device_of_part) = (lanes.len(), self.devices.len());
    }
}

impl<'a> LaneKind<'a> {
    pub fn device(self) -> Option<&'a Device> {
        match self {
            Self::Work { place: Place::Stream(device, _), .. } | Self::Idle(device) => Some(device),
            Self::Work { .. } => None,
        }
    }
}

impl<'a> Subject<'a> {
    pub fn of(part: &'a Part, work: Work) -> Self {
        match work {
            Work::Kernel { kernel, .. } => Self::Kernel(&part.kernels[&kernel].name),
            Work::Transfer(kind) => Self::Transfer(kind),
            Work::Range(label) => Self::Range(&part.labels[&label]),
            Work::Mark(label) => Self::Mark(&part.labels[&label]),
        }
    }
}

impl Item {
    #[inline(always)]
    fn absorb(&mut self, next: &Self, resolution_ns: u64) -> bool {
        let is_small = next.end_ns.saturating_sub(self.start_ns) < resolution_ns;
        if is_small {
            (self.end_ns, self.count) = (next.end_ns, self.count + next.count);
            self.busy_ns = self.busy_ns.saturating_add(next.busy_ns);
            if next.longest_ns > self.longest_ns {
                (self.subject, self.longest_ns) = (next.subject, next.longest_ns);
            }
        }
        is_small
    }
}
