//! The form for deleting records, by any of the three methods.

use leptos::prelude::*;
use weir_shared::{
    access::Right,
    files,
    input::{self, Invalid, Selection},
    ops::{
        Request,
        delete_records::{Boundary, Cut, DeleteRecords},
        delete_topics::RecreateTopics,
        methods::Method,
        purge_topics::PurgeTopics,
    },
};

use super::{
    delete_topics,
    form::{AGE, Choice, Form, FormPage},
    methods,
};
use crate::ui::{self, Icon};

pub const FORM: FormPage = FormPage {
    slug: "delete-records",
    title: "Delete records",
    icon: Icon::BIN,
    right: Right::DeleteRecords,
    purpose: "Removes a topic's oldest records, or all of them. The review offers a backup first.",
    shortcuts: &[
        ("Purge by retention", "method", "retention"),
        ("Delete and recreate a topic", "method", "recreate"),
    ],
    fields,
    request,
};

const MODES: &[Choice] = &[
    Choice::new("all", "Everything", "All that is there at the review."),
    Choice::new("time", "Before a time", "By the records' timestamps."),
    Choice::new("age", "Older than", "Counted back from the review."),
    Choice::new("offset", "Up to an offset", "One for every chosen partition."),
    Choice::new("each", "An offset for each partition", "Of one topic."),
    Choice::new("file", "From a JSON file", "As for kafka-delete-records."),
];

const EXAMPLE: &str =
    r#"{"version": 1, "partitions": [{"topic": "orders", "partition": 0, "offset": 1000}]}"#;

fn fields(form: Form) -> AnyView {
    let mode = move || form.choice("mode", MODES);
    let for_mode = move |mode| match mode {
        "all" => methods::field(form),
        "time" => {
            form.time_field("The first record stamped then or later stays, with all after it.")
        }
        "age" => form.amount_field("age", "Age", "No newer record is deleted.", AGE),
        "offset" => form.text("offset", "Offset", "The first record that stays."),
        "each" => form.offset_for_each("Delete before"),
        _ => form.file("file", "JSON", "An offset of -1 means everything.", EXAMPLE),
    };
    let purge = move || {
        let hint = "When to stop waiting and put the retention back.";
        form.deadline_field(hint, PurgeTopics::usual_deadline())
    };
    let recreate = move || {
        let kept = "Blank keeps what the topic has.";
        vec![
            form.count_field("partition count", "Partition count", kept),
            form.count_field("replication factor", "Replication factor", kept),
        ]
        .into_any()
    };
    vec![
        form.choices("mode", "What to delete", MODES),
        ui::when(move || mode() != "file", move || form.topic_picker(Signal::stored(vec![]))),
        ui::when(move || !matches!(mode(), "each" | "file"), move || form.partition_picker()),
        ui::depending(mode, for_mode),
        ui::when(move || method(form) == Method::Retention, purge),
        ui::when(move || method(form) == Method::Recreate, recreate),
        ui::when(
            move || method(form) != Method::DeleteRecords,
            move || delete_topics::writes_field(form),
        ),
    ]
    .into_any()
}

/// Only everything can be deleted in more than one way.
fn method(form: Form) -> Method {
    if form.choice("mode", MODES) == "all" { methods::chosen(form) } else { Method::DeleteRecords }
}

fn request(form: Form) -> Result<Request, Invalid> {
    let whole_topics = || match form.required("partitions") {
        Ok(_) => Err(Invalid::new("partitions", "must be blank: this method empties whole topics")),
        Err(_) => form.topic_set(),
    };
    let expect_writes = form.is_ticked("writes");
    Ok(match method(form) {
        Method::DeleteRecords => DeleteRecords { cuts: cuts(form)?, backup: false }.into(),
        Method::Retention => PurgeTopics {
            backup: false,
            topics: whole_topics()?,
            deadline_seconds: form.deadline()?,
            expect_writes,
        }
        .into(),
        Method::Recreate => RecreateTopics {
            backup: false,
            topics: whole_topics()?,
            partitions: form.count("partition count")?,
            replication_factor: form.count("replication factor")?,
            expect_writes,
        }
        .into(),
    })
}

fn cuts(form: Form) -> Result<Vec<Cut>, Invalid> {
    let all_at = |chosen: Vec<Selection>, before| {
        chosen.into_iter().map(|it| Cut::new(it, before)).collect()
    };
    Ok(match form.choice("mode", MODES) {
        "file" => files::deletion::parse(&form.required("file")?)?.cuts,
        "each" => {
            let cut = |(at, offset)| Cut::new(super::form::selection(at), Boundary::Offset(offset));
            form.offsets()?.into_iter().map(cut).collect()
        }
        "offset" => {
            all_at(form.selections()?, Boundary::Offset(input::offset(&form.required("offset")?)?))
        }
        "time" => all_at(form.selections()?, Boundary::Time(form.time()?)),
        "age" => all_at(form.selections()?, Boundary::OlderThan(form.required_amount("age", AGE)?)),
        _ => all_at(form.selections()?, Boundary::End),
    })
}
