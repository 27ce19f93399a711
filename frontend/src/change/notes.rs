//! Refusals, risks and warnings, merged by what they say.

use leptos::prelude::*;
use weir_shared::{
    note::{Digest, Level, Risk},
    text,
};

use crate::ui::{self, Cell, Live, Tone};

/// How many notes of one level are shown before the rest are asked for.
const FIRST: usize = 5;

/// The notes of one level, as one notice.
pub fn of_level(digests: &[Digest], level: Level, footer: AnyView) -> AnyView {
    let lines: Vec<_> = digests.iter().filter(|it| it.level == level).map(line).collect();
    if lines.is_empty() {
        return ().into_any();
    }
    let (tone, heading) = label(level);
    let (hidden, expanded) = (lines.len().saturating_sub(FIRST), RwSignal::new(false));
    let notice = Live::new(move || {
        let shown = lines.iter().take(if expanded.get() { usize::MAX } else { FIRST });
        ui::notice(tone, heading, ui::stack(shown.cloned().collect()))
    });
    let more = ui::when(
        move || hidden > 0 && !expanded.get(),
        move || {
            let label = format!("Show {} more", text::number(hidden as u64));
            ui::button("button small", label, false, move || expanded.set(true))
        },
    );
    view! { <div class=tone.class("notes")>{notice.view()}{more}{footer}</div> }.into_any()
}

/// A risk's notes, with the box that accepts it. Once approval is asked for, the choice is `fixed`.
pub fn risk(
    digests: &[Digest],
    risk: Risk,
    accepted: RwSignal<Vec<Risk>>,
    fixed: Memo<bool>,
) -> AnyView {
    let set = move |ticked: bool| {
        accepted.update(|all| {
            all.retain(|one| *one != risk);
            all.extend(ticked.then_some(risk));
        });
    };
    let label =
        ui::inline(vec![ui::text(risk.consent()), ui::styled("name muted", risk.to_string())]);
    let ticked = Signal::derive(move || accepted.read().contains(&risk));
    let choice = move || {
        let words = match ticked.get() {
            true => "Accepted by the author",
            false => "Not accepted by the author, so these items are left out",
        };
        ui::inline(vec![ui::styled("strong", words), ui::styled("name muted", risk.to_string())])
    };
    let footer = vec![
        ui::when(move || !fixed.get(), move || ui::checkbox(label.view(), ticked, Box::new(set))),
        ui::when(move || fixed.get(), move || Live::new(choice).view()),
    ];
    of_level(digests, Level::Risk(risk), footer.into_any())
}

fn label(level: Level) -> (Tone, &'static str) {
    match level {
        Level::Refusal => (Tone::Bad, "Refused"),
        Level::Risk(_) => (Tone::Warning, "Risk"),
        Level::Warning => (Tone::Neutral, "Warning"),
    }
}

fn line(digest: &Digest) -> Cell {
    let extent = digest.extent().map(|extent| ui::muted(format!(" {extent}")));
    ui::group(
        "sentence",
        [ui::text(ui::without_flag(&digest.message))].into_iter().chain(extent).collect(),
    )
}
