//! `weir serve`.

use std::{io, net::SocketAddr};

use axum::serve::ListenerExt;
use tokio::net::{TcpListener, lookup_host};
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
    error::Result,
    http::{self, Site, Token},
    snapshot,
};

#[derive(clap::Args)]
pub struct Args {
    /// The address to listen on
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8080")]
    listen: String,
    /// The path under which a proxy publishes the console
    #[arg(long, value_name = "/PATH", default_value = "/", value_parser = base_path)]
    base_path: String,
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
        let listener = self.bind().await?;
        let address = listener.local_addr().map_err(|error| self.cannot_listen(&error))?;
        let engine = target.engine(self.read_only).await?;
        if engine.clusters.is_empty() {
            return Err(connect::no_cluster().into());
        }
        let mut signals = StopSignals::listen()?;
        tracing_subscriber::fmt().with_writer(io::stderr).init();
        for cluster in &engine.clusters {
            tokio::spawn(snapshot::keep_fresh(engine.clone(), cluster.clone()));
            tokio::spawn(engine.clone().attend_to(cluster.clone()));
        }

        let (token, link) = self.admission(address);
        let site = Site { base_path: self.base_path, allowed_hosts: self.allow_host, token };
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let server = axum::serve(listener, http::console(engine.clone(), site));
        tokio::spawn(
            server.with_graceful_shutdown(engine.stopping.clone().cancelled_owned()).into_future(),
        );
        Output::new(Format::Text).say(format!("Weir is at {link}"));

        signals.next().await;
        tracing::info!(
            "stopping once every run has ended; a second signal leaves them to recovery"
        );
        tokio::select! {
            () = engine.stop() => Ok(Exit::Done),
            () = signals.next() => Ok(Exit::Incomplete),
        }
    }

    async fn bind(&self) -> Result<TcpListener> {
        let address = lookup_host(&self.listen).await.ok().and_then(|mut all| all.next());
        let address = address.ok_or_else(|| Invalid::new("--listen", "is not a HOST:PORT"))?;
        if self.no_auth && !address.ip().is_loopback() {
            return Err(Invalid::new("--no-auth", "works only with --listen on loopback").into());
        }
        Ok(TcpListener::bind(address).await.map_err(|error| self.cannot_listen(&error))?)
    }

    fn cannot_listen(&self, error: &io::Error) -> Problem {
        let message =
            format!("Cannot listen on {}: {error}. Choose another --listen.", self.listen);
        Problem::new(ProblemCode::Internal, message)
    }

    /// The token, and the link to print. A token from the environment stays out of the log.
    fn admission(&self, address: SocketAddr) -> (Option<Token>, String) {
        let host = match address.ip().is_unspecified() {
            true => format!("localhost:{}", address.port()),
            false => address.to_string(),
        };
        let home = format!("http://{host}{}/", self.base_path);
        if self.no_auth {
            return (None, home);
        }
        let given = connect::token();
        let secret = given.clone().unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string());
        let shown = if given.is_some() { "$WEIR_TOKEN" } else { &secret };
        let holder = format!("{} (console)", connect::local_user()).into();
        (Some(Token::new(&secret, address.port(), holder)), format!("{home}?token={shown}"))
    }
}

/// With a leading slash and none at the end; empty for the root.
fn base_path(text: &str) -> Result<String, &'static str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.~".contains(c);
    let segments: Vec<_> = text.split('/').filter(|segment| !segment.is_empty()).collect();
    if !segments.iter().all(|segment| segment.chars().all(is_plain) && !segment.starts_with('.')) {
        return Err("use letters, digits and - _ . ~ between the slashes");
    }
    Ok(segments.iter().flat_map(|segment| ["/", segment]).collect())
}
