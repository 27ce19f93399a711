//! What surrounds every page: the sidebar, the top bar, and word of what cannot be reached.

mod palette;
mod theme;
mod top_bar;

use leptos::{html::Main, prelude::*};
use weir_shared::{
    api::{Problem, ProblemCode},
    ids::ClusterName,
    text,
};

use crate::{
    address::{Address, Place},
    change,
    console::{Console, console},
    ops, pages, router,
    ui::{self, Cell, Frame, Icon, Live, Tone},
};

const SECTIONS: [(&str, Icon, Place); 5] = [
    ("Overview", Icon::GRID, Place::Overview),
    ("Topics", Icon::LAYERS, Place::Topics),
    ("Groups", Icon::PEOPLE, Place::Groups),
    ("Moves", Icon::SWAP, Place::Moves),
    ("Activity", Icon::CLOCK, Place::Activity),
];

pub fn app() -> AnyView {
    theme::restore();
    let (console, address) = (Console::start(), router::start());
    let has_session = move || console.session.read().is_some();
    let door = move || {
        let state =
            Live::new(move || console.problem.read().as_ref().map_or_else(ui::loading, shut));
        view! { <main class="door"><h1 class="brand">{Icon::LOGO.view()}"weir"</h1>{state.view()}</main> }
            .into_any()
    };
    (ui::when(move || !has_session(), door), ui::when(has_session, move || inside(address)))
        .into_any()
}

/// Why the console cannot be entered.
fn shut(problem: &Problem) -> Cell {
    if problem.code != ProblemCode::Unauthenticated {
        return ui::failure(problem);
    }
    let lines = vec![
        ui::styled("heading", "Open the link that weir serve printed"),
        ui::muted("It carries a token, so that others on this machine cannot use your console."),
        ui::muted("Once you have opened it in this browser, this page carries on by itself."),
    ];
    ui::group("empty", lines)
}

fn inside(address: Memo<Address>) -> AnyView {
    let main = NodeRef::<Main>::new();
    let focus_main = move || _ = main.get_untracked().map(|main| main.focus());
    // A followed link is gone, so the keyboard starts again from the new page.
    Effect::watch(move || address.track(), move |_, _, _| focus_main(), false);
    view! {
        <div class="shell">
            {ui::button("button skip", "Skip to the content", false, focus_main)}
            {sidebar(address)}
            {top_bar::view()}
            <main node_ref=main tabindex="-1">
                {Live::new(trouble).view()}
                // As a keyed list of one, a new page is built anew and not patched onto the old.
                <For each=move || [address.get()] key=|at| format!("{at:?}") children=page />
            </main>
        </div>
    }
    .into_any()
}

fn page(address: Address) -> AnyView {
    match address {
        Address::Home => {
            router::replace(&Place::Overview.href(&console().cluster.get_untracked()));
            ().into_any()
        }
        Address::Cluster(cluster, place) => cluster_page(cluster, place),
        Address::Plan(id) => change::review::page(id),
        Address::Run(id) => change::result::page(id),
        Address::Unknown => not_found("There is no page at this address."),
    }
}

fn cluster_page(name: ClusterName, place: Place) -> AnyView {
    let console = console();
    if !console
        .session
        .read_untracked()
        .iter()
        .flat_map(|it| &it.clusters)
        .any(|it| it.name == name)
    {
        return not_found(&format!("This console has no cluster named {name}."));
    }
    console.cluster.set(name);
    // Activity comes from the store, and is wanted most while Kafka is away.
    let needs_kafka = place != Place::Activity;
    let answered = move || !needs_kafka || console.status().is_some_and(|it| it.read_at.is_some());
    let waiting = || {
        let next_step = "This page fills in by itself as soon as Kafka answers.";
        Frame::new("Waiting for Kafka")
            .around(ui::empty("Nothing has been read yet", next_step).view())
    };
    let content = move || match place.clone() {
        Place::Overview => pages::overview::page(),
        Place::Topics => pages::topics::page(),
        Place::Topic(name) => pages::topic::page(name),
        Place::Groups => pages::groups::page(),
        Place::Group(id) => pages::group::page(id),
        Place::Moves => pages::moves::page(),
        Place::Lookup => pages::lookup::page(),
        Place::Activity => pages::activity::page(),
        Place::Form(slug) => match ops::forms().find(|form| form.slug == slug) {
            Some(form) => form.page(),
            None => not_found("There is no such operation."),
        },
    };
    (ui::when(move || !answered(), waiting), ui::when(answered, content)).into_any()
}

fn not_found(message: &str) -> AnyView {
    let home = ui::link("button", "Go to the overview", Address::Home.href());
    Frame::new("Not found").around(ui::group("empty", vec![ui::muted(message), home]).view())
}

/// Why what is shown may be out of date.
fn trouble() -> Cell {
    let console = console();
    if let Some(problem) = &*console.problem.read() {
        return ui::failure(problem);
    }
    let Some(status) = console.status() else { return ui::nothing() };
    let Some(error) = status.error else { return ui::nothing() };
    let consequence = match status.read_at {
        Some(_) => "What is shown is from the last good read. Weir keeps trying",
        None => "Weir keeps trying",
    };
    let lines = vec![ui::text(error), ui::muted(format!("{consequence} {}.", status.bootstrap))];
    ui::notice(Tone::Bad, "Kafka cannot be read", ui::stack(lines))
}

fn sidebar(address: Memo<Address>) -> AnyView {
    let console = console();
    let entry = move |(label, icon, place): (&'static str, Icon, Place)| {
        let moves = (place == Place::Moves).then(|| {
            Live::new(move || match console.status().and_then(|status| status.moves) {
                Some(moves @ 1..) => ui::badge(Tone::Active, text::number(moves)),
                _ => ui::nothing(),
            })
        });
        let target = place.clone();
        let href = move || target.clone().href(&console.cluster.get());
        let current =
            move || (section_of(address.get()).as_ref() == Some(&place)).then_some("page");
        view! { <a href=href aria-current=current>{icon.view()}{label}{moves.map(Live::view)}</a> }
    };
    let forms = ops::FORMS.iter().map(|(heading, forms)| {
        let entries = forms.iter().map(|form| entry((form.title, form.icon, form.place())));
        (ui::styled("label", *heading).view(), entries.collect_view())
    });
    let signature = move || {
        let session = console.session.read();
        session.as_ref().map(|it| format!("{} · v{}", it.actor, it.version))
    };
    view! {
        <nav class="sidebar" aria-label="Main">
            <a class="brand" href=Address::Home.href()>{Icon::LOGO.view()}"weir"</a>
            {SECTIONS.into_iter().map(entry).collect_view()}
            {forms.collect_view()}
            <span class="signature">{signature}</span>
        </nav>
    }
    .into_any()
}

fn section_of(address: Address) -> Option<Place> {
    match address {
        Address::Cluster(_, Place::Topic(_) | Place::Lookup) => Some(Place::Topics),
        Address::Cluster(_, Place::Group(_)) => Some(Place::Groups),
        Address::Cluster(_, place) => Some(place),
        Address::Run(_) => Some(Place::Activity),
        Address::Home | Address::Plan(_) | Address::Unknown => None,
    }
}
