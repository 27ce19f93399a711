//! The plain fields: a line of text, a box to tick, one of several choices.

use std::sync::Arc;

use leptos::prelude::*;

use super::{Form, field_id};
use crate::ui::{self, Cell, Live};

/// What to say of a choice, by its value, in place of its hint.
type Advice = Arc<dyn Fn(&str) -> Cell + Send + Sync>;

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

/// The same for controls that have labels of their own.
pub fn captioned(caption: &'static str, hint: &'static str, control: AnyView) -> AnyView {
    view! {
        <div class="field">
            <div class="caption"><b>{caption}</b><span class="muted">{hint}</span></div>
            <div class="control">{control}</div>
        </div>
    }
    .into_any()
}

impl Form {
    pub fn text(self, name: &'static str, label: &'static str, hint: &'static str) -> AnyView {
        field(name, label, hint, self.input(name.into(), None))
    }

    /// The same, above `more`.
    pub fn text_over(
        self,
        name: &'static str,
        label: &'static str,
        hint: &'static str,
        more: AnyView,
    ) -> AnyView {
        field(name, label, hint, vec![self.input(name.into(), None), more].into_any())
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

    pub fn is_ticked(self, name: &str) -> bool {
        self.get(name) == "yes"
    }

    pub fn tick_field(
        self,
        name: &'static str,
        caption: &'static str,
        hint: &'static str,
        label: &'static str,
    ) -> AnyView {
        let set = move |on| self.set(name, if on { "yes" } else { "" }.into());
        let ticked = Signal::derive(move || self.is_ticked(name));
        captioned(caption, hint, ui::checkbox(ui::text(label).view(), ticked, Box::new(set)))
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
        self.advised_choices(name, label, choices, None)
    }

    pub fn advised_choices(
        self,
        name: &'static str,
        label: &'static str,
        choices: &'static [Choice],
        advice: Option<Advice>,
    ) -> AnyView {
        let option = move |choice: &'static Choice| {
            let words = match advice.clone() {
                Some(advice) => Live::new(move || advice(choice.value)).view(),
                None => ui::text(choice.hint).view(),
            };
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
                    <div class="muted" id=hint>{words}</div>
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

    pub(super) fn is_at_fault(self, name: &str) -> Option<&'static str> {
        (self.fault.read().as_deref() == Some(name)).then_some("true")
    }
}
