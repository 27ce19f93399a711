//! The independent client: a long-lived JVM on Kafka's own admin client, producer and consumer.
//!
//! Its sources and routes are in `e2e/witness`. A write returns once every live broker shows it.

mod bulk;
mod configs;
mod exact;
mod groups;
mod moves;
mod pictures;
mod records;
mod scale;
mod security;
mod topics;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use ureq::Agent;

pub use self::bulk::Digest;
pub use self::configs::{Config, Resource};
pub use self::exact::{Codec, Data, Exact, Header, Isolation, TimestampType};
pub use self::groups::{Commit, Consumer, Group, GroupListing, Member};
pub use self::moves::{Move, MoveInFlight, Replica};
pub use self::pictures::Picture;
pub use self::records::{Record, Transaction};
pub use self::scale::{Lags, Members, Stock};
pub use self::security::Acl;
pub use self::topics::{NewTopic, Partition, Topic};
use crate::http::{self, Reply};
use crate::jars;
use crate::port::Port;
use crate::sandbox::{Process, Sandbox};

pub struct Witness {
    agent: Agent,
    _process: Process,
    port: Port,
    _sandbox: Sandbox,
}

impl Witness {
    /// A witness of a cluster that runs already.
    pub fn start(bootstrap: &str, jvm_flags: &[&str]) -> Result<Self> {
        let sandbox = Sandbox::new("witness")?;
        let port = Port::free()?;
        let mut process = sandbox
            .spawn("witness", jars::witness(jvm_flags)?.args([&port.to_string(), bootstrap]))?;
        process.await_ready(|| port.is_listening())?;
        Ok(Self { agent: http::agent(), _process: process, port, _sandbox: sandbox })
    }

    /// Where other clients, such as the browser tests, reach it.
    pub fn url(&self) -> String {
        format!("http://{}", self.port)
    }

    /// Does `job` on `topic` with the fewest requests, and does not wait for every broker to show it.
    pub fn bare(&self, job: &str, topic: &str) -> Result<()> {
        self.call(&format!("bare/{job}"), json!({ "topic": topic }))
    }

    pub(crate) fn await_brokers(&self, ids: &[i32]) -> Result<()> {
        self.call("brokers/await", json!({ "ids": ids }))
    }

    fn call<T: DeserializeOwned>(&self, route: &str, request: impl Serialize) -> Result<T> {
        let response = self.agent.post(format!("{}/{route}", self.url())).send_json(request)?;
        let reply = Reply::read(response)?.success();
        Ok(serde_json::from_value(reply.with_context(|| format!("the witness's {route} failed"))?)?)
    }

    fn start_client(&self, route: &str, request: impl Serialize) -> Result<Client<'_>> {
        Ok(Client { witness: self, id: self.call(route, request)? })
    }
}

/// A running producer or consumer. Dropping it stops it.
#[must_use = "the client stops when this is dropped"]
pub struct Client<'a> {
    witness: &'a Witness,
    id: String,
}

impl Client<'_> {
    /// Its `client.id`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Returns once it has closed, and so left its group. Fails if it had died of an error.
    pub fn stop(self) -> Result<()> {
        self.close()
    }

    /// Leaves it running for as long as the cluster does.
    pub fn detach(self) {
        std::mem::forget(self);
    }

    fn close(&self) -> Result<()> {
        self.witness.call("clients/stop", json!({ "id": self.id }))
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        let _ = self.close();
    }
}
