//! Opening a store: a SQLite file in a directory, or a PostgreSQL database.

use std::{
    fs::{DirBuilder, File, OpenOptions},
    io,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use secrecy::{ExposeSecret, SecretString};
use sqlx::{
    AnyConnection, ConnectOptions, Connection, Executor, SqlSafeStr,
    any::{AnyConnectOptions, AnyPoolOptions, install_default_drivers},
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};

use super::{Dialect, MIGRATIONS, Owner, Store};

const SQLITE: Dialect = Dialect {
    durable: "PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
    preparatory: "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
};

const SQLITE_SETTINGS: &str = "
    PRAGMA busy_timeout = 10000;
    -- Plans and runs are large rows, and each page is a write of its own.
    PRAGMA page_size = 16384;
    PRAGMA wal_autocheckpoint = 256;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    -- On macOS a plain fsync stops at the drive's cache.
    PRAGMA fullfsync = on";

/// A replica that freezes inside a transaction must not keep its rows from the others.
const POSTGRES_BEGIN: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL synchronous_commit = on;
    SET LOCAL idle_in_transaction_session_timeout = '5s';
    SET LOCAL lock_timeout = '10s'";

const POSTGRES: Dialect = Dialect { durable: POSTGRES_BEGIN, preparatory: POSTGRES_BEGIN };

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

impl Store {
    /// Opens the SQLite store in `dir`, creating or migrating it as needed.
    pub async fn open(dir: &Path) -> Result<Self> {
        Self::open_in(dir)
            .await
            .with_context(|| format!("cannot open the store in {}", dir.display()))
    }

    async fn open_in(dir: &Path) -> Result<Self> {
        private_dir(dir)?;
        // SQLite has no lock for migrations, and two first starts would race.
        let opening = private_file(&dir.join("open.lock"))?;
        opening.lock()?;
        // SQLite gives its side files the permissions of the main one. Closing any handle on that
        // file drops SQLite's locks on it, so it is touched only to create it.
        let path = std::path::absolute(dir.join("weir.db"))?;
        if !path.exists() {
            private_file(&path)?;
        }
        install_default_drivers();
        let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let pool = AnyPoolOptions::new()
            .max_connections(4)
            .test_before_acquire(false)
            .after_connect(|connection, _| {
                Box::pin(async { connection.execute(SQLITE_SETTINGS).await.map(drop) })
            })
            .connect(&format!("sqlite:{path}"))
            .await?;
        migrate(&mut *pool.acquire().await?).await?;
        Ok(Self { pool, dialect: &SQLITE, owner: Owner::register(&dir.join("owners"))? })
    }

    /// Opens the store in a PostgreSQL database, creating or migrating its tables as needed.
    pub async fn connect(url: &SecretString) -> Result<Self> {
        Self::connect_to(url.expose_secret()).await.context("cannot open the store in PostgreSQL")
    }

    async fn connect_to(url: &str) -> Result<Self> {
        let options: AnyConnectOptions = url.parse()?;
        let scheme = options.database_url.scheme();
        ensure!(
            ["postgres", "postgresql"].contains(&scheme),
            "its URL must begin with postgres://"
        );
        install_default_drivers();
        // Not from the pool, which would retry and then report a time-out in place of the cause.
        let mut first = tokio::time::timeout(CONNECT_TIMEOUT, options.connect()).await??;
        migrate(&mut first).await?;
        first.close().await?;
        let pool = AnyPoolOptions::new().acquire_timeout(CONNECT_TIMEOUT);
        Ok(Self {
            pool: pool.connect_lazy_with(options),
            dialect: &POSTGRES,
            owner: Owner::alone(),
        })
    }
}

async fn migrate(connection: &mut AnyConnection) -> Result<()> {
    let migration = |(version, (name, sql)): (i64, &(&'static str, &'static str))| {
        Migration::new(version, (*name).into(), MigrationType::Simple, sql.into_sql_str(), false)
    };
    let migrations = (1..).zip(MIGRATIONS).map(migration).collect();
    match Migrator::with_migrations(migrations).run(connection).await {
        Err(MigrateError::VersionMissing(_)) => bail!("a newer Weir wrote it; upgrade this one"),
        result => Ok(result?),
    }
}

pub(super) fn private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub(super) fn private_file(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(path)
}
