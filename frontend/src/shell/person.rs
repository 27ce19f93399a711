//! The person's menu: who they are, what their roles grant, their tokens, and the way out.

use itertools::Itertools;
use leptos::prelude::*;
use weir_shared::{
    access::{Grant, Right},
    people::Via,
};

use crate::{
    address::{self, Address},
    api::Call,
    change::Sender,
    console::console,
    pages::tokens,
    ui::{self, Cell, Icon, Live},
};

pub fn menu() -> AnyView {
    let console = console();
    let name = move || console.person.read().as_ref().map(|person| person.name.to_string());
    let face = view! {
        {Icon::PERSON.view()}<span class="unseen">"Signed in as "</span><span class="who">{name}</span>
    };
    ui::menu("person", face.into_any(), content)
}

fn content() -> AnyView {
    let Some(session) = console().session.get() else { return ().into_any() };
    let tokens = console().is_shared().then(|| {
        view! { <a class="item" href=Address::Tokens.href()>{Icon::KEY.view()}{tokens::TITLE}</a> }
    });
    let version = ui::styled("label", format!("Weir {}", session.version));
    vec![Live::new(about).view(), tokens.into_any(), sign_out("item", session.via), version.view()]
        .into_any()
}

fn about() -> Cell {
    let Some(person) = console().person.get() else { return ui::nothing() };
    let via = match person.via {
        Via::Local => "This console has no sign-in",
        Via::Password => "Signed in with a password",
        Via::Oidc => "Signed in at your identity provider",
        Via::Proxy => "Signed in by the proxy in front of Weir",
        Via::Token => "Signed in with an API token",
    };
    let who = ui::stack(vec![ui::styled("strong", &*person.name), ui::muted(via)]);
    ui::group("about", [who].into_iter().chain(person.access.grants.iter().map(role)).collect())
}

fn role(grant: &Grant) -> Cell {
    let rights = match Right::ADMIN.iter().all(|right| grant.rights.contains(right)) {
        true => vec![ui::styled("chip", "every right")],
        false => grant.rights.iter().map(|right| ui::styled("chip", right.to_string())).collect(),
    };
    let scopes =
        [("Clusters", &grant.clusters), ("Topics", &grant.topics), ("Groups", &grant.groups)];
    let limits = scopes.into_iter().filter(|(_, patterns)| !patterns.is_all());
    let limits = limits.map(|(kind, patterns)| match patterns.texts() {
        [] => ui::muted(format!("No {}", kind.to_ascii_lowercase())),
        texts => ui::inline(vec![ui::muted(kind), ui::name(texts.iter().join(", "))]),
    });
    let limits = limits.collect_vec();
    let mut head = vec![ui::muted("Role"), ui::styled("strong", &grant.role)];
    head.extend(limits.is_empty().then(|| ui::muted("everywhere")));
    ui::stack(vec![ui::inline(head), ui::group("chips", rights), ui::stack(limits)])
}

/// Absent where Weir keeps no session that it could end.
pub fn sign_out(class: &'static str, via: Via) -> AnyView {
    if matches!(via, Via::Local | Via::Proxy) {
        return ().into_any();
    }
    let sender = Sender::new();
    // Loading the page anew leaves nothing of this person's in its memory.
    let leave = |_: &str| {
        _ = window().location().assign(&address::base());
        Ok(())
    };
    let press = move |_| sender.call(Call::act(&["sign-out"]), Box::new(leave));
    view! {
        <button type="button" class=class on:click=press>{Icon::LEAVE.view()}"Sign out"</button>
        {sender.failure()}
    }
    .into_any()
}
