//! The form for restoring a backup.

use leptos::prelude::*;
use weir_shared::{
    access::Right,
    api::Page,
    backup::BackupRow,
    input::Invalid,
    ops::{Request, restore_records::RestoreRecords},
    text,
};

use super::form::{Choice, Form, FormPage};
use crate::{
    api::Call,
    remote::Remote,
    rights,
    ui::{self, Icon},
};

pub const FORM: FormPage = FormPage {
    slug: "restore-records",
    title: "Restore records",
    icon: Icon::UNPACK,
    right: Right::RestoreRecords,
    purpose: "Writes a backup's records to the end of a topic, byte for byte, at new offsets.",
    shortcuts: &[],
    fields,
    request,
};

/// How many matching backups are offered.
const OFFERED: usize = 5;

const TARGETS: &[Choice] = &[
    Choice::new("same", "The topic that they came from", "Its consumers will see them again."),
    Choice::new("other", "Another topic", "It must exist, with enough partitions."),
];

fn fields(form: Form) -> AnyView {
    let into = move || form.text("topic", "Topic", "Each record keeps its partition.");
    vec![
        form.text_over(
            "backup",
            "Backup",
            "Type its id or its topic, and pick one.",
            matches(form),
        ),
        form.choices("to", "Restore to", TARGETS),
        ui::when(move || form.choice("to", TARGETS) == "other", into),
    ]
    .into_any()
}

/// The newest backups that match what is typed.
fn matches(form: Form) -> AnyView {
    let found = Remote::<Page<BackupRow>>::new(move || {
        let may_list = rights::refusal(Right::ReadRecords, false).is_none();
        may_list.then(|| Call::search("backups", form.get("backup").trim(), OFFERED))
    });
    let offer = move |backup: &BackupRow| {
        let (records, at) =
            (text::count(backup.records, "record"), ui::time_text(backup.created_at.0));
        let (label, id) = (format!("{records} of {}, {at}", backup.topic), backup.id.to_string());
        ui::button("button small wraps", label, false, move || form.set("backup", id.clone()))
    };
    let offers = move || match found.value.get() {
        Some(page) if page.items.is_empty() => ui::muted("No backup matches.").view(),
        page => ui::block("stack", page.iter().flat_map(|page| &page.items).map(offer).collect()),
    };
    offers.into_any()
}

fn request(form: Form) -> Result<Request, Invalid> {
    let backup = form.required("backup")?.trim().into();
    let into = match form.choice("to", TARGETS) {
        "other" => Some(form.required("topic")?.trim().into()),
        _ => None,
    };
    Ok(RestoreRecords { backup, into }.into())
}
