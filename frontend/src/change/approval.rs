//! A plan's approval: how it stands, who asked and why, and who answered.

use leptos::prelude::*;
use weir_shared::{
    api::PlanStatus,
    approval::{Answer, Approval},
    ids::{Actor, PlanId, Timestamp},
};

use super::review::{Review, Standing};
use crate::{
    address::{self, Address},
    api::Call,
    remote::Remote,
    ui::{self, Cell, Copyable, Draw, Icon, Live, Tone},
};

pub fn of_review(review: Review) -> AnyView {
    Live::new(move || {
        let (status, standing) = (review.status.get(), review.standing.get());
        let right = status.plan.claim.right;
        let Some(approval) = &status.approval else {
            let words =
                format!("This needs the approval of a second person who has the {right} right.");
            return if standing == Standing::Unasked {
                ui::aside(Icon::SEAL, words)
            } else {
                ui::nothing()
            };
        };
        let until = |words: &str| {
            ui::group("sentence", vec![ui::text(words), ui::time(status.plan.expires_at.0)])
        };
        let (tone, heading, meaning) = match standing {
            Standing::Free | Standing::Unasked | Standing::Waiting => (
                Tone::Active,
                "Waiting for approval",
                until(&format!("Another person with the {right} right can approve it until ")),
            ),
            Standing::Decided(Answer::Approved) => (
                Tone::Active,
                "Approved",
                until(&format!(
                    "Nothing has changed yet. Anyone with the {right} right can apply it until "
                )),
            ),
            Standing::Decided(Answer::Rejected) => (Tone::Bad, "Rejected", ui::text(UNCHANGED)),
            Standing::Decided(Answer::Withdrawn) => {
                (Tone::Neutral, "Withdrawn", ui::text(UNCHANGED))
            }
            Standing::Expired if approval.decision.is_some() => (
                Tone::Warning,
                "Expired",
                ui::text("It was approved, but nobody applied it in time."),
            ),
            Standing::Expired => (Tone::Warning, "Expired", ui::text("Nobody answered in time.")),
            Standing::Applied => return applied(approval),
        };
        let link = (standing == Standing::Waiting && review.is_mine()).then(|| {
            let lines = vec![address::absolute(&Address::Plan(approval.plan_id.clone()).href())];
            ui::fact(
                "Send an approver this link",
                Copyable { label: "Copy the link", lines }.cell(),
            )
        });
        card(tone, heading, meaning, approval, link)
    })
    .view()
}

const UNCHANGED: &str = "Nothing was changed.";

pub fn of_run(plan: &PlanId) -> AnyView {
    let call = Call::get(address::api(&["plans", plan]));
    let status = Remote::<PlanStatus>::new(move || Some(call.clone()));
    let approval = move || Some(applied(status.value.get()?.approval.as_ref()?));
    Live::new(move || approval().unwrap_or_else(ui::nothing)).view()
}

fn applied(approval: &Approval) -> Cell {
    let (tone, heading, meaning) = match approval.answer() {
        Some(Answer::Approved) => {
            (Tone::Neutral, "Approved", "A second person saw this same review.")
        }
        _ => (Tone::Warning, "Not approved", "It was applied before anyone had answered."),
    };
    card(tone, heading, ui::text(meaning), approval, None)
}

fn card(
    tone: Tone,
    heading: &'static str,
    meaning: Cell,
    approval: &Approval,
    link: Option<Cell>,
) -> Cell {
    let mut said = vec![remark(&approval.author, "asked", approval.requested_at, &approval.reason)];
    said.extend(approval.decision.as_ref().map(|it| {
        let verb = match it.answer {
            Answer::Approved => "approved",
            Answer::Rejected => "rejected",
            Answer::Withdrawn => "withdrew",
        };
        remark(&it.by, verb, it.at, &it.comment)
    }));
    said.extend(link);
    Card { tone, heading, meaning, thread: ui::group("thread", said) }.cell()
}

fn remark(who: &Actor, verb: &str, at: Timestamp, words: &str) -> Cell {
    let act =
        ui::group("sentence", vec![ui::styled("strong", &**who), ui::text(format!(" {verb}"))]);
    let words = (!words.is_empty()).then(|| ui::styled("quote", words));
    ui::stack([ui::inline(vec![act, ui::time(at.0)])].into_iter().chain(words).collect())
}

#[derive(PartialEq)]
struct Card {
    tone: Tone,
    heading: &'static str,
    meaning: Cell,
    thread: Cell,
}

impl Draw for Card {
    fn draw(&self) -> AnyView {
        view! {
            <section class=self.tone.class("approval") aria-label="Approval">
                <div class="standing" aria-live="polite"><h2>{self.heading}</h2>{self.meaning.view()}</div>
                {self.thread.view()}
            </section>
        }
        .into_any()
    }
}
