//! Going from one cluster to another.

use itertools::Itertools;
use leptos::prelude::*;
use weir_shared::{api::ClusterStatus, ids::ClusterName};

use super::sidebar;
use crate::{
    address::{Address, Place},
    console::console,
    ui::{self, Cell, Draw, Icon, Live, Tone},
    widgets,
};

/// Says where you are and, where there is a choice, offers it.
pub fn switcher() -> AnyView {
    let console = console();
    let several = move || console.clusters().len() > 1;
    let here = || Live::new(widgets::whereabouts).view();
    let menu = move || {
        let face = vec![ui::styled("unseen", "Switch cluster from ").view(), here()];
        ui::menu("clusters", face.into_any(), || Live::new(choices).view())
    };
    vec![ui::when(move || !several(), here), ui::when(several, menu)].into_any()
}

/// The same section of another cluster. A topic or a form does not carry over.
pub fn href(cluster: &ClusterName) -> String {
    match sidebar::section_of(expect_context::<Memo<Address>>().get()) {
        Address::Cluster(_, Place::Form(_)) => Place::Overview,
        Address::Cluster(_, place) => place,
        _ => Place::Overview,
    }
    .href(cluster)
}

/// Such as `cluster, production, unreachable`.
pub fn description(status: &ClusterStatus) -> String {
    [Some("cluster"), status.environment.as_deref(), Some(health(status).1)]
        .into_iter()
        .flatten()
        .join(", ")
}

fn health(status: &ClusterStatus) -> (Tone, &'static str) {
    match (&status.error, status.read_at) {
        (Some(_), _) => (Tone::Bad, "unreachable"),
        (None, Some(_)) => (Tone::Active, "answering"),
        (None, None) => (Tone::Neutral, "connecting"),
    }
}

fn choices() -> Cell {
    let choice = |status: ClusterStatus| {
        let (tone, word) = health(&status);
        Choice {
            href: href(&status.name),
            is_current: status.name == console().cluster.get(),
            name: widgets::any_cluster(&status.name),
            health: ui::styled(&tone.class("freshness"), word),
        }
        .cell()
    };
    ui::group("contents", console().clusters().into_iter().map(choice).collect())
}

#[derive(PartialEq)]
struct Choice {
    href: String,
    is_current: bool,
    name: Cell,
    health: Cell,
}

impl Draw for Choice {
    fn draw(&self) -> AnyView {
        view! {
            <a class="item" href=self.href.clone() aria-current=self.is_current.then_some("true")>
                {Icon::CHECK.view()}{self.name.view()}{self.health.view()}
            </a>
        }
        .into_any()
    }
}
