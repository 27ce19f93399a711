//! What an item of a reviewed plan allows the witness to find.

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::site::{elements, text};
use crate::witness::Picture;

pub struct Promise {
    /// The facts that it may change. One that ends in a space stands for all that begin so.
    owns: Vec<String>,
    goal: Goal,
}

enum Goal {
    /// Its first fact has this value, which for null is none.
    Value(Value),
    /// A setting that is to end as it began.
    PutBack,
    /// Also reached by being put back, once no move uses it.
    Throttle(Value),
    /// Half-way, they are in another order.
    Replicas(Value),
    /// The log's end. Half-way, some of the records are there.
    End(u64),
    /// Another topic than before has the name, with this layout and these overrides.
    NewTopic(Value),
}

/// How far an item has come.
#[derive(Debug)]
pub struct Progress {
    pub is_untouched: bool,
    pub is_reached: bool,
    /// Its operation passes through this state, and a run that fails may end in it.
    pub is_half_way: bool,
}

impl Promise {
    pub fn of(item: &Value, before: &Picture) -> Result<Self> {
        let subject = item["subject"].as_object().and_then(|subject| subject.iter().next());
        let (kind, subject) = subject.context("an item has no subject")?;
        let at = |partition: &Value, fact: &str| {
            format!("{} {} {fact}", text(&partition["topic"]), partition["partition"])
        };
        let after = &item["after"];
        let (owns, goal) = match kind.as_str() {
            "log" => (vec![at(subject, "start")], Goal::Value(after["log-start"].clone())),
            "records" => {
                let end = at(subject, "end");
                let [from, present, wanted] =
                    [fact(before, &end), &item["before"]["records"], &after["records"]].map(number);
                (vec![end], Goal::End(from + wanted - present))
            }
            "commit" => {
                let group = text(&subject["group"]);
                let commit = at(&subject["partition"], &format!("commit {group}"));
                (vec![commit], Goal::Value(after["commit"]["offset"].clone()))
            }
            "replicas" => {
                let owns = vec![at(subject, "replicas"), at(subject, "moving")];
                (owns, Goal::Replicas(after["replicas"].clone()))
            }
            "dir" => {
                let dir = at(&subject["partition"], &format!("dir {}", subject["broker"]));
                (vec![dir], Goal::Value(after["dir"].clone()))
            }
            "leader" => (vec![at(subject, "leader")], Goal::Value(after["leader"].clone())),
            "setting" => {
                let name = setting(subject);
                let goal = match after["setting"].clone() {
                    _ if after["temporarily"].is_string() => Goal::PutBack,
                    value if value.is_string() && is_throttle(&name) => Goal::Throttle(value),
                    value => Goal::Value(value),
                };
                (vec![name], goal)
            }
            "topic" => {
                let owns = vec![format!("{} id", text(subject)), format!("{} ", text(subject))];
                let spec = after.get("new-topic").cloned();
                (owns, spec.map_or(Goal::Value(Value::Null), Goal::NewTopic))
            }
            "group" => (vec![format!("group {}", text(subject))], Goal::Value(Value::Null)),
            _ => bail!("the drill does not know what an item about a {kind} promises"),
        };
        Ok(Self { owns, goal })
    }

    pub fn name(&self) -> &str {
        &self.owns[0]
    }

    pub fn owns(&self, fact: &str) -> bool {
        self.owns.iter().any(|own| fact == own || (own.ends_with(' ') && fact.starts_with(own)))
    }

    pub fn progress(&self, before: &Picture, now: &Picture) -> Progress {
        let (was, is) = (fact(before, self.name()), fact(now, self.name()));
        let (is_reached, is_half_way) = match &self.goal {
            Goal::Value(goal) => (is == goal, false),
            Goal::PutBack => (is == was, false),
            Goal::Throttle(goal) => (is == goal || !is_used(self.name(), now), is == goal),
            Goal::Replicas(goal) => (is == goal, is != goal && sorted(is) == sorted(goal)),
            Goal::End(goal) => (number(is) == *goal, (number(was)..*goal).contains(&number(is))),
            Goal::NewTopic(spec) => (is != was && is_as_specified(spec, now), false),
        };
        let is_untouched = !changes(before, now).any(|fact| self.owns(fact));
        Progress { is_untouched, is_reached, is_half_way }
    }
}

/// The names of the facts that differ.
pub fn changes<'a>(before: &'a Picture, now: &'a Picture) -> impl Iterator<Item = &'a String> {
    let new = now.keys().filter(|name| !before.contains_key(*name));
    before.keys().chain(new).filter(|name| before.get(*name) != now.get(*name))
}

pub fn fact<'a>(picture: &'a Picture, name: &str) -> &'a Value {
    picture.get(name).unwrap_or(&Value::Null)
}

pub fn is_throttle(fact: &str) -> bool {
    fact.contains(".replication.throttled.") || fact.ends_with(".io.max.bytes.per.second")
}

/// Whether a move between brokers is in flight on the throttle's topic or broker.
fn is_used(throttle: &str, now: &Picture) -> bool {
    let mut moves = now.iter().filter(|(name, _)| name.ends_with(" moving"));
    match Vec::from_iter(throttle.split(' '))[..] {
        ["broker", id, ..] => {
            moves.any(|(_, brokers)| sorted(brokers).iter().any(|one| id.parse() == Ok(*one)))
        }
        [topic, ..] => moves.any(|(name, _)| name.split(' ').next() == Some(topic)),
        [] => false,
    }
}

fn is_as_specified(spec: &Value, now: &Picture) -> bool {
    let (name, layout) = (text(&spec["name"]), &spec["layout"]);
    let partitions = 0..number(fact(now, &format!("{name} partitions")));
    let replicas = Vec::from_iter(partitions.map(|at| fact(now, &format!("{name} {at} replicas"))));
    let (count, factor) = (replicas.len(), replicas.first().map(|first| elements(first).len()));
    let counted = json!({ "partitions": count, "replication_factor": factor });
    let prefix = format!("{name} setting ");
    let overrides =
        now.iter().filter_map(|(fact, it)| Some((fact.strip_prefix(&prefix)?, it.clone())));
    (layout["assigned"] == json!(replicas) || layout["counted"] == counted)
        && spec["overrides"] == Value::from_iter(overrides)
}

fn setting(subject: &Value) -> String {
    let (resource, key) = (&subject["resource"], text(&subject["key"]));
    match (resource["topic"].as_str(), resource.get("broker")) {
        (Some(topic), _) => format!("{topic} setting {key}"),
        (_, Some(broker)) => format!("broker {broker} setting {key}"),
        _ => format!("cluster setting {key}"),
    }
}

fn sorted(brokers: &Value) -> Vec<u64> {
    let mut brokers = Vec::from_iter(elements(brokers).iter().map(number));
    brokers.sort_unstable();
    brokers
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}
