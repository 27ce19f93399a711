//! A console that many people share: roles, scopes, approval and the audit trail.

mod approving;
mod backups;
mod command_line;
mod configuring;
mod moving;
mod openapi;
mod person;
mod planning;
mod reading;
mod records;
mod rights;
mod routes;
mod trail;
mod trends;
mod waiting;

use weir_e2e::{ConsoleBuilder, Witness};

pub use self::person::Person;
use crate::support::*;

/// In the name of every topic, group and cluster that the role `scoped` must never be shown.
const SECRET: &str = "secret-";

/// The roles that every team has. `{own}` and `{near}` stand for its [`Names`].
const ROLES: &str = r#"
[roles.viewer]
user_groups = ["viewer"]

[roles.operator]
user_groups = ["operator"]

[roles.admin]
user_groups = ["admin"]

[roles.scoped]
like = "operator"
clusters = ["default"]
topics = ["{own}.*"]
groups = ["{own}.*"]
user_groups = ["scoped"]

[roles.neighbour]
like = "viewer"
clusters = ["default"]
topics = ["{near}.*"]
groups = ["{near}.*"]
user_groups = ["neighbour"]
"#;

/// A console behind a proxy on this machine, which says who is calling.
struct Team {
    scene: Scene,
    kafka: &'static Witness,
    names: Names,
}

/// Prefixes that no other test has.
struct Names {
    /// The role `scoped` changes these.
    own: String,
    /// The role `neighbour` sees these.
    near: String,
    secret: String,
}

impl Team {
    /// `more` goes on where the table of the cluster `default` ends, and may hold further tables.
    fn shared(more: &str) -> Result<Self> {
        let names = Names::new();
        let scene = Scene::shared_from(|kafka| names.console(kafka, more))?;
        Ok(Self { kafka: scene.kafka, scene, names })
    }

    fn exclusive(more: &str) -> Result<Self> {
        let names = Names::new();
        let scene = Scene::exclusive_from(|kafka| names.console(kafka, more))?;
        Ok(Self { kafka: scene.kafka, scene, names })
    }

    /// Rewrites the file, with this in place of what [`Self::shared`] was given.
    fn reconfigure(&self, more: &str) -> Result<()> {
        self.scene.console.reconfigure(&self.names.config(&self.scene.proxy.bootstrap(), more))
    }

    /// Someone with these roles, separated by commas.
    fn person(&self, name: &str, roles: &str) -> Person<'_> {
        Person::new(&self.scene.console, name, roles)
    }

    /// Someone who is named after their one role.
    fn the(&self, role: &str) -> Person<'_> {
        self.person(role, role)
    }

    /// Creates a topic under `prefix` with so many records in each partition.
    fn topic(&self, prefix: &str, records: &[u32]) -> Result<String> {
        let name = unique(&format!("{prefix}.topic"));
        self.kafka.create_topic(NewTopic::new(&name, records.len().try_into()?))?;
        self.scene.fill(&name, records)?;
        Ok(name)
    }

    /// Creates an empty topic under `prefix` with one partition on these brokers.
    fn topic_on(&self, prefix: &str, replicas: &[i32]) -> Result<String> {
        let name = unique(&format!("{prefix}.topic"));
        self.kafka.create_topic(NewTopic::on(&name, &[replicas]))?;
        Ok(name)
    }

    /// Creates a group under `prefix` with a commit on partition 0 of each topic.
    fn group(&self, prefix: &str, commits: &[(&str, i64)]) -> Result<String> {
        let name = unique(&format!("{prefix}.group"));
        let commits = commits.iter().map(|(topic, offset)| Commit::new(topic, 0, *offset));
        self.kafka.commit_all(&name, &commits.collect::<Vec<_>>())?;
        Ok(name)
    }

    /// A group's commit on partition 0.
    fn commit(&self, group: &str, topic: &str) -> Result<Option<i64>> {
        Ok(self.kafka.committed(group, topic)?[0])
    }

    /// The whole audit trail, oldest first.
    fn trail(&self) -> Result<Vec<Value>> {
        let page = self.the("admin").read("/audit?limit=10000")?;
        Ok(elements(&page["items"]).iter().rev().cloned().collect())
    }

    /// A plan's entries, as `event by person`.
    fn story(&self, plan: &Plan) -> Result<Vec<String>> {
        let entries = self.trail()?.into_iter().filter(|entry| entry["plan_id"] == plan.id());
        Ok(entries
            .map(|one| format!("{} by {}", text(&one["event"]), text(&one["actor"])))
            .collect())
    }

    /// How many of a person's attempts the trail holds as refused.
    fn refusals(&self, name: &str) -> Result<usize> {
        let page = self.the("admin").read("/audit?event=refused&limit=10000")?;
        Ok(elements(&page["items"]).iter().filter(|entry| entry["actor"] == name).count())
    }
}

impl Names {
    fn new() -> Self {
        Self { own: unique("own"), near: unique("near"), secret: unique("secret") }
    }

    fn console(&self, kafka: &str, more: &str) -> ConsoleBuilder {
        Console::configured(&self.config(kafka, more)).without_token()
    }

    fn config(&self, kafka: &str, more: &str) -> String {
        let head = r#"
[sign_in.proxy]
from = ["127.0.0.1"]
user_header = "X-User"
groups_header = "X-Groups"

[[cluster]]
name = "default"
bootstrap_server = "{kafka}"
"#;
        let config = [head, more, ROLES].concat().replace("{kafka}", kafka);
        config.replace("{own}", &self.own).replace("{near}", &self.near)
    }
}

/// The table of a role that is held by the group of people with the same name.
fn role(name: &str, keys: &str) -> String {
    format!("\n[roles.{name}]\nuser_groups = [\"{name}\"]\n{keys}\n")
}

/// The table of one more cluster, which is the same Kafka under another name and other rules.
fn cluster(name: &str, keys: &str) -> String {
    format!("\n[[cluster]]\nname = \"{name}\"\nbootstrap_server = \"{{kafka}}\"\n{keys}\n")
}

fn reset_all_groups(to: &str) -> Value {
    json!({ "reset-offsets": { "groups": "all", "scope": "all-topics", "to": to } })
}

fn reset_when_empty(group: &str, topic: &str) -> Value {
    with(reset(group, &[topic], "earliest"), "when_empty", 3600)
}

fn verify_move(topic: &str, replicas: &[i32]) -> Value {
    json!({ "verify-moves": { "assignments": [crate::moves::to(topic, 0, replicas)] } })
}

#[track_caller]
fn assert_no_secret(shown: impl ToString) {
    let shown = shown.to_string();
    assert!(!shown.contains(SECRET), "a hidden name shows in {shown}");
}
