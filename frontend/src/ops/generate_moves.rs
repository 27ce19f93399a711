//! The form for moves that Weir works out.

use leptos::prelude::*;
use weir_shared::{
    access::Right,
    input::Invalid,
    ops::{
        Request,
        generate_moves::{GenerateMoves, Purpose},
    },
};

use super::{
    form::{Choice, Form, FormPage},
    throttle_moves,
};
use crate::ui::{self, Icon};

pub const FORM: FormPage = FormPage {
    slug: "generate-moves",
    title: "Move partitions",
    icon: Icon::SWAP,
    right: Right::MovePartitions,
    purpose: "Works out the fewest moves for a purpose. Throttles are put back when the moves end.",
    shortcuts: &[
        ("Spread topics over brokers", "purpose", "spread"),
        ("Drain a broker", "purpose", "drain"),
        ("Change the replication factor", "purpose", "replicas"),
    ],
    fields,
    request,
};

const PURPOSES: &[Choice] = &[
    Choice::new("spread", "Spread topics", "Evenly, over the chosen brokers."),
    Choice::new("drain", "Drain brokers", "Take every replica off them."),
    Choice::new("replicas", "Change the replication factor", "Add or remove copies."),
];

fn fields(form: Form) -> AnyView {
    let purpose = move || form.choice("purpose", PURPOSES);
    let for_purpose = move |purpose| match purpose {
        "spread" => form.broker_picker("The topics end up on these alone."),
        "drain" => form.broker_picker("These end up with no replicas."),
        _ => form.count_field(
            "replication factor",
            "Replication factor",
            "Copies of each partition.",
        ),
    };
    let racks = "Otherwise a partition's replicas go to as many racks as they can.";
    vec![
        form.choices("purpose", "Purpose", PURPOSES),
        ui::when(move || purpose() != "drain", move || form.topic_picker(Signal::stored(vec![]))),
        ui::depending(purpose, for_purpose),
        throttle_moves::broker_field(form),
        form.tick_field("ignore racks", "Racks", racks, "Ignore racks"),
    ]
    .into_any()
}

fn request(form: Form) -> Result<Request, Invalid> {
    let purpose = match form.choice("purpose", PURPOSES) {
        "spread" => Purpose::Spread { topics: form.topic_set()?, brokers: form.brokers()? },
        "drain" => Purpose::Drain(form.brokers()?),
        _ => Purpose::ReplicationFactor {
            topics: form.topic_set()?,
            replicas: form.required_count("replication factor")?,
        },
    };
    let (throttle, ignore_racks) =
        (throttle_moves::broker_rate(form)?, form.is_ticked("ignore racks"));
    Ok(GenerateMoves { purpose, throttle, ignore_racks }.into())
}
