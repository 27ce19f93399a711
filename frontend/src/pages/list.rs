//! A list that the server searches, sorts and pages, with all three kept in the address.

use std::sync::Arc;

use leptos::prelude::*;
use serde::de::DeserializeOwned;
use weir_shared::{api::Page, facts::Gap, text};

use crate::{
    api::Call,
    console::console,
    remote::Remote,
    router,
    ui::{self, Column, Live, PAGE, Row, Rows, Table},
    widgets,
};

#[derive(Clone, Copy)]
pub struct List {
    /// Names the table.
    pub label: &'static str,
    /// One row, such as `topic`. Its plural is the API's route.
    pub noun: &'static str,
    pub search_label: &'static str,
    pub columns: &'static [Column],
    /// On a narrow screen, each row is a card.
    pub cards: bool,
    pub default_sort: &'static str,
    /// What to say when there are none at all: the fact, and the next step.
    pub empty: (&'static str, &'static str),
}

/// A page of the list, whatever its rows are.
#[derive(Clone)]
struct Answer {
    rows: Vec<Row>,
    total: usize,
    gap: Option<Gap>,
    hidden: bool,
}

#[derive(Clone, Copy)]
struct Query {
    search: Memo<String>,
    sort: Signal<String>,
    offset: Signal<usize>,
}

impl List {
    pub fn view<T: DeserializeOwned + Send + Sync + 'static>(
        self,
        row: impl Fn(&T) -> Row + Copy + Send + Sync + 'static,
    ) -> AnyView {
        let query = self.query();
        let remote = Remote::<Page<T>>::new(move || self.call(query).live());
        let table = remote.show(move |page| {
            let answer = move || {
                let page = page.get();
                let rows = page.items.iter().map(row).collect();
                Answer { rows, total: page.total, gap: page.gap.clone(), hidden: page.hidden }
            };
            self.table(query, Signal::derive(answer))
        });
        let total = Signal::derive(move || remote.value.read().as_ref().map(|page| page.total));
        (self.toolbar(query, total), table).into_any()
    }

    fn query(self) -> Query {
        let (sort, offset) = (router::param("sort"), router::param("offset"));
        let sort = move || Some(sort.get()).filter(|sort| !sort.is_empty());
        Query {
            search: router::param("search"),
            sort: Signal::derive(move || sort().unwrap_or(self.default_sort.into())),
            offset: Signal::derive(move || offset.read().parse().unwrap_or(0)),
        }
    }

    fn call(self, Query { search, sort, offset }: Query) -> Call {
        console().run_changed.track();
        let (limit, offset) = (PAGE.to_string(), offset.get().to_string());
        Call::cluster(
            &[&format!("{}s", self.noun.replace(' ', "-"))],
            &[
                ("search", &search.get()),
                ("sort", &sort.get()),
                ("limit", &limit),
                ("offset", &offset),
            ],
        )
    }

    fn toolbar(self, query: Query, total: Signal<Option<usize>>) -> AnyView {
        let search = |text: String| router::set_params(&[("search", &text), ("offset", "")]);
        view! {
            <div class="toolbar">
                {ui::search_box(self.search_label, query.search.into(), Box::new(search))}
                <span class="muted">{move || total.get().map(|total| text::count(total, self.noun))}</span>
            </div>
        }
        .into_any()
    }

    fn table(self, Query { search, sort, offset }: Query, answer: Signal<Answer>) -> AnyView {
        // Every answer counts as new, so that a held order is let go once the pointer has left.
        let answer = Memo::new_with_compare(move |_| answer.get(), |_, _| true);
        let things = move || format!("{}s", self.noun);
        let empty = move || match &*answer.read() {
            Answer { total: 1.., .. } => ui::empty("This page is past the end", "Go back a page."),
            Answer { gap: Some(_), .. } => ui::empty(format!("No {} could be read", things()), ""),
            Answer { hidden: true, .. } if search.read().is_empty() => {
                ui::empty(format!("No {} is in your scope", self.noun), "")
            }
            _ if search.read().is_empty() => ui::empty(self.empty.0, self.empty.1),
            _ => ui::empty(
                format!("No {} matches “{}”", self.noun, search.get()),
                "Try part of a name, or a pattern with * and ?.",
            ),
        };
        let rows = move || {
            let asked = untrack(|| format!("{} {} {}", sort.get(), offset.get(), search.get()));
            Rows { asked, rows: answer.read().rows.clone() }
        };
        let turn = |to: usize| router::set_params(&[("offset", &to.to_string())]);
        let total = Signal::derive(move || answer.read().total);
        let pager = ui::pager(self.label, offset, total, Arc::new(turn));
        let table = Table::new(self.label, self.columns).sorted_by(sort).or_else(empty);
        let table = if self.cards { table.cards() } else { table };
        let gap = Live::new(move || widgets::incomplete(&things(), answer.read().gap.as_ref()));
        let scope = Live::new(move || widgets::scoped(&things(), answer.read().hidden));
        vec![gap.view(), scope.view(), table.view(Box::new(rows), pager)].into_any()
    }
}
