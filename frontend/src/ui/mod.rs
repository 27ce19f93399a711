//! Widgets that know no Kafka.

mod cell;
mod controls;
mod frame;
mod icon;
mod states;
mod table;

pub use self::{cell::*, controls::*, frame::*, icon::*, states::*, table::*};
