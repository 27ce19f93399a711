//! Where a command is aimed: straight at Kafka, or through a hosted console.

use std::{env, path::PathBuf, sync::Arc};

use tokio::sync::watch;
use weir_shared::{
    access::Patterns,
    api::{Problem, ProblemCode},
    ids::Actor,
    input::Invalid,
    ops::Policy,
};

use super::{client::Client, read_file};
use crate::{
    backups::Backups,
    cluster::Cluster,
    config::{Config, Live},
    engine::Engine,
    error::Result,
    kafka::ConnectionSettings,
    registry,
    store::Store,
};

const WITHOUT_CONSOLE: &str = "Store and policy, which a --console has of its own";

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Target {
    /// Kafka's brokers
    #[arg(long, global = true, value_name = "HOST:PORT,…")]
    pub bootstrap_server: Option<String>,
    /// A client.properties file, for TLS and SASL
    #[arg(long, global = true, value_name = "FILE", alias = "admin.config")]
    command_config: Option<PathBuf>,
    /// A Schema Registry, to decode records [default: the file's schema.registry.url]
    #[arg(long, global = true, value_name = "URL")]
    schema_registry: Option<String>,
    /// Go through this hosted console instead, with the token in WEIR_TOKEN
    #[arg(long, global = true, value_name = "URL")]
    pub console: Option<reqwest::Url>,
    /// The cluster's name on that console [default: its only one]
    #[arg(long, global = true, value_name = "NAME")]
    pub cluster: Option<String>,
    /// Where plans, runs, backups and the audit trail are kept [default: your state directory]
    #[arg(long, global = true, value_name = "DIR", env = "WEIR_DATA_DIR")]
    #[arg(help_heading = WITHOUT_CONSOLE)]
    data_dir: Option<PathBuf>,
    /// Topics whose records are never deleted [default: Schema Registry's and Connect's]
    #[arg(long, global = true, value_name = "PATTERN,…", value_delimiter = ',')]
    #[arg(help_heading = WITHOUT_CONSOLE)]
    protected_topics: Option<Vec<String>>,
    /// Topics that another tool, such as Strimzi or Terraform, manages
    #[arg(long, global = true, value_name = "PATTERN,…", value_delimiter = ',')]
    #[arg(help_heading = WITHOUT_CONSOLE)]
    managed_topics: Vec<String>,
}

impl Target {
    pub async fn client(&self) -> Result<Client> {
        let Some(console) = &self.console else {
            return Ok(Client::in_process(
                self.engine(watch::channel(Arc::default()).1, false).await?,
                local_user(),
            ));
        };
        self.refuse_cluster_flags("does not go with --console, which has its own")?;
        Client::over_http(console, token(), self.cluster.as_deref()).await
    }

    pub async fn engine(&self, live: Live, read_only: bool) -> Result<Arc<Engine>> {
        let config = live.borrow().clone();
        let (clusters, backups) = (self.clusters(&config, read_only)?, self.backups(&config));
        Ok(Engine::new(clusters, self.store(&config).await?, backups, live))
    }

    pub fn backups(&self, config: &Config) -> Backups {
        Backups::new(config, self.data_dir(config))
    }

    /// Those of the configuration or, where it has none, the one that the flags may name.
    pub fn clusters(&self, config: &Config, read_only: bool) -> Result<Vec<Cluster>, Invalid> {
        if self.cluster.as_ref().is_some_and(|name| name != "default") {
            return Err(Invalid::new("--cluster", "names a cluster of a --console"));
        }
        let configured = config.clusters(read_only)?;
        if !configured.is_empty() {
            self.refuse_cluster_flags("does not go with a configuration that has clusters")?;
            return Ok(configured);
        }
        let bootstrap = self.bootstrap_server.as_deref();
        let connect = |file: Option<&str>| {
            let registry = self.schema_registry.clone().map(|url| (registry::URL_KEY.into(), url));
            ConnectionSettings::with_overrides(bootstrap, file, registry)
        };
        let connection = match &self.command_config {
            Some(path) => Some(read_file(path, |text| connect(Some(text)))?),
            None => bootstrap.map(|_| connect(None)).transpose()?,
        };
        let trimmed = |patterns: &Vec<String>| {
            Patterns::from(patterns.iter().map(|one| one.trim().into()).collect::<Vec<_>>())
        };
        let policy =
            Policy::new(self.protected_topics.as_ref().map(trimmed), trimmed(&self.managed_topics));
        Ok(connection
            .map(|to| Cluster::new("default".into(), to, read_only, policy))
            .into_iter()
            .collect())
    }

    pub async fn store(&self, config: &Config) -> Result<Store> {
        let store = match &config.store.url {
            Some(url) => Store::connect(url, config.store.lease()).await,
            None => Store::open(&self.data_dir(config)?).await,
        };
        Ok(store.map_err(|error| Problem::new(ProblemCode::Internal, format!("{error:#}")))?)
    }

    pub fn data_dir(&self, config: &Config) -> Result<PathBuf, Invalid> {
        let configured = || Some(config.store.data_dir.as_ref()?.to_path_buf());
        let default = || Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("weir"));
        let dir = self.data_dir.clone().or_else(configured).or_else(default);
        dir.ok_or_else(|| Invalid::new("--data-dir", "is needed, since you have no home directory"))
    }

    fn refuse_cluster_flags(&self, cause: &str) -> Result<(), Invalid> {
        let flags = [
            ("--bootstrap-server", self.bootstrap_server.is_some()),
            ("--command-config", self.command_config.is_some()),
            ("--schema-registry", self.schema_registry.is_some()),
            ("--protected-topics", self.protected_topics.is_some()),
            ("--managed-topics", !self.managed_topics.is_empty()),
        ];
        let given = flags.iter().find(|(_, given)| *given);
        given.map_or(Ok(()), |(flag, _)| Err(Invalid::new(flag, cause)))
    }
}

pub fn token() -> Option<String> {
    env::var("WEIR_TOKEN")
        .ok()
        .map(|token| token.trim().to_owned())
        .filter(|token| !token.is_empty())
}

pub fn local_user() -> Actor {
    whoami::username().unwrap_or_else(|_| "unknown".into()).into()
}

pub fn no_cluster() -> Invalid {
    Invalid::new("--bootstrap-server", "is needed: give a broker's HOST:PORT")
}
