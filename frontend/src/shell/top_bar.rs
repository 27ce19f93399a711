//! Says where you are and how fresh it is, and keeps cancel-all within reach.

use leptos::prelude::*;

use super::{clusters, palette, person, theme};
use crate::{
    console::console,
    ops,
    ui::{self, Cell, Icon, Live, Tone},
};

pub fn view() -> AnyView {
    let console = console();
    let colour = Memo::new(move |_| console.status().map(|it| it.colour).unwrap_or_default());
    view! {
        <header class=move || format!("top-bar {}", colour.get())>
            {clusters::switcher()}
            {Live::new(freshness).view()}
            {palette::view()}
            {ops::cancel_all::button("button")}
            <button
                type="button"
                class="icon-button"
                aria-label="Switch theme"
                title="Switch theme"
                on:click=|_| theme::toggle()
            >
                {Icon::CONTRAST.view()}
            </button>
            {person::menu()}
        </header>
    }
    .into_any()
}

fn freshness() -> Cell {
    let console = console();
    let Some(status) = console.status() else { return ui::nothing() };
    let failing = status.error.is_some() || console.problem.read().is_some();
    let (tone, words) = match (status.read_at, failing) {
        (Some(at), false) => (Tone::Active, format!("read {}", console.age(at))),
        (Some(at), true) => (Tone::Bad, format!("stale, read {}", console.age(at))),
        (None, false) => (Tone::Neutral, "connecting".into()),
        (None, true) => (Tone::Bad, "unreachable".into()),
    };
    ui::styled(&tone.class("freshness"), words)
}
