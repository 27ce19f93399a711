//! The plain fields: a line of text, one of several choices, a file.

use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen_futures::JsFuture;
use web_sys::{File, HtmlInputElement};
use weir_shared::{api::MAX_UPLOAD, files, input::Invalid};

use super::{Form, field_id};
use crate::ui::{self, Live};

pub struct Choice {
    value: &'static str,
    label: &'static str,
    hint: &'static str,
}

impl Choice {
    pub const fn new(value: &'static str, label: &'static str, hint: &'static str) -> Self {
        Self { value, label, hint }
    }
}

/// A label and its hint, beside what they describe.
pub fn field(name: &str, label: &'static str, hint: &'static str, control: AnyView) -> AnyView {
    view! {
        <div class="field">
            <div class="caption">
                <label for=field_id(name)>{label}</label>
                <span class="muted" id=field_id(name) + "-hint">{hint}</span>
            </div>
            <div class="control">{control}</div>
        </div>
    }
    .into_any()
}

impl Form {
    pub fn text(self, name: &'static str, label: &'static str, hint: &'static str) -> AnyView {
        field(name, label, hint, self.input(name.into(), None))
    }

    /// A bare input. Without a `label` of its own, it belongs inside a [`field`].
    pub(super) fn input(self, name: String, label: Option<String>) -> AnyView {
        let (id, name) = (field_id(&name), StoredValue::new(name));
        let hint = label.is_none().then(|| format!("{id}-hint"));
        view! {
            <input
                id=id
                class="name"
                aria-label=label
                aria-describedby=hint
                aria-invalid=move || self.is_at_fault(&name.read_value())
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                prop:value=move || self.get(&name.read_value())
                on:input=move |event| self.set(&name.get_value(), event_target_value(&event))
            />
        }
        .into_any()
    }

    /// The value chosen among `choices`: the first, until another is.
    pub fn choice(self, name: &str, choices: &[Choice]) -> &'static str {
        let chosen = self.get(name);
        choices.iter().find(|it| it.value == chosen).or(choices.first()).map_or("", |it| it.value)
    }

    pub fn choices(
        self,
        name: &'static str,
        label: &'static str,
        choices: &'static [Choice],
    ) -> AnyView {
        let option = move |choice: &'static Choice| {
            let hint = format!("{}-{}", field_id(name), choice.value);
            view! {
                <label class="choice">
                    <input
                        type="radio"
                        name=name
                        aria-label=choice.label
                        aria-describedby=hint.clone()
                        prop:checked=move || self.choice(name, choices) == choice.value
                        on:change=move |_| self.set(name, choice.value.into())
                    />
                    <b>{choice.label}</b>
                    <span class="muted" id=hint>{choice.hint}</span>
                </label>
            }
        };
        view! {
            <div class="field" role="radiogroup" aria-label=label>
                <div class="caption"><b>{label}</b></div>
                <div class="choices">{choices.iter().map(option).collect_view()}</div>
            </div>
        }
        .into_any()
    }

    /// Text that is pasted, or loaded from a file and then open to editing.
    pub fn file(
        self,
        name: &'static str,
        label: &'static str,
        hint: &'static str,
        example: &'static str,
    ) -> AnyView {
        let unreadable = RwSignal::new(None::<Invalid>);
        let load = move |event: web_sys::Event| {
            let input: HtmlInputElement = event_target(&event);
            let Some(file) = input.files().and_then(|files| files.get(0)) else { return };
            // So that choosing the same file again, once mended, counts as a change.
            input.set_value("");
            spawn_local(async move {
                let text = read(&file).await;
                if !unreadable.is_disposed() {
                    unreadable.set(text.as_ref().err().cloned());
                    // An earlier text must not pass for the file that could not be read.
                    self.set(name, text.unwrap_or_default());
                }
            });
        };
        let failure =
            move || unreadable.get().map_or_else(ui::nothing, |it| ui::failure(&it.into()));
        let control = view! {
            <textarea
                id=field_id(name)
                class="name"
                rows="10"
                placeholder=example
                spellcheck="false"
                aria-describedby=field_id(name) + "-hint"
                aria-invalid=move || self.is_at_fault(name)
                prop:value=move || self.get(name)
                on:input=move |event| {
                    unreadable.set(None);
                    self.set(name, event_target_value(&event));
                }
            ></textarea>
            <label class="button upload">"Upload a file"<input type="file" on:change=load /></label>
            {Live::new(failure).view()}
        };
        field(name, label, hint, control.into_any())
    }

    fn is_at_fault(self, name: &str) -> Option<&'static str> {
        (self.fault.read().as_deref() == Some(name)).then_some("true")
    }
}

async fn read(file: &File) -> Result<String, Invalid> {
    let failed = |_| Invalid::new("file", "could not be read");
    // One byte over the limit is enough for `decode` to refuse it.
    let head = file.slice_with_f64_and_f64(0.0, MAX_UPLOAD as f64 + 1.0).map_err(failed)?;
    let buffer = JsFuture::from(head.array_buffer()).await.map_err(failed)?;
    Ok(files::decode(&js_sys::Uint8Array::new(&buffer).to_vec())?.into_owned())
}
