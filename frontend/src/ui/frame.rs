//! The one frame of every page: breadcrumb, title, actions, then tabs or sections.

use leptos::{prelude::*, task::spawn_local};

use super::{Cell, Draw, Icon, Live, link};
use crate::router;

#[derive(Default)]
pub struct Frame {
    title: String,
    is_name: bool,
    crumbs: Vec<Cell>,
    actions: Vec<AnyView>,
}

impl Frame {
    pub fn new(title: &str) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// For a page about something with an identifier, which can then be copied.
    pub fn named(name: &str) -> Self {
        Self { is_name: true, ..Self::new(name) }
    }

    pub fn crumb(mut self, label: &str, href: String) -> Self {
        self.crumbs.push(link("", label, href));
        self
    }

    pub fn action(mut self, action: AnyView) -> Self {
        self.actions.push(action);
        self
    }

    pub fn around(self, content: AnyView) -> AnyView {
        document().set_title(&format!("{} · Weir", self.title));
        let crumbs: Vec<_> = self.crumbs.iter().map(Cell::view).collect();
        let crumbs = (!crumbs.is_empty())
            .then(|| view! { <nav class="crumbs" aria-label="Breadcrumb">{crumbs}</nav> });
        let copy = self.is_name.then(|| copy_button("Copy the name", self.title.clone()));
        view! {
            <div class="page-head">
                {crumbs}
                <div class="title">
                    <h1 class=if self.is_name { "name" } else { "" }>{self.title}</h1>
                    {copy}
                </div>
                <div class="actions">{self.actions}</div>
            </div>
            {content}
        }
        .into_any()
    }
}

pub fn section(heading: &'static str, aside: Option<Cell>, content: AnyView) -> AnyView {
    view! {
        <section>
            <div class="section-head"><h2>{heading}</h2>{aside.as_ref().map(Cell::view)}</div>
            {content}
        </section>
    }
    .into_any()
}

pub struct Tab {
    label: &'static str,
    content: Box<dyn Fn() -> AnyView + Send>,
}

impl Tab {
    pub fn new(label: &'static str, content: impl Fn() -> AnyView + Send + 'static) -> Self {
        Self { label, content: Box::new(content) }
    }
}

/// The open tab is part of the address.
pub fn tabs(tabs: Vec<Tab>) -> AnyView {
    let labels: Vec<_> = tabs.iter().map(|tab| tab.label).collect();
    let (wanted, known) = (router::param("tab"), labels.clone());
    let open = Memo::new(move |_| {
        known.iter().position(|label| label.eq_ignore_ascii_case(&wanted.read())).unwrap_or(0)
    });
    let button = |(index, label): (usize, &'static str)| {
        view! {
            <button
                type="button"
                aria-current=move || (open.get() == index).to_string()
                on:click=move |_| router::set_params(&[("tab", &label.to_ascii_lowercase())])
            >
                {label}
            </button>
        }
    };
    view! {
        <nav class="tabs" aria-label="Tabs">
            {labels.into_iter().enumerate().map(button).collect_view()}
        </nav>
        {move || tabs.get(open.get()).map(|tab| untrack(&tab.content))}
    }
    .into_any()
}

/// A row of labelled values, each of which follows its signals.
pub fn facts(
    class: &'static str,
    facts: impl Fn() -> Vec<Cell> + Send + Sync + 'static,
) -> AnyView {
    let facts: Box<dyn Fn() -> Vec<Cell> + Send + Sync> = Box::new(facts);
    let facts = Memo::new(move |_| facts());
    let one = |index: usize| {
        Live::new(move || facts.read().get(index).cloned().unwrap_or_else(super::nothing)).view()
    };
    let count = facts.read_untracked().len();
    view! { <div class=class>{(0..count).map(one).collect_view()}</div> }.into_any()
}

/// Text to take elsewhere, with a button that copies it.
#[derive(PartialEq)]
pub struct Copyable {
    pub label: &'static str,
    pub lines: Vec<String>,
}

impl Draw for Copyable {
    fn draw(&self) -> AnyView {
        let lines = self.lines.iter().map(|line| super::name(line).view());
        view! {
            <div class="command">
                <div class="lines" tabindex="0">{lines.collect_view()}</div>
                {copy_button(self.label, self.lines.join("\n"))}
            </div>
        }
        .into_any()
    }
}

/// Absent where the browser gives no clipboard: over plain HTTP, off loopback.
pub fn copy_button(label: &'static str, text: String) -> AnyView {
    let copied = RwSignal::new(false);
    let copy = move |_| {
        let written = window().navigator().clipboard().write_text(&text);
        spawn_local(async move {
            copied.try_set(wasm_bindgen_futures::JsFuture::from(written).await.is_ok());
        });
    };
    let button = view! {
        <button
            type="button"
            class="icon-button"
            aria-label=label
            title=label
            on:click=copy
            on:blur=move |_| _ = copied.try_set(false)
        >
            {move || if copied.get() { Icon::CHECK } else { Icon::COPY }.view()}
        </button>
    };
    window().is_secure_context().then_some(button).into_any()
}
