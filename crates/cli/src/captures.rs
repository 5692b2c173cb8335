//! The end of a run with `--capture`.

use anyhow::Result;
use store::{Outcome, Run, RunFolder, capture};

/// A selected launch without a capture fails the run. Its profile's notes say why.
pub fn account_for(folder: &RunFolder, outcome: &mut Outcome) -> Result<()> {
    let profiles = Run::open(folder.path())?.profiles;
    let is_captured = |(_, it): &&(_, store::Profile)| {
        capture::of_profile(folder.path(), it.id, &it.kernel).is_some()
    };
    let missing = profiles.len() - profiles.iter().filter(is_captured).count();
    if missing > 0 {
        outcome.problems.push(format!(
            "{missing} of {} selected launches could not be captured",
            profiles.len()
        ));
    }
    Ok(())
}
