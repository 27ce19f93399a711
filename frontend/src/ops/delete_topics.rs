//! The form for deleting topics.

use leptos::prelude::*;
use weir_shared::{
    access::Right,
    input::Invalid,
    ops::{Request, delete_topics::DeleteTopics},
};

use super::form::{Form, FormPage};
use crate::ui::Icon;

pub const FORM: FormPage = FormPage {
    slug: "delete-topics",
    title: "Delete topics",
    icon: Icon::CROSS,
    right: Right::DeleteTopics,
    purpose: "Removes topics with their records, their settings and every group's commits on them.",
    shortcuts: &[],
    fields: |form| vec![form.topic_picker(Signal::stored(vec![])), writes_field(form)].into_any(),
    request,
};

pub(super) fn writes_field(form: Form) -> AnyView {
    let hint = "Unless this is ticked, a record that arrives after the review stops the change.";
    form.tick_field("writes", "Writes", hint, "The topic is being written")
}

fn request(form: Form) -> Result<Request, Invalid> {
    Ok(DeleteTopics {
        topics: form.topic_set()?,
        expect_writes: form.is_ticked("writes"),
        backup: false,
    }
    .into())
}
