//! The review: exactly what a plan will do, and the button that does it.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{
    api::PlanStatus,
    ids::PlanId,
    note::{Level, Risk},
    plan::Plan,
    text,
};

use super::{Sender, Stage, equivalent, items, loads, notes};
use crate::{
    address::{self, Address, Place},
    api::Call,
    console::console,
    ops,
    remote::Remote,
    router,
    ui::{self, Live, Tone},
    widgets,
};

#[derive(Clone, Copy)]
struct Review {
    status: StoredValue<Arc<PlanStatus>>,
    accepted: RwSignal<Vec<Risk>>,
    expired: Memo<bool>,
    sender: Sender,
}

pub fn page(id: PlanId) -> AnyView {
    let status = Remote::<PlanStatus>::new(move || Some(Call::get(address::api(&["plans", &id]))));
    status.show(|status| content(status.get_untracked()))
}

fn content(status: Arc<PlanStatus>) -> AnyView {
    let (console, plan) = (console(), &status.plan);
    let frame = super::frame(plan, Stage::Review);
    let expires_at = plan.expires_at;
    let review = Review {
        status: StoredValue::new(status.clone()),
        accepted: RwSignal::new(vec![]),
        expired: Memo::new(move |_| console.now.get() >= expires_at),
        sender: Sender::new(),
    };
    let wording = Memo::new(move |_| review.with(|plan| plan.wording(&review.accepted.read())));
    let digests = Memo::new(move |_| review.with(|plan| plan.digest(&review.accepted.read())));
    let first = digests.get_untracked();
    let refusals = notes::of_level(&first, Level::Refusal, ().into_any());
    let risks =
        Vec::from_iter(plan.risks().into_iter().map(|it| notes::risk(&first, it, review.accepted)));
    // Accepting a risk lets more items run, and so brings their warnings in.
    let warnings = move || notes::of_level(&digests.read(), Level::Warning, ().into_any());
    let ending = match &status.run {
        None => apply_bar(review, Signal::derive(move || wording.get().act)),
        Some(run) => {
            let result =
                ui::link("button primary", "See the result", Address::Run(run.clone()).href());
            ui::group("action-bar", vec![ui::text("This plan has been applied."), result]).view()
        }
    };
    let source = items::Source::Plan(status.clone());
    let body = view! {
        <div class="lead">
            <p class="summary" aria-live="polite">{move || wording.get().summary}</p>
            {ui::facts("facts", move || review.facts())}
        </div>
        {refusals}
        {status.run.is_none().then(|| ops::review_options(plan, review.sender))}
        {risks}
        {warnings}
        {loads::view(status.clone(), review.accepted.into())}
        {items::view(Signal::stored(source), review.accepted.into())}
        {equivalent::view(&plan.id, review.accepted.into())}
        {ending}
    };
    frame.around(body.into_any())
}

impl Review {
    fn with<T>(self, read: impl FnOnce(&Plan) -> T) -> T {
        read(&self.status.read_value().plan)
    }

    fn facts(self) -> Vec<ui::Cell> {
        let (status, now) = (self.status.get_value(), console().now.get());
        let left = status.plan.expires_at.0.saturating_sub(now.0).max(0).unsigned_abs() / 1000;
        let validity = match self.expired.get() {
            _ if status.run.is_some() => ui::badge(Tone::Neutral, "applied"),
            true => ui::badge(Tone::Warning, "expired"),
            false => ui::text(format!("{} more", text::duration(left))),
        };
        let mut facts = vec![
            ui::fact("Cluster", widgets::whereabouts()),
            ui::fact("Planned by", ui::text(&*status.plan.author)),
            ui::fact("Read from Kafka", ui::time(status.plan.created_at.0)),
            ui::fact("Valid", validity),
        ];
        facts.extend(
            ops::moment(&status.plan).map(|time| ui::fact("Time asked for", ui::time(time.0))),
        );
        facts
    }

    fn has_changes(self) -> bool {
        self.with(|plan| plan.changes(&self.accepted.read()).next().is_some())
    }

    /// Why the plan cannot be applied, whatever is typed.
    fn obstacle(self) -> Option<&'static str> {
        if console().read_only() {
            Some("This console is read-only, so it applies nothing.")
        } else if self.expired.get() {
            Some("This plan has expired. Review again, from a new read of Kafka.")
        } else {
            None
        }
    }
}

fn apply_bar(review: Review, act: Signal<String>) -> AnyView {
    let Review { sender, accepted, .. } = review;
    let (name, typed) =
        (review.with(|plan| plan.confirm_with.clone()), RwSignal::new(String::new()));
    let possible = Memo::new(move |_| review.obstacle().is_none() && review.has_changes());
    let wanted = name.clone();
    let ready = Memo::new(move |_| {
        let confirmed = wanted.as_ref().is_none_or(|name| typed.read().trim() == name);
        possible.get() && confirmed && !sender.busy.get()
    });
    let apply = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        if ready.get() {
            review.with(|plan| sender.apply(&plan.id, accepted.get()));
        }
    };
    // The second half of a double click on the form's button can land on this one.
    let single_only = |click: web_sys::MouseEvent| {
        if click.detail() > 1 {
            click.prevent_default();
        }
    };
    let class = if name.is_some() { "button danger" } else { "button primary" };
    let confirmation = name.map(|name| {
        view! {
            <label class="confirm" hidden=move || !possible.get()>
                <span>"Type " <b class="name">{name}</b> " to confirm"</span>
                <input
                    class="name"
                    autocomplete="off"
                    autocapitalize="off"
                    spellcheck="false"
                    on:input=move |event| typed.set(event_target_value(&event))
                />
            </label>
        }
    });
    let obstacle = Live::new(move || review.obstacle().map_or_else(ui::nothing, ui::muted));
    let back = move || router::back(&review.with(|plan| Place::Overview.href(&plan.cluster)));
    let again = move || review.with(|plan| sender.replan(&plan.request));
    view! {
        <form class="action-bar" aria-label="Apply" on:submit=apply>
            {sender.failure()}
            {obstacle.view()}
            {confirmation}
            <div class="actions">
                {ui::button("button", "Back", false, back)}
                {ui::button("button", "Review again", sender.busy, again)}
                <button class=class disabled=move || !ready.get() on:click=single_only>{act}</button>
            </div>
        </form>
    }
    .into_any()
}
