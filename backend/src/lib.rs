//! The `weir` program: server, engine and command line.

mod audit;
mod auth;
mod backups;
mod caller;
pub mod cli;
mod clock;
mod cluster;
mod config;
mod engine;
mod error;
mod history;
mod http;
pub mod kafka;
#[cfg(test)]
#[path = "../../shared/tests/parsers/mutation.rs"]
mod mutation;
mod records;
mod registry;
mod snapshot;
mod store;
mod text_file;
