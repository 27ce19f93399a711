//! The calls that a person's press makes, one at a time.

use std::cell::Cell;

use leptos::{prelude::*, task::spawn_local};
use weir_shared::{
    api::{Apply, Problem},
    ids::{PlanId, RunId},
    note::Risk,
    ops::Request,
    plan::Plan,
    run::Run,
};

use crate::{
    address::{self, Address},
    api::{self, Call},
    console::{cluster, console},
    router,
    ui::{self, Live},
};

#[derive(Clone, Copy)]
pub struct Sender {
    pub busy: RwSignal<bool>,
    pub problem: RwSignal<Option<Problem>>,
}

type Then = Box<dyn FnOnce(&str) -> Result<(), Problem>>;

thread_local! {
    /// What a call has just made, which spares its page a request.
    pub(super) static NEW_PLAN: Cell<Option<Plan>> = const { Cell::new(None) };
    pub(super) static NEW_RUN: Cell<Option<(Run, String)>> = const { Cell::new(None) };
}

impl Sender {
    pub fn new() -> Self {
        Self { busy: RwSignal::new(false), problem: RwSignal::new(None) }
    }

    /// Plans `request` and goes to its review.
    pub fn plan(self, request: &Request) {
        self.review(request, router::go);
    }

    /// Plans `request` in place of the review that is open, so that Back still leads to the form.
    pub fn replan(self, request: &Request) {
        self.review(request, router::replace);
    }

    pub fn apply(self, plan: &PlanId, accept_risks: Vec<Risk>, break_glass: Option<String>) {
        let url = address::with_query(address::api(&["plans", plan, "apply"]), &[("wait", "1")]);
        let show = |text: &str| {
            let run: Run = api::parse(text)?;
            let href = Address::Run(run.id.clone()).href();
            NEW_RUN.set(Some((run, text.into())));
            router::replace(&href);
            window().scroll_to_with_x_and_y(0.0, 0.0);
            Ok(())
        };
        self.call(Call::post(url, &Apply { accept_risks, break_glass }), Box::new(show));
    }

    pub fn abort(self, run: &RunId) {
        let changed = console().run_changed;
        let refresh = move |_: &str| {
            changed.notify();
            Ok(())
        };
        self.call(Call::act(&["runs", run, "abort"]), Box::new(refresh));
    }

    /// Why the latest call failed, if it did.
    pub fn failure(self) -> AnyView {
        Live::new(move || self.problem.read().as_ref().map_or_else(ui::nothing, ui::failure)).view()
    }

    fn review(self, request: &Request, go: fn(&str)) {
        let show = move |text: &str| {
            let plan: Plan = api::parse(text)?;
            let href = Address::Plan(plan.id.clone()).href();
            NEW_PLAN.set(Some(plan));
            go(&href);
            Ok(())
        };
        let url = address::cluster_api(&cluster(), &["plans"]);
        self.call(Call::post(url, request), Box::new(show));
    }

    /// Makes any call, and hands its answer's text to `then`.
    pub fn call(self, call: Call, then: Then) {
        if self.busy.get_untracked() {
            return;
        }
        self.busy.set(true);
        self.problem.set(None);
        spawn_local(async move {
            let answer = call.text(None).await;
            // Someone who has left the page meanwhile is not pulled back.
            if self.busy.is_disposed() {
                return;
            }
            self.busy.set(false);
            if let Err(problem) = answer.and_then(|text| then(&text)) {
                self.problem.set(Some(problem));
            }
        });
    }
}
