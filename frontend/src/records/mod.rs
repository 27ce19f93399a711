//! Records: a topic's, those that a plan is about, and those that a group will read next.
//!
//! Every read of contents is audited, so none is repeated when the snapshot is refreshed, and none
//! is sent by someone who lacks the right.

mod actions;
mod boundaries;
mod browser;
mod content;
mod detail;
mod next;
mod query;
mod reading;
mod rows;
mod skipped;
mod spot;

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{access::Right, api::PlanStatus, ids::TopicName, note::Risk};

pub use self::{
    browser::tab,
    next::{ask_next, next},
};
use crate::{
    address::{self, Place},
    console::cluster,
    rights,
    ui::{self, Cell, Live},
};

/// For a review: the records that the plan passes over, and those at its boundaries.
pub fn of_plan(status: &Arc<PlanStatus>, accepted: Signal<Vec<Risk>>) -> AnyView {
    vec![
        skipped::view(&status.plan),
        boundaries::view(status.clone(), accepted),
        detail::view(None),
    ]
    .into_any()
}

/// Why the person may not read this topic's records.
fn refusal(topic: &str) -> Option<String> {
    rights::refusal_on(Right::ReadRecords, Some(topic), None)
}

/// Shows `content` for as long as the person may read `topic`, and otherwise why not.
fn guarded(
    topic: TopicName,
    refused: fn(String) -> Cell,
    content: Box<dyn Fn() -> AnyView + Send>,
) -> AnyView {
    let refusal = Memo::new(move |_| refusal(&topic));
    let reason = Live::new(move || refusal.get().map_or_else(ui::nothing, refused));
    vec![reason.view(), ui::when(move || refusal.read().is_none(), content)].into_any()
}

fn quietly(refusal: &str) -> Cell {
    rights::reason(format!("Records are not shown. {refusal}"))
}

/// The address of a topic's Records tab.
fn href(topic: &TopicName, query: &[(&str, &str)]) -> String {
    let tab = Place::Topic(topic.clone()).href(&cluster()) + "?tab=records";
    address::with_query(tab, query)
}
