//! The form for deleting records.

use leptos::prelude::*;
use weir_shared::{
    files,
    input::{self, Invalid, Selection},
    ops::{
        Request,
        delete_records::{Boundary, Cut, DeleteRecords},
    },
};

use super::form::{Choice, Form, FormPage};
use crate::ui::{self, Icon};

pub const FORM: FormPage = FormPage {
    slug: "delete-records",
    title: "Delete records",
    icon: Icon::BIN,
    purpose: "Moves the start of a partition's log forwards. Deleted records cannot be brought back.",
    fields,
    request,
};

const MODES: &[Choice] = &[
    Choice::new("all", "Everything", "All that is there at the review."),
    Choice::new("offset", "Up to an offset", "One offset for every chosen partition."),
    Choice::new("each", "An offset for each partition", "Of one topic."),
    Choice::new("file", "From a JSON file", "As for kafka-delete-records."),
];

const EXAMPLE: &str =
    r#"{"version": 1, "partitions": [{"topic": "orders", "partition": 0, "offset": 1000}]}"#;

fn fields(form: Form) -> AnyView {
    let mode = move || form.choice("mode", MODES);
    let offset = move || form.text("offset", "Offset", "The first record that stays.");
    let file = move || form.file("file", "JSON", "An offset of -1 means everything.", EXAMPLE);
    vec![
        form.choices("mode", "What to delete", MODES),
        ui::when(move || mode() != "file", move || form.topic_picker(Signal::stored(vec![]))),
        ui::when(move || matches!(mode(), "all" | "offset"), move || form.partition_picker()),
        ui::when(move || mode() == "offset", offset),
        ui::when(move || mode() == "each", move || form.offset_for_each("Delete before")),
        ui::when(move || mode() == "file", file),
    ]
    .into_any()
}

fn request(form: Form) -> Result<Request, Invalid> {
    let all_at = |chosen: Vec<Selection>, before| {
        chosen.into_iter().map(|it| Cut::new(it, before)).collect()
    };
    let cuts = match form.choice("mode", MODES) {
        "file" => files::deletion::parse(&form.required("file")?)?.cuts,
        "each" => {
            let cut = |(selection, offset)| Cut::new(selection, Boundary::Offset(offset));
            form.offsets()?.into_iter().map(cut).collect()
        }
        "offset" => {
            all_at(form.selections()?, Boundary::Offset(input::offset(&form.required("offset")?)?))
        }
        _ => all_at(form.selections()?, Boundary::End),
    };
    Ok(DeleteRecords { cuts }.into())
}
