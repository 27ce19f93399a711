//! The road that every change takes after its form: review, apply, result. Nothing here knows
//! one operation from another; it draws subjects, values and notes.

mod approval;
mod backup;
mod bars;
mod equivalent;
mod items;
mod layout;
mod loads;
mod notes;
pub mod result;
pub mod review;
mod sender;

use leptos::prelude::*;
use weir_shared::plan::Plan;

pub use self::sender::Sender;
use crate::{address::Place, console::console, ui::Frame};

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Choose,
    Review,
    Result,
}

impl Stage {
    pub fn view(self) -> AnyView {
        let all = [(Self::Choose, "Choose"), (Self::Review, "Review"), (Self::Result, "Result")];
        let step = |(stage, label)| {
            view! { <li aria-current=(stage == self).then_some("step")>{label}</li> }
        };
        view! { <ol class="steps" aria-label="Steps">{all.into_iter().map(step).collect_view()}</ol> }
            .into_any()
    }
}

/// A plan's address names no cluster, so this also points the rest of the page at the plan's.
fn frame(plan: &Plan, stage: Stage) -> Frame {
    console().cluster.set(plan.cluster.clone());
    let frame = Frame::new(&plan.title).crumb(&plan.cluster, Place::Overview.href(&plan.cluster));
    match stage {
        Stage::Result => frame.crumb("Activity", Place::Activity.href(&plan.cluster)),
        Stage::Choose | Stage::Review => frame,
    }
    .action(stage.view())
}
