//! The list of groups.

use leptos::prelude::*;
use weir_shared::views::GroupRow;

use super::{health, list::List};
use crate::{
    ops::{delete_groups, reset_offsets},
    ui::{self, Column, Frame, Row},
    widgets,
};

pub const COLUMNS: &[Column] = &[
    Column::text("Group").sorted("name"),
    Column::text("Status").sorted("-status"),
    Column::text("State").sorted("state").minor(),
    Column::text("Type").sorted("type").minor(),
    Column::text("Topics").sorted("-topics").minor(),
    Column::figure("Members").sorted("-members").minor(),
    Column::figure("Lag").sorted("-lag"),
];

pub fn page() -> AnyView {
    let list = List {
        label: "Groups",
        noun: "group",
        search_label: "Search groups",
        columns: COLUMNS,
        cards: false,
        default_sort: "name",
        empty: ("This cluster has no groups", "Start a consumer, and its group appears here."),
    };
    Frame::new("Groups")
        .action(delete_groups::FORM.link("button", &[]).view())
        .action(reset_offsets::FORM.link("button", &[]).view())
        .around(list.view(row))
}

pub fn row(group: &GroupRow) -> Row {
    let cells = vec![
        widgets::group(&group.name),
        group.status.map_or_else(widgets::none, health::status),
        widgets::group_state(&group.state),
        ui::text(group.kind.to_string()),
        widgets::few(&group.topics, widgets::topic),
        group.members.map_or_else(widgets::unknown, ui::figure),
        widgets::count(group.lag, group.gap.as_ref()),
    ];
    Row::keyed(&group.name, cells)
}
