//! `weir serve`.

use std::{io, net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use tokio::{
    net::{TcpListener, lookup_host},
    sync::watch,
};
use weir_shared::{
    api::{Problem, ProblemCode},
    input::Invalid,
};

use super::{
    Exit,
    connect::{self, Target},
    output::{Format, Output},
    signals::StopSignals,
};
use crate::{
    audit::Relay,
    auth::{Admission, link::Token},
    config::{self, Config, LogFormat},
    engine::Engine,
    error::Result,
    http::{self, Site, listen::Server},
    snapshot,
};

#[derive(clap::Args)]
pub struct Args {
    /// A weir.toml. Flags take the place of its keys
    #[arg(long, value_name = "FILE", env = "WEIR_CONFIG")]
    config: Option<PathBuf>,
    /// The address to listen on [default: 127.0.0.1:8080]
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,
    /// The path under which a proxy publishes the console
    #[arg(long, value_name = "/PATH", value_parser = config::base_path)]
    base_path: Option<String>,
    /// A name that the console answers to, besides localhost and IP addresses; repeat it for more
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Show and plan, but change nothing
    #[arg(long)]
    read_only: bool,
    /// Ask for no token, so that everyone on this machine can use the console. Loopback only
    #[arg(long, conflicts_with = "allow_host")]
    no_auth: bool,
}

impl Args {
    pub async fn run(self, target: &Target) -> Result<Exit> {
        if target.console.is_some() {
            return Err(Invalid::new("--console", "does not go with serve").into());
        }
        let config =
            Arc::new(self.config.as_deref().map(Config::load).transpose()?.unwrap_or_default());
        let tls = config.server.tls.as_ref().map(http::tls::follow).transpose()?;
        let listen = self.listen.as_deref().or(config.server.listen.as_deref());
        let listen = listen.unwrap_or("127.0.0.1:8080");
        let listener = self.bind(listen).await?;
        let address = listener.local_addr().map_err(|error| cannot_listen(listen, &error))?;
        let (update, live) = watch::channel(config.clone());
        let engine = target.engine(live, self.read_only).await?;
        if engine.clusters.is_empty() {
            return Err(connect::no_cluster().into());
        }
        let mut signals = StopSignals::listen()?;
        let log = tracing_subscriber::fmt().with_writer(io::stderr);
        match config.server.log_format {
            LogFormat::Text => log.init(),
            LogFormat::Json => log.json().flatten_event(true).init(),
        }
        let relay = Relay::start(&engine, &config).await?;
        if let Some(path) = self.config.clone().filter(|_| config.sign_in.is_some()) {
            tokio::spawn(config::keep_current(path, update, engine.clone()));
        }
        tokio::spawn(engine.clone().hear_replicas());
        for cluster in &engine.clusters {
            engine
                .spawn_apart(Duration::ZERO, snapshot::keep_fresh(engine.clone(), cluster.clone()));
            tokio::spawn(engine.clone().attend_to(cluster.clone()));
            tokio::spawn(engine.clone().tend_backups(cluster.clone()));
        }

        let public = config.server.public_url.as_ref();
        let base_path =
            self.base_path.clone().or(public.map(|url| url.base_path.clone())).unwrap_or_default();
        let local = || local_home(tls.is_some(), address, &base_path);
        let home = public.map_or_else(local, |url| url.link("/"));
        if !address.ip().is_loopback() && tls.is_none() && !home.starts_with("https:") {
            tracing::warn!(
                "Passwords and tokens cross the network in clear. Set server.tls, or an https \
                 public_url behind a proxy"
            );
        }
        let (admission, link) = self.admission(&config, address, home)?;
        let site = Site { base_path, allowed_hosts: self.allow_host, admission };
        let server = Server::start(listener, tls, http::console(engine.clone(), site));
        Output::new(Format::Text).say(format!("Weir is at {link}"));

        signals.next().await;
        tracing::info!(
            "stopping once every run has ended; a second signal leaves them to recovery"
        );
        tokio::select! {
            () = wind_down(server, &engine, relay) => Ok(Exit::Done),
            () = signals.next() => Ok(Exit::Incomplete),
        }
    }

    async fn bind(&self, listen: &str) -> Result<TcpListener> {
        let address = lookup_host(listen).await.ok().and_then(|mut all| all.next());
        let address = address.ok_or_else(|| Invalid::new("--listen", "is not a HOST:PORT"))?;
        if self.no_auth && !address.ip().is_loopback() {
            return Err(Invalid::new("--no-auth", "works only with --listen on loopback").into());
        }
        Ok(TcpListener::bind(address).await.map_err(|error| cannot_listen(listen, &error))?)
    }

    /// Who gets in, and the link to print. A token from the environment stays out of the log.
    fn admission(
        &self,
        config: &Config,
        address: SocketAddr,
        home: String,
    ) -> Result<(Admission, String)> {
        if let Some(public) = &config.server.public_url {
            if self.no_auth {
                return Err(Invalid::new("--no-auth", "does not go with public_url").into());
            }
            if self.base_path.as_ref().is_some_and(|path| *path != public.base_path) {
                return Err(Invalid::new("--base-path", "differs from public_url's path").into());
            }
        }
        match (&config.sign_in, self.no_auth) {
            (Some(_), true) => {
                return Err(Invalid::new("--no-auth", "does not go with [sign_in]").into());
            }
            (Some(_), false) => return Ok((Admission::SignIn, home)),
            (None, true) => return Ok((Admission::Open, home)),
            (None, false) => {}
        }
        let given = connect::token();
        if given.as_ref().is_some_and(|token| token.chars().count() < 16) {
            return Err(Invalid::new("WEIR_TOKEN", "needs at least 16 characters").into());
        }
        let secret = given.clone().unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string());
        let shown = if given.is_some() { "$WEIR_TOKEN" } else { &secret };
        let holder = format!("{} (console)", connect::local_user()).into();
        let token = Token::new(&secret, address.port(), holder);
        Ok((Admission::Link(token), format!("{home}?token={shown}")))
    }
}

async fn wind_down(mut server: Server, engine: &Engine, relay: Relay) {
    server.close();
    engine.stopping.cancel();
    // The last requests may begin runs, and may be waiting for them to end.
    server.drain().await;
    engine.stop().await;
    server.drain().await;
    relay.finish().await;
}

fn cannot_listen(listen: &str, error: &io::Error) -> Problem {
    let message = format!("Cannot listen on {listen}: {error}. Choose another --listen.");
    Problem::new(ProblemCode::Internal, message)
}

fn local_home(has_tls: bool, address: SocketAddr, base_path: &str) -> String {
    let scheme = if has_tls { "https" } else { "http" };
    match address.ip().is_unspecified() {
        true => format!("{scheme}://localhost:{}{base_path}/", address.port()),
        false => format!("{scheme}://{address}{base_path}/"),
    }
}
