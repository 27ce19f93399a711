//! The calls that a person's press makes, one at a time.

use leptos::{prelude::*, task::spawn_local};
use serde::Deserialize;
use weir_shared::{
    api::{Apply, Problem},
    ids::{PlanId, RunId},
    note::Risk,
    ops::Request,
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

/// All that is needed of a plan or a run to go to its page.
#[derive(Deserialize)]
struct Made {
    id: String,
}

impl Sender {
    pub fn new() -> Self {
        Self { busy: RwSignal::new(false), problem: RwSignal::new(None) }
    }

    /// Plans `request` and goes to its review.
    pub fn plan(self, request: &Request) {
        self.send(plan_call(request), Box::new(|id| router::go(&Address::Plan(id.into()).href())));
    }

    /// Plans `request` in place of the review that is open, so that Back still leads to the form.
    pub fn replan(self, request: &Request) {
        let show = |id: String| router::replace(&Address::Plan(id.into()).href());
        self.send(plan_call(request), Box::new(show));
    }

    pub fn apply(self, plan: &PlanId, accept_risks: Vec<Risk>, break_glass: Option<String>) {
        let url = address::with_query(address::api(&["plans", plan, "apply"]), &[("wait", "1")]);
        let show = |id: String| {
            router::replace(&Address::Run(id.into()).href());
            window().scroll_to_with_x_and_y(0.0, 0.0);
        };
        self.send(Call::post(url, &Apply { accept_risks, break_glass }), Box::new(show));
    }

    pub fn abort(self, run: &RunId) {
        let call = Call::act(&["runs", run, "abort"]);
        let changed = console().run_changed;
        self.send(call, Box::new(move |_| changed.notify()));
    }

    /// Why the latest call failed, if it did.
    pub fn failure(self) -> AnyView {
        Live::new(move || self.problem.read().as_ref().map_or_else(ui::nothing, ui::failure)).view()
    }

    fn send(self, call: Call, then: Box<dyn FnOnce(String)>) {
        self.call(call, Box::new(|text| api::parse(text).map(|made: Made| then(made.id))));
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

fn plan_call(request: &Request) -> Call {
    Call::post(address::cluster_api(&cluster(), &["plans"]), request)
}
