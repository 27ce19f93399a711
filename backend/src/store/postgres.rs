//! Opening a store in PostgreSQL, which several replicas share.

use std::{net::IpAddr, time::Duration};

use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;
use reqwest::Url;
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
    let mut options: AnyConnectOptions = url.trim().parse().ok().context(FORM)?;
    let url = &mut options.database_url;
    ensure!(["postgres", "postgresql"].contains(&url.scheme()), FORM);
    ensure!(!url.cannot_be_a_base() && !url.path().contains('@') && url.fragment().is_none(), FORM);
    let is_known = url.query_pairs().all(|(key, _)| PARAMETERS.contains(&&*key));
    ensure!(is_known, "its URL takes only the parameters {}", PARAMETERS.join(", "));
    // The driver's own default would give the password to whoever answers, and in clear if asked.
    if !is_on_this_machine(url) && url.query_pairs().all(|(key, _)| key != "sslmode") {
        url.query_pairs_mut().append_pair("sslmode", "verify-full");
    }
    Ok(options)
}

/// By loopback, or by a socket's path.
fn is_on_this_machine(url: &Url) -> bool {
    let named = url.query_pairs().filter(|(key, _)| key.starts_with("host")).map(|(_, host)| host);
    let main = url.host_str().map(|host| percent_decode_str(host).decode_utf8_lossy());
    named.chain(main).all(|host| {
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        host == "localhost" || host.starts_with('/') || address.is_ok_and(|one| one.is_loopback())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_database_elsewhere_must_prove_its_name_unless_told_otherwise() {
        for (place, mode) in [
            ("db.example.com/weir", Some("verify-full")),
            ("localhost/weir?hostaddr=192.0.2.1", Some("verify-full")),
            ("db.example.com/weir?sslmode=disable", Some("disable")),
            ("127.0.0.1:5432/weir", None),
            ("[::1]/weir", None),
            ("%2Frun%2Fpostgresql/weir", None),
        ] {
            let url = parse(&format!("postgres://weir@{place}")).unwrap().database_url;
            let given = url.query_pairs().find(|(key, _)| key == "sslmode");
            assert_eq!(given.as_ref().map(|(_, mode)| &**mode), mode, "{place}");
        }
    }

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
