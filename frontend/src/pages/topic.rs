//! One topic: its partitions, the groups that read it, its history and its settings.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{
    ids::TopicName,
    kafka::{Setting, Source},
    text,
    views::{PartitionDetail, TopicDetail, TopicGroup},
};

use super::{
    health::{Of, Standing},
    history, lookup, topics,
};
use crate::{
    address::{Place, with_query},
    api::Call,
    console::cluster,
    ops::{delete_offsets, delete_records, delete_topics, generate_moves, reset_offsets},
    records,
    remote::Remote,
    router,
    ui::{self, Cell, Column, Draw, Frame, Live, Row, Tab, Table, Tone},
    widgets::{self, Chips, Ruler},
};

type Data = Signal<Arc<TopicDetail>>;

pub fn page(name: TopicName) -> AnyView {
    let preset = [("topics", &*name)];
    let frame = Frame::named(&name)
        .crumb("Topics", Place::Topics.href(&cluster()))
        .action(
            ui::link("button", lookup::TITLE, with_query(Place::Lookup.href(&cluster()), &preset))
                .view(),
        )
        .action(generate_moves::FORM.link("button", &preset).view())
        .action(delete_topics::FORM.link_as("Delete topic", "button", &preset).view())
        .action(reset_offsets::FORM.link("button", &preset).view())
        .action(delete_records::FORM.link("button primary", &preset).view());
    let topic = Remote::<TopicDetail>::new(move || Call::cluster(&["topics", &name], &[]).live());
    frame.around(topic.show(|data| {
        let standing = Standing::new(Of::Topic(data.get_untracked().name.clone()));
        let tabs = ui::tabs(vec![
            Tab::new("Partitions", move || partitions(data)),
            Tab::new("Records", move || records::tab(data)),
            Tab::new("Groups", move || groups(data, standing)),
            Tab::new("History", move || history::view(standing, history::HOUR)),
            Tab::new("Settings", move || settings(data)),
        ]);
        vec![ui::facts("facts", move || facts(&data.get())), standing.warnings(), tabs].into_any()
    }))
}

fn facts(topic: &TopicDetail) -> Vec<Cell> {
    let summary = &topic.summary;
    let policy = topic.settings.value("cleanup.policy");
    vec![
        ui::fact("State", topics::state(summary)),
        ui::fact("Partitions", ui::figure(summary.partitions)),
        ui::fact("Replicas", ui::figure(summary.replication_factor)),
        ui::fact("Records, at most", widgets::count(summary.records, summary.gap.as_ref())),
        ui::fact("Size of one copy", widgets::size(summary.bytes, summary.bytes_gap.as_ref())),
        ui::fact("Cleanup policy", policy.map_or_else(widgets::unknown, ui::text)),
        ui::fact("Topic id", topic.id.as_deref().map_or_else(widgets::none, ui::name)),
    ]
}

fn partitions(data: Data) -> AnyView {
    let columns = [
        Column::text("Partition"),
        Column::text("Replicas"),
        Column::figure("Start"),
        Column::figure("End"),
        Column::figure("Records"),
        Column::figure("Size"),
        Column::wide("Log"),
    ];
    Table::new("Partitions", &columns).cards().of(data, |it| &it.partitions, partition)
}

fn partition(_: &TopicDetail, it: &PartitionDetail) -> Row {
    let settled = it.moving.as_ref().map_or_else(|| it.replicas.clone(), |moving| moving.origin());
    let behind: Vec<_> = settled.into_iter().filter(|id| !it.in_sync.contains(id)).collect();
    let chips = it.moving.as_ref().map_or_else(|| Chips::of(&it.replicas), Chips::moving);
    let mut id = vec![ui::name(it.id.to_string())];
    id.extend(it.leader.is_none().then(|| ui::badge(Tone::Bad, "offline")));
    let missing = || it.gap.as_ref().map_or_else(widgets::unknown, widgets::missing);
    Row::new(vec![
        ui::inline(id),
        chips.mark("leader", it.leader.as_slice()).mark("behind", &behind).cell(),
        it.log.map_or_else(missing, |log| ui::figure(log.start.0)),
        it.log.map_or_else(missing, |log| ui::figure(log.end.0)),
        it.log.map_or_else(missing, |log| ui::figure(log.records())),
        it.bytes.map(text::bytes).map_or_else(widgets::unknown, ui::text),
        match (it.log, &it.gap) {
            (Some(log), _) => Ruler::of(log).read_by(&it.readers).cell(),
            (None, gap) => ui::muted(gap.as_ref().map(ToString::to_string).unwrap_or_default()),
        },
    ])
}

fn groups(data: Data, standing: Standing) -> AnyView {
    let columns = [
        Column::text("Group"),
        Column::text("State"),
        Column::text("Status").minor(),
        Column::figure("Lag"),
        Column::figure("Behind by").minor(),
        Column::figure("Action"),
    ];
    let row = move |topic: &TopicDetail, group: &TopicGroup| {
        let [status, behind] = standing.cells(&|part| part.group.as_ref() == Some(&group.name));
        let preset = [("group", &*group.name), ("topics", &*topic.name)];
        let cells = vec![
            widgets::group(&group.name),
            match group.live {
                true => ui::badge(Tone::Active, "running"),
                false => ui::badge(Tone::Neutral, "stopped"),
            },
            status,
            widgets::count(group.lag, group.gap.as_ref()),
            behind,
            ui::inline(vec![
                delete_offsets::FORM.link("button small minor", &preset),
                reset_offsets::FORM.link("button small", &preset),
            ]),
        ];
        Row::keyed(&group.name, cells)
    };
    let next_step = "A group appears here once it joins or commits an offset.";
    let table = Table::new("Groups", &columns)
        .or_else(|| ui::empty("No group is known to read this topic", next_step))
        .of(data, |it| &it.groups, row);
    let gap = Live::new(move || widgets::incomplete("groups", data.get().groups_gap.as_ref()));
    (gap.view(), table).into_any()
}

fn settings(data: Data) -> AnyView {
    let search = router::param("search");
    // The topic's own settings come first: they are what someone chose.
    let found = Memo::new(move |_| {
        let (topic, search) = (data.get(), search.read().trim().to_ascii_lowercase());
        let found = topic.settings.0.iter().filter(|(key, _)| key.contains(&search));
        let found = found.map(|(key, setting)| (key.clone(), setting.clone()));
        let (own, inherited): (Vec<_>, _) = found.partition(|(_, it)| it.source == Source::Topic);
        Arc::new([own, inherited].concat())
    });
    let row = |_: &_, (key, Setting { value, source }): &(String, Setting)| {
        let value = match value.as_deref() {
            None => ui::muted("secret"),
            Some("") => ui::muted("empty"),
            Some(value) => {
                let rounded = rounded(key, value).map(|it| ui::styled("muted nowrap", it));
                ui::inline([ui::name(value)].into_iter().chain(rounded).collect())
            }
        };
        let source = match source {
            Source::Topic => ui::badge(Tone::Active, source.to_string()),
            _ => ui::muted(source.to_string()),
        };
        Row::new(vec![ui::name(key), value, source])
    };
    let columns = [Column::text("Setting"), Column::text("Value"), Column::text("Source")];
    let table = Table::new("Settings", &columns)
        .cards()
        .filtered_by(search.into())
        .or_else(|| ui::empty("No setting to show", ""))
        .of(found.into(), Vec::as_slice, row);
    let set = |text: String| router::set_params(&[("search", &text)]);
    let gap = Live::new(move || widgets::incomplete("settings", data.get().settings_gap.as_ref()));
    let search = ui::search_box("Search settings", search.into(), Box::new(set));
    view! { {gap.view()} <div class="toolbar">{search}</div> {table} }.into_any()
}

/// A setting's milliseconds or bytes in a unit that people read.
fn rounded(key: &str, value: &str) -> Option<String> {
    match (key.rsplit('.').next()?, value.parse().ok()?) {
        (_, ..1024) => None,
        ("ms" | "bytes", amount) if amount == i64::MAX as u64 => Some("(no limit)".into()),
        ("ms", millis) => Some(format!("({})", text::duration(millis / 1000))),
        ("bytes", bytes) => Some(format!("({})", text::bytes(bytes))),
        _ => None,
    }
}
