//! Files as people save them, any name, any offset, and input past the limits.

mod files;
mod limits;
mod names;
mod offsets;
