//! The form for electing preferred leaders.

use leptos::prelude::*;
use weir_shared::{
    access::Right,
    input::Invalid,
    ops::{Request, elect_leaders::ElectLeaders},
};

use super::form::{Choice, Form, FormPage};
use crate::ui::{self, Icon};

pub const FORM: FormPage = FormPage {
    slug: "elect-leaders",
    title: "Elect leaders",
    icon: Icon::FLAG,
    right: Right::ElectLeaders,
    purpose: "Hands each partition to its preferred leader, the first of its replicas. No data moves.",
    shortcuts: &[("Elect preferred leaders", "", "")],
    fields,
    request,
};

const SCOPES: &[Choice] = &[
    Choice::new("all", "All topics", "Every partition that another broker leads."),
    Choice::new("chosen", "Chosen topics", "Picked or typed below."),
];

fn is_chosen(form: Form) -> bool {
    form.choice("scope", SCOPES) == "chosen"
}

fn fields(form: Form) -> AnyView {
    let chosen = ui::when(move || is_chosen(form), move || form.selection_picker());
    vec![form.choices("scope", "Scope", SCOPES), chosen].into_any()
}

fn request(form: Form) -> Result<Request, Invalid> {
    Ok(ElectLeaders { topics: is_chosen(form).then(|| form.selections()).transpose()? }.into())
}
