//! `weir.toml`. Whatever is unknown, missing or contradictory in it stops the start and is named.

mod audit;
mod backups;
mod cluster;
mod history;
mod reload;
mod role;
mod sign_in;
mod value;

use std::{path::Path, time::Duration};

use itertools::Itertools;
use serde::Deserialize;
use weir_shared::{files, input::Invalid};

pub use self::{
    audit::{Audit, WebhookUrl},
    backups::{Backups, S3},
    history::History,
    reload::{Live, keep_current},
    sign_in::{Oidc, Proxy, SignIn, User},
    value::{FilePath, PublicUrl, Secret, base_path},
};
use self::{cluster::ClusterEntry, reload::Outline, role::Roles, sign_in::Networks};
use crate::{cluster::Cluster, text_file};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub server: Server,
    pub store: Store,
    #[serde(rename = "cluster")]
    clusters: Vec<ClusterEntry>,
    /// Absent, the console admits whoever holds the token that it prints.
    pub sign_in: Option<SignIn>,
    pub roles: Roles,
    pub audit: Audit,
    pub history: History,
    pub backups: Backups,
    #[serde(skip)]
    outline: Outline,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    pub listen: Option<String>,
    /// The address that people use. It gives the base path, the allowed host, and links.
    pub public_url: Option<PublicUrl>,
    pub tls: Option<Tls>,
    /// Those whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Networks,
    pub log_format: LogFormat,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tls {
    pub certificate: FilePath,
    pub key: FilePath,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Store {
    pub data_dir: Option<FilePath>,
    /// PostgreSQL's, in place of SQLite in `data_dir`.
    pub url: Option<Secret>,
    lease_seconds: Option<u64>,
}

impl Store {
    /// How long a replica keeps its runs without reaching PostgreSQL.
    pub fn lease(&self) -> Duration {
        Duration::from_secs(self.lease_seconds.unwrap_or(30))
    }
}

impl Config {
    pub fn load(path: &Path) -> Result<Self, Invalid> {
        let dir = path.parent().unwrap_or(path);
        text_file::read(path, |text| value::relative_to(dir, || Self::parse(text)))
    }

    fn parse(text: &str) -> Result<Self, Invalid> {
        // The library's own report quotes the line, which may hold a secret.
        let config: Self = toml::from_str(text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = before.filter(|byte| *byte == b'\n').count() + 1;
            let hint = files::slip(text.lines().nth(line - 1).unwrap_or_default());
            Invalid::new(format!("line {line}"), value::unquoted(error.message()) + hint)
        })?;
        config.check()?;
        let outline = Outline::of(text.parse().unwrap_or_default(), config.sign_in.as_ref());
        Ok(Self { outline, ..config })
    }

    fn check(&self) -> Result<(), Invalid> {
        let names = self.clusters.iter().map(|cluster| &cluster.name).collect_vec();
        if let Some(twice) = names.iter().duplicates().next() {
            return Err(Invalid::new(format!("cluster {twice}"), "is there twice"));
        }
        if self.store.url.is_some() && self.store.data_dir.is_some() {
            return Err(Invalid::new("store", "takes either url or data_dir, not both"));
        }
        match self.store.lease_seconds {
            Some(_) if self.store.url.is_none() => {
                return Err(Invalid::new("store.lease_seconds", "goes only with store.url"));
            }
            None | Some(3..=3600) => {}
            Some(_) => return Err(Invalid::new("store.lease_seconds", "must be from 3 to 3600")),
        }
        self.backups.check()?;
        self.history.check()?;
        self.roles.check(&names)?;
        let approving = self.clusters.iter().find(|cluster| cluster.asks_for_approval());
        match (&self.sign_in, approving) {
            (Some(_), _) if self.roles.is_empty() => Err(Invalid::new(
                "roles",
                "there are none, so nobody who signs in could see anything",
            )),
            (Some(sign_in), _) => sign_in.check(&self.server),
            (None, _) if !self.roles.is_empty() => Err(Invalid::new(
                "roles",
                "need [sign_in]: without it, the one token may do anything",
            )),
            (None, Some(cluster)) => Err(Invalid::new(
                format!("cluster {}", cluster.name),
                "approval needs [sign_in], to tell one person from another",
            )),
            (None, None) => Ok(()),
        }
    }

    /// `read_only` holds for all of them, whatever each says.
    pub fn clusters(&self, read_only: bool) -> Result<Vec<Cluster>, Invalid> {
        self.clusters.iter().map(|entry| entry.cluster(read_only)).collect()
    }
}
