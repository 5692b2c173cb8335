//! Finds the dumps of real chips and msopprof's outputs, which are kept outside the repository.

use std::path::{Path, PathBuf};

/// `../shared/data` from the checkout's root. Where it is absent the test is skipped, and says so.
pub fn shared_data() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    if !folder.is_dir() {
        // The test harness would hide `eprintln!`.
        let notice = format!("skipped: {} is absent\n", folder.display());
        std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).unwrap();
        return None;
    }
    Some(folder)
}
