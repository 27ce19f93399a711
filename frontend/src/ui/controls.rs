//! Buttons, boxes and fields.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Blob, HtmlElement, Url};

use super::{Icon, when};

pub fn button(
    class: &'static str,
    label: impl Into<Signal<String>>,
    disabled: impl Into<Signal<bool>>,
    press: impl Fn() + 'static,
) -> AnyView {
    fn erased(
        class: &'static str,
        label: Signal<String>,
        disabled: Signal<bool>,
        press: Box<dyn Fn()>,
    ) -> AnyView {
        view! {
            <button type="button" class=class disabled=disabled on:click=move |_| press()>
                {label}
            </button>
        }
        .into_any()
    }
    erased(class, label.into(), disabled.into(), Box::new(press))
}

/// A small button for what cannot be undone, which says `again` and waits for a second press.
pub fn twice(
    label: &'static str,
    again: &'static str,
    busy: Signal<bool>,
    act: Box<dyn Fn()>,
) -> AnyView {
    let armed = RwSignal::new(false);
    let press = move |click: web_sys::MouseEvent| match armed.get() {
        false => armed.set(true),
        // A double click is one press.
        true if click.detail() > 1 => {}
        true => act(),
    };
    let keep = move || button("button small", "Keep", false, move || armed.set(false));
    view! {
        {when(move || armed.get(), keep)}
        <button
            type="button"
            class=move || if armed.get() { "button small danger" } else { "button small" }
            disabled=busy
            on:click=press
        >
            {Signal::derive(move || String::from(if armed.get() { again } else { label }))}
        </button>
    }
    .into_any()
}

/// Shows `control`, or a disabled button in its place for as long as there is a `refusal`. That
/// button takes the focus, so that the keyboard and a finger reach the reason too.
pub fn unless_refused(
    class: &'static str,
    label: &'static str,
    refusal: Box<dyn Fn() -> Option<String> + Send + Sync>,
    control: Box<dyn Fn() -> AnyView + Send>,
) -> AnyView {
    let refusal = Memo::new(move |_| refusal());
    let barred = move || {
        view! {
            <button type="button" class=class aria-disabled="true" aria-description=refusal>
                {Icon::LOCK.view()}{label}
            </button>
        }
        .into_any()
    };
    let is_refused = move || refusal.read().is_some();
    vec![when(is_refused, barred), when(move || !is_refused(), control)].into_any()
}

/// A button that opens a panel. Following a link in the panel closes it.
pub fn menu(id: &'static str, face: AnyView, content: fn() -> AnyView) -> AnyView {
    let (panel, opened) = (NodeRef::<leptos::html::Div>::new(), RwSignal::new(false));
    let close_on_link = move |click: web_sys::MouseEvent| {
        let link = event_target::<web_sys::Element>(&click).closest("a").ok().flatten();
        _ = link.and(panel.get_untracked()).map(|panel| panel.hide_popover());
    };
    view! {
        <button type="button" class="opener" popovertarget=id on:click=move |_| opened.set(true)>
            {face}{Icon::CHEVRON.view()}
        </button>
        <div id=id class="menu" popover="auto" node_ref=panel on:click=close_on_link>
            {when(move || opened.get(), content)}
        </div>
    }
    .into_any()
}

pub fn checkbox(label: AnyView, ticked: Signal<bool>, set: Box<dyn Fn(bool)>) -> AnyView {
    view! {
        <label class="check">
            <input
                type="checkbox"
                prop:checked=ticked
                on:change=move |event| set(event_target_checked(&event))
            />
            {label}
        </label>
    }
    .into_any()
}

/// Shows `on`, and only asks for the change: whoever owns the value may take a while, or refuse.
pub fn switch(label: &'static str, on: bool, busy: Signal<bool>, flip: Box<dyn Fn()>) -> AnyView {
    view! {
        <button
            type="button"
            class="switch"
            role="switch"
            aria-checked=on.to_string()
            disabled=busy
            on:click=move |_| flip()
        >
            {label}
        </button>
    }
    .into_any()
}

pub fn search_box(label: &'static str, value: Signal<String>, set: Box<dyn Fn(String)>) -> AnyView {
    view! {
        <div class="search">
            {Icon::SEARCH.view()}
            <input
                type="search"
                aria-label=label
                placeholder=label
                autocomplete="off"
                spellcheck="false"
                prop:value=value
                on:input=move |event| set(event_target_value(&event))
                // Inside a form, Enter would submit it.
                on:keydown=|key| if key.key() == "Enter" { key.prevent_default() }
            />
        </div>
    }
    .into_any()
}

/// For a search that ignores case. The browser has Unicode's tables, so the page need not.
pub fn lowercase(text: &str) -> String {
    match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => js_sys::JsString::from(text).to_lower_case().into(),
    }
}

pub fn toolbar(tools: Vec<AnyView>) -> AnyView {
    block("toolbar", tools)
}

pub fn block(class: &'static str, parts: Vec<AnyView>) -> AnyView {
    view! { <div class=class>{parts}</div> }.into_any()
}

/// Has the browser save `text` as a file.
pub fn download(name: &str, text: &str) {
    let save = || {
        let blob = Blob::new_with_str_sequence(&js_sys::Array::of1(&text.into()))?;
        let url = Url::create_object_url_with_blob(&blob)?;
        let link: HtmlElement = document().create_element("a")?.unchecked_into();
        link.set_attribute("href", &url)?;
        link.set_attribute("download", name)?;
        link.click();
        Url::revoke_object_url(&url)
    };
    if let Err(error) = save() {
        web_sys::console::error_1(&error);
    }
}
