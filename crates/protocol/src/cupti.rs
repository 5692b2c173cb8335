//! Where CUPTI may be. The library loads it from there, and `doctor` says what it would find.

use std::env;
use std::path::{Path, PathBuf};

/// Names the file, in place of the search.
pub const VARIABLE: &str = "KERNSCOPE_CUPTI";
const OLDEST_MAJOR_VERSION: u32 = 12;

/// In the order to try them. `in_use` are paths of the program's, which show its Python environments.
pub fn candidates(in_use: &[&Path], driver_major_version: u32) -> Vec<PathBuf> {
    let is_packages = |it: &&Path| it.ends_with("site-packages") || it.ends_with("dist-packages");
    let mut environments: Vec<_> =
        in_use.iter().filter_map(|path| path.ancestors().find(is_packages)).collect();
    environments.dedup();
    let in_wheels = environments.into_iter().flat_map(|packages| {
        ["nvidia/cu13/lib", "nvidia/cuda_cupti/lib"].map(|below| packages.join(below))
    });
    let toolkits = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"].into_iter().filter_map(env::var_os);
    let in_toolkits = toolkits.chain(["/usr/local/cuda".into()]).flat_map(|toolkit| {
        ["lib64", "lib", "extras/CUPTI/lib64"].map(|below| Path::new(&toolkit).join(below))
    });
    // An empty folder leaves the search to the loader.
    let folders = in_wheels.chain([PathBuf::new()]).chain(in_toolkits);
    let files = folders.flat_map(|folder| {
        let versions = (OLDEST_MAJOR_VERSION..=driver_major_version).rev();
        versions.map(move |major| folder.join(format!("libcupti.so.{major}")))
    });
    files.collect()
}
