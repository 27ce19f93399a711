//! The result: how a run stands, and what a new read of Kafka showed.

use std::{cell, sync::Arc};

use leptos::prelude::*;
use weir_shared::{
    access::Right,
    api::PlanStatus,
    ids::{PlanId, RunId},
    note::{Digest, Level},
    ops::{Operation, undo::Undo},
    plan::{Subject, Value},
    run::{Copied, Run, RunState, Verdict},
    text,
};

use super::{Sender, Stage, approval, backup, items, notes, sender::NEW_RUN};
use crate::{
    address::{self, Address, Place},
    api::Call,
    console::console,
    remote::Remote,
    rights,
    ui::{self, Cell, Draw, Live, Progress, Tone},
    widgets,
};

pub fn page(id: RunId) -> AnyView {
    let (console, finished) = (console(), StoredValue::new(false));
    let first = NEW_RUN.take().filter(|(run, _)| run.id == id);
    // One that was still going may have ended before this page began to listen.
    let is_fresh = cell::Cell::new(first.as_ref().is_some_and(|(run, _)| run.verdict.is_some()));
    let run = Remote::long(first, move || {
        console.run_changed.track();
        let call = Call::get(address::api(&["runs", &id]));
        // A run that another process owns sends this server no events.
        let call = if finished.get_value() { Some(call) } else { call.live() };
        call.filter(|_| !is_fresh.take())
    });
    Effect::new(move || {
        // For a while after its end, a run may still gain a note.
        let is_over = |run: &Arc<Run>| {
            let watched = run.plan.request.watch_seconds().unwrap_or(0);
            run.finished_at
                .is_some_and(|end| end.plus_seconds(watched) <= console.now.get_untracked())
        };
        finished.set_value(run.value.read().as_ref().is_some_and(is_over));
    });
    run.show(content)
}

fn content(run: Signal<Arc<Run>>) -> AnyView {
    let (first, sender) = (run.get_untracked(), Sender::new());
    let frame = super::frame(&first.plan, Stage::Result);
    let reviewed = first.plan.wording(&first.accepted_risks).summary;
    let noticed = Memo::new(move |_| {
        let run = run.get();
        Digest::of(run.plan.lasting_notes().chain(&run.notes))
    });
    let noticed = move || {
        let lines = noticed.get().into_iter().map(|note| ui::text(note.message));
        match lines.collect::<Vec<_>>() {
            lines if lines.is_empty() => ui::nothing(),
            lines => ui::notice(Tone::Warning, "Noticed", ui::stack(lines)),
        }
    };
    let digests = first.plan.digest(&first.accepted_risks);
    let earlier =
        first.accepted_risks.iter().map(|risk| Level::Risk(*risk)).chain([Level::Warning]);
    let earlier =
        earlier.map(|level| notes::of_level(&digests, level, ().into_any())).collect_view();
    let source = Signal::derive(move || items::Source::Run(run.get()));
    let body = view! {
        <div class="lead">
            <div class="verdict" role="status">
                {Live::new(move || verdict(&run.get())).view()}
                <div class="actions">{actions(run, sender)}</div>
            </div>
            {ui::facts("facts", move || facts(&run.get()))}
        </div>
        {sender.failure()}
        {Live::new(move || backup::of_run(&run.get())).view()}
        {first.plan.needs_approval.then(|| approval::of_run(&first.plan.id))}
        {ui::when(move || run.get().leftover.is_some(), move || leftover(run, sender))}
        {Live::new(noticed).view()}
        {items::view(source, Signal::stored(first.accepted_risks.clone()))}
        {ui::section("As reviewed", None, (ui::text(reviewed).view(), earlier).into_any())}
    };
    frame.around(body.into_any())
}

/// What can be done about the run as it stands.
fn actions(run: Signal<Arc<Run>>, sender: Sender) -> Vec<AnyView> {
    let abort = move || {
        let (run, id) = (run.get(), run.get().id.clone());
        let label = if is_rule(&run) { "Withdraw" } else { "Abort" };
        let refusal =
            move || rights::refusal_of(run.plan.claim.right, &run.plan).or_else(rights::read_only);
        let button = move || {
            let id = id.clone();
            ui::button("button", label, sender.busy, move || sender.abort(&id))
        };
        ui::unless_refused("button", label, Box::new(refusal), Box::new(button))
    };
    let undo = move || {
        let done = run.get();
        let refusal = move || rights::refusal_of(Right::to_undo(&done), &done.plan);
        let plan =
            move || sender.plan(&Undo { run: run.get_untracked().id.clone(), into: None }.into());
        let button = move || ui::button("button", "Undo", sender.busy, plan);
        ui::unless_refused("button", "Undo", Box::new(refusal), Box::new(button))
    };
    let moves = move || {
        ui::link("button", "Follow the moves", Place::Moves.href(&run.get().plan.cluster)).view()
    };
    let child = move || run.get().child.clone().filter(|_| run.get().verdict.is_some());
    vec![
        ui::when(move || run.get().state == RunState::Waiting, abort),
        ui::when(move || child().is_some(), move || child().map(child_link).into_any()),
        ui::when(move || starts_moves(&run.get()), moves),
        ui::when(move || run.get().can_be_undone(), undo),
    ]
}

/// Leads to the run of the plan that a rule yielded.
fn child_link(id: PlanId) -> AnyView {
    let plan = Address::Plan(id.clone());
    let status = Remote::<PlanStatus>::new(move || Some(Call::get(address::api(&["plans", &id]))));
    let link = move || {
        let run = status.value.read().as_ref().and_then(|status| status.run.clone());
        ui::link("button", "See the reset itself", run.map_or(plan.clone(), Address::Run).href())
    };
    Live::new(link).view()
}

fn is_rule(run: &Run) -> bool {
    run.plan.request.longest_wait().is_some()
}

fn starts_moves(run: &Run) -> bool {
    !run.plan.brokers.is_empty() && run.can_be_undone()
}

/// How many of the records that are to go have gone, by the latest read of the start offsets.
fn records_gone(run: &Run) -> (u64, u64) {
    let (mut gone, mut all) = (0u64, 0u64);
    for (item, result) in run.plan.items.iter().zip(&run.results) {
        let (Subject::Log(_), None) = (&item.subject, item.blocker(&run.accepted_risks)) else {
            continue;
        };
        let moved = item.offsets().0.zip(result.found.as_ref().and_then(Value::offset));
        gone = gone
            .saturating_add(moved.map_or(0, |(from, to)| from.distance_to(to)).min(item.advance()));
        all = all.saturating_add(item.advance());
    }
    (gone, all)
}

fn verdict(run: &Run) -> Cell {
    let (tone, word) = widgets::standing(run.state, run.verdict);
    let meaning = match (run.verdict, run.state) {
        (Some(Verdict::Succeeded), _) if starts_moves(run) => {
            "A new read of Kafka shows that each move has begun or ended. Copying may go on for a while."
        }
        (Some(Verdict::Succeeded), _) if is_rule(run) => {
            "The group emptied, and a new read of Kafka shows the reset."
        }
        (Some(Verdict::Succeeded), _) => "A new read of Kafka shows what was reviewed.",
        (Some(Verdict::Partial), _) => {
            "Only part of the change was made. Each item says why below."
        }
        (Some(Verdict::Failed), _) => "The change was not made. Each item says why below.",
        (Some(Verdict::NothingDone), _) => "Nothing was changed. Each item says why below.",
        (Some(Verdict::Unknown), _) => {
            "Kafka has not shown whether every write happened. Look before trying again."
        }
        (None, RunState::Waiting) if is_rule(run) => {
            "Stop the consumers now. Weir resets the moment they have left, even if you leave this page."
        }
        (None, RunState::Waiting) => "Kafka has yet to do its part. The run goes on if you leave.",
        (None, RunState::Compensating) => "Putting back what the run changed along the way.",
        (None, RunState::Running | RunState::Finished) => "The run goes on if you leave this page.",
    };
    let headline = ui::styled(&tone.class("headline"), word);
    let mut lines = vec![ui::inline(vec![headline, ui::styled("tally", run.tally.to_string())])];
    lines.push(ui::muted(meaning));
    if let (None, Some(Copied { done, total })) = (run.verdict, run.progress) {
        let label = match run.plan.request.backup() {
            Some(_) => "Backing up. Nothing is deleted until the backup has been read back.",
            None => "Restoring the records.",
        };
        let share = format!("{} of {}.", text::number(done), text::count(total, "record"));
        // The records are counted only once the copy has begun.
        let share = if total > 0 { ui::muted(share) } else { ui::nothing() };
        let words = ui::inline(vec![ui::text(label), share]);
        lines.extend([Progress { label, done, total }.with_share(), words]);
        return ui::stack(lines);
    }
    match (run.verdict, records_gone(run), run.plan.request.longest_wait()) {
        (Some(_), ..) => {}
        (_, _, Some(seconds)) => {
            let deadline = run.started_at.plus_seconds(seconds.try_into().unwrap_or(i64::MAX));
            lines.push(ui::inline(vec![ui::muted("It gives up at"), ui::time(deadline.0)]));
        }
        (_, (done, total @ 1..), _) => {
            lines.push(Progress { label: "Records gone", done, total }.cell());
            lines.push(ui::text(format!(
                "{} of {} gone",
                text::number(done),
                text::count(total, "record")
            )));
        }
        _ => {
            let total = run.results.len() as u64;
            let done = total.saturating_sub(run.tally.pending);
            lines.push(Progress { label: "Items settled", done, total }.cell());
        }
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
    let right = run.get_untracked().plan.claim.right;
    let refusal = Memo::new(move |_| rights::refusal(right, false));
    let disabled = Signal::derive(move || sender.busy.get() || refusal.read().is_some());
    let button = ui::button("button primary", leftover.act, disabled, plan);
    let reason = Live::new(move || refusal.get().map_or_else(ui::nothing, rights::reason));
    ui::block("notes warning", vec![notice.view(), ui::toolbar(vec![button, reason.view()])])
}
