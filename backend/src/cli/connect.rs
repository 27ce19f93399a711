//! Where a command is aimed: straight at Kafka, or through a hosted console.

use std::{env, path::PathBuf, sync::Arc};

use weir_shared::{
    api::{Problem, ProblemCode},
    ids::Actor,
    input::Invalid,
    ops::Policy,
};

use super::{client::Client, read_file};
use crate::{
    cluster::Cluster, engine::Engine, error::Result, kafka::ConnectionSettings, store::Store,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Target {
    /// Kafka's brokers
    #[arg(long, global = true, value_name = "HOST:PORT,…")]
    pub bootstrap_server: Option<String>,
    /// A client.properties file
    #[arg(long, global = true, value_name = "FILE", alias = "admin.config")]
    command_config: Option<PathBuf>,
    /// Go through this hosted console instead, with the token in WEIR_TOKEN
    #[arg(long, global = true, value_name = "URL")]
    pub console: Option<reqwest::Url>,
    /// The cluster's name on that console [default: its only one]
    #[arg(long, global = true, value_name = "NAME")]
    cluster: Option<String>,
    /// Where plans, runs and the audit trail are kept [default: your state directory]
    #[arg(long, global = true, value_name = "DIR", env = "WEIR_DATA_DIR")]
    data_dir: Option<PathBuf>,
    /// Topics whose records are never deleted [default: Schema Registry's and Connect's]
    #[arg(long, global = true, value_name = "PATTERN,…", value_delimiter = ',')]
    protected_topics: Option<Vec<String>>,
    /// Topics that another tool, such as Strimzi or Terraform, manages
    #[arg(long, global = true, value_name = "PATTERN,…", value_delimiter = ',')]
    managed_topics: Vec<String>,
}

impl Target {
    pub async fn client(&self) -> Result<Client> {
        let Some(console) = &self.console else {
            return Ok(Client::in_process(self.engine(false).await?, local_user()));
        };
        let local_flags = [
            ("--bootstrap-server", self.bootstrap_server.is_some()),
            ("--command-config", self.command_config.is_some()),
            ("--protected-topics", self.protected_topics.is_some()),
            ("--managed-topics", !self.managed_topics.is_empty()),
        ];
        if let Some((flag, _)) = local_flags.iter().find(|(_, given)| *given) {
            return Err(Invalid::new(flag, "does not go with --console, which has its own").into());
        }
        Client::over_http(console, token(), self.cluster.as_deref()).await
    }

    /// An engine for the cluster that the flags name, if they name one.
    pub async fn engine(&self, read_only: bool) -> Result<Arc<Engine>> {
        if self.cluster.as_ref().is_some_and(|name| name != "default") {
            return Err(Invalid::new("--cluster", "names a cluster of a --console").into());
        }
        let bootstrap = self.bootstrap_server.as_deref();
        let connection = match &self.command_config {
            Some(path) => {
                Some(read_file(path, |text| ConnectionSettings::new(bootstrap, Some(text)))?)
            }
            None => bootstrap.map(|_| ConnectionSettings::new(bootstrap, None)).transpose()?,
        };
        let trimmed =
            |patterns: &Vec<String>| patterns.iter().map(|one| one.trim().into()).collect();
        let protected = self.protected_topics.as_ref().map_or(Policy::default().protected, trimmed);
        let policy = Policy { protected, managed: trimmed(&self.managed_topics) };
        let cluster = connection.map(|to| Cluster::new("default".into(), to, read_only, policy));
        let store = Store::open(&self.data_dir()?).await;
        let store =
            store.map_err(|error| Problem::new(ProblemCode::Internal, format!("{error:#}")))?;
        Ok(Engine::new(cluster.into_iter().collect(), store))
    }

    fn data_dir(&self) -> Result<PathBuf, Invalid> {
        let default = || Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("weir"));
        let dir = self.data_dir.clone().or_else(default);
        dir.ok_or_else(|| Invalid::new("--data-dir", "is needed, since you have no home directory"))
    }
}

pub fn token() -> Option<String> {
    env::var("WEIR_TOKEN")
        .ok()
        .map(|token| token.trim().to_owned())
        .filter(|token| !token.is_empty())
}

pub fn local_user() -> Actor {
    whoami::fallible::username().unwrap_or_else(|_| "unknown".into()).into()
}

pub fn no_cluster() -> Invalid {
    Invalid::new("--bootstrap-server", "is needed: give a broker's HOST:PORT")
}
