//! Kafka's world as Weir sees it: what can be read, and what can be written.

mod group;
mod log;
mod placement;
mod settings;
mod topic;
mod write;

pub use self::{group::*, log::*, placement::*, settings::*, topic::*, write::*};
