//! The form for deleting a group's offsets on some topics.

use leptos::prelude::*;
use weir_shared::{access::Right, ops::delete_offsets::DeleteOffsets};

use super::form::{Form, FormPage};
use crate::ui::Icon;

pub const FORM: FormPage = FormPage {
    slug: "delete-offsets",
    title: "Delete offsets",
    icon: Icon::BIN,
    right: Right::DeleteOffsets,
    purpose: "Makes a group forget topics that it no longer reads. Undo can bring the offsets back.",
    shortcuts: &[],
    fields,
    request: |form| Ok(DeleteOffsets { groups: form.groups()?, topics: form.selections()? }.into()),
};

fn fields(form: Form) -> AnyView {
    let (groups, group) = form.groups_picker();
    vec![groups, form.topic_picker(form.topics_of(group)), form.partition_picker()].into_any()
}
