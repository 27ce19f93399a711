//! The review: exactly what a plan will do, and how it stands. Its author and its approver see
//! the same page.

use std::{cell::Cell, sync::Arc};

use leptos::prelude::*;
use weir_shared::{
    api::PlanStatus,
    approval::{Answer, Approval},
    ids::{PlanId, Timestamp},
    note::{Level, Risk},
    plan::Plan,
};

use super::{
    Sender, Stage, approval, backup, bars, equivalent, items, loads, notes, sender::NEW_PLAN,
};
use crate::{
    address,
    api::Call,
    console::console,
    ops, records,
    remote::Remote,
    rights,
    ui::{self, Tone},
    widgets,
};

#[derive(Clone, Copy)]
pub(super) struct Review {
    pub remote: Remote<PlanStatus>,
    pub status: Signal<Arc<PlanStatus>>,
    pub standing: Memo<Standing>,
    pub accepted: RwSignal<Vec<Risk>>,
    /// Why this person's roles do not let them act on it.
    pub refusal: Memo<Option<String>>,
    pub sender: Sender,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    /// It needs no approval.
    Free,
    /// It needs approval, and nobody has asked.
    Unasked,
    Waiting,
    Decided(Answer),
    Expired,
    Applied,
}

pub fn page(id: PlanId) -> AnyView {
    let (console, stale) = (console(), Trigger::new());
    let first = NEW_PLAN.take().filter(|plan| plan.id == id);
    let is_fresh = Cell::new(first.is_some());
    let first = first.map(|plan| (PlanStatus { plan, run: None, approval: None }, String::new()));
    let remote = Remote::long(first, move || {
        stale.track();
        (!is_fresh.take()).then(|| Call::get(address::api(&["plans", &id])))
    });
    // A plan can be large, so it is fetched again only while others may act on it.
    let refresh = move |_: &_, _: Option<&_>, _| {
        if remote.value.get_untracked().is_none_or(|it| it.plan.needs_approval && it.run.is_none())
        {
            stale.notify();
        }
    };
    Effect::watch(
        move || [console.approval_changed, console.run_changed].map(|it| it.track()),
        refresh,
        false,
    );
    remote.show(move |status| content(Review::new(remote, status)))
}

fn content(review: Review) -> AnyView {
    let status = review.status.get_untracked();
    let (plan, accepted) = (&status.plan, review.accepted);
    let frame = super::frame(plan, Stage::Review);
    let wording = Memo::new(move |_| review.with(|plan| plan.wording(&accepted.read())));
    let digests = Memo::new(move |_| review.with(|plan| plan.digest(&accepted.read())));
    let first = digests.get_untracked();
    let refusals = notes::of_level(&first, Level::Refusal, ().into_any());
    let asked = Memo::new(move |_| review.status.get().approval.is_some());
    let risks =
        Vec::from_iter(plan.risks().into_iter().map(|it| notes::risk(&first, it, accepted, asked)));
    // Accepting a risk lets more items run, and so brings their warnings in.
    let warnings = move || notes::of_level(&digests.read(), Level::Warning, ().into_any());
    let has_options = move || {
        !asked.get()
            && review.standing.get() != Standing::Applied
            && review.refusal.read().is_none()
    };
    let options = move || review.with(|plan| ops::review_options(plan, review.sender));
    let source = items::Source::Plan(status.clone());
    let body = view! {
        <div class="lead">
            <p class="summary" aria-live="polite">{move || wording.get().summary}</p>
            {ui::facts("facts", move || review.facts())}
        </div>
        {approval::of_review(review)}
        {refusals}
        {ui::when(has_options, move || backup::offer(review))}
        {ui::when(has_options, options)}
        {risks}
        {warnings}
        {loads::view(status.clone(), accepted.into())}
        {items::view(Signal::stored(source), accepted.into())}
        {status.run.is_none().then(|| records::of_plan(&status, accepted.into()))}
        {equivalent::view(&plan.id, accepted.into())}
        {bars::view(review, Signal::derive(move || wording.get().act))}
    };
    frame.around(body.into_any())
}

impl Review {
    fn new(remote: Remote<PlanStatus>, status: Signal<Arc<PlanStatus>>) -> Self {
        let (console, first) = (console(), status.get_untracked());
        let accepted = RwSignal::new(vec![]);
        let fixed =
            Memo::new(move |_| Some(status.get().approval.as_ref()?.accepted_risks.clone()));
        let fix =
            move |risks: &Option<Vec<Risk>>| risks.iter().for_each(|it| accepted.set(it.clone()));
        fix(&fixed.get_untracked());
        Effect::new(move || fix(&fixed.get()));
        Self {
            remote,
            status,
            standing: Memo::new(move |_| Standing::of(&status.get(), console.now.get())),
            accepted,
            refusal: Memo::new(move |_| rights::refusal_of(first.plan.claim.right, &first.plan)),
            sender: Sender::new(),
        }
    }

    /// Reads the plan, of which only the expiry ever changes.
    pub fn with<T>(self, read: impl FnOnce(&Plan) -> T) -> T {
        read(&self.status.get_untracked().plan)
    }

    pub fn is_mine(self) -> bool {
        self.with(|plan| console().is_me(&plan.author))
    }

    fn facts(self) -> Vec<ui::Cell> {
        let plan = &self.status.get().plan;
        let validity = match self.standing.get() {
            Standing::Applied => ui::badge(Tone::Neutral, "applied"),
            Standing::Expired => ui::badge(Tone::Warning, "expired"),
            Standing::Decided(Answer::Rejected | Answer::Withdrawn) => ui::muted("no longer"),
            Standing::Free
            | Standing::Unasked
            | Standing::Waiting
            | Standing::Decided(Answer::Approved) => {
                ui::text(format!("{} more", console().time_until(plan.expires_at)))
            }
        };
        let mut facts = vec![
            ui::fact("Cluster", widgets::whereabouts()),
            ui::fact("Planned by", ui::text(&*plan.author)),
            ui::fact("Read from Kafka", ui::time(plan.created_at.0)),
            ui::fact("Valid", validity),
        ];
        facts.extend(ops::moment(plan).map(|time| ui::fact("Time asked for", ui::time(time.0))));
        facts
    }
}

impl Standing {
    fn of(PlanStatus { plan, run, approval }: &PlanStatus, now: Timestamp) -> Self {
        match approval.as_ref().map(Approval::answer) {
            _ if run.is_some() => Self::Applied,
            Some(Some(answer @ (Answer::Rejected | Answer::Withdrawn))) => Self::Decided(answer),
            _ if now >= plan.expires_at => Self::Expired,
            Some(Some(answer)) => Self::Decided(answer),
            Some(None) => Self::Waiting,
            None if plan.needs_approval => Self::Unasked,
            None => Self::Free,
        }
    }
}
