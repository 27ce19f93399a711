//! Kafka's world as Weir sees it: what can be read, and what can be written.

mod acl;
mod group;
mod log;
mod placement;
mod settings;
mod topic;
mod write;

pub use self::{acl::*, group::*, log::*, placement::*, settings::*, topic::*, write::*};
