//! A run's rows in order of time, laid out on tracks.

mod ordered;
mod overview;
mod tracks;

pub(crate) use ordered::{blocks_by_part, in_order};
pub use overview::{Idle, Item, Lane, LaneKind, Overview, Subject};
pub use tracks::{Place, Placed, Sink, Track, extent, lay_out};
