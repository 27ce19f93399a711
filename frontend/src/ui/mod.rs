//! Widgets that know no Kafka.

mod cell;
mod controls;
mod entry;
mod frame;
mod icon;
mod states;
mod table;

pub use self::{cell::*, controls::*, entry::*, frame::*, icon::*, states::*, table::*};
