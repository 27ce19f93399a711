//! The form for creating a topic.

use std::collections::BTreeMap;

use leptos::prelude::*;
use weir_shared::{
    access::Right,
    input::{self, Invalid},
    ops::{Request, create_topic::CreateTopic},
};

use super::form::{Form, FormPage};
use crate::ui::Icon;

pub const FORM: FormPage = FormPage {
    slug: "create-topic",
    title: "Create topic",
    icon: Icon::PLUS,
    right: Right::CreateTopics,
    purpose: "The review asks Kafka whether it would accept the topic.",
    shortcuts: &[],
    fields,
    request,
};

fn fields(form: Form) -> AnyView {
    let example = "cleanup.policy=compact\nmin.insync.replicas=2";
    vec![
        form.text("name", "Name", "Letters, digits, dots, dashes and underscores."),
        form.count_field(
            "partition count",
            "Partition count",
            "It can grow later, but never shrink.",
        ),
        form.count_field("replication factor", "Replication factor", "Copies of each partition."),
        form.lines(
            "settings",
            "Settings",
            "One key=value a line. The rest are the brokers'.",
            example,
        ),
    ]
    .into_any()
}

fn request(form: Form) -> Result<Request, Invalid> {
    Ok(CreateTopic {
        topic: input::topic(&form.required("name")?).map_err(|fault| fault.at("name"))?,
        partitions: form.required_count("partition count")?,
        replication_factor: form.required_count("replication factor")?,
        settings: settings(&form.get("settings"))?,
    }
    .into())
}

fn settings(text: &str) -> Result<BTreeMap<String, String>, Invalid> {
    let mut settings = BTreeMap::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let fault = |cause| Invalid::new("settings", format!("\"{line}\" {cause}"));
        let pair = line.split_once('=').filter(|(key, _)| !key.is_empty());
        let (key, value) = pair.ok_or_else(|| fault("is not key=value"))?;
        if settings.insert(key.trim().into(), value.trim().into()).is_some() {
            return Err(fault("sets its key a second time"));
        }
    }
    Ok(settings)
}
