//! Makes releases, and tests them as users get them. `docs/install.md` is their manual.

pub mod arm_test;
pub mod audit;
pub mod dist;
pub mod install_test;
mod platform;
mod user;
