//! What people upload and type, read as the page and the command line both read it.

mod fuzz;
mod mutation;
mod saved;
mod typed;
