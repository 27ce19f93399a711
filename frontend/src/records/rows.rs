//! The one table of records. Its first and last columns are for whoever shows it to fill.

use leptos::prelude::*;
use weir_shared::{
    api::Problem,
    ids::TopicName,
    records::{Boundary, Format, Record},
    text,
};

use super::{content, spot::Spot};
use crate::{
    remote::Remote,
    ui::{self, Cell, Column, Draw, Row, Rows, Table, Tone},
    widgets,
};

pub struct Listing {
    pub label: &'static str,
    pub last: Column,
    pub rows: Box<dyn Fn() -> Vec<Row> + Send + Sync>,
    /// What stands in place of no rows.
    pub otherwise: Box<dyn Fn() -> Cell + Send + Sync>,
    pub footer: AnyView,
}

type RowsOf = Box<dyn Fn(&Boundary) -> Vec<Row> + Send + Sync>;

impl Listing {
    /// With the `rows` of each boundary that `remote` gives.
    pub fn of_boundaries(
        label: &'static str,
        last: Column,
        Remote { value, problem }: Remote<Vec<Boundary>>,
        rows: RowsOf,
        footer: AnyView,
    ) -> Self {
        let rows = move || {
            let found = value.get().filter(|_| problem.read().is_none());
            found.iter().flat_map(|all| all.iter()).flat_map(&rows).collect()
        };
        let otherwise = move || {
            let empty = ui::inline(vec![ui::muted("There is no record here.")]);
            state(problem.read().as_ref(), value.read().is_some(), empty)
        };
        Self { label, last, rows: Box::new(rows), otherwise: Box::new(otherwise), footer }
    }

    pub fn view(self) -> AnyView {
        let Self { label, last, rows, otherwise, footer } = self;
        let columns = [
            Column::text("Partition"),
            Column::figure("Offset"),
            Column::text("Timestamp"),
            Column::text("Key"),
            Column::text("Value"),
            last,
        ];
        let rows = move || Rows { asked: String::new(), rows: rows() };
        ui::block(
            "listing",
            vec![Table::new(label, &columns).or_else(otherwise).view(Box::new(rows), footer)],
        )
    }

    /// As tall as `rows` rows from the start, whatever comes, so that nothing below it ever moves.
    pub fn reserving(self, rows: usize) -> AnyView {
        view! { <div class="reserved" style=("--rows", rows.to_string())>{self.view()}</div> }
            .into_any()
    }
}

pub fn row(first: Cell, topic: &TopicName, record: &Record, sought: &str, last: Cell) -> Row {
    let mut value = Vec::from_iter(record.remark.clone().map(|it| ui::hinted("note", it)));
    if let Some(it) = &record.value {
        let schema = it.schema.as_deref().and_then(|schema| schema.split(',').next());
        value.extend(match (&it.problem, schema, it.format) {
            (Some(_), ..) => Some(ui::badge(Tone::Bad, "not decoded")),
            (_, Some(schema), _) => Some(ui::badge(Tone::Neutral, schema)),
            (.., Format::Hex) => Some(ui::badge(Tone::Neutral, "hex")),
            _ => None,
        });
    }
    let preview = |it| content::preview(it, sought);
    value.push(record.value.as_ref().map_or_else(content::tombstone, preview));
    Row::new(vec![
        first,
        Spot { at: topic.partition(record.partition), offset: record.offset }.cell(),
        record.timestamp.map_or_else(widgets::none, |time| ui::time(time.0)),
        record.key.as_ref().map_or_else(content::null, preview),
        ui::inline(value),
        last,
    ])
}

/// For where there is no record, with the reason.
pub fn vacant(first: Cell, reason: &str, last: Cell) -> Row {
    let reason = ui::hinted(reason, reason.into());
    Row::new(vec![first, widgets::none(), ui::nothing(), ui::nothing(), reason, last])
}

/// What stands in place of no rows: the failure, the wait, or else `empty`.
pub fn state(problem: Option<&Problem>, is_loaded: bool, empty: Cell) -> Cell {
    match problem {
        Some(problem) => ui::failure(problem),
        None if is_loaded => empty,
        None => ui::loading(),
    }
}

/// A way to another page, and whether there is one.
pub type Turn = (&'static str, Box<dyn Fn() -> bool + Send + Sync>, Box<dyn Fn()>);

pub fn pager(place: AnyView, turns: [Turn; 2]) -> AnyView {
    let button = |(label, is_possible, turn): Turn| {
        ui::button("button small", label, Signal::derive(move || !is_possible()), turn)
    };
    ui::block("pager", [place].into_iter().chain(turns.map(button)).collect())
}

/// For a list that is read a few partitions at a time.
pub fn partition_pager(page: RwSignal<usize>, pages: Signal<usize>) -> AnyView {
    let place = ui::Live::new(move || {
        let [page, pages] = [page.get() + 1, pages.get()].map(|it| it as u64);
        ui::text(format!("Page {page} of {}", text::number(pages)))
    });
    let back = move || page.update(|page| *page = page.saturating_sub(1));
    let forth = move || page.update(|page| *page += 1);
    pager(
        place.view(),
        [
            ("Previous partitions", Box::new(move || page.get() > 0), Box::new(back)),
            ("Next partitions", Box::new(move || page.get() + 1 < pages.get()), Box::new(forth)),
        ],
    )
}
