//! The cluster at a glance.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{
    text,
    views::{BrokerRow, Overview},
};

use super::{groups, moves, topics};
use crate::{
    address::{Place, with_query},
    api::Call,
    console::cluster,
    ops::generate_moves,
    remote::Remote,
    ui::{self, Cell, Column, Frame, Live, Row, Table, Tone},
    widgets,
};

pub fn page() -> AnyView {
    let overview = Remote::<Overview>::new(|| Call::cluster(&[], &[]).live());
    Frame::new("Overview").around(overview.show(content))
}

fn content(data: Signal<Arc<Overview>>) -> AnyView {
    let all = |label, place: Place, sort| {
        Some(ui::link("", label, with_query(place.href(&cluster()), &[("sort", sort)])))
    };
    let troubled = move || {
        let table = Table::new("Topics in trouble", topics::COLUMNS);
        let table = table.of(data, |it| &it.troubled_topics, |_, topic| topics::row(topic));
        ui::section("Topics in trouble", all("All topics", Place::Topics, "-trouble"), table)
    };
    let behind = Table::new("Groups furthest behind", groups::COLUMNS)
        .or_else(|| ui::empty("No group is known to be behind", ""))
        .of(data, |it| &it.furthest_behind, |_, group| groups::row(group));
    let moving = Table::new("Moves in flight", moves::COLUMNS)
        .cards()
        .or_else(move || match data.get().moves_gap {
            None if data.get().hidden => ui::empty("No partition in your scope is being moved", ""),
            None => ui::empty("No partition is being moved", ""),
            Some(_) => ui::empty("No moves could be read", ""),
        })
        .of(data, |it| &it.first_moves, |_, moving| moves::row(moving));
    let gaps = Live::new(move || {
        let data = data.get();
        let groups = widgets::incomplete("groups", data.groups_gap.as_ref());
        let moves = widgets::incomplete("moves", data.moves_gap.as_ref());
        ui::group(
            "contents",
            vec![widgets::scoped("topics and groups", data.hidden), groups, moves],
        )
    });
    let brokers = Table::new("Brokers", BROKER_COLUMNS).of(data, |it| &it.brokers, broker);
    let id = ui::inline(vec![ui::muted("Cluster id"), ui::name(&*data.get_untracked().cluster_id)]);
    vec![
        ui::facts("tiles", move || tiles(&data.get())),
        gaps.view(),
        ui::when(move || !data.get().troubled_topics.is_empty(), troubled),
        ui::section("Brokers", Some(id), brokers),
        ui::section("Groups furthest behind", all("All groups", Place::Groups, "-lag"), behind),
        ui::section("Moves in flight", all("All moves", Place::Moves, ""), moving),
    ]
    .into_any()
}

fn tiles(it: &Overview) -> Vec<Cell> {
    let alarm = |tone: Tone, count: u64| match count {
        0 => ui::figure(0),
        _ => ui::styled(&tone.class("toned"), text::number(count)),
    };
    let up = it.brokers.iter().filter(|broker| broker.address.is_some()).count();
    let tone = if up < it.brokers.len() { Tone::Bad.class("toned") } else { String::new() };
    let moves = it.moves_gap.as_ref().map_or_else(|| ui::figure(it.moves), widgets::missing);
    vec![
        ui::fact("Brokers up", ui::styled(&tone, format!("{up} of {}", it.brokers.len()))),
        ui::fact("Topics", ui::figure(it.topics)),
        ui::fact("Partitions", ui::figure(it.partitions)),
        ui::fact("Offline", alarm(Tone::Bad, it.offline)),
        ui::fact("Under-replicated", alarm(Tone::Warning, it.under_replicated)),
        ui::fact("Groups", widgets::count(Some(it.groups), it.groups_gap.as_ref())),
        ui::fact("Moving", moves),
    ]
}

const BROKER_COLUMNS: &[Column] = &[
    Column::text("Broker"),
    Column::text("State"),
    Column::text("Address").minor(),
    Column::text("Rack").minor(),
    Column::figure("Leaders"),
    Column::figure("Replicas").minor(),
    Column::figure("Size"),
    Column::figure("Action"),
];

fn broker(_: &Overview, broker: &BrokerRow) -> Row {
    Row::new(vec![
        ui::name(broker.id.to_string()),
        match broker.address {
            Some(_) => ui::badge(Tone::Active, "up"),
            None => ui::badge(Tone::Bad, "down"),
        },
        broker.address.as_ref().map_or_else(widgets::none, ui::name),
        broker.rack.as_ref().map_or_else(widgets::none, ui::text),
        ui::figure(broker.leaders),
        ui::figure(broker.replicas),
        broker.bytes.map(text::bytes).map_or_else(widgets::unknown, ui::text),
        generate_moves::FORM.link_as(
            "Drain",
            "button small",
            &[("purpose", "drain"), ("brokers", &broker.id.to_string())],
        ),
    ])
}
