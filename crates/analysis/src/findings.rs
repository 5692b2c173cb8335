//! What to try next. Each finding states the measurement that it rests on.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use store::{Run, TransferKind};

use crate::picture::Picture;
use crate::timeline::Idle;
use crate::{Bound, KernelResult, Mode, ProfileResult, Summary};

/// Of the time in question. Less is not worth a reader's attention.
const WORTHWHILE: f64 = 0.2;
/// A launch costs the host about this much, so a shorter kernel cannot keep a device busy.
const SHORT_NS: u64 = 10_000;
const MANY_LAUNCHES: u64 = 100;
const PROFILES_NAMED: usize = 3;

#[derive(Default, Serialize)]
pub struct Finding {
    /// An index into the summary's kernels, or into its profiles or, without any, its simulations.
    /// The title follows that name.
    pub kernel: Option<usize>,
    pub profile: Option<usize>,
    pub title: String,
    pub detail: String,
    /// Of kernscope, without the program.
    pub command: Option<String>,
}

pub fn findings(run: &Run, summary: &Summary, idle: &Idle) -> Vec<Finding> {
    let kernel_ns = summary.kernels.iter().map(|it| it.stats.timing.total_ns as f64).sum();
    if run.is_of_simulator() || (summary.profiles.is_empty() && !summary.simulations.is_empty()) {
        // The others rest on a device's times, and on replays.
        return simulated(summary).into_iter().collect();
    }
    let mut findings = profiled(run, summary);
    findings.extend(straggler(summary));
    findings.extend(idle_device(summary, idle));
    findings.extend(costliest(summary));
    findings.extend(copies(summary, kernel_ns));
    findings.extend(short_kernels(summary));
    findings.extend(summary.kernels.iter().enumerate().find_map(|it| outliers(it, kernel_ns)));
    findings
}

/// The first profile of each of the costliest kernels.
fn profiled(run: &Run, summary: &Summary) -> Vec<Finding> {
    let ranks: HashMap<_, _> =
        summary.kernels.iter().zip(0..).map(|(it, at)| (&it.name, at)).collect();
    let mut named = HashSet::default();
    let mut firsts: Vec<_> =
        (0..).zip(&summary.profiles).filter(|(_, it)| named.insert(&it.kernel)).collect();
    firsts.sort_by_key(|(_, it)| (ranks.get(&it.kernel), Reverse(it.duration_ns)));
    let finding = |(at, profile): (usize, &ProfileResult)| {
        let about = Finding { profile: Some(at), ..Finding::default() };
        let advice = Picture::of(run, profile).advice.into_iter().next();
        match (&profile.roofline, &profile.reason) {
            (Some(roofline), _) => {
                // At a roof, lesser faults are beside the point.
                let advice = advice.filter(|_| roofline.bound == Bound::Latency);
                let detail = advice.unwrap_or(roofline.bound.remedy().into());
                Finding { title: format!("is {}", roofline.verdict()), detail, ..about }
            }
            (None, Some(reason)) => {
                let detail = format!("It was timed once, as the program ran it: {reason}.");
                Finding { title: "was not replayed".into(), detail, ..about }
            }
            (None, None) => Finding {
                title: "has no roofline yet".into(),
                detail: advice
                    .unwrap_or("One would tell whether memory or arithmetic limits it.".into()),
                command: (!ranks.is_empty())
                    .then(|| "profile --top 3 --aic-metrics Roofline".into()),
                ..about
            },
        }
    };
    firsts.into_iter().take(PROFILES_NAMED).map(finding).collect()
}

fn simulated(summary: &Summary) -> Option<Finding> {
    let launches = summary.simulations.iter().enumerate();
    let (index, launch) = launches.max_by_key(|(_, launch)| launch.duration_ns)?;
    let busiest =
        launch.pipe_totals().into_iter().max_by(|a, b| a.busy_share.total_cmp(&b.busy_share))?;
    let hottest = launch.costs().first().map(|cost| {
        let share = 100.0 * cost.busy_cycles as f64 / launch.busy_cycles().max(1.0);
        format!("Start at {}, with {share:.0}% of the busy cycles.", cost.place)
    });
    let mut picture = Picture::default();
    picture.add_simulation(launch);
    let wait = picture.advice.into_iter().next();
    Some(Finding {
        profile: summary.profiles.iter().position(|it| it.folder == launch.folder).or(Some(index)),
        title: format!(
            "leans most on {}, which is busy {:.0}% of the time",
            busiest.name,
            busiest.busy_share * 100.0
        ),
        detail: Vec::from_iter(wait.into_iter().chain(hottest)).join(" "),
        ..Finding::default()
    })
}

fn costliest(summary: &Summary) -> Option<Finding> {
    let kernel = summary.kernels.first().filter(|kernel| kernel.stats.share > 0.0)?;
    if summary.profiles.iter().any(|profile| profile.kernel == kernel.name) {
        return None;
    }
    let mut covered = 0.0;
    let leading = summary.kernels.iter().take(5).take_while(|kernel| {
        covered += kernel.stats.share;
        covered - kernel.stats.share < 1.0 - WORTHWHILE
    });
    let (count, share) =
        leading.fold((0, 0.0), |(count, sum), it| (count + 1, sum + it.stats.share));
    if share < WORTHWHILE {
        let title = format!("No kernel stands out: the first {count} take {:.0}%", share * 100.0);
        let detail =
            "Tuning one will gain little. Look for kernels to fuse or to leave out.".into();
        return Some(Finding { title, detail, ..Finding::default() });
    }
    let detail = match count {
        1 => "Profile it to see what limits it.".into(),
        _ => format!(
            "The first {count} kernels take {:.0}%. Profile them to see why.",
            share * 100.0
        ),
    };
    Some(Finding {
        kernel: Some(0),
        title: format!("takes {:.0}% of kernel time", kernel.stats.share * 100.0),
        detail,
        command: Some(format!("profile --top {count} --aic-metrics Roofline")),
        ..Finding::default()
    })
}

fn straggler(summary: &Summary) -> Option<Finding> {
    let worst = summary.job.stragglers.iter().find(|it| !it.collective)?;
    let worker =
        summary.job.ranks.iter().find(|it| (it.rank, it.pid) == (worst.rank, worst.pid))?;
    let share =
        Some(worst.lost_ns as f64 / worker.kernel_ns as f64).filter(|&it| it >= WORTHWHILE)?;
    let ratio = worst.mean_ns as f64 / worst.others_mean_ns.max(1) as f64;
    Some(Finding {
        kernel: summary.kernels.iter().position(|it| it.name == worst.kernel),
        title: format!("takes {ratio:.1} times as long on {} as on the others", worst.label),
        detail: format!(
            "That is {:.0}% of its kernel time. Look for a larger share of the data there, a \
             throttled device, or other work on it.",
            share * 100.0
        ),
        ..Finding::default()
    })
}

fn idle_device(summary: &Summary, idle: &Idle) -> Option<Finding> {
    let times =
        summary.devices.iter().filter_map(|it| Some((it.idle_ns? as f64, it.busy_ns as f64)));
    let (idle_ns, busy_ns) = times.fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    let share = Some(idle_ns / (idle_ns + busy_ns)).filter(|&it| it >= WORTHWHILE)?;
    let of_idle = |ns: u64| 100.0 * ns as f64 / idle.total_ns.max(1) as f64;
    let (longest, unfed) = (of_idle(idle.longest?.0.duration_ns), of_idle(idle.unfed_ns));
    let detail = if longest >= 50.0 {
        format!(
            "One gap is {longest:.0}% of that. If it is compilation or loading, a longer run \
             will hide it."
        )
    } else if unfed >= 50.0 {
        format!(
            "For {unfed:.0}% of that, the next work had not been launched: the host is the limit. \
             Wait for results less often, or launch larger batches."
        )
    } else {
        format!(
            "For {:.0}% of that, the next work was already launched. It waited for the driver, a \
             compilation or an event.",
            100.0 - unfed
        )
    };
    let subject = if summary.devices.len() > 1 { "The devices are" } else { "The device is" };
    let title = format!("{subject} idle {:.0}% of the time", share * 100.0);
    Some(Finding { title, detail, ..Finding::default() })
}

fn copies(summary: &Summary, kernel_ns: f64) -> Option<Finding> {
    use TransferKind::{DeviceToHost, HostToDevice, Map};
    let with_host =
        summary.transfers.iter().filter(|it| matches!(it.kind, HostToDevice | DeviceToHost | Map));
    let copy_ns: f64 = with_host.map(|it| it.timing.total_ns as f64).sum();
    let share = Some(copy_ns / (copy_ns + kernel_ns)).filter(|&it| it >= WORTHWHILE)?;
    Some(Finding {
        title: format!(
            "Copies to and from the host take {:.0}% of the device's work",
            share * 100.0
        ),
        detail: "Keep data on the device, join small copies, or overlap them with kernels on \
                 another stream."
            .into(),
        ..Finding::default()
    })
}

fn short_kernels(summary: &Summary) -> Option<Finding> {
    let counts = summary.kernels.iter().flat_map(|kernel| kernel.stats.distribution.counts());
    let (short, all) = counts.fold((0, 0), |(short, all), (ns, count)| {
        (short + count * u64::from(ns < SHORT_NS), all + count)
    });
    (summary.mode == Mode::Trace && short >= MANY_LAUNCHES && short * 2 > all).then(|| Finding {
        title: format!("{:.0}% of launches last under 10 us", 100.0 * short as f64 / all as f64),
        detail: "That is about what it costs to launch one. Fuse them, or capture them in a graph."
            .into(),
        ..Finding::default()
    })
}

/// Time that launches spend beyond three times their own variant's median.
fn outliers((index, kernel): (usize, &KernelResult), kernel_ns: f64) -> Option<Finding> {
    let slow = kernel.variants.iter().flat_map(|variant| {
        let usual = variant.stats.timing.median_ns.unwrap_or(0);
        let slow = variant.stats.distribution.counts().filter(move |it| it.0 / 3 > usual);
        slow.map(move |(ns, count)| (count, (ns - usual) as f64 * count as f64))
    });
    let (count, excess_ns) = slow.fold((0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    let share = Some(excess_ns / kernel_ns).filter(|&it| it >= WORTHWHILE)?;
    Some(Finding {
        kernel: Some(index),
        title: format!("is over three times slower than usual in {count} of its launches"),
        detail: format!(
            "That costs {:.0}% of kernel time. Look for other arguments, a cold start, or other \
             work on the device.",
            share * 100.0
        ),
        ..Finding::default()
    })
}
