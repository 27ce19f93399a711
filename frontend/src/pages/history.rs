//! The charts of a group or a topic, and the way from a moment on them to a reset.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{
    access::Right,
    ids::{GroupId, Timestamp},
    input::{Groups, Selection},
    ops::reset_offsets::{ResetOffsets, Scope, Target},
    views::{RunMark, Trend, TrendPoint},
};

use super::health::{Of, Standing};
use crate::{
    address::Address,
    change::Sender,
    console::console,
    remote::Remote,
    rights, router,
    ui::{self, Chart, Column, Cursor, Line, Live, Mark, Plot, Row, Table, Timeline, Unit},
    widgets,
};

/// Each with its length in seconds.
const WINDOWS: [(&str, u64); 6] = [
    ("5 min", 300),
    ("15 min", 900),
    ("1 h", 3600),
    ("6 h", 21_600),
    ("24 h", 86_400),
    ("7 d", WEEK),
];
pub const HOUR: u64 = 3600;
pub const WEEK: u64 = 604_800;

/// What is charted. All of it but the cursor is in the address.
#[derive(Clone, Copy)]
struct History {
    of: StoredValue<Of>,
    seconds: Signal<u64>,
    /// Empty for the present.
    until: Memo<String>,
    /// One of a group's topics, or one of a topic's groups.
    only: Memo<String>,
    cursor: RwSignal<Cursor>,
    sender: Sender,
}

/// `usual` is the window, in seconds, until another is chosen.
pub fn view(standing: Standing, usual: u64) -> AnyView {
    let seconds = router::param("seconds");
    let history = History {
        of: standing.of,
        seconds: Signal::derive(move || seconds.read().parse().unwrap_or(usual).clamp(60, WEEK)),
        until: router::param("until"),
        only: router::param("only"),
        cursor: RwSignal::new(Cursor::Away),
        sender: Sender::new(),
    };
    if !history.of.read_value().has_trend() {
        return ui::empty("A group with this name has no charts", "").view();
    }
    let charts = history.fetch().show(move |trend| history.charts(trend));
    vec![history.toolbar(standing), history.sender.failure(), charts].into_any()
}

/// A button that reviews the return of `group` to where it stood at `moment`.
pub fn return_button(
    label: &'static str,
    group: GroupId,
    topic: Option<String>,
    moment: Signal<Option<i64>>,
    sender: Sender,
) -> AnyView {
    let whole = |topic: &str| Scope::Topics(vec![Selection::whole(topic.into())]);
    let scope = topic.as_deref().map_or(Scope::AllTopics, whole);
    let asked = StoredValue::new((Groups::Named([group.clone()].into()), scope));
    let plan = move || {
        let Some(at) = moment.get() else { return };
        let ((groups, scope), to) = (asked.get_value(), Target::PositionAt(Timestamp(at)));
        sender.plan(&ResetOffsets { groups, scope, to, when_empty: None }.into());
    };
    let refusal = move || rights::refusal_on(Right::ResetOffsets, topic.as_deref(), Some(&group));
    let button = move || ui::button("button primary", label, sender.busy, plan);
    ui::unless_refused("button", label, Box::new(refusal), Box::new(button))
}

impl History {
    /// As often as a chart could change by a few pixels, and never under the cursor.
    fn fetch(self) -> Remote<Trend> {
        let beat = Memo::new(move |last: Option<&i64>| match last {
            Some(last) if self.cursor.get() != Cursor::Away || !self.until.read().is_empty() => {
                *last
            }
            _ => {
                self.cursor.track();
                let read_at = console().status().and_then(|status| status.read_at);
                read_at.map_or(0, |at| at.0) / (self.seconds.get() as i64).clamp(1000, 60_000)
            }
        });
        Remote::new(move || {
            // A memo that is only tracked is never worked out.
            beat.get();
            let (seconds, until) = (self.seconds.get().to_string(), self.until.get());
            let query = [("seconds", &*seconds), ("until", &until), ("only", &self.only.get())];
            Some(self.of.read_value().trend(&query))
        })
    }

    fn show(self, pairs: &[(&str, &str)]) {
        self.cursor.set(Cursor::Away);
        router::set_params(pairs);
    }

    /// A window that would end in the future follows the present instead.
    fn show_until(self, seconds: u64, until: i64) {
        let until = (until < console().now.get().0).then(|| until.to_string());
        self.show(&[("seconds", &seconds.to_string()), ("until", &until.unwrap_or_default())]);
    }

    fn toolbar(self, standing: Standing) -> AnyView {
        let window = move |(label, seconds): (&'static str, u64)| {
            view! {
                <button
                    type="button"
                    aria-pressed=move || (self.seconds.get() == seconds).to_string()
                    on:click=move |_| self.show(&[("seconds", &seconds.to_string())])
                >
                    {label}
                </button>
            }
        };
        let is_present = Signal::derive(move || self.until.read().is_empty());
        let shift = move |way: i64| {
            let (until, seconds) = (self.until.read().parse().ok(), self.seconds.get());
            let until: i64 = until.unwrap_or(console().now.get().0);
            self.show_until(seconds, until.saturating_add(way * seconds as i64 * 500));
        };
        let steps = vec![
            ui::button("button", "Earlier", false, move || shift(-1)),
            ui::button("button", "Later", is_present, move || shift(1)),
            ui::button("button", "Now", is_present, move || self.show(&[("until", "")])),
        ];
        let names = Memo::new(move |_| standing.names());
        let only = move || {
            let (label, all) = match *self.of.read_value() {
                Of::Group(_) => ("Topic", "All topics"),
                Of::Topic(_) => ("Group", "All groups"),
            };
            let mut options = vec![(String::new(), all.to_owned())];
            options.extend(names.get().into_iter().map(|name| (name.clone(), name)));
            let set = Box::new(move |name: String| self.show(&[("only", &name)]));
            (options.len() > 1).then(|| ui::select(label, options, self.only.into(), set))
        };
        view! {
            <div class="toolbar history">
                <div class="segments" role="group" aria-label="Window">{Vec::from(WINDOWS.map(window))}</div>
                {ui::block("actions", steps)}
                {only}
            </div>
        }
        .into_any()
    }

    fn charts(self, trend: Signal<Arc<Trend>>) -> AnyView {
        let timeline =
            Memo::new(move |_| Arc::new(timeline(&trend.get(), self.names().0.is_some())));
        let chart = Chart { timeline: timeline.into(), cursor: self.cursor };
        let has_points = move || !trend.get().points.is_empty();
        let drawn = move || {
            let parts = vec![
                chart.view("Lag and rates over time", Box::new(move || self.offers(chart))),
                Live::new(move || self.caption(&trend.get())).view(),
            ];
            ui::block("charts", parts)
        };
        let empty = move || {
            let next_step = "Weir notes commits and end offsets for as long as its server runs.";
            ui::block(
                "charts",
                vec![ui::empty("Nothing was observed in this window", next_step).view()],
            )
        };
        let runs = move || {
            let row = |_: &_, run: &RunMark| {
                let link = ui::link("", &run.title, Address::Run(run.id.clone()).href());
                Row::new(vec![link, ui::time(run.at.0)])
            };
            let table = Table::new("Runs", &[Column::text("Change"), Column::figure("Started")]);
            ui::section("Runs in this window", None, table.of(trend, |it| &it.runs, row))
        };
        vec![
            Live::new(move || widgets::incomplete("partitions", trend.get().gap.as_ref())).view(),
            ui::when(has_points, drawn),
            ui::when(move || !has_points(), empty),
            ui::when(move || !trend.get().runs.is_empty(), runs),
        ]
        .into_any()
    }

    fn caption(self, trend: &Trend) -> ui::Cell {
        let hint = match self.names().0 {
            Some(_) => "Click a moment to return the group to it.",
            None => "Lag is that of the group furthest behind. Consumed counts every group.",
        };
        let since = trend.since.filter(|since| *since > trend.from);
        let since = since.map(|at| ui::text(format!("History begins at {}.", ui::time_text(at.0))));
        let is_blank = |it: &TrendPoint| it.lag.is_none() && it.produced.is_none();
        let gaps = trend.points.iter().any(is_blank).then(|| ui::text("Grey means not observed."));
        ui::group("footnote", [ui::text(hint)].into_iter().chain(gaps).chain(since).collect())
    }

    /// What can be done with a moment that was picked.
    fn offers(self, chart: Chart) -> AnyView {
        let moment = Signal::derive(move || chart.moment());
        let (group, topic) = self.names();
        let label = "Return the group to this moment";
        let back = group.map(|group| return_button(label, group, topic, moment, self.sender));
        // Two steps at a time, which is about a twentieth.
        let closer = move || {
            let shorter = WINDOWS.iter().rev().filter(|(_, it)| *it < self.seconds.get());
            shorter.take(2).last().map(|(_, seconds)| *seconds)
        };
        let zoom = move || {
            if let (Some(seconds), Some(at)) = (closer(), moment.get()) {
                self.show_until(seconds, at + seconds as i64 * 500);
            }
        };
        let buttons = vec![
            back.into_any(),
            ui::button("button", "Zoom in", Signal::derive(move || closer().is_none()), zoom),
            ui::button("button", "Close", false, move || self.cursor.set(Cursor::Away)),
        ];
        ui::block("actions", buttons)
    }

    /// The one group and the one topic that are charted, where there is only one.
    fn names(self) -> (Option<GroupId>, Option<String>) {
        let only = Some(self.only.get()).filter(|only| !only.is_empty());
        match self.of.get_value() {
            Of::Group(id) => (Some(id), only),
            Of::Topic(name) => (only.map(GroupId::from), Some(name.to_string())),
        }
    }
}

fn timeline(trend: &Trend, of_one_group: bool) -> Timeline {
    let line = |label, value: fn(&TrendPoint) -> Option<u64>| Line {
        label,
        values: trend.points.iter().map(value).collect(),
    };
    fn hundredths(rate: Option<f64>) -> Option<u64> {
        Some((rate? * 100.0).round() as u64)
    }
    let rates = vec![
        line("Produced", |it| hundredths(it.produced)),
        line("Consumed", |it| hundredths(it.consumed)),
    ];
    let (records, time) = match of_one_group {
        true => ("Lag in records", "Lag in time"),
        false => ("Greatest lag in records", "Greatest lag in time"),
    };
    let mark = |run: &RunMark| Mark {
        at: run.at.0,
        label: run.title.clone(),
        href: Address::Run(run.id.clone()).href(),
    };
    // A young history fills the chart, and not just its right edge.
    let since = trend.since.unwrap_or(trend.from).0.min(trend.until.0 - 60_000);
    Timeline {
        from: trend.from.0.max(since),
        until: trend.until.0,
        times: trend.points.iter().map(|point| point.at.0).collect(),
        plots: vec![
            Plot { label: records, unit: Unit::Count, lines: vec![line("Lag", |it| it.lag)] },
            Plot {
                label: time,
                unit: Unit::Seconds,
                lines: vec![line("Behind by", |it| it.lag_seconds)],
            },
            Plot { label: "Records a second", unit: Unit::PerSecond, lines: rates },
        ],
        marks: trend.runs.iter().map(mark).collect(),
    }
}
