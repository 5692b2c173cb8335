//! Chooses the launches that `profile --top` measures.

mod settled;

use std::convert::Infallible;

use foldhash::HashMap;
use protocol::pick::{Pick, Progress};
use store::{Block, Device, Part, Row, Run, Work};

use self::settled::{History, Settled, Shape};
use crate::names::{binary_id, dimensions};
use crate::timeline::{blocks_by_part, in_order};
use crate::{KernelResult, Variant};

pub struct Choice<'a> {
    pub kernel: &'a KernelResult,
    pub variant: Variant,
    /// Among the variant's `launches` in one process on one device, from 1.
    pub launch: u64,
    pub launches: u64,
    pub variants: usize,
    pub pick: Pick,
}

/// A kernel's launches in one process on one device, which is how selection counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Series<'a> {
    kernel: usize,
    device: &'a Device,
}

/// One for each of `kernels`, taken from where it cost most.
pub fn choose<'a>(run: &Run, kernels: &[&'a KernelResult]) -> Vec<Choice<'a>> {
    let indices: HashMap<_, _> = kernels.iter().zip(0..).map(|(it, at)| (&*it.name, at)).collect();
    let blocks = blocks_by_part(run);
    let mut best: Vec<Option<(u64, usize, &Device, Settled)>> =
        kernels.iter().map(|_| None).collect();
    for (index, part) in run.parts.iter().enumerate() {
        let mut histories = HashMap::<_, History>::default();
        launches(part, &blocks[index], &indices, |series, shape, row| {
            histories
                .entry(series)
                .or_default()
                .add(shape, row.time.map_or(0, |it| it.duration_ns));
        });
        for (Series { kernel, device }, history) in histories {
            if best[kernel].as_ref().is_none_or(|known| known.0 < history.total_ns) {
                best[kernel] = history.settled().map(|it| (history.total_ns, index, device, it));
            }
        }
    }

    let start = |(&kernel, best): (&&'a KernelResult, &Option<(_, _, &Device, Settled)>)| {
        best.as_ref().map(|(_, _, device, settled)| Choice::new(kernel, device, settled))
    };
    let mut choices: Vec<_> = kernels.iter().zip(&best).map(start).collect();
    // The program will count launches as the pick does, so the pick's numbers come from that too.
    let mut counts = vec![(0, Progress::default()); kernels.len()];
    for (index, part) in run.parts.iter().enumerate() {
        let wanted =
            |(_, kernel): &(&str, usize)| best[*kernel].as_ref().is_some_and(|it| it.1 == index);
        let own = indices.iter().map(|(&name, &kernel)| (name, kernel)).filter(wanted).collect();
        launches(part, &blocks[index], &own, |Series { kernel, device }, shape, _| {
            let Some((_, _, _, settled)) = best[kernel].as_ref().filter(|it| it.2 == device) else {
                return;
            };
            let (Some(Choice { pick, .. }), (seen, progress)) =
                (&mut choices[kernel], &mut counts[kernel])
            else {
                return;
            };
            pick.count(progress, shape.binary, shape.grid());
            pick.at_latest = progress.launches;
            *seen += u64::from(shape == settled.shape);
            if (shape, *seen) == (settled.shape, settled.launch) {
                pick.place = progress.place;
            }
        });
    }
    choices.into_iter().flatten().collect()
}

fn launches<'a>(
    part: &'a Part,
    blocks: &[Block],
    kernels: &HashMap<&str, usize>,
    mut visit: impl FnMut(Series<'a>, Shape, Row),
) {
    let route = |site: &store::Site| {
        let Work::Kernel { kernel, global, local, .. } = site.work else { return None };
        let store::Kernel { name, binary, .. } = &part.kernels[&kernel];
        let series = Series { kernel: *kernels.get(&**name)?, device: part.place_of(site)?.0 };
        Some((series, Shape { binary: *binary, global, local }))
    };
    let routes: Vec<_> = part.sites.iter().map(route).collect();
    if routes.iter().any(Option::is_some) {
        let Ok(()) = in_order::<Infallible>(blocks, |row| {
            routes[row.site as usize].inspect(|&(series, shape)| visit(series, shape, row));
            Ok(())
        });
    }
}

impl<'a> Choice<'a> {
    fn new(kernel: &'a KernelResult, device: &Device, settled: &Settled) -> Self {
        let &Settled { shape: Shape { binary, global, local }, launch, launches, variants } =
            settled;
        let (global_size, local_size) = (dimensions(global), dimensions(local));
        let variant = Variant { binary: binary_id(binary), global_size, local_size };
        // CUPTI tells builds apart only once a launch has run.
        let binary = (device.runtime != "cuda").then_some(binary);
        let pick = Pick { kernel: kernel.name.clone(), binary, global, local, ..Pick::default() };
        Self { kernel, variant, launch, launches, variants, pick }
    }
}
