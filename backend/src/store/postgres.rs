//! Opening a store in PostgreSQL, which several replicas share.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use secrecy::{ExposeSecret, SecretString};
use sqlx::{
    AnyConnection, ConnectOptions, Executor,
    any::{AnyConnectOptions, AnyPoolOptions, install_default_drivers},
};
use tokio::time::timeout;

use super::{Dialect, Owner, Store, lease::Keeper, migrate};

/// A replica that freezes inside a transaction must not keep its rows from the others.
const BEGIN: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL synchronous_commit = on;
    SET LOCAL idle_in_transaction_session_timeout = '5s';
    SET LOCAL lock_timeout = '10s'";

const DIALECT: Dialect = Dialect { durable: BEGIN, preparatory: BEGIN };

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// The driver would pass over any other, and log it with its value.
const PARAMETERS: [&str; 12] = [
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];

impl Store {
    /// Opens the store in a PostgreSQL database, creating or migrating its tables as needed.
    pub async fn connect(url: &SecretString, lease: Duration) -> Result<Self> {
        let store = Self::connect_to(url.expose_secret(), lease).await;
        // The driver's errors repeat their causes, so only the outermost is kept.
        store.map_err(|error| anyhow::anyhow!("cannot open the store in PostgreSQL: {error}"))
    }

    async fn connect_to(url: &str, lease: Duration) -> Result<Self> {
        let (options, mut first) = first_connection(url).await?;
        migrate(&mut first).await?;
        let owner = Owner::Leases(Keeper::start(first, options.clone(), lease).await?);
        let pool =
            AnyPoolOptions::new().acquire_timeout(CONNECT_TIMEOUT).connect_lazy_with(options);
        Ok(Self::new(pool, &DIALECT, owner))
    }
}

pub(super) async fn first_connection(url: &str) -> Result<(AnyConnectOptions, AnyConnection)> {
    let options = parse(url)?;
    install_default_drivers();
    // Not from the pool, which would retry and then report a time-out in place of the cause.
    let first = timeout(CONNECT_TIMEOUT, options.connect()).await;
    let mut first = first.context("it does not answer")??;
    first.execute("SET client_min_messages = warning").await?;
    let encoding: String = sqlx::query_scalar("SHOW server_encoding").fetch_one(&mut first).await?;
    ensure!(encoding == "UTF8", "the database's encoding is {encoding}, and must be UTF8");
    Ok((options, first))
}

/// No error repeats any of `url`: a password that is not escaped can end up in any part of it.
fn parse(url: &str) -> Result<AnyConnectOptions> {
    const FORM: &str = "its URL must be postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any of \
                        / ? # @ % in the password percent-encoded";
    let options: AnyConnectOptions = url.trim().parse().ok().context(FORM)?;
    let url = &options.database_url;
    ensure!(["postgres", "postgresql"].contains(&url.scheme()), FORM);
    ensure!(!url.cannot_be_a_base() && !url.path().contains('@') && url.fragment().is_none(), FORM);
    let is_known = url.query_pairs().all(|(key, _)| PARAMETERS.contains(&&*key));
    ensure!(is_known, "its URL takes only the parameters {}", PARAMETERS.join(", "));
    Ok(options)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_faulty_url_is_refused_without_being_repeated() {
        assert!(parse(" postgresql://weir:hunter%2F2@db:5432/weir?sslmode=verify-full\n").is_ok());
        for url in [
            "hunter2",
            "mysql://weir:hunter2@db/weir",
            "postgres:weir:hunter2",
            "postgres://weir:hunter/2@db/weir",
            "postgres://weir:12/hunter@db/weir",
            "postgres://weir:12?hunter@db/weir",
            "postgres://weir:12#hunter@db/weir",
            "postgres://weir@db/weir?passwd=hunter2",
        ] {
            let error = format!("{:#}", parse(url).unwrap_err());
            assert!(error.contains("its URL") && !error.contains("hunter"), "{url}: {error}");
        }
    }
}
