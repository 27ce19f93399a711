//! The form for starting the moves of a file.

use leptos::prelude::*;
use weir_shared::{
    access::Right,
    files,
    input::Invalid,
    ops::{
        Request,
        start_moves::{Assignment, StartMoves},
    },
    plan::Plan,
};

use super::{
    form::{Form, FormPage},
    throttle_moves,
};
use crate::{change::Sender, ui::Icon};

pub const FORM: FormPage = FormPage {
    slug: "start-moves",
    title: "Move from a file",
    icon: Icon::FILE,
    right: Right::MovePartitions,
    purpose: "Gives partitions the replicas that a file lists. Throttles are put back when the moves end.",
    shortcuts: &[("Start a reassignment", "", "")],
    fields,
    request,
};

const EXAMPLE: &str =
    r#"{"version": 1, "partitions": [{"topic": "orders", "partition": 0, "replicas": [2, 3]}]}"#;

fn fields(form: Form) -> AnyView {
    let hint = "A guard against a slip in the file.";
    vec![
        file_field(form),
        throttle_moves::broker_field(form),
        throttle_moves::disk_field(form),
        form.tick_field(
            "keep",
            "Replication factor",
            hint,
            "Refuse to change a partition's number of replicas",
        ),
    ]
    .into_any()
}

pub(super) fn file_field(form: Form) -> AnyView {
    form.file(
        "file",
        "JSON",
        "As for kafka-reassign-partitions, with or without log_dirs.",
        EXAMPLE,
    )
}

pub(super) fn assignments(form: Form) -> Result<Vec<Assignment>, Invalid> {
    files::reassignment::parse(&form.required("file")?)
}

fn request(form: Form) -> Result<Request, Invalid> {
    Ok(StartMoves {
        assignments: assignments(form)?,
        throttle: throttle_moves::broker_rate(form)?,
        log_dir_throttle: throttle_moves::disk_rate(form)?,
        additional: false,
        keep_replication_factor: form.is_ticked("keep"),
    }
    .into())
}

/// Offers to start beside the moves that are in flight.
pub fn options(plan: &Plan, request: &StartMoves, sender: Sender) -> AnyView {
    if super::noted(plan, "moves-in-flight").next().is_none() {
        return ().into_any();
    }
    let meaning = "They will share the brokers' bandwidth and throttles.".into();
    let request = StartMoves { additional: true, ..request.clone() };
    super::instead("Add to the moves in flight".into(), meaning, request.into(), sender)
}
