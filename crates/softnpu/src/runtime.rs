//! The runtimes that a program can run on.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, ensure};

/// Names the folder of the real CANN runtime's libraries.
pub const REAL_RUNTIME_VARIABLE: &str = "KERNSCOPE_TEST_CANN";

#[derive(Clone, Debug, PartialEq)]
pub enum Runtime {
    /// Laid out as CANN 9.1 is: `libruntime.so` holds the `Impl` layer too.
    StandIn,
    /// Laid out as older releases are: `aclrtX`, `aclrtXImpl` and `rtX` each have a library.
    NestedStandIn,
    Real(PathBuf),
}

impl Runtime {
    /// The real runtime if the variable names it, else the stand-in.
    pub fn chosen() -> Result<Self> {
        let Some(folder) = env::var_os(REAL_RUNTIME_VARIABLE).filter(|it| !it.is_empty()) else {
            return Ok(Self::StandIn);
        };
        let folder = std::path::absolute(folder)?;
        let library = folder.join("libacl_rt.so");
        ensure!(library.exists(), "{REAL_RUNTIME_VARIABLE} is set, but {library:?} is missing");
        Ok(Self::Real(folder))
    }

    /// Both stand-ins, and the real runtime if the variable names it.
    pub fn all() -> Result<Vec<Self>> {
        let real = Some(Self::chosen()?).filter(Self::is_real);
        Ok([Self::StandIn, Self::NestedStandIn].into_iter().chain(real).collect())
    }

    pub fn is_real(&self) -> bool {
        matches!(self, Self::Real(_))
    }
}
