//! Cancel all is for incidents, so it has no form: one click reviews, and a second applies.

use leptos::prelude::*;
use weir_shared::ops::cancel_moves::CancelAll;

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
