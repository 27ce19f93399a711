//! Widgets that know no Kafka.

mod cell;
mod chart;
mod controls;
mod entry;
mod frame;
mod icon;
mod states;
mod table;

pub use self::{cell::*, chart::*, controls::*, entry::*, frame::*, icon::*, states::*, table::*};
