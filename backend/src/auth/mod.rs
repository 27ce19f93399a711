//! Finds out who is calling.

pub mod link;
