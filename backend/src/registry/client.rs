//! The requests to a registry. No failure repeats an answer, which could echo a secret.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::{
    FutureExt, StreamExt, TryStreamExt,
    future::try_join_all,
    stream::{self, FuturesUnordered},
};
use itertools::Itertools;
use reqwest::{StatusCode, Url, header::ACCEPT};
use serde::Deserialize;
use tokio::{task::spawn_blocking, time::timeout};

use super::settings::Settings;
use crate::kafka::{Https, Properties};

const REQUEST_LIMIT: Duration = Duration::from_secs(3);
/// For a schema with all that it refers to, as are the next two.
const TIME_LIMIT: Duration = Duration::from_secs(10);
const MOST_REFERENCES: usize = 100;
const MOST_BYTES: usize = 4 << 20;
const AT_ONCE: usize = 8;
const FORMATS: &str = "application/vnd.schemaregistry.v1+json, application/json";
const CA_REMEDY: &str = "ca_file, or in schema.registry.ssl.truststore.location";

pub struct Client {
    http: reqwest::Client,
    settings: Settings,
}

pub enum Failure {
    /// It concerns one schema.
    Schema(String),
    /// Any other request would fare the same. The words follow "the Schema Registry".
    Registry(String),
}

/// A schema's text.
pub struct Sources {
    pub kind: String,
    pub text: String,
    /// Names and texts, each after those that it refers to.
    pub references: Vec<(String, String)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    schema: String,
    /// Left out for Avro.
    schema_type: Option<String>,
    references: Option<Vec<Reference>>,
}

#[derive(Clone, Deserialize)]
struct Reference {
    name: String,
    subject: String,
    version: i32,
}

impl Client {
    pub async fn new(properties: &Arc<Properties>) -> Result<Self, String> {
        let properties = properties.clone();
        let settings = spawn_blocking(move || Settings::new(&properties)).await;
        let settings = settings.map_err(|e| e.to_string())?.map_err(|e| e.to_string())?;
        Ok(Self { http: settings.https.client().await?, settings })
    }

    pub async fn schema(&self, id: u32) -> Result<Sources, Failure> {
        let late = |_| Failure::Registry(format!("took over {TIME_LIMIT:?} to give schema {id}"));
        timeout(TIME_LIMIT, self.sources(id)).await.map_err(late)?
    }

    /// Asks each address for an id that no schema has, which needs no right to any subject.
    pub async fn check(&self) -> Result<String, String> {
        let check = async |url: &Url| {
            let name = format!("{}{}", url.origin().ascii_serialization(), url.path());
            let name = name.trim_end_matches('/').to_owned();
            let asked = self.get(url, &["schemas", "ids", &i32::MAX.to_string()]).await;
            let (status, body) = asked.map_err(|why| format!("{name} {why}"))?;
            let body: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
            match body["error_code"].is_number() && [403, 404].contains(&status.as_u16()) {
                true => Ok(name),
                false => Err(format!("{name} does not answer as a Schema Registry ({status})")),
            }
        };
        let names = try_join_all(self.settings.urls.iter().map(check)).await?;
        Ok(format!("answers at {}", names.join(", ")))
    }

    async fn sources(&self, id: u32) -> Result<Sources, Failure> {
        let what = format!("schema {id}");
        let root = self.entry(&what, &["schemas", "ids", &id.to_string()]).await?;
        let kind = root.schema_type.clone().unwrap_or_else(|| "AVRO".into());
        // JSON is shown without its schema.
        let mut wanted = if kind == "JSON" { vec![] } else { root.references().to_vec() };
        let (mut found, mut bytes) = (HashMap::new(), root.schema.len());
        let too_large = || {
            let limits = format!("{MOST_REFERENCES} references or {} MiB", MOST_BYTES >> 20);
            Failure::Schema(format!("{what} has over {limits}"))
        };
        while !wanted.is_empty() {
            let level = wanted.drain(..).filter(|one| !found.contains_key(&one.name));
            let level = level.unique_by(|one| one.name.clone()).collect_vec();
            if found.len() + level.len() > MOST_REFERENCES {
                return Err(too_large());
            }
            let requests = level.into_iter().map(|one| self.referred(id, one).boxed());
            let mut entries = stream::iter(requests.collect_vec()).buffered(AT_ONCE);
            while let Some((name, entry)) = entries.try_next().await? {
                bytes += entry.schema.len();
                if bytes > MOST_BYTES {
                    return Err(too_large());
                }
                wanted.extend_from_slice(entry.references());
                found.insert(name, entry);
            }
        }
        let mut references = Vec::new();
        root.put_in_order(&mut found, &mut references);
        Ok(Sources { kind, text: root.schema, references })
    }

    async fn referred(&self, id: u32, to: Reference) -> Result<(String, Entry), Failure> {
        let Reference { name, subject, version } = to;
        let what = format!("version {version} of {subject:.200} (which schema {id} refers to)");
        let entry =
            self.entry(&what, &["subjects", &subject, "versions", &version.to_string()]).await?;
        Ok((name, entry))
    }

    async fn entry(&self, what: &str, path: &[&str]) -> Result<Entry, Failure> {
        // All at once, so that an address that is silent costs nothing.
        let mut requests: FuturesUnordered<_> =
            self.settings.urls.iter().map(|url| self.get(url, path)).collect();
        let mut best = Err(String::new());
        // A node that lags or fails must not hide the schema that another has.
        while !matches!(best, Ok((StatusCode::OK, _)))
            && let Some(answer) = requests.next().await
        {
            if answer.is_ok() || best.is_err() {
                best = answer;
            }
        }
        let (status, body) = best.map_err(Failure::Registry)?;
        let why = match status {
            _ if body.len() > MOST_BYTES => {
                format!("gives over {} MiB for {what}", MOST_BYTES >> 20)
            }
            StatusCode::OK => match serde_json::from_slice(&body) {
                Ok(entry) => return Ok(entry),
                Err(_) => format!("gives something that is no schema for {what}"),
            },
            StatusCode::NOT_FOUND => format!("has no {what}"),
            _ => format!("does not give {what} ({status})"),
        };
        Err(Failure::Schema(format!("the Schema Registry {why}")))
    }

    async fn get(&self, base: &Url, path: &[&str]) -> Result<(StatusCode, Vec<u8>), String> {
        let mut url = base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        // Records outlive the soft deletion of what their schema refers to.
        url.set_query(path.starts_with(&["subjects"]).then_some("deleted=true"));
        let unreached = |error: reqwest::Error| match error.is_timeout() {
            true => format!("did not answer within {REQUEST_LIMIT:?}"),
            false => Https::unreached(error, CA_REMEDY),
        };
        let request = self.http.get(url).headers(self.settings.headers.clone());
        let request = request.header(ACCEPT, FORMATS).timeout(REQUEST_LIMIT);
        let mut response = request.send().await.map_err(unreached)?;
        let status = response.status();
        match status.as_u16() {
            401 => return Err(format!("wants other credentials than Weir has ({status})")),
            429 | 502..=504 => return Err(format!("is not available ({status})")),
            _ => {}
        }
        let mut body = Vec::new();
        while body.len() <= MOST_BYTES
            && let Some(chunk) = response.chunk().await.map_err(unreached)?
        {
            body.extend(chunk);
        }
        Ok((status, body))
    }
}

impl Entry {
    fn references(&self) -> &[Reference] {
        self.references.as_deref().unwrap_or_default()
    }

    fn put_in_order(&self, found: &mut HashMap<String, Self>, order: &mut Vec<(String, String)>) {
        for reference in self.references() {
            if let Some((name, entry)) = found.remove_entry(&reference.name) {
                entry.put_in_order(found, order);
                order.push((name, entry.schema));
            }
        }
    }
}

impl Sources {
    pub fn size(&self) -> usize {
        self.text.len() + self.references.iter().map(|(_, text)| text.len()).sum::<usize>()
    }
}
