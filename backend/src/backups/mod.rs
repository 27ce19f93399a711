//! Backups: the records that a deletion saved first, in a directory or in S3.
//!
//! `save` and `restore` are what the engine sends. `format` is what lies in the `storage`, and a
//! `ledger` beside each backup tells where its records were restored to.

mod archive;
mod copy;
mod format;
#[cfg(test)]
mod fuzz;
mod ledger;
mod locate;
mod reader;
mod restore;
mod save;
mod storage;
mod task;
mod upkeep;
mod writer;

use std::{
    future::ready,
    path::PathBuf,
    sync::{Arc, atomic::AtomicU64},
};

use anyhow::{Result, anyhow};
use futures::{StreamExt, stream};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use weir_shared::{
    backup::Backup,
    ids::{BackupId, ClusterId},
    input::Invalid,
};

use self::{
    format::{Home, Manifest},
    storage::{Place, Storage},
};
use crate::{clock, config::Config};

/// How many small objects are read or written at once.
const AT_ONCE: usize = 16;

pub struct Backups {
    /// Or why there is none.
    place: Result<Place, String>,
    keep_seconds: u32,
    storage: OnceCell<Arc<Storage>>,
}

/// How a save or a restore is followed and stopped.
#[derive(Default)]
pub struct Transfer {
    pub stop: CancellationToken,
    /// Offsets for a save, and records for a restore.
    pub done: AtomicU64,
    pub total: AtomicU64,
}

impl Backups {
    /// Opens nothing until it is used.
    pub fn new(config: &Config, data_dir: Result<PathBuf, Invalid>) -> Self {
        let settings = &config.backups;
        let place = match (&settings.s3, &settings.directory) {
            (Some(s3), _) => Ok(Place::S3(Box::new(s3.clone()))),
            (None, Some(directory)) => Ok(Place::Directory(directory.to_path_buf())),
            (None, None) if config.store.url.is_some() => {
                Err("this console has no storage for backups: with PostgreSQL, [backups] must \
                     name a bucket or a directory that its replicas share"
                    .into())
            }
            (None, None) => data_dir
                .map(|dir| Place::Directory(dir.join("backups")))
                .map_err(|why| why.to_string()),
        };
        Self { place, keep_seconds: settings.keep.0, storage: OnceCell::new() }
    }

    /// For how many seconds a backup is kept, or why none can be taken.
    pub fn keeping(&self) -> Result<u64, String> {
        self.place.as_ref().map(|_| self.keep_seconds.into()).map_err(String::clone)
    }

    /// `None` also for one that has expired.
    pub async fn find(&self, cluster: &ClusterId, id: &BackupId) -> Result<Option<Backup>> {
        Ok(self.current(cluster, id).await?.map(|manifest| manifest.backup))
    }

    /// Those that have not expired, and why each of the others could not be read.
    pub async fn list(&self, cluster: &ClusterId) -> Result<Vec<Result<Backup>>> {
        let find = |id: BackupId| async move { self.find(cluster, &id).await.transpose() };
        let found = stream::iter(self.ids(cluster).await?).map(find).buffered(AT_ONCE);
        Ok(found.filter_map(ready).collect().await)
    }

    /// Writes, reads and removes a trial object, and gives a line about the storage.
    pub async fn check(&self) -> Result<String> {
        let place = self.place.as_ref().map_err(|why| anyhow!("{why}"))?;
        place.try_out().await.map_err(|error| anyhow!("{place}: {}", storage::cause(&error)))?;
        let keep = weir_shared::text::duration(self.keep_seconds.into());
        Ok(format!("{place} can be written; a backup is kept for {keep}"))
    }

    async fn current(&self, cluster: &ClusterId, id: &BackupId) -> Result<Option<Manifest>> {
        let manifest = self.manifest(cluster, id).await?;
        Ok(manifest.filter(|manifest| !manifest.has_expired()))
    }

    async fn manifest(&self, cluster: &ClusterId, id: &BackupId) -> Result<Option<Manifest>> {
        let (Some(storage), Some(home)) = (self.in_use().await?, Home::of(cluster, id)) else {
            return Ok(None);
        };
        let failed = |error| anyhow!("backup {id} cannot be read: {}", storage::cause(&error));
        let json = storage.get(&home.manifest()).await.map_err(failed)?;
        json.map(|json| Manifest::parse(&json, cluster, id)).transpose().map_err(failed)
    }

    /// Of whole backups and of partial ones.
    async fn ids(&self, cluster: &ClusterId) -> Result<Vec<BackupId>> {
        let Some(storage) = self.in_use().await? else { return Ok(Vec::new()) };
        let names = storage.folders(&format::shelf(cluster)).await;
        let names = names.map_err(|error| anyhow!("{}", storage::cause(&error)))?;
        Ok(names.into_iter().filter(|name| format::is_backup_id(name)).map(Into::into).collect())
    }

    /// `None` where there can be no backup, so that looking for one creates no directory.
    async fn in_use(&self) -> Result<Option<&Arc<Storage>>> {
        match &self.place {
            Err(_) => Ok(None),
            Ok(Place::Directory(directory)) if !directory.try_exists()? => Ok(None),
            Ok(_) => self.storage().await.map(Some),
        }
    }

    async fn storage(&self) -> Result<&Arc<Storage>> {
        let place = self.place.as_ref().map_err(|why| anyhow!("{why}"))?;
        self.storage.get_or_try_init(|| ready(place.open().map(Arc::new))).await
    }
}

impl Manifest {
    fn has_expired(&self) -> bool {
        self.backup.expires_at <= clock::now()
    }
}
