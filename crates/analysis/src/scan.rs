//! Reads a run's rows into counts, with its parts spread over the cores.

use std::collections::BTreeMap;
use std::thread;

use foldhash::{HashMap, HashSet};
use store::{Block, NoTime, Row, Run};

use crate::busy::Busy;
use crate::durations::Durations;
use crate::ranges::SiteTotal;
use crate::timeline::blocks_by_part;

/// Each thread has its own tallies, so this bounds memory.
const MOST_THREADS: usize = 16;

/// Where a site's rows are counted. A range or a mark has none.
pub struct Route {
    pub tally: usize,
    pub device: usize,
    pub is_kernel: bool,
    pub profile: Option<u32>,
}

#[derive(Default)]
pub struct Tally {
    pub count: u64,
    pub bytes: u64,
    pub durations: Durations,
}

#[derive(Default)]
pub struct Counts {
    pub tallies: Vec<Tally>,
    /// By part and site.
    pub sites: Vec<Vec<SiteTotal>>,
    /// Busy and idle time, by device.
    pub devices: HashMap<usize, (u64, u64)>,
    pub untimed_launches: BTreeMap<NoTime, u64>,
    /// By profile id: how long the program's own launch took.
    pub selected_ns: HashMap<u32, u64>,
    pub problems: Vec<String>,
}

/// `routes` are by part and site.
pub fn scan(run: &Run, routes: &[Vec<Option<Route>>], tally_count: usize) -> Counts {
    let mut users: BTreeMap<usize, HashSet<usize>> = BTreeMap::new();
    for (part, routes) in routes.iter().enumerate() {
        routes.iter().flatten().for_each(|it| _ = users.entry(it.device).or_default().insert(part));
    }
    users.retain(|_, parts| parts.len() > 1);

    let parts = Vec::from_iter(blocks_by_part(run).into_iter().zip(routes));
    let shares = in_parallel(&parts, |parts| {
        let mut counts = Counts::default();
        counts.tallies.resize_with(tally_count, Tally::default);
        for (blocks, routes) in parts {
            counts.add_part(blocks, routes, |device| !users.contains_key(&device));
        }
        counts
    });
    let mut counts = shares.into_iter().reduce(Counts::merge).unwrap_or_default();

    // The time of a device that processes share needs their rows together, in a second pass.
    let blocks = run.blocks();
    let shared = in_parallel(&Vec::from_iter(users), |devices| {
        let of = |(device, parts): &(usize, HashSet<usize>)| {
            let blocks = blocks.iter().filter(|block| parts.contains(&block.part_index));
            (*device, shared_time(*device, blocks, routes))
        };
        Vec::from_iter(devices.iter().map(of))
    });
    counts.devices.extend(shared.into_iter().flatten());
    counts
}

impl Counts {
    fn add_part(
        &mut self,
        blocks: &[Block],
        routes: &[Option<Route>],
        is_own: impl Fn(usize) -> bool,
    ) {
        let own = routes.iter().flatten().map(|it| it.device).filter(|&it| is_own(it));
        let own = Vec::from_iter(HashSet::from_iter(own));
        let mut busy = Vec::from_iter(own.iter().map(|_| Busy::default()));
        let slot = |route: &Route| own.iter().position(|&it| it == route.device);
        let site = |route| (SiteTotal::default(), route, Option::and_then(route, slot));
        let mut sites = Vec::from_iter(routes.iter().map(Option::as_ref).map(site));
        for block in blocks {
            busy.iter_mut().for_each(|busy| busy.advance(block.earliest_ns()));
            let read = block.for_each_row(|row| {
                let (total, route, slot) = &mut sites[row.site as usize];
                self.add(total, *route, row);
                if let (Some(slot), Ok(span)) = (slot, row.time) {
                    busy[*slot].add(span);
                }
            });
            self.problems.extend(read.err().map(|error| error.to_string()));
        }
        self.sites.push(sites.into_iter().map(|it| it.0).collect());
        self.devices.extend(own.iter().copied().zip(busy.into_iter().map(Busy::finish)));
    }

    #[inline(always)]
    fn add(&mut self, total: &mut SiteTotal, route: Option<&Route>, row: Row) {
        total.count += 1;
        total.total_ns = total.total_ns.saturating_add(row.time.map_or(0, |span| span.duration_ns));
        let Some(route) = route else { return };
        let tally = &mut self.tallies[route.tally];
        tally.count += 1;
        tally.bytes = tally.bytes.saturating_add(row.bytes);
        match row.time {
            Ok(span) => {
                tally.durations.add(span.duration_ns);
                if let Some(id) = route.profile {
                    self.selected_ns.insert(id, span.duration_ns);
                }
            }
            Err(why) if route.is_kernel => {
                total.untimed += 1;
                *self.untimed_launches.entry(why).or_default() += 1;
            }
            Err(_) => {}
        }
    }

    /// `later` is of the parts that follow.
    fn merge(mut self, later: Self) -> Self {
        for (tally, more) in self.tallies.iter_mut().zip(later.tallies) {
            tally.count += more.count;
            tally.bytes = tally.bytes.saturating_add(more.bytes);
            tally.durations.merge(&more.durations);
        }
        for (why, count) in later.untimed_launches {
            *self.untimed_launches.entry(why).or_default() += count;
        }
        self.sites.extend(later.sites);
        self.devices.extend(later.devices);
        self.selected_ns.extend(later.selected_ns);
        self.problems.extend(later.problems);
        self
    }
}

/// The first pass has reported the blocks that cannot be read.
fn shared_time<'a>(
    device: usize,
    blocks: impl Iterator<Item = &'a Block<'a>>,
    routes: &[Vec<Option<Route>>],
) -> (u64, u64) {
    let mut busy = Busy::default();
    for block in blocks {
        let routes = &routes[block.part_index];
        busy.advance(block.earliest_ns());
        let _ = block.for_each_row(|row| match (&routes[row.site as usize], row.time) {
            (Some(route), Ok(span)) if route.device == device => busy.add(span),
            _ => {}
        });
    }
    busy.finish()
}

/// Gives `work` a slice of the items on each core. The results are in the items' order.
fn in_parallel<I: Sync, T: Send>(items: &[I], work: impl Fn(&[I]) -> T + Sync) -> Vec<T> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let mut slices = items.chunks(items.len().div_ceil(threads).max(1));
    thread::scope(|scope| {
        let first = slices.next();
        let others = Vec::from_iter(slices.map(|slice| scope.spawn(|| work(slice))));
        let others = others.into_iter().map(|it| it.join().expect("its panic was printed"));
        first.map(&work).into_iter().chain(others).collect()
    })
}
