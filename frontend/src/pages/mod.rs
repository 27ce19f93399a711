//! What can be looked at. Nothing here changes Kafka.

pub mod activity;
pub mod approvals;
pub mod audit;
pub mod backups;
pub mod group;
pub mod groups;
mod health;
mod history;
mod list;
pub mod lookup;
pub mod moves;
pub mod overview;
pub mod tokens;
pub mod topic;
pub mod topics;
