//! Whether a store would open, found out without creating or migrating it: `weir check` may be a
//! newer Weir than the one that runs, and may run as another user.

use std::{
    fs::{self, OpenOptions},
    path::Path,
};

use anyhow::{Context, Result, anyhow, ensure};
use secrecy::{ExposeSecret, SecretString};
use sqlx::{AnyConnection, Connection};

use super::{MIGRATIONS, Store, new_id, postgres, sqlite};

impl Store {
    /// Gives a line about the SQLite store in `dir`.
    pub async fn inspect_dir(dir: &Path) -> Result<String> {
        let place = format!("SQLite in {}", dir.display());
        let state = inspect_dir(dir).await.map_err(|error| anyhow!("{place}: {error}"))?;
        Ok(format!("{place} {state}"))
    }

    /// Gives a line about the store in PostgreSQL, with no part of its URL.
    pub async fn inspect_url(url: &SecretString) -> Result<String> {
        let state = inspect_url(url.expose_secret()).await;
        Ok(format!("PostgreSQL {}", state.map_err(|error| anyhow!("PostgreSQL: {error}"))?))
    }
}

async fn inspect_dir(dir: &Path) -> Result<&'static str> {
    let dir = std::path::absolute(dir)?;
    let nearest = dir.ancestors().find(|one| one.exists()).context("no part of it exists")?;
    // Only a write tells of a read-only mount, a full disk or an access list.
    let trial = nearest.join(format!(".weir-check-{}", new_id()));
    let written = fs::write(&trial, "weir");
    let _ = fs::remove_file(&trial);
    written.map_err(|error| anyhow!("cannot write in {}: {error}", nearest.display()))?;
    let file = dir.join(sqlite::FILE);
    if !file.exists() {
        return state(0);
    }
    let opened = OpenOptions::new().write(true).open(&file).map(drop);
    opened.map_err(|error| anyhow!("cannot write to {}: {error}", sqlite::FILE))?;
    let connection = AnyConnection::connect(&sqlite::url(&file)).await?;
    state(
        version(connection, "SELECT COUNT(*) FROM sqlite_master WHERE name = '_sqlx_migrations'")
            .await?,
    )
}

async fn inspect_url(url: &str) -> Result<&'static str> {
    let (_, mut connection) = postgres::first_connection(url).await?;
    let may_create = "SELECT COUNT(*) WHERE has_schema_privilege(current_schema(), 'CREATE')";
    let may_create: i64 = sqlx::query_scalar(may_create).fetch_one(&mut connection).await?;
    ensure!(may_create == 1, "its user may not create tables in the schema");
    let read_only: String =
        sqlx::query_scalar("SHOW transaction_read_only").fetch_one(&mut connection).await?;
    ensure!(read_only == "off", "it is read-only, as a standby is");
    state(version(connection, "SELECT COUNT(to_regclass('_sqlx_migrations'))").await?)
}

/// How many migrations have been applied.
async fn version(mut connection: AnyConnection, has_table: &'static str) -> Result<usize> {
    let mut count: i64 = sqlx::query_scalar(has_table).fetch_one(&mut connection).await?;
    if count > 0 {
        let applied = sqlx::query_scalar("SELECT COUNT(*) FROM _sqlx_migrations");
        count = applied.fetch_one(&mut connection).await?;
    }
    connection.close().await?;
    Ok(count.try_into()?)
}

fn state(version: usize) -> Result<&'static str> {
    ensure!(version <= MIGRATIONS.len(), "a newer Weir wrote it; upgrade this one");
    Ok(match version {
        0 => "can be written, and is set up at the first start",
        _ if version < MIGRATIONS.len() => "can be written, and is upgraded at the next start",
        _ => "can be written, and is up to date",
    })
}
