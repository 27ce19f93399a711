//! A link to a form, which is a disabled button for someone who may not use that form.

use std::collections::BTreeMap;

use leptos::prelude::*;

use super::{Form, FormPage};
use crate::ui::{self, Cell, Draw};

struct Link {
    page: FormPage,
    label: &'static str,
    class: &'static str,
    href: String,
    preset: BTreeMap<String, String>,
}

pub fn cell(
    page: FormPage,
    label: &'static str,
    class: &'static str,
    preset: &[(&str, &str)],
) -> Cell {
    let mut link = Link { page, label, class, href: page.href(preset), preset: BTreeMap::new() };
    link.preset.extend(preset.iter().map(|&(name, value)| (name.into(), value.into())));
    link.cell()
}

/// The address holds the form and its preset.
impl PartialEq for Link {
    fn eq(&self, other: &Self) -> bool {
        (self.label, self.class, &self.href) == (other.label, other.class, &other.href)
    }
}

impl Draw for Link {
    fn draw(&self) -> AnyView {
        let (page, form) = (self.page, Form::filled(self.preset.clone()));
        let [topic, group] = ["topics", "group"].map(|name| self.preset.get(name).cloned());
        let refusal = move || page.refusal(form, topic.as_deref(), group.as_deref());
        let link = ui::link(self.class, self.label, self.href.clone());
        ui::unless_refused(self.class, self.label, Box::new(refusal), Box::new(move || link.view()))
    }
}
