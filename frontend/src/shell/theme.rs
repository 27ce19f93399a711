//! Light or dark: the system's choice until a person makes their own.

use leptos::prelude::{document, window};

use crate::storage;

const KEY: &str = "weir-theme";

pub fn restore() {
    if let Some(theme) = storage::get(KEY) {
        show(&theme);
    }
}

pub fn toggle() {
    let chosen = document().document_element().and_then(|root| root.get_attribute("data-theme"));
    let system = window().match_media("(prefers-color-scheme: dark)").ok().flatten();
    let dark = chosen.map_or(system.is_some_and(|query| query.matches()), |theme| theme == "dark");
    let theme = if dark { "light" } else { "dark" };
    show(theme);
    storage::set(KEY, theme);
}

fn show(theme: &str) {
    _ = document().document_element().map(|root| root.set_attribute("data-theme", theme));
}
