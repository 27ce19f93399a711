//! Data from the server that is fetched again, in place, whenever it may have changed.

use std::sync::Arc;

use leptos::{prelude::*, task::spawn_local};
use serde::de::DeserializeOwned;
use web_sys::AbortController;
use weir_shared::api::{Problem, ProblemCode};

use crate::{
    api::{self, Call},
    ui::{self, Live},
};

pub struct Remote<T> {
    /// The latest good answer. It stays while the next is on its way, or fails.
    pub value: RwSignal<Option<Arc<T>>>,
    pub problem: RwSignal<Option<Problem>>,
}

impl<T> Copy for Remote<T> {}

impl<T> Clone for Remote<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: DeserializeOwned + Send + Sync + 'static> Remote<T> {
    /// Fetches now, and again whenever a signal that `call` reads changes. `None` fetches nothing.
    pub fn new(call: impl Fn() -> Option<Call> + 'static) -> Self {
        Self::decoding(call, api::parse)
    }

    pub fn decoding(
        call: impl Fn() -> Option<Call> + 'static,
        decode: fn(&str) -> Result<T, Problem>,
    ) -> Self {
        let (value, problem) = (RwSignal::new(None), RwSignal::new(None));
        let accept = move |text: &str| decode(text).map(|new| value.set(Some(Arc::new(new))));
        follow(Box::new(call), Arc::new(accept), problem);
        Self { value, problem }
    }

    /// For what may be very long, and so is parsed only if its text has changed. It begins as
    /// `first`, a value with its text, if that is at hand.
    pub fn long(first: Option<(T, String)>, call: impl Fn() -> Option<Call> + 'static) -> Self {
        let (first, text) = first.unzip();
        let (value, problem) = (RwSignal::new(first.map(Arc::new)), RwSignal::new(None));
        let known = StoredValue::new(text);
        let accept = move |text: &str| {
            if known.read_value().as_deref() != Some(text) {
                value.set(Some(Arc::new(api::parse(text)?)));
                known.set_value(Some(text.into()));
            }
            Ok(())
        };
        follow(Box::new(call), Arc::new(accept), problem);
        Self { value, problem }
    }

    /// Builds `content` once the first answer is there, and shows every state before and around it.
    pub fn show(self, content: impl Fn(Signal<Arc<T>>) -> AnyView + Send + 'static) -> AnyView {
        let value = self.value;
        let content = move || {
            let first = value.get_untracked()?;
            Some(content(Signal::derive(move || value.get().unwrap_or_else(|| first.clone()))))
        };
        states(Memo::new(move |_| value.read().is_some()), self.problem, Box::new(content))
    }
}

type Accept = Arc<dyn Fn(&str) -> Result<(), Problem>>;

/// Keeps one request for the same thing in flight at a time, and drops answers that are overtaken.
fn follow(call: Box<dyn Fn() -> Option<Call>>, accept: Accept, problem: RwSignal<Option<Problem>>) {
    let in_flight = StoredValue::new(None::<Call>);
    let (turn, missed, again) = (StoredValue::new(0u64), StoredValue::new(false), Trigger::new());
    // A browser has six connections, and those that wait for a slow cluster must not stay taken
    // once its page has been left.
    let leaving = StoredValue::new_local(AbortController::new().ok());
    on_cleanup(move || _ = leaving.try_get_value().flatten().map(|it| it.abort()));
    Effect::new(move || {
        again.track();
        let Some(call) = call() else { return };
        missed.set_value(in_flight.read_value().as_ref() == Some(&call));
        if missed.get_value() {
            return;
        }
        in_flight.set_value(Some(call.clone()));
        turn.update_value(|turn| *turn += 1);
        let (mine, accept) = (turn.get_value(), accept.clone());
        let left = leaving.get_value().map(|it| it.signal());
        spawn_local(async move {
            let answer = call.text(left.as_ref()).await;
            if turn.try_get_value() != Some(mine) {
                return;
            }
            in_flight.set_value(None);
            problem.set(answer.and_then(|text| accept(&text)).err());
            if missed.get_value() {
                again.notify();
            }
        });
    });
}

fn states(
    loaded: Memo<bool>,
    problem: RwSignal<Option<Problem>>,
    content: Box<dyn Fn() -> Option<AnyView> + Send>,
) -> AnyView {
    let is_gone = |it: &Problem| matches!(it.code, ProblemCode::NotFound | ProblemCode::Forbidden);
    let gone = move || problem.read().as_ref().is_some_and(is_gone);
    let shown = Memo::new(move |_| loaded.get() && !gone());
    let state = Live::new(move || match (problem.get(), shown.get()) {
        (None, true) => ui::nothing(),
        (None, false) => ui::loading(),
        (Some(problem), true) => ui::stale(&problem),
        (Some(problem), false) => ui::failure(&problem),
    });
    (state.view(), move || shown.get().then(|| untrack(&content))).into_any()
}
