//! How each rank ended.

use std::collections::BTreeMap;

use foldhash::HashMap;
use protocol::rank::RankSet;
use serde::Serialize;
use store::{Member, Outcome, Run};

use super::Worker;

/// The controller looks for a process's end twice in this time.
const NOTICED_WITHIN_NS: u64 = 100_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Ok,
    /// It failed or was killed. What it had published is in the run.
    Died,
    /// Its kernscope was killed, or still runs.
    Unclosed,
    /// The run holds nothing of it.
    Missing,
    /// By `--ranks`.
    Excluded,
}

impl State {
    pub fn name(self) -> &'static str {
        ["ok", "died", "unclosed", "missing", "excluded"][self as usize]
    }
}

/// Sets each worker's state, and gives notes on those that died.
pub fn mark(run: &Run, workers: &mut [Worker]) -> Vec<String> {
    let rank_of = |index: usize| run.members[index].membership.rank;
    // With one kernscope for each host, its rank is not that of its processes.
    let mut written = run.parts.iter().filter(|it| !it.sites.is_empty());
    let is_nested = written.any(|it| it.member.is_some_and(|at| rank_of(at) != it.process.rank));
    let members = run.members.iter().filter(|_| !is_nested).map(|it| (it.membership.rank, it));
    let members = HashMap::<u32, &Member>::from_iter(members);
    let parts = run.parts.iter().map(|it| ((it.process.rank, Some(it.process.pid)), it));
    let parts = HashMap::from_iter(parts);
    let mut deaths = Vec::new();
    for worker in workers {
        let (member, part) = (members.get(&worker.rank), parts.get(&(worker.rank, worker.pid)));
        let member = member.copied().or(part.and_then(|it| Some(&run.members[it.member?])));
        let outcome = member.map_or(&run.manifest.outcome, |it| &it.outcome).as_ref();
        let (has_failed, exit) =
            (outcome.is_some_and(Outcome::has_failed), part.and_then(|it| it.exit));
        let is_own = member.is_some() && !is_nested;
        worker.host = member.map(|it| it.membership.host.clone());
        worker.exit_status =
            if is_own { outcome.map(|it| it.exit_status) } else { exit.and_then(|it| it.status) };
        let is_excluded = run.manifest.ranks.as_ref().is_some_and(|it| !it.contains(worker.rank));
        worker.state = if has_failed && (is_own || exit.is_some_and(|it| it.status != Some(0))) {
            let at_ns = exit.zip(part).map(|(exit, part)| exit.at_ns.saturating_add(part.shift_ns));
            deaths.push((at_ns, worker.rank, worker.exit_status));
            State::Died
        } else if member.is_some() && outcome.is_none() {
            State::Unclosed
        } else if is_excluded {
            State::Excluded
        } else if member.is_none() && part.is_none() {
            State::Missing
        } else {
            State::Ok
        };
    }
    notes(deaths)
}

/// A launcher stops the other ranks once one has died, so the first is the one to look at.
fn notes(deaths: Vec<(Option<u64>, u32, Option<i32>)>) -> Vec<String> {
    let mut by_status: BTreeMap<_, Vec<_>> = BTreeMap::new();
    deaths
        .into_iter()
        .for_each(|(at_ns, rank, status)| by_status.entry(status).or_default().push((at_ns, rank)));
    let mut groups = Vec::from_iter(by_status);
    groups.sort_by_key(|(_, deaths)| deaths.iter().filter_map(|it| it.0).min());
    let all = groups.iter().flat_map(|it| &it.1);
    let mut times = Vec::from_iter(all.filter_map(|&(at_ns, rank)| Some((at_ns?, rank))));
    times.sort_unstable();
    let note = |(status, deaths): &(Option<i32>, Vec<(_, u32)>)| {
        let how = status.map_or("of a signal".into(), |status| format!("with status {status}"));
        let who = RankSet::from_iter(deaths.iter().map(|it| it.1)).named();
        format!("R{} died {how}. The launches until then are in the run.", &who[1..])
    };
    let mut notes = Vec::from_iter(groups.iter().map(note));
    if let [(first_ns, first), (next_ns, _), ..] = times[..]
        && next_ns - first_ns > NOTICED_WITHIN_NS
    {
        let seconds = (next_ns - first_ns) as f64 / 1e9;
        notes.push(format!("Rank {first} died first, {seconds:.1} s before the next."));
    }
    notes
}
