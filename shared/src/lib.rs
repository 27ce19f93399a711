//! What the page, the CLI and the server agree on: wire types, and the pure functions that decide
//! what a change will do and whether it happened.
//!
//! Nothing here does I/O, reads a clock or draws a random number, and it all builds for Wasm.

pub mod access;
pub mod acls;
pub mod api;
pub mod approval;
pub mod audit;
pub mod backup;
pub mod equivalent;
pub mod facts;
pub mod files;
pub mod history;
pub mod ids;
pub mod input;
pub mod json;
pub mod kafka;
pub mod marks;
pub mod memory;
pub mod note;
pub mod ops;
pub mod people;
pub mod plan;
pub mod readers;
pub mod records;
pub mod run;
pub mod steps;
pub mod text;
pub mod throttle;
pub mod views;
