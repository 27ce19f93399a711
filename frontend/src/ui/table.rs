//! The one table: sticky headings, sorting, paging, and figures that change in place.

use std::{ops::Range, sync::Arc};

use leptos::{html::Tbody, prelude::*};
use weir_shared::text::number;

use super::{Cell, Live, button, muted, name, nothing, when};
use crate::router;

/// The rows on one page.
pub const PAGE: usize = 50;

pub struct Table {
    label: &'static str,
    columns: Vec<Column>,
    class: &'static str,
    sort: Option<Signal<String>>,
    filter: Option<Signal<String>>,
    empty: Live,
}

#[derive(Clone, Copy)]
pub struct Column {
    heading: &'static str,
    class: &'static str,
    minor: bool,
    /// The order that a first click gives, such as `-lag`.
    sort: Option<&'static str>,
}

#[derive(Clone, PartialEq)]
pub struct Row {
    /// Set where a refresh may reorder the rows.
    key: Option<String>,
    cells: Vec<Cell>,
}

/// One page of rows, and the question that they answer.
#[derive(Clone, PartialEq)]
pub struct Rows {
    pub asked: String,
    pub rows: Vec<Row>,
}

impl Column {
    pub const fn text(heading: &'static str) -> Self {
        Self { heading, class: "", minor: false, sort: None }
    }

    pub const fn figure(heading: &'static str) -> Self {
        Self { class: "figure", ..Self::text(heading) }
    }

    /// Takes the width that is left over.
    pub const fn wide(heading: &'static str) -> Self {
        Self { class: "wide", ..Self::text(heading) }
    }

    /// Left out on a narrow screen.
    pub const fn minor(self) -> Self {
        Self { minor: true, ..self }
    }

    pub const fn sorted(self, first: &'static str) -> Self {
        Self { sort: Some(first), ..self }
    }

    fn class(self) -> String {
        format!("{}{}", self.class, if self.minor { " minor" } else { "" })
    }
}

impl Row {
    pub fn new(cells: Vec<Cell>) -> Self {
        Self { key: None, cells }
    }

    pub fn keyed(key: &str, cells: Vec<Cell>) -> Self {
        Self { key: Some(key.into()), cells }
    }
}

impl Table {
    pub fn new(label: &'static str, columns: &[Column]) -> Self {
        Self {
            label,
            columns: columns.into(),
            class: "table",
            sort: None,
            filter: None,
            empty: Live::new(nothing),
        }
    }

    /// On a narrow screen each row becomes a card, so that nothing is out of sight.
    pub fn cards(self) -> Self {
        Self { class: "table cards", ..self }
    }

    /// Makes the headings sort, through the address's `sort`.
    pub fn sorted_by(self, sort: Signal<String>) -> Self {
        Self { sort: Some(sort), ..self }
    }

    /// Turns back to the first page whenever `filter` changes.
    pub fn filtered_by(self, filter: Signal<String>) -> Self {
        Self { filter: Some(filter), ..self }
    }

    pub fn or_else(self, empty: impl Fn() -> Cell + Send + Sync + 'static) -> Self {
        Self { empty: Live::new(empty), ..self }
    }

    /// Pages through a list inside `data`, in the browser.
    pub fn of<T: Send + Sync + 'static, R: 'static>(
        self,
        data: Signal<Arc<T>>,
        list: fn(&T) -> &[R],
        row: impl Fn(&T, &R) -> Row + Send + Sync + 'static,
    ) -> AnyView {
        let rows = move |range: Range<usize>| {
            let data = data.get();
            list(&data).get(range).unwrap_or_default().iter().map(|one| row(&data, one)).collect()
        };
        self.paged(Signal::derive(move || list(&data.get()).len()), Box::new(rows))
    }

    /// Builds only the page in view, however many rows there are.
    pub fn paged(
        self,
        total: Signal<usize>,
        rows: Box<dyn Fn(Range<usize>) -> Vec<Row> + Send + Sync>,
    ) -> AnyView {
        let wanted = RwSignal::new(0);
        if let Some(filter) = self.filter {
            Effect::new(move || {
                filter.track();
                wanted.set(0);
            });
        }
        let offset = Signal::derive(move || wanted.get().min(last_page(total.get())));
        let rows = move || {
            let start = offset.get();
            Rows { asked: start.to_string(), rows: rows(start..total.get().min(start + PAGE)) }
        };
        let pager = pager(self.label, offset, total, Arc::new(move |to| wanted.set(to)));
        self.view(Box::new(rows), pager)
    }

    pub fn view(self, rows: Box<dyn Fn() -> Rows + Send + Sync>, footer: AnyView) -> AnyView {
        let Self { label, columns, class, sort, empty, .. } = self;
        let body = NodeRef::<Tbody>::new();
        let page = Memo::new(move |shown: Option<&Rows>| {
            let (new, body) = (rows(), body.get_untracked());
            let in_use = body.is_some_and(|body| body.matches(":hover, :focus-within") == Ok(true));
            match shown {
                Some(shown) if in_use && shown.asked == new.asked => new.in_order_of(shown),
                _ => new,
            }
        });
        let headings = columns.iter().map(|column| heading(*column, sort)).collect_view();
        let row = move |index: usize| {
            let cell = |(at, column): (usize, &Column)| {
                let cell = move || page.read().rows.get(index)?.cells.get(at).cloned();
                let content = Live::new(move || cell().unwrap_or_else(nothing)).view();
                view! { <td class=column.class() data-label=column.heading>{content}</td> }
            };
            view! { <tr>{columns.iter().enumerate().map(cell).collect_view()}</tr> }
        };
        view! {
            <div class=class>
                <div class="scroll" role="group" aria-label=label tabindex="0">
                    <table aria-label=label>
                        <thead><tr>{headings}</tr></thead>
                        <tbody node_ref=body>
                            <For each=move || 0..page.read().rows.len() key=|at| *at children=row />
                        </tbody>
                    </table>
                </div>
                <div hidden=move || !page.read().rows.is_empty()>{empty.view()}</div>
                {footer}
            </div>
        }
        .into_any()
    }
}

impl Rows {
    /// Rows never move under the pointer: each keeps its place, even one that has left the list.
    fn in_order_of(mut self, shown: &Self) -> Self {
        let mut rows = Vec::new();
        for key in shown.rows.iter().filter_map(|row| row.key.as_ref()) {
            rows.push(match self.rows.iter().position(|row| row.key.as_ref() == Some(key)) {
                Some(at) => self.rows.remove(at),
                None => {
                    Row::keyed(key, vec![super::inline(vec![name(key), muted("left this list")])])
                }
            });
        }
        rows.append(&mut self.rows);
        Self { rows, ..self }
    }
}

fn heading(column: Column, sort: Option<Signal<String>>) -> AnyView {
    let (Some(first), Some(sort)) = (column.sort, sort) else {
        return view! { <th scope="col" class=column.class()>{column.heading}</th> }.into_any();
    };
    let key = first.trim_start_matches('-');
    let order = move || match sort.get().strip_suffix(key) {
        Some("") => Some("ascending"),
        Some("-") => Some("descending"),
        _ => None,
    };
    let turn = move |_| {
        let next = match order() {
            Some("ascending") => format!("-{key}"),
            Some(_) => key.into(),
            None => first.into(),
        };
        router::set_params(&[("sort", &next), ("offset", "")]);
    };
    view! {
        <th scope="col" class=column.class() aria-sort=order>
            <button type="button" on:click=turn>{column.heading}</button>
        </th>
    }
    .into_any()
}

/// Shown only where there is more than one page.
pub fn pager(
    label: &'static str,
    offset: Signal<usize>,
    total: Signal<usize>,
    go: Arc<dyn Fn(usize) + Send + Sync>,
) -> AnyView {
    let end = move || total.get().min(offset.get().saturating_add(PAGE));
    let place = move || {
        let [first, last, total] = [offset.get().saturating_add(1).min(end()), end(), total.get()]
            .map(|n| number(n as u64));
        format!("{first}–{last} of {total}")
    };
    let content = move || {
        let (back, forth) = (go.clone(), go.clone());
        let previous = move || back(offset.get().saturating_sub(PAGE).min(last_page(total.get())));
        let (at_start, at_end) = (move || offset.get() == 0, move || end() == total.get());
        view! {
            <nav class="pager" aria-label=format!("Pages of {label}")>
                <span>{place}</span>
                {button("button small", "Previous", Signal::derive(at_start), previous)}
                {button("button small", "Next", Signal::derive(at_end), move || forth(end()))}
            </nav>
        }
        .into_any()
    };
    when(move || total.get() > PAGE || offset.get() > 0, content)
}

fn last_page(total: usize) -> usize {
    total.saturating_sub(1) / PAGE * PAGE
}
