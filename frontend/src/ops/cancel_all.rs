//! Cancel all is for incidents, so it has no form: one click reviews, and a second applies.

use leptos::prelude::*;
use weir_shared::{access::Right, ops::cancel_moves::CancelAll};

use crate::{change::Sender, rights, ui};

const LABEL: &str = "Cancel all moves";

pub fn button(class: &'static str) -> AnyView {
    let sender = Sender::new();
    let review = move || sender.plan(&CancelAll::default().into());
    let failure = move || {
        let dismiss =
            ui::button("button small", "Dismiss", false, move || sender.problem.set(None));
        view! { <div class="toast notes bad">{sender.failure()}{dismiss}</div> }.into_any()
    };
    let button = ui::unless_refused(
        class,
        LABEL,
        Box::new(|| rights::refusal(Right::CancelAll, true)),
        Box::new(move || ui::button(class, LABEL, sender.busy, review)),
    );
    (button, ui::when(move || sender.problem.read().is_some(), failure)).into_any()
}
