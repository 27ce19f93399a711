//! The moves in flight.

use leptos::prelude::*;
use weir_shared::{kafka::Move, text, views::MoveRow};

use super::list::List;
use crate::{
    ops::cancel_all,
    ui::{self, Column, Draw, Frame, Progress, Row, Tone},
    widgets::{self, Chips},
};

pub const COLUMNS: &[Column] = &[
    Column::text("Partition").sorted("name"),
    Column::text("Replicas"),
    Column::figure("Copied").sorted("-bytes_copied").minor(),
    Column::figure("To copy").sorted("-bytes_to_copy").minor(),
    Column::wide("Progress"),
];

pub fn page() -> AnyView {
    let list = List {
        label: "Moves",
        noun: "move",
        search_label: "Search by topic",
        columns: COLUMNS,
        default_sort: "name",
        empty: (
            "No partition is being moved",
            "A reassignment appears here whichever tool starts it.",
        ),
    };
    Frame::new("Moves").action(cancel_all::button("button primary")).around(list.view(row))
}

pub fn row(it: &MoveRow) -> Row {
    let at = it.topic.partition(it.partition);
    let moving = Move {
        replicas: it.replicas.clone(),
        adding: it.adding.clone(),
        removing: it.removing.clone(),
    };
    let size = |bytes: Option<u64>| bytes.map(text::bytes).map_or_else(widgets::unknown, ui::text);
    let stuck: Vec<_> = it.adding.iter().filter(|broker| it.down.contains(broker)).collect();
    let progress = match (it.bytes_copied, it.bytes_to_copy) {
        _ if !stuck.is_empty() => {
            ui::badge(Tone::Bad, format!("stalled: broker {} down", text::list(stuck)))
        }
        (Some(done), Some(total @ 1..)) => {
            let share = ui::muted(format!("{}%", u128::from(done) * 100 / u128::from(total)));
            ui::group("meter", vec![Progress { label: "Copied", done, total }.cell(), share])
        }
        (_, Some(0)) => ui::muted("nothing to copy"),
        _ => widgets::unknown(),
    };
    let cells = vec![
        widgets::partition(&at),
        Chips::moving(&moving).mark("down", &it.down).cell(),
        size(it.bytes_copied),
        size(it.bytes_to_copy),
        progress,
    ];
    Row::keyed(&at.to_string(), cells)
}
