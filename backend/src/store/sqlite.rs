//! Opening a store in a SQLite file, which the processes of one machine share.

use std::{
    fs::{DirBuilder, File, OpenOptions},
    io,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::Path,
};

use anyhow::{Context, Result};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::{
    Executor,
    any::{AnyPoolOptions, install_default_drivers},
};

use super::{Dialect, Owner, Store, migrate, owner::LockFile};

pub(super) const FILE: &str = "weir.db";

const DIALECT: Dialect = Dialect {
    durable: "PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
    preparatory: "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
};

const SETTINGS: &str = "
    PRAGMA busy_timeout = 10000;
    -- Plans and runs are large rows, and each page is a write of its own.
    PRAGMA page_size = 16384;
    PRAGMA wal_autocheckpoint = 256;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    -- On macOS a plain fsync stops at the drive's cache.
    PRAGMA fullfsync = on";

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
        let path = std::path::absolute(dir.join(FILE))?;
        if !path.exists() {
            private_file(&path)?;
        }
        let pool = AnyPoolOptions::new()
            .max_connections(4)
            .test_before_acquire(false)
            .after_connect(|connection, _| {
                Box::pin(async { connection.execute(SETTINGS).await.map(drop) })
            })
            .connect(&url(&path))
            .await?;
        migrate(&mut *pool.acquire().await?).await?;
        Ok(Self::new(pool, &DIALECT, Owner::Files(LockFile::register(&dir.join("owners"))?)))
    }
}

/// The address under which sqlx opens a file.
pub(super) fn url(path: &Path) -> String {
    install_default_drivers();
    format!("sqlite:{}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC))
}

pub(super) fn private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub(super) fn private_file(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(path)
}
