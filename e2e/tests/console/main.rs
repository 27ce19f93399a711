//! The real `weir` binary against real brokers, through its HTTP API and its command line.
//!
//! Requests and replies are plain JSON, not Weir's own types, so a change to the wire format fails
//! here as it would for a script. What happened in Kafka is always read back by the witness.

mod acls;
mod audit;
mod backups;
mod cancel_all;
mod check;
mod command_line;
mod delete_by_time;
mod delete_commits;
mod delete_records;
mod differential;
mod equivalents;
mod group_types;
mod history;
mod hosting;
mod inputs;
mod manual;
mod metrics;
mod moves;
mod outages;
mod purge_by_retention;
mod reading;
mod records;
mod recovery;
mod recreate_topics;
mod replicas;
mod reset_offsets;
mod reset_targets;
mod reset_when_empty;
mod runs;
mod safety;
mod saved;
mod scale;
mod schemas;
mod secured;
mod sign_in;
mod skip_record;
mod stale_plans;
mod support;
mod teams;
mod undo_offsets;
mod versions;
