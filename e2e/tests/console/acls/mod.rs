//! A cluster with Kafka's ACLs on.

mod backups;
mod hiding;
mod least;
mod listeners;
mod reviews;
mod table;

use tempfile::NamedTempFile;
use weir_e2e::Witness;
use weir_e2e::secured::{Listener, Secured};
use weir_e2e::witness::Acl;

use crate::support::*;

/// A console whose Kafka principal is the test's own.
struct Limited {
    secured: &'static Secured,
    kafka: &'static Witness,
    console: Console,
    user: String,
    _properties: NamedTempFile,
}

impl Limited {
    fn to(acls: &[Acl]) -> Result<Self> {
        let secured = Secured::shared()?;
        let (kafka, user) = (secured.cluster.witness(), secured.new_user()?);
        kafka.set_acls(&user, acls)?;
        let properties = NamedTempFile::new()?;
        let login = secured.login("PLAIN", &user);
        std::fs::write(&properties, secured.properties(Listener::Sasl) + &login)?;
        let console = Console::builder(&secured.bootstrap(Listener::Sasl))
            .arg("--command-config")
            .arg(&properties.path().to_string_lossy())
            .start()?;
        Ok(Self { secured, kafka, console, user, _properties: properties })
    }

    /// Replaces the principal's ACLs.
    fn allow(&self, acls: &[Acl]) -> Result<()> {
        self.kafka.set_acls(&self.user, acls)
    }

    fn get(&self, path: &str) -> Result<Reply> {
        self.console.get(&format!("/api/v1/clusters/default{path}"))
    }

    fn cli(&self, line: &str) -> Result<Output> {
        self.console.cli(line.split_whitespace())
    }

    fn try_plan(&self, request: &Value) -> Result<Reply> {
        self.console.post("/api/v1/clusters/default/plans", request)
    }

    fn plan(&self, request: &Value) -> Result<Plan> {
        Ok(Plan(self.try_plan(request)?.success()?))
    }

    /// Applies with no risk accepted, and waits for the end.
    fn apply(&self, plan: &Plan) -> Result<Run> {
        let path = format!("/api/v1/plans/{}/apply", plan.id());
        let run = Run(self.console.post(&path, json!({ "accept_risks": [] }))?.success()?);
        Ok(Run(self.console.get(&format!("/api/v1/runs/{}?wait=60", run.id()))?.success()?))
    }
}

/// A topic with three records in its one partition, on broker 1.
fn topic(kafka: &Witness) -> Result<String> {
    let name = unique("topic");
    kafka.create_topic(NewTopic::on(&name, &[&[1]]))?;
    kafka.produce(&name, 0, 3)?;
    Ok(name)
}

/// A stopped group that has read all of these topics.
fn group(kafka: &Witness, topics: &[&str]) -> Result<String> {
    let name = unique("group");
    topics.iter().try_for_each(|topic| kafka.commit(&name, topic, &[3]))?;
    Ok(name)
}
