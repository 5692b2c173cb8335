//! This process as one rank of a job, or as the controller of all.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use collect::Policy;
use collect::device_settings::{DeviceSettings, Merged};
use protocol::rank::{JOB_VARIABLE, Placement, RankSet};
use store::{Manifest, Membership, ProfileOptions, RunFolder, Ticket};

use crate::{device_config, say};

#[derive(Args, Clone, Default)]
pub struct JobOptions {
    /// The ranks that record, such as 0,4-7 [default: all]
    #[arg(long, value_name = "LIST")]
    ranks: Option<RankSet>,

    /// Log, dump and profiling settings, as `kernscope device-config` prints them
    #[arg(long, value_name = "FILE")]
    device_config: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Job {
    pub policy: Policy,
    placement: Option<Placement>,
    workers_device: Option<u32>,
}

impl Job {
    pub fn new(options: &JobOptions) -> Result<Self> {
        let devices = device_config::read(&options.device_config, DeviceSettings::default())?;
        let placement = Placement::of_this_process();
        let workers_device = device_config::workers_device(&devices, placement.as_ref());
        let (rank, ranks) = (placement.as_ref().map(|it| it.rank), options.ranks.clone());
        Ok(Self { policy: Policy { rank, ranks, devices }, placement, workers_device })
    }

    /// The `env` and `args` entries of `--device-config`.
    pub fn for_worker(&self) -> (Vec<(OsString, OsString)>, Vec<OsString>) {
        let Merged { env, args } = self.policy.devices.merged(self.workers_device);
        let variables = env.into_iter().map(|(name, value)| (name.into(), value.into()));
        let arguments = args.into_iter().map(|(key, value)| format!("{key}={value}").into());
        (variables.collect(), arguments.collect())
    }

    /// For a rank, its share of the job's run.
    pub fn create_folder(
        &self,
        parent: &Path,
        command: Vec<String>,
        profile: Option<ProfileOptions>,
    ) -> Result<RunFolder> {
        let manifest =
            Manifest { ranks: self.policy.ranks.clone(), ..Manifest::new(command, profile) };
        Ok(match self.placement.as_ref().and_then(ticket) {
            Some(ticket) => RunFolder::join(parent, manifest, ticket)?,
            None => RunFolder::create_in(parent, manifest)?,
        })
    }
}

fn ticket(placement: &Placement) -> Option<Ticket> {
    let Placement { rank, job_recurs, .. } = *placement;
    let Some(mut job) = placement.job.clone() else {
        let advice = format!(
            "the launcher does not name its job, so each rank makes a run of its own; for one run, \
             give all ranks the same {JOB_VARIABLE}"
        );
        (rank.number == 0).then(|| say(advice));
        return None;
    };
    let membership = Membership::here(rank);
    // Every host has such an address.
    if job.split(' ').any(|word| ["localhost", "::1"].contains(&word) || word.starts_with("127.")) {
        job += &membership.host;
    }
    Some(Ticket { job, job_recurs, membership })
}

/// For what starts the program more than once: a launcher lets each rank meet the others once.
pub fn not_for_a_rank(option: &str) -> String {
    format!(
        "{option} starts the program again, which one rank cannot do: put kernscope before the \
         launcher, as in `kernscope profile {option} -- mpirun ...`"
    )
}
