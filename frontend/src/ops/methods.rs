//! The three ways to empty a topic, and which of them fits the chosen ones.

use leptos::{prelude::*, task::spawn_local};
use weir_shared::{
    ids::TopicName,
    kafka::Settings,
    ops::{Operation, delete_topics::RecreateTopics, methods::Method},
    plan::{Plan, Subject},
    text,
    views::TopicDetail,
};

use super::form::{Choice, Form};
use crate::{
    api::Call,
    change::Sender,
    ui::{self, Cell, Tone},
};

/// Each topic's settings take a request, so no advice is given on more than these.
const MOST_READ: usize = 25;

const METHODS: &[Choice] = &[
    Choice::new("delete-records", "Delete records", ""),
    Choice::new("retention", "Purge by retention", ""),
    Choice::new("recreate", "Delete and recreate", ""),
];

/// Advice never changes it: a harsher method is always a person's own choice.
pub fn chosen(form: Form) -> Method {
    parse(form.choice("method", METHODS))
}

pub fn field(form: Form) -> AnyView {
    let topics = settings(form);
    let advice = move |value: &str| {
        advice(parse(value), &topics.read(), form.required("partitions").is_ok())
    };
    form.advised_choices("method", "Method", METHODS, Some(std::sync::Arc::new(advice)))
}

/// Offers to recreate the topics that the reviewed method cannot empty.
pub fn options(plan: &Plan, sender: Sender) -> AnyView {
    let mut request = RecreateTopics {
        topics: [].into(),
        partitions: None,
        replication_factor: None,
        backup: plan.request.backup() == Some(true),
        expect_writes: matches!(&plan.request, super::Request::PurgeTopics(it) if it.expect_writes),
    };
    let refused = super::noted(plan, "compact-only").chain(super::noted(plan, "no-delete-policy"));
    request.topics.extend(refused.filter_map(|item| match &item.subject {
        Subject::Log(at) => Some(at.topic.clone()),
        Subject::Topic(name) => Some(name.clone()),
        _ => None,
    }));
    if request.topics.is_empty() {
        return ().into_any();
    }
    let names = text::list(&request.topics);
    let meaning = format!("Empties all of {names}. That has a review of its own.");
    super::instead("Delete and recreate instead".into(), meaning, request.into(), sender)
}

fn parse(value: &str) -> Method {
    value.parse().unwrap_or(Method::DeleteRecords)
}

fn advice(method: Method, topics: &[(TopicName, Settings)], in_part: bool) -> Cell {
    let unfit: Vec<_> =
        topics.iter().filter_map(|(name, it)| Some((name, method.obstacle(it)?))).collect();
    let settings: Vec<_> = topics.iter().map(|(_, settings)| settings).collect();
    let warning = |words: String| ui::styled(&Tone::Warning.class("toned"), words);
    let mut lines = vec![ui::text(method.character())];
    if let Some((_, why)) = unfit.first() {
        let names = text::list(unfit.iter().map(|(name, _)| name));
        lines.push(warning(format!("Not for {names}. {why}")));
    } else if in_part && method != Method::DeleteRecords {
        lines.push(warning("Not for chosen partitions: it empties whole topics.".into()));
    } else if !topics.is_empty() && method == Method::recommended(&settings) {
        lines.push(ui::badge(Tone::Active, "recommended"));
    }
    ui::stack(lines)
}

/// The settings of all the chosen topics, or of none while any is not known.
fn settings(form: Form) -> RwSignal<Vec<(TopicName, Settings)>> {
    let (chosen, known) = (form.chosen_topics(), RwSignal::new(vec![]));
    let names = Memo::new(move |_| Vec::from_iter(chosen.read().iter().map(|it| it.name.clone())));
    Effect::new(move || {
        let asked = names.get();
        known.set(vec![]);
        if asked.len() > MOST_READ {
            return;
        }
        let calls = Vec::from_iter(asked.iter().map(|name| Call::cluster(&["topics", name], &[])));
        spawn_local(async move {
            let mut all = Vec::new();
            for call in calls {
                let Ok(topic) = call.send::<TopicDetail>().await else { return };
                if topic.settings_gap.is_some()
                    || names.try_get_untracked().as_ref() != Some(&asked)
                {
                    return;
                }
                all.push((topic.name, topic.settings));
            }
            known.try_set(all);
        });
    });
    known
}
