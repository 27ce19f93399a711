//! What surrounds every page: the sidebar, the top bar, and word of what cannot be reached.

mod clusters;
mod door;
mod palette;
mod person;
mod sidebar;
mod theme;
mod top_bar;

use leptos::{html::Main, prelude::*};
use weir_shared::ids::ClusterName;

use crate::{
    address::{Address, Place},
    change,
    console::{Console, console},
    ops, pages, router,
    ui::{self, Cell, Frame, Live, Tone},
};

pub fn app() -> AnyView {
    theme::restore();
    let (console, address) = (Console::start(), router::start());
    provide_context(address);
    let is_in = move || !console.clusters().is_empty();
    (ui::when(move || !is_in(), door::view), ui::when(is_in, move || inside(address))).into_any()
}

fn inside(address: Memo<Address>) -> AnyView {
    let main = NodeRef::<Main>::new();
    let focus_main = move || _ = main.get_untracked().map(|main| main.focus());
    // A followed link is gone, so the keyboard starts again from the new page.
    Effect::watch(move || address.track(), move |_, _, _| focus_main(), false);
    view! {
        <div class="shell">
            {ui::button("button skip", "Skip to the content", false, focus_main)}
            {sidebar::view(address)}
            {top_bar::view()}
            <main node_ref=main tabindex="-1">
                {Live::new(move || trouble(address)).view()}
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
        Address::Cluster(name, place) => {
            let (console, wanted) = (console(), name.clone());
            let is_known = Memo::new(move |_| console.status_of(&wanted).is_some());
            let message = format!("This console has no cluster named {name} that you may see.");
            let unknown = ui::when(move || !is_known.get(), move || not_found(&message));
            let page = move || cluster_page(name.clone(), place.clone());
            (unknown, ui::when(move || is_known.get(), page)).into_any()
        }
        Address::Approvals => pages::approvals::page(),
        Address::Audit => pages::audit::page(),
        Address::Tokens => pages::tokens::page(),
        Address::Plan(id) => change::review::page(id),
        Address::Run(id) => change::result::page(id),
        Address::Unknown => not_found("There is no page at this address."),
    }
}

fn cluster_page(name: ClusterName, place: Place) -> AnyView {
    let console = console();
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
        Place::Backups => pages::backups::page(),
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
fn trouble(address: Memo<Address>) -> Cell {
    let console = console();
    if let Some(problem) = &*console.problem.read() {
        return ui::failure(problem);
    }
    if matches!(address.get(), Address::Approvals | Address::Audit | Address::Tokens) {
        return ui::nothing();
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
