//! The end of a run with `--capture`.

use anyhow::Result;
use store::{Outcome, Run, RunFolder};

/// A selected launch without a capture fails the run. Its profile's notes say why.
pub fn account_for(folder: &RunFolder, outcome: &mut Outcome) -> Result<()> {
    let profiles = Run::open(folder.path())?.profiles;
    let missing = profiles.iter().filter(|(_, it)| it.capture.is_none()).count();
    if missing > 0 {
        outcome.problems.push(format!(
            "{missing} of {} selected launches could not be captured",
            profiles.len()
        ));
    }
    Ok(())
}
