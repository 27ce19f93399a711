//! A topic's Records tab: pages, a search or a live follow, in one table.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{records::RecordPage, text, views::TopicDetail};

use super::{
    detail,
    query::Asked,
    reading::{KEPT, Phase, Reading, State},
    rows::{self, Listing, Turn},
};
use crate::{
    router,
    ui::{self, Cell, Column, Live, Progress, Tone},
};

pub fn tab(topic: Signal<Arc<TopicDetail>>) -> AnyView {
    let refused = |refusal: String| ui::empty("You may not read this topic's records", &refusal);
    super::guarded(topic.get_untracked().name.clone(), refused, Box::new(move || browser(topic)))
}

fn browser(topic: Signal<Arc<TopicDetail>>) -> AnyView {
    let (asked, reading) = (Asked::new(), Reading::new(topic.get_untracked().name.clone()));
    Effect::new(move || {
        asked.again.track();
        reading.begin(asked.query().map_err(Into::into));
    });
    let state = reading.state;
    let rows = move || {
        let mut rows = state.read().rows.clone();
        if asked.is_newest_first() {
            rows.reverse();
        }
        rows
    };
    let is_stream = move || asked.follows() || asked.searches();
    let listing = Listing {
        label: "Records",
        last: Column::figure("Size"),
        rows: Box::new(rows),
        otherwise: Box::new(move || otherwise(&state.read())),
        footer: ui::when(
            move || !is_stream() && state.read().latest.is_some(),
            move || pager(asked, reading),
        ),
    };
    let parts = vec![
        asked.fields(topic),
        ui::when(is_stream, move || stream_bar(reading)),
        Live::new(move || trouble(&state.read())).view(),
        listing.view(),
        detail::view(None),
    ];
    ui::block("browser", parts)
}

fn otherwise(state: &State) -> Cell {
    let State { query, latest, phase, .. } = state;
    let has_older = latest.as_ref().is_some_and(|it| it.older.is_some());
    let empty = match phase {
        _ if query.follow => ui::empty("Waiting for records", "They appear as they are written."),
        _ if query.search.is_empty() && has_older => {
            ui::empty("No record from here on", "Older shows those before it.")
        }
        _ if query.search.is_empty() => ui::empty("No records", "Follow shows them as they come."),
        Phase::Ended => ui::empty("No record matches", "Try less text, or an earlier start."),
        _ => ui::empty("No match so far", ""),
    };
    rows::state(state.problem.as_ref(), latest.is_some() || *phase != Phase::Running, empty)
}

/// What is missing from the rows that are shown.
fn trouble(state: &State) -> Cell {
    let notes = state.latest.iter().flat_map(|it| &it.notes);
    let notes = Vec::from_iter(notes.map(ui::text));
    let notes =
        (!notes.is_empty()).then(|| ui::notice(Tone::Warning, "Incomplete", ui::stack(notes)));
    let failure = state.problem.as_ref().filter(|_| !state.rows.is_empty()).map(ui::failure);
    ui::group("contents", failure.into_iter().chain(notes).collect())
}

fn pager(asked: Asked, Reading { state, .. }: Reading) -> AnyView {
    let turn = |label, cursor: fn(&RecordPage) -> Option<String>| -> Turn {
        let cursor = move || state.read().latest.as_ref().and_then(cursor);
        let go = move || {
            router::set_params(&[("cursor", &cursor().unwrap_or_default())]);
            window().scroll_to_with_x_and_y(0.0, 0.0);
        };
        (label, Box::new(move || cursor().is_some()), Box::new(go))
    };
    let place = Live::new(move || {
        let order = if asked.is_newest_first() { "newest" } else { "oldest" };
        ui::text(format!("{}, {order} first", text::count(state.read().rows.len(), "record")))
    });
    let older = turn("Older", |page| page.older.clone());
    let newer = turn("Newer", |page| (page.remaining > 0).then(|| page.newer.clone()));
    rows::pager(place.view(), [older, newer])
}

/// How a search or a follow stands, and the one button that stops it or takes it further.
fn stream_bar(reading: Reading) -> AnyView {
    let state = reading.state;
    let label = move || {
        let state = state.read();
        match (state.phase, state.query.follow) {
            (Phase::Running | Phase::Asleep, true) => "Pause",
            (Phase::Running | Phase::Asleep, false) => "Stop",
            (Phase::Stopped, _) => "Resume",
            (Phase::Ended, _) if has_more(&state) => "Next matches",
            (Phase::Ended, _) => "",
        }
    };
    let press = move || {
        let phase = state.read().phase;
        match phase {
            Phase::Running | Phase::Asleep => reading.stop(),
            Phase::Stopped => reading.resume(),
            Phase::Ended => {
                let cursor = state.read().latest.as_ref().map(|it| it.newer.clone());
                router::set_params(&[("cursor", &cursor.unwrap_or_default())]);
            }
        }
    };
    let words = Memo::new(move |_| label().to_owned());
    let button = move || ui::button("button small", words, false, press);
    view! {
        <div class="stream">
            <span role="status">{Live::new(move || standing(&state.read())).view()}</span>
            {Live::new(move || progress(&state.read())).view()}
            {ui::when(move || !label().is_empty(), button)}
        </div>
    }
    .into_any()
}

fn has_more(state: &State) -> bool {
    state.rows.len() >= KEPT && state.latest.as_ref().is_some_and(|it| it.remaining > 0)
}

fn standing(state: &State) -> Cell {
    match (state.phase, state.query.follow) {
        _ if state.problem.is_some() => ui::badge(Tone::Bad, "failed"),
        (Phase::Running, true) => ui::badge(Tone::Active, "live"),
        (Phase::Running, false) => ui::badge(Tone::Active, "searching"),
        (_, true) => ui::badge(Tone::Neutral, "paused"),
        (Phase::Ended, false) if !has_more(state) => ui::badge(Tone::Neutral, "finished"),
        (_, false) => ui::badge(Tone::Warning, "stopped"),
    }
}

fn progress(state: &State) -> Cell {
    if state.query.follow {
        return ui::muted(match state.held {
            0 => format!("Newest first. The last {KEPT} are kept."),
            held => {
                format!("{} new. The rows stand still while you look.", text::number(held as u64))
            }
        });
    }
    let Some(RecordPage { scanned: done, remaining, .. }) = state.latest else {
        return ui::nothing();
    };
    let total = done + remaining;
    let found = text::number(state.rows.len() as u64);
    let words =
        format!("{found} found in {} of {}", text::number(done), text::count(total, "offset"));
    let (done, total) = if total == 0 { (1, 1) } else { (done, total) };
    ui::group(
        "contents",
        vec![Progress { label: "Searched", done, total }.with_share(), ui::muted(words)],
    )
}
