//! One group: where it stands in each partition, how it came there, and its members.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{
    api::{Page, Problem, ProblemCode},
    files,
    ids::GroupId,
    input::Groups,
    kafka::Member,
    ops::reset_offsets::OffsetRow,
    views::{GroupDetail, GroupPartition, Trend},
};

use super::{
    health::{Of, Standing},
    history,
};
use crate::{
    address::{self, Place},
    api::{self, Call},
    change::Sender,
    console::cluster,
    ops::{delete_groups, delete_offsets, reset_offsets},
    records,
    remote::Remote,
    ui::{self, Cell, Column, Draw, Frame, Live, Row, Tab, Table, Tone},
    widgets::{self, Ruler},
};

type Data = Signal<Arc<GroupDetail>>;

pub fn page(id: GroupId) -> AnyView {
    let (preset, group) = ([("group", &*id)], fetch(id.clone()));
    let rows = move || group.value.read().as_deref().map(commits).unwrap_or_default();
    let name = format!("{id}.csv");
    let export = move || ui::download(&name, &files::offsets::write(&rows()));
    let frame = Frame::named(&id)
        .crumb("Groups", Place::Groups.href(&cluster()))
        .action(ui::button(
            "button",
            "Export offsets",
            Signal::derive(move || rows().is_empty()),
            export,
        ))
        .action(delete_offsets::FORM.link("button", &preset).view())
        .action(delete_groups::FORM.link_as("Delete group", "button", &preset).view())
        .action(reset_offsets::FORM.link("button primary", &preset).view());
    let is_gone = move || group.problem.get().is_some_and(|it| it.code == ProblemCode::NotFound);
    let of = Of::Group(id.clone());
    let content = group.show(move |data| {
        let standing = Standing::new(of.clone());
        let tabs = ui::tabs(vec![
            Tab::new("Offsets", move || offsets(data, standing)),
            Tab::new("History", move || history::view(standing, history::HOUR)),
            Tab::new("Members", move || members(data)),
        ]);
        vec![ui::facts("facts", move || facts(&data.get(), standing)), standing.warnings(), tabs]
            .into_any()
    });
    frame.around(vec![content, ui::when(is_gone, move || gone(id.clone()))].into_any())
}

/// A group that was deleted or has expired can be brought back for as long as history knows it.
fn gone(id: GroupId) -> AnyView {
    let of = Of::Group(id.clone());
    let call = of.has_trend().then(|| of.trend(&[("seconds", &history::WEEK.to_string())]));
    let trend = Remote::<Trend>::new(move || call.clone());
    let last_seen = Signal::derive(move || Some(trend.value.get()?.last_seen?.0));
    let offer = move || {
        let sender = Sender::new();
        let notice = Live::new(move || {
            let at = last_seen.get().map(ui::time_text).unwrap_or_default();
            let words =
                format!("Weir saw this group at {at}, and can put back the offsets it had then.");
            ui::notice(Tone::Active, "In history", ui::text(words))
        });
        let button =
            history::return_button("Bring the group back", id.clone(), None, last_seen, sender);
        let charts = history::view(Standing::new(of.clone()), history::WEEK);
        let offer = ui::block("notes active", vec![notice.view(), ui::toolbar(vec![button])]);
        vec![offer, sender.failure(), charts].into_any()
    };
    ui::when(move || last_seen.get().is_some(), offer)
}

fn fetch(id: GroupId) -> Remote<GroupDetail> {
    if address::fits_a_path(&id) {
        return Remote::new(move || Call::cluster(&["groups", &id], &[]).live());
    }
    let url = address::cluster_api(&cluster(), &["describe-groups"]);
    let call = Call::post(url, &Groups::Named([id].into()));
    let only = |text: &str| {
        let found = api::parse::<Page<GroupDetail>>(text)?.items.pop();
        found.ok_or_else(|| Problem::new(ProblemCode::NotFound, "There is no such group."))
    };
    Remote::decoding(move || call.clone().live(), only)
}

/// Without the group's name, as Kafka's tool exports a single group.
fn commits(group: &GroupDetail) -> Vec<OffsetRow> {
    let row = |it: &GroupPartition| {
        Some(OffsetRow {
            group: None,
            topic: it.topic.clone(),
            partition: it.partition,
            offset: it.commit?,
        })
    };
    group.partitions.iter().filter_map(row).collect()
}

fn facts(group: &GroupDetail, standing: Standing) -> Vec<Cell> {
    let mut topics: Vec<_> = group.partitions.iter().map(|it| it.topic.clone()).collect();
    topics.dedup();
    let [status, behind, catch_up] = standing.facts();
    vec![
        status,
        ui::fact("State", widgets::group_state(&group.state)),
        ui::fact("Type", ui::text(group.kind.to_string())),
        ui::fact("Members", ui::figure(group.members.len() as u64)),
        ui::fact("Lag", widgets::count(group.lag, group.gap.as_ref())),
        behind,
        catch_up,
        ui::fact("Topics", widgets::few(&topics, widgets::topic)),
    ]
}

fn offsets(data: Data, standing: Standing) -> AnyView {
    let columns = [
        Column::text("Partition"),
        Column::text("Member"),
        Column::text("Status"),
        Column::figure("Offset"),
        Column::figure("Lag"),
        Column::figure("Behind by"),
        Column::wide("Log"),
        Column::figure("Action"),
    ];
    let table = Table::new("Offsets", &columns)
        .cards()
        .or_else(|| ui::empty("This group has no offsets", "A reset can give it a place to start."))
        .of(data, |it| &it.partitions, move |group, it| partition(group, it, standing));
    vec![records::next(data, Box::new(move || standing.stuck())), table].into_any()
}

fn partition(group: &GroupDetail, it: &GroupPartition, standing: Standing) -> Row {
    let member = it.member.and_then(|index| group.members.get(index));
    let log = match (it.log, &it.gap) {
        (Some(log), _) => {
            let outside = it.commit.is_some_and(|commit| log.clamp(commit) != commit);
            let class = if outside { Tone::Warning.class("toned") } else { "muted".into() };
            let remark = it.commit.and_then(|commit| log.remark(commit));
            let mut lines = vec![Ruler::of(log).at(it.commit).cell()];
            lines.extend(remark.map(|remark| ui::styled(&class, remark)));
            ui::stack(lines)
        }
        (None, gap) => ui::muted(gap.as_ref().map(ToString::to_string).unwrap_or_default()),
    };
    let [status, behind] = standing.cells(&|part| {
        part.partition == Some(it.partition) && part.topic.as_ref() == Some(&it.topic)
    });
    Row::new(vec![
        widgets::partition(&it.topic.partition(it.partition)),
        member.map_or_else(widgets::none, |member| ui::name(&member.client_id)),
        status,
        it.commit.map_or_else(|| ui::muted("no commit"), |commit| ui::figure(commit.0)),
        widgets::count(it.lag, it.gap.as_ref()),
        behind,
        log,
        records::ask_next(&group.name, it),
    ])
}

fn members(data: Data) -> AnyView {
    let columns = [
        Column::text("Client"),
        Column::text("Host"),
        Column::text("Member id"),
        Column::text("Assigned"),
    ];
    let row = |_: &_, member: &Member| {
        Row::new(vec![
            ui::name(&member.client_id),
            ui::name(&member.host),
            ui::name(&member.id),
            widgets::few(&member.assigned, widgets::partition),
        ])
    };
    Table::new("Members", &columns)
        .cards()
        .or_else(|| ui::empty("This group has no members", "Its offsets can be reset."))
        .of(data, |it| &it.members, row)
}
