//! How ranks that cannot talk to each other come to one run folder.
//!
//! No rank waits for another, and nothing is locked. Each decision is one `symlink`, `mkdir` or
//! `rename`, which a network file system's server makes atomic.

use std::fs;
use std::io::ErrorKind::AlreadyExists;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{MEMBER_PREFIX, Membership};
use crate::error::{Result, cannot};
use crate::file::write_json;
use crate::folder::{create_folder, new_name};
use crate::run::children;
use crate::{MANIFEST_FILE, Manifest, RunFolder};

/// Beside the runs, and followed by the user's id: a link for each run, named after its job.
const LINKS_FOLDER: &str = ".kernscope-jobs";
/// In a run: a file for each rank that has ended.
const ENDED_FOLDER: &str = ".ended";
const FAILED: &str = "failed";
const CLOSING_CLAIM: &str = ".closing";
/// Where a job's name recurs, a rank that comes this long after the others is of a later job.
const LATEST_ARRIVAL: Duration = Duration::from_secs(600);

pub struct Ticket {
    pub job: String,
    /// Whether a later job may be called the same.
    pub job_recurs: bool,
    pub membership: Membership,
}

impl RunFolder {
    /// A rank's folder, in the job's first run that lacks this rank, or in a new one.
    pub fn join(parent: &Path, manifest: Manifest, ticket: Ticket) -> Result<Self> {
        let Ticket { job, job_recurs, membership } = ticket;
        let links = parent.join(format!("{LINKS_FOLDER}-{}", rustix::process::geteuid().as_raw()));
        let Membership { rank, size, .. } = &membership;
        fs::create_dir_all(&links).map_err(cannot("create", &links))?;
        let identity = format!("{job} {size} {}", manifest.profile.is_some());
        let hash = twox_hash::XxHash64::oneshot(0, identity.as_bytes());
        let mut turn = 0;
        loop {
            let link = links.join(format!("{hash:016x}-{turn}"));
            turn += 1;
            let path = parent.join(agree(&link, &new_name(&manifest))?);
            let own = path.join(format!("{MEMBER_PREFIX}{rank}"));
            if own.exists() || job_recurs && is_over(&path, &link) {
                continue;
            }
            create_folder(&path.join(ENDED_FOLDER))?;
            if !path.join(MANIFEST_FILE).exists() {
                let whole = Manifest { job_size: Some(*size), ..manifest.clone() };
                write_json(&path.join(MANIFEST_FILE), &whole)?;
            }
            let share = Manifest { member: Some(membership.clone()), ..manifest.clone() };
            match Self::create_at(own.clone(), share) {
                // Another process of this rank was quicker.
                Err(_) if own.exists() => {}
                made => return made,
            }
        }
    }

    /// The run that this folder is, or that it is a rank's share of.
    pub fn whole(&self) -> &Path {
        self.path().parent().filter(|_| self.manifest().member.is_some()).unwrap_or(self.path())
    }

    /// Call once the folder is complete. True for one rank at most: the last.
    pub fn leave(&self, has_failed: bool) -> Result<bool> {
        let Some(Membership { rank, size, .. }) = self.manifest().member else { return Ok(true) };
        let ended = self.whole().join(ENDED_FOLDER);
        let mark = ended.join(format!("{rank}.{}", if has_failed { FAILED } else { "ok" }));
        fs::write(&mark, "").map_err(cannot("create", &mark))?;
        let all_have_ended = children(&ended)?.len() >= size as usize;
        Ok(all_have_ended && fs::create_dir(self.whole().join(CLOSING_CLAIM)).is_ok())
    }
}

/// The name that the first rank proposed.
fn agree(link: &Path, proposal: &str) -> Result<PathBuf> {
    match symlink(Path::new("..").join(proposal), link) {
        Err(cause) if cause.kind() != AlreadyExists => Err(cannot("create", link)(cause)),
        _ => {
            let target = fs::read_link(link).map_err(cannot("read", link))?;
            Ok(target.file_name().unwrap_or(proposal.as_ref()).into())
        }
    }
}

/// Whether the run is of an earlier job, which one of the ranks never reached.
fn is_over(run: &Path, link: &Path) -> bool {
    let changed = run.metadata().or_else(|_| link.symlink_metadata()).and_then(|it| it.modified());
    let ended = children(&run.join(ENDED_FOLDER)).unwrap_or_default();
    changed.is_ok_and(|it| it.elapsed().is_ok_and(|age| age > LATEST_ARRIVAL))
        || ended.iter().any(|mark| mark.extension() == Some(FAILED.as_ref()))
}
