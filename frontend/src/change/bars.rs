//! The foot of a review: what this person can do next, as the plan stands.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{
    access::Right,
    approval::{Answer, AskApproval, Decide},
};

use super::{
    Sender,
    review::{Review, Standing},
};
use crate::{
    address::{self, Address, Place},
    api::{self, Call},
    rights, router,
    ui::{self, Icon, Live},
};

/// `act` is what the button that applies the plan says.
pub fn view(review: Review, act: Signal<String>) -> AnyView {
    let bar = move || match review.standing.get() {
        Standing::Applied => "applied",
        Standing::Unasked => "ask",
        Standing::Waiting if review.is_mine() => "withdraw",
        Standing::Waiting => "decide",
        Standing::Free | Standing::Decided(_) | Standing::Expired => "apply",
    };
    let content = move |bar| match bar {
        "applied" => applied(review),
        "ask" => ask(review),
        "withdraw" => withdraw(review),
        "decide" => decide(review),
        _ => apply(review, act),
    };
    let may_break =
        Memo::new(move |_| review.with(|it| rights::refusal_of(Right::BreakGlass, it)).is_none());
    // Its answer must outlive the form, which goes as soon as the plan is seen to be applied.
    let breaker = Sender::new();
    let is_held = move || matches!(review.standing.get(), Standing::Unasked | Standing::Waiting);
    let breakable = move || is_held() && may_break.get() && review.obstacle().is_none();
    vec![
        ui::depending(bar, content),
        ui::when(breakable, move || break_glass(review, act, breaker)),
    ]
    .into_any()
}

fn apply(review: Review, act: Signal<String>) -> AnyView {
    let (confirmation, ready) = review.confirmation(review.sender, || true);
    let button = ui::submit(review.class(), act, ready);
    let apply =
        move || review.with(|plan| review.sender.apply(&plan.id, review.accepted.get(), None));
    review.bar("Apply", vec![confirmation], vec![review.again(), button], Box::new(apply))
}

fn ask(review: Review) -> AnyView {
    let reason = RwSignal::new(String::new());
    let (confirmation, ready) = review.confirmation(review.sender, move || says_something(reason));
    let field = move || ui::entry("Reason", "Why is this needed? The approver reads it.", reason);
    let fields = vec![ui::when(move || review.is_possible(), field), confirmation];
    let ready = Signal::derive(move || ready.get() && review.is_mine());
    let button = ui::submit("button primary", "Ask for approval".into(), ready);
    let ask = move || {
        let ask = AskApproval { reason: reason.get(), accept_risks: review.accepted.get() };
        review.advance(Call::post(review.route("request-approval"), &ask));
    };
    let foreign =
        ui::aside(Icon::LOCK, "Only its author can ask. Review again to make a plan of your own.");
    let fields = if review.is_mine() { fields } else { vec![foreign.view()] };
    review.bar("Ask for approval", fields, vec![review.again(), button], Box::new(ask))
}

fn withdraw(review: Review) -> AnyView {
    let words =
        ui::muted("You cannot approve your own plan. This page shows the answer when it comes.");
    let button =
        ui::submit("button", "Withdraw".into(), Signal::derive(move || review.can_answer()));
    let withdraw = move || review.advance(Call::post(review.route("reject"), &Decide::default()));
    review.bar("Withdraw", vec![words.view()], vec![button], Box::new(withdraw))
}

fn decide(review: Review) -> AnyView {
    let comment = RwSignal::new(String::new());
    let field =
        move || ui::entry("Comment", "Optional. Approving does not apply the plan.", comment);
    let disabled = Signal::derive(move || !review.can_answer());
    let button = |class, label: &'static str, route: &'static str| {
        let answer = move || {
            review.advance(Call::post(review.route(route), &Decide { comment: comment.get() }))
        };
        ui::button(class, label, disabled, answer)
    };
    let buttons =
        vec![button("button", "Reject", "reject"), button("button primary", "Approve", "approve")];
    // Enter in the comment decides nothing.
    let field = ui::when(move || review.obstacle().is_none(), field);
    review.bar("Approve or reject", vec![field], buttons, Box::new(|| ()))
}

fn applied(review: Review) -> AnyView {
    let run = review.status.get_untracked().run.clone().map(Address::Run);
    let result = ui::link("button primary", "See the result", run.unwrap_or(Address::Home).href());
    ui::group("action-bar", vec![ui::text("This plan has been applied."), result]).view()
}

fn break_glass(review: Review, act: Signal<String>, sender: Sender) -> AnyView {
    let reason = RwSignal::new(String::new());
    let (confirmation, ready) = review.confirmation(sender, move || says_something(reason));
    let label = Signal::derive(move || format!("{} without approval", act.get()));
    let warning = "For an incident that cannot wait. It applies the plan at once. Your name and reason \
        go to the audit trail, and to the team's webhook if there is one.";
    let parts = vec![
        ui::styled("caution", warning).view(),
        sender.failure(),
        ui::entry("Reason for not waiting", "", reason),
        confirmation,
        ui::submit("button danger", label, ready),
    ];
    let apply = move || {
        review.with(|plan| sender.apply(&plan.id, review.accepted.get(), Some(reason.get())))
    };
    view! {
        <details class="break-glass">
            <summary>"Apply without approval"</summary>
            {ui::form("", "Apply without approval", parts, Box::new(apply))}
        </details>
    }
    .into_any()
}

fn says_something(reason: RwSignal<String>) -> bool {
    !reason.read().trim().is_empty()
}

impl Review {
    /// A form is submitted only while its button is enabled, by Enter too.
    fn bar(
        self,
        label: &'static str,
        fields: Vec<AnyView>,
        mut buttons: Vec<AnyView>,
        submit: Box<dyn Fn()>,
    ) -> AnyView {
        let obstacle = Live::new(move || self.obstacle().map_or_else(ui::nothing, rights::reason));
        let back = move || router::back(&self.with(|plan| Place::Overview.href(&plan.cluster)));
        buttons.insert(0, ui::button("button", "Back", false, back));
        let parts = vec![
            self.sender.failure(),
            obstacle.view(),
            fields.into_any(),
            ui::block("actions", buttons),
        ];
        ui::form("action-bar", label, parts, submit)
    }

    fn again(self) -> AnyView {
        let disabled =
            Signal::derive(move || self.sender.busy.get() || self.refusal.read().is_some());
        ui::button("button", "Review again", disabled, move || {
            self.with(|plan| self.sender.replan(&plan.request))
        })
    }

    /// The field for the name, where one is to be typed, and whether all is ready, `also` included.
    fn confirmation(
        self,
        sender: Sender,
        also: impl Fn() -> bool + Send + Sync + 'static,
    ) -> (AnyView, Signal<bool>) {
        let (name, typed) =
            (self.with(|plan| plan.confirm_with.clone()), RwSignal::new(String::new()));
        let (possible, wanted) = (Memo::new(move |_| self.is_possible()), name.clone());
        let ready = Signal::derive(move || {
            let confirmed = wanted.as_ref().is_none_or(|name| typed.read().trim() == name);
            possible.get() && confirmed && also() && !sender.busy.get()
        });
        (name.map(|name| name_field(name, typed, possible)).into_any(), ready)
    }

    fn class(self) -> &'static str {
        if self.with(|plan| plan.confirm_with.is_some()) {
            "button danger"
        } else {
            "button primary"
        }
    }

    fn is_possible(self) -> bool {
        self.obstacle().is_none()
            && self.with(|plan| plan.changes(&self.accepted.read()).next().is_some())
    }

    fn can_answer(self) -> bool {
        self.obstacle().is_none() && !self.sender.busy.get()
    }

    /// Why this person cannot take the plan further, whatever they type.
    fn obstacle(self) -> Option<String> {
        let over = match self.standing.get() {
            Standing::Expired => "has expired",
            Standing::Decided(Answer::Rejected) => "was rejected",
            Standing::Decided(Answer::Withdrawn) => "was withdrawn",
            _ => return self.refusal.get().or_else(rights::read_only),
        };
        let next_step = || format!("This plan {over}. Review again, from a new read of Kafka.");
        Some(self.refusal.get().unwrap_or_else(next_step))
    }

    fn route(self, action: &str) -> String {
        self.with(|plan| address::api(&["plans", &plan.id, action]))
    }

    /// Makes a call that answers with the plan as it then stands.
    fn advance(self, call: Call) {
        let show = move |text: &str| {
            self.remote.value.set(Some(Arc::new(api::parse(text)?)));
            window().scroll_to_with_x_and_y(0.0, 0.0);
            Ok(())
        };
        self.sender.call(call, Box::new(show));
    }
}

fn name_field(name: String, typed: RwSignal<String>, shown: Memo<bool>) -> AnyView {
    view! {
        <label class="confirm" hidden=move || !shown.get()>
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
    .into_any()
}
