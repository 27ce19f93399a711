//! The result: how a run stands, and what a new read of Kafka showed.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{
    ids::RunId,
    note::{Digest, Level},
    run::{Run, RunState, Verdict},
    text,
};

use super::{Sender, Stage, items, notes};
use crate::{
    address,
    api::Call,
    console::console,
    remote::Remote,
    ui::{self, Cell, Draw, Live, Progress, Tone},
    widgets,
};

pub fn page(id: RunId) -> AnyView {
    let (console, finished) = (console(), StoredValue::new(false));
    let run = Remote::<Run>::new(move || {
        console.run_changed.track();
        let call = Call::get(address::api(&["runs", &id]));
        // A run that another process owns sends this server no events.
        if finished.get_value() { Some(call) } else { call.live() }
    });
    Effect::new(move || {
        finished.set_value(run.value.read().as_ref().is_some_and(|run| run.verdict.is_some()));
    });
    run.show(content)
}

fn content(run: Signal<Arc<Run>>) -> AnyView {
    let (first, sender) = (run.get_untracked(), Sender::new());
    let frame = super::frame(&first.plan, Stage::Result);
    let reviewed = first.plan.wording(&first.accepted_risks).summary;
    let noticed = Memo::new(move |_| Digest::of(run.get().notes.iter()));
    let noticed = move || {
        let lines = noticed.get().into_iter().map(|note| ui::text(note.message));
        match lines.collect::<Vec<_>>() {
            lines if lines.is_empty() => ui::nothing(),
            lines => ui::notice(Tone::Warning, "Noticed", ui::stack(lines)),
        }
    };
    let id = first.id.clone();
    let abort = move || {
        let id = id.clone();
        let disabled = Signal::derive(move || sender.busy.get() || console().read_only());
        ui::button("button", "Abort", disabled, move || sender.abort(&id))
    };
    let digests = first.plan.digest();
    let earlier =
        first.accepted_risks.iter().map(|risk| Level::Risk(*risk)).chain([Level::Warning]);
    let earlier =
        earlier.map(|level| notes::of_level(&digests, level, ().into_any())).collect_view();
    let source = Signal::derive(move || items::Source::Run(run.get()));
    let body = view! {
        <div class="lead">
            <div class="verdict" role="status">
                {Live::new(move || verdict(&run.get())).view()}
                {ui::when(move || run.get().state == RunState::Waiting, abort)}
            </div>
            {ui::facts("facts", move || facts(&run.get()))}
        </div>
        {sender.failure()}
        {ui::when(move || run.get().leftover.is_some(), move || leftover(run, sender))}
        {Live::new(noticed).view()}
        {items::view(source, Signal::stored(first.accepted_risks.clone()))}
        {ui::section("As reviewed", None, (ui::text(reviewed).view(), earlier).into_any())}
    };
    frame.around(body.into_any())
}

fn verdict(run: &Run) -> Cell {
    let (tone, word) = widgets::standing(run.state, run.verdict);
    let meaning = match (run.verdict, run.state) {
        (Some(Verdict::Succeeded), _) => "A new read of Kafka shows what was reviewed.",
        (Some(Verdict::Partial), _) => "Part of the change was made. What was not says why below.",
        (Some(Verdict::Failed), _) => "The change was not made. Each item says why below.",
        (Some(Verdict::NothingDone), _) => "Nothing was changed. Each item says why below.",
        (Some(Verdict::Unknown), _) => {
            "Kafka has not shown whether every write happened. Look before trying again."
        }
        (None, RunState::Waiting) => "Kafka has yet to do its part. The run goes on if you leave.",
        (None, RunState::Compensating) => "Putting back what the run changed along the way.",
        (None, RunState::Running | RunState::Finished) => "The run goes on if you leave this page.",
    };
    let headline = ui::styled(&tone.class("headline"), word);
    let mut lines = vec![ui::inline(vec![headline, ui::styled("tally", run.tally.to_string())])];
    lines.push(ui::muted(meaning));
    if run.verdict.is_none() {
        let total = run.results.len() as u64;
        let done = total.saturating_sub(run.tally.pending);
        lines.push(Progress { label: "Items settled", done, total }.cell());
    }
    ui::stack(lines)
}

fn facts(run: &Run) -> Vec<Cell> {
    let took = run.finished_at.map(|end| match end.0.saturating_sub(run.started_at.0).max(0) {
        millis @ ..10_000 => format!("{} ms", text::number(millis)),
        millis => text::duration(millis.unsigned_abs() / 1000),
    });
    let risks = match &run.accepted_risks[..] {
        [] => ui::muted("none"),
        risks => {
            ui::inline(risks.iter().map(|it| ui::badge(Tone::Warning, it.to_string())).collect())
        }
    };
    vec![
        ui::fact("Cluster", widgets::whereabouts()),
        ui::fact("Applied by", ui::text(&*run.actor)),
        ui::fact("Started", ui::time(run.started_at.0)),
        ui::fact("Took", took.map_or_else(widgets::none, ui::text)),
        ui::fact("Accepted risks", risks),
        ui::fact("Run", ui::name(&*run.id)),
    ]
}

fn leftover(run: Signal<Arc<Run>>, sender: Sender) -> AnyView {
    let Some(leftover) = run.get_untracked().leftover.clone() else { return ().into_any() };
    let notice = ui::notice(Tone::Warning, "Left over", ui::text(leftover.message));
    let plan = move || sender.plan(&leftover.request);
    let button = ui::button("button primary", leftover.act, sender.busy, plan);
    view! { <div class="notes warning">{notice.view()}{button}</div> }.into_any()
}
