//! The way to every page and form.

use leptos::prelude::*;
use weir_shared::{access::Right, text};

use crate::{
    address::{Address, Place},
    console::console,
    ops::{self, form::FormPage},
    pages::{approvals, audit},
    rights,
    ui::{self, Cell, Draw, Icon, Live, Tone},
};

pub const SECTIONS: [(&str, Icon, Place); 6] = [
    ("Overview", Icon::GRID, Place::Overview),
    ("Topics", Icon::LAYERS, Place::Topics),
    ("Groups", Icon::PEOPLE, Place::Groups),
    ("Moves", Icon::SWAP, Place::Moves),
    ("Activity", Icon::CLOCK, Place::Activity),
    ("Backups", Icon::BOX, Place::Backups),
];

/// The pages about all clusters at once that this person has a use for.
pub fn of_console() -> Vec<(&'static str, Icon, Address)> {
    let approvals = (approvals::TITLE, Icon::SEAL, Address::Approvals);
    let audit = (audit::TITLE, Icon::LEDGER, Address::Audit);
    let audit = rights::refusal_everywhere(Right::ReadAudit).is_none().then_some(audit);
    console().is_shared().then_some(approvals).into_iter().chain(audit).collect()
}

pub fn view(address: Memo<Address>) -> AnyView {
    let (console, waiting) = (console(), approvals::fetch());
    let entry = move |label: &'static str, icon: Icon, at: Signal<Address>, mark: Live| {
        let current = move || (section_of(address.get()) == at.get()).then_some("page");
        view! { <a href=move || at.read().href() aria-current=current>{icon.view()}{label}{mark.view()}</a> }
            .into_any()
    };
    let here = move |place: Place| {
        Signal::derive(move || Address::Cluster(console.cluster.get(), place.clone()))
    };
    let sections = SECTIONS.map(|(label, icon, place)| {
        let is_moves = place == Place::Moves;
        let moves = move || count(console.status().filter(|_| is_moves).and_then(|it| it.moves));
        entry(label, icon, here(place), Live::new(moves))
    });
    let pages = Memo::new(move |_| of_console());
    let page = move |(label, icon, at): (&'static str, Icon, Address)| {
        let is_approvals = at == Address::Approvals;
        let for_me = move || {
            let page = waiting.value.get().filter(|_| is_approvals);
            count(page.map(|page| approvals::open(&page, true).len() as u64))
        };
        entry(label, icon, Signal::stored(at), Live::new(for_me))
    };
    let form = move |form: &'static FormPage| {
        let lock = move || {
            rights::refusal(form.right, false).map_or_else(ui::nothing, |it| Lock(it).cell())
        };
        entry(form.title, form.icon, here(form.place()), Live::new(lock))
    };
    let forms = ops::FORMS.iter().map(|(heading, forms)| {
        (ui::styled("label", *heading).view(), forms.iter().map(form).collect_view())
    });
    view! {
        <nav class="sidebar" aria-label="Main">
            <a class="brand" href=Address::Home.href()>{Icon::LOGO.view()}"weir"</a>
            {Vec::from(sections)}
            <For each=move || pages.get() key=|(label, ..)| *label children=page />
            {forms.collect_view()}
        </nav>
    }
    .into_any()
}

/// The entry under which a page belongs.
pub fn section_of(address: Address) -> Address {
    match address {
        Address::Cluster(name, Place::Topic(_) | Place::Lookup) => {
            Address::Cluster(name, Place::Topics)
        }
        Address::Cluster(name, Place::Group(_)) => Address::Cluster(name, Place::Groups),
        Address::Run(_) => Address::Cluster(console().cluster.get(), Place::Activity),
        other => other,
    }
}

fn count(count: Option<u64>) -> Cell {
    count
        .filter(|count| *count > 0)
        .map_or_else(ui::nothing, |it| ui::badge(Tone::Active, text::number(it)))
}

#[derive(PartialEq)]
struct Lock(String);

impl Draw for Lock {
    fn draw(&self) -> AnyView {
        view! { <span class="lock" aria-hidden="true" title=self.0.clone()>{Icon::LOCK.view()}</span> }.into_any()
    }
}
