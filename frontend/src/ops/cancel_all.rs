//! Cancel all is for incidents, so it has no form: one click reviews, and a second applies.

use leptos::prelude::*;
use weir_shared::ops::cancel_all::CancelAll;

use crate::{change::Sender, ui};

pub fn button(class: &'static str) -> AnyView {
    let sender = Sender::new();
    let review = move || sender.plan(&CancelAll::default().into());
    let failure = move || {
        let dismiss =
            ui::button("button small", "Dismiss", false, move || sender.problem.set(None));
        view! { <div class="toast notes bad">{sender.failure()}{dismiss}</div> }.into_any()
    };
    let button = ui::button(class, "Cancel all moves", sender.busy, review);
    (button, ui::when(move || sender.problem.read().is_some(), failure)).into_any()
}

pub fn options(request: &CancelAll, sender: Sender) -> AnyView {
    let preserved = request.preserve_throttles;
    let flip = move || sender.replan(&CancelAll { preserve_throttles: !preserved }.into());
    view! {
        <div class="toolbar">
            {ui::switch("Preserve throttles", preserved, sender.busy.into(), Box::new(flip))}
            <span class="muted">"Leave the replication throttles of these moves in place."</span>
        </div>
    }
    .into_any()
}
