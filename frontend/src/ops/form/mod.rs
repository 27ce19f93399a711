//! What all forms share. A form is named fields of text, and a function that makes a request of
//! them with the validators in `shared`.

mod amounts;
mod brokers;
mod fields;
mod file;
mod groups;
mod link;
mod offsets;
mod time;
mod topics;

use std::collections::BTreeMap;

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use weir_shared::{
    access::{Claim, Right, Sight},
    facts::Facts,
    input::Invalid,
    ops::Request,
};

pub use self::{
    amounts::{AGE, RATE},
    fields::Choice,
    time::{local_zone, time_in},
    topics::selection,
};
use crate::{
    address::{self, Place},
    change::{Sender, Stage},
    console::{cluster, console},
    rights, router,
    ui::{self, Cell, Frame, Icon, Live},
};

#[derive(Clone, Copy)]
pub struct FormPage {
    /// Its part of the address.
    pub slug: &'static str,
    pub title: &'static str,
    pub icon: Icon,
    /// What it needs until its fields make a request, which then says for itself.
    pub right: Right,
    pub purpose: &'static str,
    /// Other names for Ctrl-K to find it by, each with a field and the value to give it.
    pub shortcuts: &'static [(&'static str, &'static str, &'static str)],
    pub(super) fields: fn(Form) -> AnyView,
    /// A fault whose place is a field's name marks that field.
    pub(super) request: fn(Form) -> Result<Request, Invalid>,
}

impl FormPage {
    pub fn place(self) -> Place {
        Place::Form(self.slug.into())
    }

    /// A link to the form with some fields filled in.
    pub fn link(self, class: &'static str, preset: &[(&str, &str)]) -> Cell {
        self.link_as(self.title, class, preset)
    }

    pub fn link_as(
        self,
        label: &'static str,
        class: &'static str,
        preset: &[(&str, &str)],
    ) -> Cell {
        link::cell(self, label, class, preset)
    }

    pub fn href(self, preset: &[(&str, &str)]) -> String {
        address::with_query(self.place().href(&cluster()), preset)
    }

    pub fn page(self) -> AnyView {
        let (form, sender) = (Form::restore(), Sender::new());
        let (refusal, session) =
            (Memo::new(move |_| self.refusal(form, None, None)), console().session);
        // A session that ends takes the page away, and signing in again brings it back.
        on_cleanup(move || {
            if session.read_untracked().is_none() {
                form.remember();
            }
        });
        let remark = Live::new(move || {
            refusal.get().map_or_else(
                || ui::muted("Nothing changes until you have seen the review."),
                rights::reason,
            )
        });
        let disabled = move || sender.busy.get() || refusal.read().is_some();
        let submit = move |event: web_sys::SubmitEvent| {
            event.prevent_default();
            match form.attempt((self.request)(form)) {
                Ok(request) => sender.plan(&request),
                Err(fault) => sender.problem.set(Some(fault.into())),
            }
        };
        let content = view! {
            <p class="muted">{self.purpose}</p>
            <form class="form" aria-label=self.title on:submit=submit>
                <div class="fields">{(self.fields)(form)}</div>
                <div class="action-bar">
                    {sender.failure()}
                    {remark.view()}
                    <div class="actions">
                        <button class="button primary" disabled=disabled>"Review"</button>
                    </div>
                </div>
            </form>
        };
        let frame = Frame::new(self.title).crumb(&cluster(), Place::Overview.href(&cluster()));
        frame.action(Stage::Choose.view()).around(content.into_any())
    }

    /// Why the person may not review what `form` holds, for this topic and group if given.
    fn refusal(self, form: Form, topic: Option<&str>, group: Option<&str>) -> Option<String> {
        let request = (self.request)(form).ok();
        let claim =
            request.and_then(|request| Claim::of(&request, &Facts::default(), &Sight::full()).ok());
        let (right, throughout) =
            claim.map_or((self.right, false), |claim| (claim.right, claim.reach.whole_cluster));
        rights::refusal(right, throughout).or_else(|| rights::refusal_on(right, topic, group))
    }
}

/// What has been entered. A field that nobody has touched shows the address's value of its name.
#[derive(Clone, Copy)]
pub struct Form {
    entered: RwSignal<BTreeMap<String, String>>,
    preset: StoredValue<Option<web_sys::UrlSearchParams>, LocalStorage>,
    /// The field that the latest attempt tripped over.
    fault: RwSignal<Option<String>>,
}

impl Form {
    pub fn get(self, name: &str) -> String {
        let entered = self.entered.read().get(name).cloned();
        entered.or_else(|| self.preset.read_value().as_ref()?.get(name)).unwrap_or_default()
    }

    pub fn required(self, name: &str) -> Result<String, Invalid> {
        Some(self.get(name))
            .filter(|it| !it.trim().is_empty())
            .ok_or(Invalid::new(name, "is empty"))
    }

    pub fn set(self, name: &str, value: String) {
        self.entered.write().insert(name.into(), value);
        self.fault.set(None);
    }

    /// Fills a field in, unless it has been filled in or touched already.
    pub fn suggest(self, name: &str, value: &str) {
        if untrack(|| !self.entered.read().contains_key(name) && self.get(name).is_empty()) {
            self.set(name, value.into());
        }
    }

    /// Keeps what was entered for Back to return to, and marks the field at fault, if any.
    pub fn attempt<T>(self, made: Result<T, Invalid>) -> Result<T, Invalid> {
        self.remember();
        self.fault.set(made.as_ref().err().map(|fault| fault.place.clone()));
        made.inspect_err(|fault| focus_field(&fault.place))
    }

    pub fn restore() -> Self {
        let entered = router::recall().and_then(|text| weir_shared::json::from_str(&text).ok());
        Self {
            entered: RwSignal::new(entered.unwrap_or_default()),
            preset: StoredValue::new_local(address::current_url().map(|url| url.search_params())),
            fault: RwSignal::new(None),
        }
    }

    fn filled(entered: BTreeMap<String, String>) -> Self {
        let (preset, fault) = (StoredValue::new_local(None), RwSignal::new(None));
        Self { entered: RwSignal::new(entered), preset, fault }
    }

    fn remember(self) {
        router::remember(&serde_json::to_string(&*self.entered.read()).unwrap_or_default());
    }
}

fn field_id(name: &str) -> String {
    format!("field-{}", name.replace(' ', "-"))
}

fn focus_field(name: &str) {
    let field = document().get_element_by_id(&field_id(name));
    _ = field.and_then(|field| field.dyn_into::<HtmlElement>().ok()).map(|field| field.focus());
}
