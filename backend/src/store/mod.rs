//! The only SQL: plans, runs, the journal, locks and the audit trail, in one SQLite file.

mod audit;
mod history;
mod locks;
mod memos;
mod owner;
mod plans;
mod runs;

use std::{
    fs::{DirBuilder, File, OpenOptions},
    io,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use sqlx::{
    SqlSafeStr, Sqlite, SqlitePool, Transaction,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

use self::owner::Owner;
pub use self::{
    audit::AuditEvent,
    history::RunFilter,
    locks::Conflict,
    runs::{Begun, StepProgress, StoredRun},
};

const MIGRATIONS: &[(&str, &str)] = &[("runs", include_str!("migrations/0001_runs.sql"))];

pub struct Store {
    pool: SqlitePool,
    owner: Owner,
}

impl Store {
    /// Opens the store in `dir`, creating or migrating it as needed.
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
        let path = dir.join("weir.db");
        if !path.exists() {
            private_file(&path)?;
        }
        let options = SqliteConnectOptions::new()
            .filename(path)
            // Plans and runs are large rows, and each page is a write of its own.
            .page_size(16 << 10)
            .pragma("wal_autocheckpoint", "256")
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            // On macOS a plain fsync stops at the drive's cache.
            .pragma("fullfsync", "on")
            .busy_timeout(Duration::from_secs(10));
        let pool = SqlitePoolOptions::new().max_connections(4).test_before_acquire(false);
        let pool = pool.connect_with(options).await?;
        migrate(&pool).await?;
        Ok(Self { pool, owner: Owner::register(&dir.join("owners"))? })
    }
}

impl Store {
    /// A transaction that is on disk once it has committed, and with it every earlier one.
    async fn durable(&self) -> sqlx::Result<Transaction<'static, Sqlite>> {
        self.pool.begin_with("PRAGMA synchronous = FULL; BEGIN IMMEDIATE").await
    }

    /// For what precedes the journal. It survives a crash of the process; if the machine loses it,
    /// nothing had been sent because of it.
    async fn preparatory(&self) -> sqlx::Result<Transaction<'static, Sqlite>> {
        self.pool.begin_with("PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE").await
    }
}

async fn migrate(pool: &SqlitePool) -> Result<()> {
    let migration = |(version, (name, sql)): (i64, &(&'static str, &'static str))| {
        Migration::new(version, (*name).into(), MigrationType::Simple, sql.into_sql_str(), false)
    };
    let migrations = (1..).zip(MIGRATIONS).map(migration).collect();
    match Migrator::with_migrations(migrations).run(pool).await {
        Err(MigrateError::VersionMissing(_)) => bail!("a newer Weir wrote it; upgrade this one"),
        result => Ok(result?),
    }
}

/// A new random id, short enough to read out and to paste.
pub fn new_id() -> String {
    let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
    format!("{:016x}", high ^ low)
}

fn private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

fn private_file(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(path)
}
