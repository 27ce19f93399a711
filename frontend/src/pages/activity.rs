//! Every run: who, when, what, and how it ended.

use leptos::prelude::*;
use weir_shared::run::RunRow;

use super::list::List;
use crate::{
    address::Address,
    ui::{self, Column, Frame, Row},
    widgets,
};

const COLUMNS: &[Column] = &[
    Column::text("Change").sorted("title"),
    Column::text("Outcome").sorted("verdict"),
    Column::text("By").sorted("actor").minor(),
    Column::text("Started").sorted("-started_at"),
];

pub fn page() -> AnyView {
    let list = List {
        label: "Runs",
        noun: "run",
        search_label: "Search runs",
        columns: COLUMNS,
        cards: true,
        default_sort: "-started_at",
        empty: (
            "Nothing has been changed through Weir yet",
            "Every change is kept here, with its values before and after.",
        ),
    };
    Frame::new("Activity").around(list.view(row))
}

fn row(run: &RunRow) -> Row {
    let (tone, word) = widgets::standing(run.state, run.verdict);
    let title = ui::link("strong", &run.title, Address::Run(run.id.clone()).href());
    let cells = vec![
        ui::stack(vec![title, ui::styled("muted minor", format!("Reviewed as: {}", run.summary))]),
        ui::stack(vec![ui::badge(tone, word), ui::styled("muted nowrap", run.tally.to_string())]),
        ui::text(&*run.actor),
        ui::time(run.started_at.0),
    ];
    Row::keyed(&run.id, cells)
}
