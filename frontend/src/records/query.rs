//! What the Records tab asks for: the address holds it, and a row of fields changes it.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{
    input::{self, Invalid},
    records::{RecordQuery, Start},
    views::TopicDetail,
};

use crate::{
    ops::form::{local_zone, time_in},
    router,
    ui::{self, Live},
};

const STARTS: [(&str, &str); 5] = [
    ("", "The newest"),
    ("oldest", "The oldest"),
    ("offset", "An offset"),
    ("time", "A time"),
    ("group", "A group's position"),
];

/// The address's parameters.
#[derive(Clone, Copy)]
pub struct Asked {
    from: Memo<String>,
    /// The offset, the time or the group.
    at: Memo<String>,
    zone: Memo<String>,
    partitions: Memo<String>,
    find: Memo<String>,
    committed: Memo<String>,
    cursor: Memo<String>,
    follow: Memo<String>,
    /// Fires when the same is asked again.
    pub again: Trigger,
}

impl Asked {
    pub fn new() -> Self {
        let [from, at, zone, partitions, find, committed, cursor, follow] =
            ["from", "at", "zone", "partitions", "find", "committed", "cursor", "follow"]
                .map(router::param);
        Self { from, at, zone, partitions, find, committed, cursor, follow, again: Trigger::new() }
    }

    pub fn query(self) -> Result<RecordQuery, Invalid> {
        let (at, cursor) = (self.at.get(), self.cursor.get());
        let start = match &*self.from.get() {
            _ if !cursor.is_empty() => Start::Cursor(cursor),
            "oldest" => Start::Oldest,
            "offset" => Start::Offset(input::offset(&at)?),
            "time" => Start::Time(time_in(&at, &self.zone())?),
            "group" if at.is_empty() => return Err(Invalid::new("group", "none reads this topic")),
            "group" => Start::Group(at.into()),
            _ => Start::Newest,
        };
        Ok(RecordQuery {
            partitions: input::partitions(&self.partitions.get())?.into_iter().flatten().collect(),
            start,
            committed: !self.committed.read().is_empty(),
            search: self.find.get(),
            follow: self.follows(),
            ..RecordQuery::default()
        })
    }

    pub fn follows(self) -> bool {
        !self.follow.read().is_empty()
    }

    pub fn searches(self) -> bool {
        !self.find.read().is_empty()
    }

    pub fn is_newest_first(self) -> bool {
        self.follows() || self.from.read().is_empty() && !self.searches()
    }

    fn zone(self) -> String {
        Some(self.zone.get())
            .filter(|it| !it.is_empty())
            .or_else(local_zone)
            .unwrap_or("UTC".into())
    }

    /// Typing reads nothing: that takes Enter, or a choice that needs no more.
    pub fn fields(self, topic: Signal<Arc<TopicDetail>>) -> AnyView {
        let [from, at, partitions, find, committed] =
            [self.from, self.at, self.partitions, self.find, self.committed].map(draft);
        let ask = move |follow: bool| {
            if follow {
                from.set(String::new());
                at.set(String::new());
            }
            let zone = if *from.read() == "time" { self.zone() } else { String::new() };
            router::set_params(&[
                ("from", &from.get()),
                ("at", &at.get()),
                ("zone", &zone),
                ("partitions", &partitions.get()),
                ("find", &find.get()),
                ("committed", &committed.get()),
                ("follow", if follow { "yes" } else { "" }),
                ("cursor", ""),
            ]);
            self.again.notify();
        };
        let submit = move || ask(self.follows() && from.read().is_empty());
        let choose = move |start: String| {
            let group = topic
                .get()
                .groups
                .first()
                .filter(|_| start == "group")
                .map(|it| it.name.to_string());
            let needs_more = matches!(&*start, "offset" | "time");
            at.set(group.unwrap_or_default());
            from.set(start);
            if !needs_more {
                submit();
            }
        };
        let place = move |start| match start {
            "offset" => ui::entry("Offset", "In each partition", at),
            "time" => {
                let zone = Live::new(move || ui::muted(self.zone()));
                vec![ui::entry("Time", "2026-03-14 09:30", at), zone.view()].into_any()
            }
            "group" => {
                let topic = topic.get_untracked();
                let options =
                    topic.groups.iter().map(|it| (it.name.to_string(), it.name.to_string()));
                let set = move |group| {
                    at.set(group);
                    submit();
                };
                ui::select("Group", options.collect(), at.into(), Box::new(set))
            }
            _ => ().into_any(),
        };
        let start = move || STARTS.iter().find(|it| it.0 == *from.read()).map_or("", |it| it.0);
        let only_committed = move |on| {
            committed.set(if on { "yes" } else { "" }.into());
            submit();
        };
        let verb = move || if find.read().is_empty() { "Read" } else { "Search" }.to_owned();
        let follow = move || if self.follows() { "Stop following" } else { "Follow" }.to_owned();
        let starts = STARTS.map(|(value, words)| (value.into(), words.into()));
        let parts = vec![
            ui::select("From", starts.into(), from.into(), Box::new(choose)),
            ui::depending(start, place),
            ui::entry("Partitions", "All, or 0, 2", partitions),
            ui::block(
                "find",
                vec![ui::entry("Containing", "Text in a key, value or header", find)],
            ),
            ui::checkbox(
                ui::text("Committed only").view(),
                Signal::derive(move || !committed.read().is_empty()),
                Box::new(only_committed),
            ),
            ui::block(
                "actions",
                vec![
                    ui::submit("button", Signal::derive(verb), true.into()),
                    ui::button("button", Signal::derive(follow), false, move || {
                        ask(!self.follows())
                    }),
                ],
            ),
        ];
        ui::form("toolbar filters", "Records", parts, Box::new(submit))
    }
}

/// A field's text, which follows the address when that changes.
fn draft(param: Memo<String>) -> RwSignal<String> {
    let text = RwSignal::new(param.get_untracked());
    Effect::new(move || text.set(param.get()));
    text
}
