//! Removing backups: on request, once they have expired, and when they were never finished.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use tokio::time::sleep;
use weir_shared::{
    api::{Problem, ProblemCode},
    audit::AuditEvent,
    backup::Backup,
    ids::{Actor, BackupId, ClusterId},
};

use super::{Backups, format::Home, storage::cause};
use crate::{caller::Caller, clock, cluster::Cluster, engine::Engine, error::Result, store::About};

const LONGEST_PAUSE_SECONDS: u32 = 600;
/// A partial backup that no run here began may be another console's, and still growing.
const ABANDONED_SECONDS: i64 = 7 * 24 * 3600;

impl Engine {
    pub async fn delete_backup(
        &self,
        cluster: &Cluster,
        backup: &Backup,
        by: &Actor,
        detail: &str,
    ) -> Result<()> {
        let Backup { id, cluster_id, .. } = backup;
        if let Some(run) = self.store.run_using(cluster_id, id).await? {
            let message = format!("The run {run} is using backup {id}, and has not finished.");
            return Err(Problem::new(ProblemCode::Locked, message).into());
        }
        // First, so that no backup goes unrecorded.
        let title = format!("Delete backup {id} of {}", backup.topic);
        let about = About::Request { cluster: &cluster.name, title: &title };
        self.store.audit(by, AuditEvent::BackupDeleted, about, detail).await?;
        Ok(self.backups.remove(cluster_id, id).await?)
    }

    /// A server's duty, of which its replicas take turns.
    pub async fn tend_backups(self: Arc<Self>, cluster: Arc<Cluster>) {
        let pause = self.backups.keep_seconds.min(LONGEST_PAUSE_SECONDS);
        while self.backups.place.is_ok() && !self.stopping.is_cancelled() {
            match self.expire_backups(&cluster, Some(pause)).await {
                // That Kafka is away is for the snapshot to say.
                Err(error) if error.0.code != ProblemCode::KafkaUnavailable => {
                    tracing::error!(cluster = %cluster.name, "removing old backups: {error}");
                }
                _ => {}
            }
            sleep(Duration::from_secs(pause.into())).await;
        }
    }

    /// With a `turn`, only if no replica has done so for that many seconds.
    pub async fn expire_backups(&self, cluster: &Cluster, turn: Option<u32>) -> Result<()> {
        if self.backups.in_use().await?.is_none() {
            return Ok(());
        }
        let cluster_id = cluster.id().await?;
        if let Some(seconds) = turn
            && !self.store.take_turn(&format!("backups/{cluster_id}"), seconds.into()).await?
        {
            return Ok(());
        }
        // One that cannot be read or removed must not keep the others.
        let mut result = Ok(());
        for id in self.backups.ids(&cluster_id).await? {
            result = result.and(self.expire(cluster, &cluster_id, &id).await);
        }
        result
    }

    async fn expire(&self, cluster: &Cluster, cluster_id: &ClusterId, id: &BackupId) -> Result<()> {
        // In this order: a run that finishes in between has written its manifest by then.
        if self.store.run_using(cluster_id, id).await?.is_some() {
            return Ok(());
        }
        match self.backups.manifest(cluster_id, id).await? {
            Some(manifest) if manifest.has_expired() => {
                let weir = Caller::weir().actor;
                self.delete_backup(cluster, &manifest.backup, &weir, "It had expired.").await
            }
            None if self.is_abandoned(cluster_id, id).await? => {
                Ok(self.backups.remove(cluster_id, id).await?)
            }
            _ => Ok(()),
        }
    }

    /// Of a backup with no manifest, which no unfinished run here is using.
    async fn is_abandoned(&self, cluster: &ClusterId, id: &BackupId) -> anyhow::Result<bool> {
        let plan = id.split_once('-').map_or("", |(plan, _)| plan);
        if self.store.run_of_plan(&plan.into()).await?.is_some() {
            return Ok(true);
        }
        let home = Home::of(cluster, id).context("it is no backup's id")?;
        let written = self.backups.storage().await?.last_written(&home.0).await;
        let written = written.map_err(|error| anyhow!("{}", cause(&error)))?;
        Ok(written.is_some_and(|at| at.plus_seconds(ABANDONED_SECONDS) < clock::now()))
    }
}

impl Backups {
    /// The manifest goes first, so that what a failure leaves is never taken for a backup.
    async fn remove(&self, cluster: &ClusterId, id: &BackupId) -> anyhow::Result<()> {
        let (storage, home) = (self.storage().await?, Home::of(cluster, id));
        let home = home.context("it is no backup's id")?;
        let failed = |error| anyhow!("backup {id} cannot be removed: {}", cause(&error));
        storage.remove(&home.manifest()).await.map_err(failed)?;
        storage.remove_folder(&home.0).await.map_err(failed)
    }
}
