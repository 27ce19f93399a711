//! The `weir` program: server, engine and command line.

pub mod cli;
mod clock;
mod cluster;
mod engine;
mod error;
mod http;
pub mod kafka;
mod snapshot;
mod store;
