//! Holds the README and `docs/` to the product: commands, options, metrics and links.

mod commands;
pub mod metrics;
mod names;
mod pages;
