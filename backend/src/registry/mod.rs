//! Decodes records in Confluent's framing: a zero byte, a schema's id in four, and the data.
//!
//! `client` fetches schemas as `settings` say, and `cache` decides when it may. `avro` and
//! `protobuf` turn the data into `json`. Nothing here ever writes to a registry.

mod avro;
mod built_in;
mod cache;
mod client;
#[cfg(test)]
mod fuzz;
mod json;
mod proto_files;
mod protobuf;
mod settings;

use std::{sync::Arc, time::Instant};

use parking_lot::{Mutex, MutexGuard};
use serde_json::value::RawValue;
use tokio::task::spawn_blocking;

use self::{
    avro::Avro,
    cache::Cache,
    client::{Client, Failure, Sources},
    protobuf::Protobuf,
};
use crate::kafka::Properties;

pub const URL_KEY: &str = "schema.registry.url";
/// About the most memory that one record's decoded values may take, and its JSON again.
const MEMORY_LIMIT: usize = 32 << 20;
const LONGEST_REASON: usize = 300;

/// A fault in its settings shows only when it is used, so that it holds up no other job.
pub struct Registry {
    properties: Arc<Properties>,
    cache: Mutex<Cache<Arc<Schema>>>,
    /// Made on first use. Held during a look-up, so that many readers cost one request.
    client: tokio::sync::Mutex<Option<Client>>,
}

pub struct Decoded {
    pub json: String,
    /// Such as "Avro, schema 7".
    pub schema: String,
}

enum Schema {
    Avro(Avro),
    Protobuf(Protobuf),
    /// The data is JSON already. It is not validated against its schema.
    Json,
}

impl Registry {
    /// `None` if the properties name no registry.
    pub fn of(properties: &Arc<Properties>) -> Option<Self> {
        properties.get(URL_KEY)?;
        let (cache, client) = Default::default();
        Some(Self { properties: properties.clone(), cache, client })
    }

    /// `None` if the bytes are not so framed. With its schema cached, this never waits.
    pub async fn decode(&self, bytes: &[u8]) -> Option<Result<Decoded, String>> {
        let (id, data) = bytes.strip_prefix(&[0])?.split_first_chunk()?;
        // Ids begin at 1, whereas any small 64-bit number begins with five zeros.
        let id = u32::try_from(i32::from_be_bytes(*id)).ok().filter(|id| *id > 0)?;
        Some(self.schema(id).await.and_then(|schema| schema.decode(id, data)))
    }

    /// Tries the settings and every address, and says what answered.
    pub async fn check(&self) -> Result<String, String> {
        Client::new(&self.properties).await?.check().await
    }

    async fn schema(&self, id: u32) -> Result<Arc<Schema>, String> {
        if let Some(known) = self.cache().get(id, Instant::now) {
            return known;
        }
        let mut client = self.client.lock().await;
        // Whoever had the turn before may have settled it.
        if let Some(known) = self.cache().get(id, Instant::now) {
            return known;
        }
        let began = Instant::now();
        match self.look_up(&mut client, id).await {
            Ok((schema, size)) => Ok(self.cache().keep(id, Arc::new(schema), size)),
            Err(Failure::Schema(why)) => Err(self.cache().miss(id, why, began, Instant::now())),
            Err(Failure::Registry(why)) => {
                // The next client reads the files again, in which a secret may have been renewed.
                *client = None;
                Err(self.cache().outage(format!("the Schema Registry {why}"), Instant::now()))
            }
        }
    }

    async fn look_up(
        &self,
        slot: &mut Option<Client>,
        id: u32,
    ) -> Result<(Schema, usize), Failure> {
        let client = match slot {
            Some(client) => client,
            None => {
                let unusable = |why| Failure::Registry(format!("cannot be asked: {why}"));
                slot.insert(Client::new(&self.properties).await.map_err(unusable)?)
            }
        };
        let sources = client.schema(id).await?;
        let size = sources.size();
        let schema = spawn_blocking(move || Schema::compile(&sources)).await;
        let schema = schema.unwrap_or_else(|_| Err("its parser failed".into()));
        let unusable = |why| Failure::Schema(format!("schema {id} cannot be used: {}", short(why)));
        Ok((schema.map_err(unusable)?, size))
    }

    fn cache(&self) -> MutexGuard<'_, Cache<Arc<Schema>>> {
        self.cache.lock()
    }
}

impl Schema {
    fn compile(sources: &Sources) -> Result<Self, String> {
        match sources.kind.as_str() {
            "AVRO" => Avro::compile(sources).map(Self::Avro),
            "PROTOBUF" => proto_files::compile(sources).map(Self::Protobuf),
            "JSON" => Ok(Self::Json),
            other => Err(format!("its type is {other}; Weir has AVRO, PROTOBUF and JSON")),
        }
    }

    fn decode(&self, id: u32, data: &[u8]) -> Result<Decoded, String> {
        let (format, json) = match self {
            Self::Avro(avro) => ("Avro", avro.decode(data)),
            Self::Protobuf(protobuf) => ("Protobuf", protobuf.decode(data)),
            Self::Json => {
                let json = serde_json::from_slice::<&RawValue>(data).map_err(|e| e.to_string());
                ("JSON", json.map(|json| json.get().to_owned()))
            }
        };
        match json {
            Ok(json) => Ok(Decoded { json, schema: format!("{format}, schema {id}") }),
            Err(why) => {
                Err(format!("it does not decode as {format} by schema {id}: {}", short(why)))
            }
        }
    }
}

/// A library's complaint may quote a whole schema or value.
fn short(mut reason: String) -> String {
    if reason.len() > LONGEST_REASON {
        reason.truncate(reason.floor_char_boundary(LONGEST_REASON));
        reason.push('…');
    }
    reason
}
