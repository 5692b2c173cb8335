//! Which rank of which job a process is, as its launcher's variables say.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Names a job whose launcher does not, or does so differently on each host.
pub const JOB_VARIABLE: &str = "KERNSCOPE_JOB";
/// A larger size is taken for a variable that means something else.
pub const MOST_RANKS: u32 = 1 << 20;

/// In the names of kernels that wait for other ranks.
pub const CUDA_COLLECTIVES: &[&str] = &["nccl", "nvshmem"];
pub const ASCEND_COLLECTIVES: &[&str] = &["hccl", "lccl", "lcal", "mc2", "shmem"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rank {
    pub number: u32,
    /// Of the job.
    pub size: u32,
}

#[derive(Debug, PartialEq)]
pub struct Placement {
    pub rank: Rank,
    /// Among the ranks of its host.
    pub local_rank: Option<u32>,
    /// The same for all ranks of the job, and for no other job that runs at the time.
    pub job: Option<String>,
    /// Whether a later job may be called the same.
    pub job_recurs: bool,
}

struct Launcher {
    /// The launcher is taken to be there only if this is set.
    sign: &'static str,
    rank: &'static str,
    size: &'static str,
    local_rank: &'static str,
    /// The first must be set.
    job: &'static [&'static str],
    job_recurs: bool,
}

const TORCH: Launcher = Launcher {
    sign: "RANK",
    rank: "RANK",
    size: "WORLD_SIZE",
    local_rank: "LOCAL_RANK",
    job: &["MASTER_PORT", "MASTER_ADDR", "TORCHELASTIC_RUN_ID"],
    job_recurs: true,
};

/// Launchers nest, and the innermost comes first.
const LAUNCHERS: [Launcher; 6] = [
    Launcher { sign: "TORCHELASTIC_RUN_ID", ..TORCH },
    Launcher {
        sign: "OMPI_COMM_WORLD_RANK",
        rank: "OMPI_COMM_WORLD_RANK",
        size: "OMPI_COMM_WORLD_SIZE",
        local_rank: "OMPI_COMM_WORLD_LOCAL_RANK",
        // Open MPI 4's namespace has 16 bits that vary. Its key for transports is random.
        job: &["PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"],
        job_recurs: false,
    },
    Launcher {
        sign: "MPI_LOCALRANKID",
        rank: "PMI_RANK",
        size: "PMI_SIZE",
        local_rank: "MPI_LOCALRANKID",
        job: &[],
        job_recurs: true,
    },
    Launcher { sign: "MASTER_PORT", ..TORCH },
    // A batch script has a SLURM_PROCID too, but is no step.
    Launcher {
        sign: "SLURM_STEP_ID",
        rank: "SLURM_PROCID",
        size: "SLURM_STEP_NUM_TASKS",
        local_rank: "SLURM_LOCALID",
        job: &["SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT", "SLURM_CLUSTER_NAME"],
        job_recurs: false,
    },
    TORCH,
];

impl Placement {
    /// `None` for a process that is alone.
    pub fn of_this_process() -> Option<Self> {
        Self::read(|name| std::env::var(name).ok())
    }

    /// A process that has none of these variables is alone.
    pub fn signs() -> [&'static str; 6] {
        LAUNCHERS.map(|launcher| launcher.sign)
    }

    fn read(variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let text = |name: &str| variable(name).filter(|it| !it.is_empty());
        let number = |name| text(name)?.trim().parse::<u32>().ok();
        let placement = LAUNCHERS.iter().find_map(|launcher| {
            text(launcher.sign)?;
            let rank = Rank { number: number(launcher.rank)?, size: number(launcher.size)? };
            let given = || {
                text(launcher.job.first()?)?;
                Some(Vec::from_iter(launcher.job.iter().filter_map(|it| text(it))).join(" "))
            };
            let named = text(JOB_VARIABLE);
            (rank.number < rank.size && rank.size <= MOST_RANKS).then(|| Self {
                rank,
                local_rank: number(launcher.local_rank),
                job_recurs: launcher.job_recurs || named.is_some(),
                job: named.or_else(given),
            })
        });
        placement.filter(|it| it.rank.size > 1)
    }
}

/// Written as `0,4-7`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RankSet(Vec<(u32, u32)>);

impl RankSet {
    pub fn contains(&self, rank: u32) -> bool {
        self.0.iter().any(|&(first, last)| (first..=last).contains(&rank))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `rank 3` or `ranks 0,4-7`.
    pub fn named(&self) -> String {
        let is_one = matches!(self.0[..], [(first, last)] if first == last);
        format!("rank{} {self}", if is_one { "" } else { "s" })
    }
}

impl FromIterator<u32> for RankSet {
    fn from_iter<I: IntoIterator<Item = u32>>(ranks: I) -> Self {
        let mut ranks = Vec::from_iter(ranks);
        ranks.sort_unstable();
        let runs = ranks.chunk_by(|before, after| after - before <= 1);
        Self(runs.map(|run| (run[0], run[run.len() - 1])).collect())
    }
}

impl FromStr for RankSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |item: &str| {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            let ends = first.trim().parse().ok().zip(last.trim().parse().ok());
            ends.filter(|(first, last)| first <= last)
                .ok_or_else(|| format!("'{item}' is neither a rank nor a range such as 4-7"))
        };
        text.split(',').map(range).collect::<Result<_, _>>().map(Self)
    }
}

impl fmt::Display for RankSet {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let item = |&(first, last): &(u32, u32)| match first == last {
            true => first.to_string(),
            false => format!("{first}-{last}"),
        };
        out.write_str(&Vec::from_iter(self.0.iter().map(item)).join(","))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn placed(variables: &str) -> Option<(u32, u32, Option<String>)> {
        let pairs: Vec<_> = variables.split(' ').filter_map(|it| it.split_once('=')).collect();
        let found = Placement::read(|name| Some(pairs.iter().find(|it| it.0 == name)?.1.into()))?;
        Some((found.rank.number, found.rank.size, found.job))
    }

    #[test]
    fn the_innermost_launcher_counts() {
        let batch = "SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_NTASKS=4";
        let step = "SLURM_JOB_ID=9 SLURM_STEP_ID=2 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2";
        let torch = "RANK=11 WORLD_SIZE=16 MASTER_ADDR=a MASTER_PORT=1";
        let mpi = "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 PMIX_NAMESPACE=77";
        assert_eq!(placed(batch), None);
        assert_eq!(placed(step), Some((1, 2, Some("9 2".into()))));
        assert_eq!(placed(&format!("{step} {torch}")), Some((11, 16, Some("1 a".into()))));
        assert_eq!(placed(&format!("{step} {torch} {mpi}")), Some((3, 4, Some("77".into()))));
        assert_eq!(placed(&format!("{mpi} {torch} TORCHELASTIC_RUN_ID=x")).unwrap().0, 11);
        assert_eq!(placed("RANK=1 WORLD_SIZE=2"), Some((1, 2, None)));
        assert_eq!(placed("RANK=1 WORLD_SIZE=2 KERNSCOPE_JOB=j"), Some((1, 2, Some("j".into()))));
        for alone in ["RANK=0 WORLD_SIZE=1", "RANK=-1 WORLD_SIZE=2", "RANK=2 WORLD_SIZE=2"] {
            assert_eq!(placed(alone), None);
        }
    }

    #[test]
    fn a_bad_item_is_named() {
        for bad in ["", "3-1", "-1", "a", "1-2-3"] {
            assert!(
                format!("0,{bad}").parse::<RankSet>().unwrap_err().contains(&format!("'{bad}'"))
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_set_reads_back_as_written(ranks in prop::collection::vec(0..40u32, 1..30)) {
            let read: RankSet = RankSet::from_iter(ranks.clone()).to_string().parse().unwrap();
            prop_assert!((0..50).all(|rank| read.contains(rank) == ranks.contains(&rank)));
        }
    }
}
