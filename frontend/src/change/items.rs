//! A plan's items, with their outcomes once there is a run: one table for each kind of subject.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use leptos::prelude::*;
use weir_shared::{
    api::PlanStatus,
    approval::{Answer, Approval},
    note::{Level, Risk},
    plan::{Item, Plan},
    run::{ItemResult, Outcome, Run},
    text,
};

use super::layout::{self, Layout};
use crate::{
    router,
    ui::{self, Cell, Column, Row, Table, Tone},
    widgets,
};

/// Up to this many items need no search and no filter.
const FEW: usize = 12;
/// By then the page has been painted, and nobody has begun to type.
const AFTER_PAINT: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub enum Source {
    Plan(Arc<PlanStatus>),
    Run(Arc<Run>),
}

impl Source {
    fn plan(&self) -> &Plan {
        match self {
            Self::Plan(status) => &status.plan,
            Self::Run(run) => &run.plan,
        }
    }

    /// Neither applied, nor rejected or withdrawn.
    fn is_open(&self) -> bool {
        let Self::Plan(status) = self else { return false };
        let answer = status.approval.as_ref().and_then(Approval::answer);
        status.run.is_none() && answer.is_none_or(|answer| answer == Answer::Approved)
    }

    fn result(&self, index: usize) -> Option<&ItemResult> {
        match self {
            Self::Plan(_) => None,
            Self::Run(run) => run.results.get(index),
        }
    }

    /// Whether the item is of the kind that the address's `show` asks for.
    fn passes(&self, show: &str, index: usize, item: &Item) -> bool {
        match (show, self.result(index).map(|result| result.outcome)) {
            ("trouble", None) => item.blocker(&[]).is_some(),
            ("trouble", Some(outcome)) => {
                matches!(outcome, Outcome::Skipped | Outcome::Failed | Outcome::Unknown)
            }
            ("warned", _) => item.notes.iter().any(|note| note.level == Level::Warning),
            _ => true,
        }
    }
}

#[derive(Clone, Copy)]
struct Filter {
    search: Memo<String>,
    show: Memo<String>,
    /// What each item is found by. Spelling a long plan's out takes too long for a keystroke.
    names: StoredValue<OnceLock<Vec<String>>>,
}

fn names(plan: &Plan) -> Vec<String> {
    plan.items.iter().map(|item| ui::lowercase(&item.subject.to_string())).collect()
}

pub fn view(source: Signal<Source>, accepted: Signal<Vec<Risk>>) -> AnyView {
    let (search, show) = (router::param("search"), router::param("show"));
    let filter = Filter { search, show, names: StoredValue::default() };
    let first = source.get_untracked();
    let mut layouts = Vec::<&Layout>::new();
    for layout in first.plan().items.iter().map(|item| layout::of(first.plan(), item)) {
        if !layouts.iter().any(|known| known.label == layout.label) {
            layouts.push(layout);
        }
    }
    let toolbar = (first.plan().items.len() > FEW).then(|| toolbar(source, filter));
    let tables = layouts.into_iter().map(|layout| table(layout, source, accepted, filter));
    (toolbar, tables.collect_view()).into_any()
}

fn toolbar(source: Signal<Source>, filter: Filter) -> AnyView {
    let (Filter { search, show, .. }, first) = (filter, source.get_untracked());
    let prepare =
        move || _ = filter.names.try_with_value(|it| _ = it.get_or_init(|| names(first.plan())));
    set_timeout(prepare, AFTER_PAINT);
    let only = move |kind: &'static str, words: &'static str| {
        let label = move || {
            let source = source.get();
            let items = source.plan().items.iter().enumerate();
            let count = items.filter(|(index, item)| source.passes(kind, *index, item)).count();
            format!("{words} ({})", text::number(count as u64))
        };
        let set = move |only| router::set_params(&[("show", if only { kind } else { "" })]);
        ui::checkbox(label.into_any(), Signal::derive(move || show.get() == kind), Box::new(set))
    };
    let trouble = match source.get_untracked() {
        Source::Plan(_) => "Refused or at risk",
        Source::Run(_) => "Skipped, failed or unknown",
    };
    let set_search = |text: String| router::set_params(&[("search", &text)]);
    view! {
        <div class="toolbar">
            {ui::search_box("Search items", search.into(), Box::new(set_search))}
            {only("trouble", trouble)}
            {only("warned", "With a warning")}
            <span class="muted">"Filters change what is shown, not what is applied."</span>
        </div>
    }
    .into_any()
}

fn table(
    layout: &'static Layout,
    source: Signal<Source>,
    accepted: Signal<Vec<Risk>>,
    filter: Filter,
) -> AnyView {
    let shown = Memo::new(move |_| {
        let (source, search) = (source.get(), ui::lowercase(filter.search.read().trim()));
        let (show, known) = (filter.show.get(), filter.names.read_value());
        let is_found =
            |index: usize| known.get_or_init(|| names(source.plan()))[index].contains(&search);
        let is_shown = |(index, item): &(usize, &Item)| {
            (search.is_empty() || is_found(*index))
                && layout::of(source.plan(), item).label == layout.label
                && source.passes(&show, *index, item)
        };
        let items = source.plan().items.iter().enumerate();
        items.filter(is_shown).map(|(index, _)| index).collect::<Vec<_>>()
    });
    let mut columns = layout.columns.to_vec();
    match source.get_untracked() {
        Source::Plan(_) => columns.push(Column::text("Status")),
        Source::Run(_) => columns.extend([layout.proof, Column::text("Outcome")]),
    }
    let rows = move |range| {
        let (source, accepted, shown) = (source.get(), accepted.get(), shown.read());
        let row = |index: &usize| {
            let item = source.plan().items.get(*index)?;
            let mut cells = (layout.cells)(item);
            match source.result(*index) {
                None => cells.push(status(item, &accepted, source.is_open())),
                Some(result) => {
                    cells.extend([layout::value(result.found.as_ref()), outcome(result)])
                }
            }
            Some(Row::new(cells))
        };
        let indexes: &[usize] = shown.get(range).unwrap_or_default();
        indexes.iter().filter_map(row).collect()
    };
    Table::new(layout.label, &columns)
        .cards()
        .filtered_by(Signal::derive(move || filter.search.get() + &filter.show.get()))
        .or_else(|| ui::empty("No item passes the filters", ""))
        .paged(Signal::derive(move || shown.read().len()), Box::new(rows))
}

/// What will become of the item. Its notes are named here and spelt out above the table.
fn status(item: &Item, accepted: &[Risk], is_open: bool) -> Cell {
    let mut cells = vec![match item.blocker(accepted).map(|note| note.level) {
        Some(Level::Refusal) => ui::badge(Tone::Bad, "refused"),
        Some(_) => ui::badge(Tone::Warning, "left out"),
        None if item.is_change() && is_open => ui::badge(Tone::Active, "will change"),
        None if item.is_change() => ui::badge(Tone::Neutral, "was planned"),
        None => ui::badge(Tone::Neutral, "already so"),
    }];
    for notes in item.notes.chunk_by(|one, next| one.code == next.code).take(3) {
        let messages: Vec<_> = notes.iter().map(|note| ui::without_flag(&note.message)).collect();
        cells.push(ui::hinted(notes[0].code.replace('-', " "), messages.join("\n")));
    }
    ui::inline(cells)
}

fn outcome(result: &ItemResult) -> Cell {
    let badge = ui::badge(widgets::outcome_tone(result.outcome), result.outcome.to_string());
    ui::stack(
        [badge]
            .into_iter()
            .chain(result.reason.as_ref().map(|it| ui::styled("reason", ui::without_flag(it))))
            .collect(),
    )
}
