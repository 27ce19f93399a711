//! Small forms: a few labelled fields and a button.

use leptos::prelude::*;

pub fn form(
    class: &'static str,
    label: &'static str,
    parts: Vec<AnyView>,
    submit: Box<dyn Fn()>,
) -> AnyView {
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        submit();
    };
    view! { <form class=class aria-label=label on:submit=submit>{parts}</form> }.into_any()
}

/// It ignores the second half of a double click, which was meant for the button that stood there.
pub fn submit(class: &'static str, label: Signal<String>, ready: Signal<bool>) -> AnyView {
    let single_only = |click: web_sys::MouseEvent| {
        if click.detail() > 1 {
            click.prevent_default();
        }
    };
    view! { <button class=class disabled=move || !ready.get() on:click=single_only>{label}</button> }
        .into_any()
}

pub fn labelled(label: &'static str, control: AnyView) -> AnyView {
    view! { <label class="entry"><span>{label}</span>{control}</label> }.into_any()
}

/// A line of prose.
pub fn entry(label: &'static str, example: &'static str, value: RwSignal<String>) -> AnyView {
    let input = view! {
        <input
            autocomplete="off"
            placeholder=example
            prop:value=value
            on:input=move |event| value.set(event_target_value(&event))
        />
    };
    labelled(label, input.into_any())
}

/// One of `options`, each a value and its words.
pub fn select(
    label: &'static str,
    options: Vec<(String, String)>,
    chosen: Signal<String>,
    set: Box<dyn Fn(String)>,
) -> AnyView {
    let option = |(value, words): (String, String)| {
        let own = value.clone();
        view! { <option value=value prop:selected=move || *chosen.read() == own>{words}</option> }
    };
    let select = view! {
        <select aria-label=label on:change=move |event| set(event_target_value(&event))>
            {options.into_iter().map(option).collect_view()}
        </select>
    };
    labelled(label, select.into_any())
}
