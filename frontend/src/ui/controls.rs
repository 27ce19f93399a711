//! Buttons, boxes and fields.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Blob, HtmlElement, Url};

use super::Icon;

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

pub fn toolbar(tools: Vec<AnyView>) -> AnyView {
    view! { <div class="toolbar">{tools}</div> }.into_any()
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
