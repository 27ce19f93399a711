//! What a page shows besides its data: loading, empty, doubtful and failed.

use leptos::prelude::*;
use weir_shared::api::{Problem, ProblemCode};

use super::{Cell, Draw, Icon, Tone, muted, stack, styled, text};

#[derive(PartialEq)]
struct Notice {
    tone: Tone,
    heading: String,
    body: Cell,
}

impl Draw for Notice {
    fn draw(&self) -> AnyView {
        let icon = match self.tone {
            Tone::Active => Icon::INFO,
            Tone::Good => Icon::CHECK,
            Tone::Neutral | Tone::Warning => Icon::ALERT,
            Tone::Bad => Icon::STOP,
        };
        let role = if self.tone == Tone::Bad { "alert" } else { "note" };
        view! {
            <div class=self.tone.class("notice") role=role>
                {icon.view()}
                <strong>{self.heading.clone()}</strong>
                {self.body.view()}
            </div>
        }
        .into_any()
    }
}

pub fn notice(tone: Tone, heading: &str, body: Cell) -> Cell {
    Notice { tone, heading: heading.into(), body }.cell()
}

/// The cause and, where the server's sentence has none, the remedy.
pub fn failure(problem: &Problem) -> Cell {
    let (heading, remedy) = match problem.code {
        ProblemCode::Invalid | ProblemCode::TooLarge => ("Not accepted", "Nothing was changed."),
        ProblemCode::Unauthenticated => ("Not signed in", ""),
        ProblemCode::TooManyAttempts => ("Too many attempts", ""),
        ProblemCode::ApprovalNeeded => ("Needs approval", ""),
        ProblemCode::Settled => ("Settled already", ""),
        ProblemCode::Forbidden => ("Forbidden", ""),
        ProblemCode::ReadOnly => ("Read-only", ""),
        ProblemCode::NotFound => ("Not found", ""),
        ProblemCode::PlanExpired => ("Expired", ""),
        ProblemCode::Locked => ("Busy", ""),
        ProblemCode::KafkaUnavailable => ("Kafka did not answer", ""),
        ProblemCode::Internal => ("Failed", ""),
    };
    let mut lines = vec![text(without_flag(&problem.message))];
    if !remedy.is_empty() {
        lines.push(muted(remedy));
    } else if problem.code == ProblemCode::Internal && !problem.request_id.is_empty() {
        lines.push(muted(format!("Look for request {} in the server's log.", problem.request_id)));
    }
    notice(Tone::Bad, heading, stack(lines))
}

/// For above data whose refresh has failed.
pub fn stale(problem: &Problem) -> Cell {
    let lines = vec![text(&problem.message), muted("What is shown is from the last good answer.")];
    notice(Tone::Warning, "Not up to date", stack(lines))
}

#[derive(PartialEq)]
struct Loading;

impl Draw for Loading {
    fn draw(&self) -> AnyView {
        view! { <div class="loading" role="status" aria-label="Loading"></div> }.into_any()
    }
}

pub fn loading() -> Cell {
    Loading.cell()
}

#[derive(PartialEq)]
struct Aside(Icon, String);

impl Draw for Aside {
    fn draw(&self) -> AnyView {
        view! { <p class="aside">{self.0.view()}{self.1.clone()}</p> }.into_any()
    }
}

/// Something to know that is nobody's fault.
pub fn aside(icon: Icon, words: impl Into<String>) -> Cell {
    Aside(icon, words.into()).cell()
}

/// Says that there is nothing to show, and what to do next.
pub fn empty(heading: impl Into<String>, next_step: &str) -> Cell {
    super::group("empty", vec![styled("heading", heading), muted(next_step)])
}

/// A message may name the command line's way forward, as in `(--additional)`. The page has its own.
pub fn without_flag(message: &str) -> String {
    let is_flag = |flag: &str| flag.bytes().all(|it| matches!(it, b'a'..=b'z' | b'-' | b' '));
    let parts = message.split_once(" (--").and_then(|(before, rest)| {
        let (flag, after) = rest.split_once(')')?;
        is_flag(flag).then_some([before, after])
    });
    parts.map_or_else(|| message.into(), |parts| parts.concat())
}
