//! The plans that wait to be approved or applied, on every cluster.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{api::Page, approval::Waiting};

use crate::{
    address::{self, Address},
    api::Call,
    console::console,
    remote::Remote,
    ui::{self, Column, Frame, Row, Table, Tone},
    widgets,
};

pub const TITLE: &str = "Approvals";

const COLUMNS: &[Column] = &[
    Column::wide("Change"),
    Column::text("Cluster"),
    Column::text("Asked by"),
    Column::text("State"),
];

pub fn page() -> AnyView {
    Frame::new(TITLE).around(fetch().show(|page| {
        let part = |heading, for_me, empty: (&'static str, &'static str)| {
            let rows = Memo::new(move |_| Arc::new(open(&page.get(), for_me)));
            let table =
                Table::new(heading, COLUMNS).cards().or_else(move || ui::empty(empty.0, empty.1));
            ui::section(heading, None, table.of(rows.into(), Vec::as_slice, row))
        };
        let yours = "A plan appears here when you can approve it, or when your own is approved.";
        vec![
            part("For you", true, ("Nothing waits for you", yours)),
            part("For others", false, ("Nothing waits for anyone else", "")),
        ]
        .into_any()
    }))
}

pub fn fetch() -> Remote<Page<Waiting>> {
    let console = console();
    Remote::new(move || {
        console.approval_changed.track();
        console.run_changed.track();
        console.is_shared().then(|| Call::get(address::api(&["approvals"])))
    })
}

/// Those for the person, or for others. No event tells of an expiry, so the clock does.
pub fn open(page: &Page<Waiting>, for_me: bool) -> Vec<Waiting> {
    let now = console().now.get();
    let is_wanted = |it: &&Waiting| it.for_me == for_me && it.approval.expires_at() > now;
    page.items.iter().filter(is_wanted).cloned().collect()
}

fn row(_: &Vec<Waiting>, Waiting { approval, for_me }: &Waiting) -> Row {
    let title = ui::link("strong", &approval.title, Address::Plan(approval.plan_id.clone()).href());
    let tone = if *for_me { Tone::Active } else { Tone::Neutral };
    let state = match &approval.decision {
        None => "to approve",
        Some(_) => "approved, to apply",
    };
    let left = format!("expires in {}", console().time_until(approval.expires_at()));
    let cells = vec![
        ui::stack(vec![title, ui::muted(&approval.summary), ui::styled("quote", &approval.reason)]),
        widgets::any_cluster(&approval.cluster),
        ui::stack(vec![
            ui::text(&*approval.author),
            ui::muted(console().age(approval.requested_at)),
        ]),
        ui::stack(vec![ui::badge(tone, state), ui::muted(left)]),
    ];
    Row::keyed(&approval.plan_id, cells)
}
