//! Taking backups: all of them whole, durable and read back, or none.

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, stream};
use itertools::Itertools;
use object_store::PutMode;
use weir_shared::{
    backup::{Backup, Saving, Span},
    facts::{Facts, Reading},
    ids::ClusterId,
    run::Run,
};

use super::{
    AT_ONCE, Backups, Transfer,
    copy::{Job, copy},
    format::{Home, Manifest, VERSION, is_hex_id},
    storage::{Storage, cause},
};
use crate::{clock, cluster::Cluster, store::new_id};

/// One backup to take.
struct Wanted<'a> {
    /// The first of those that share it.
    saving: &'a Saving,
    /// By partition.
    spans: Vec<Span>,
    home: Home,
}

impl Backups {
    /// A backup that is there already is left as it is: its records may be gone from Kafka by now.
    pub async fn save(
        &self,
        cluster: &Cluster,
        run: &Run,
        savings: &[Saving],
        transfer: &Transfer,
    ) -> Result<(), String> {
        let (id, folder) = (&run.plan.cluster_id, new_id());
        let storage = self.storage().await.map_err(|error| cause(&error))?;
        let wanted = self.still_wanted(id, savings).await.map_err(|error| cause(&error))?;
        let saved = self.attempt(cluster, run, &wanted, &folder, transfer).await;
        for wanted in &wanted {
            // What cannot be removed now goes when the backup does, or as an abandoned one.
            let _ = match &saved {
                Ok(()) => remove_other_attempts(storage, &wanted.home, &folder).await,
                Err(_) => self.remove_attempt(id, wanted, &folder).await,
            };
        }
        saved.map_err(|error| cause(&error))
    }

    async fn still_wanted<'a>(
        &self,
        cluster: &ClusterId,
        savings: &'a [Saving],
    ) -> Result<Vec<Wanted<'a>>> {
        let mut wanted = Vec::new();
        for (id, savings) in savings.iter().into_group_map_by(|saving| &saving.backup) {
            let spans = savings.iter().flat_map(|saving| &saving.spans).copied();
            let spans = spans.sorted_by_key(|span| span.partition).collect_vec();
            ensure!(spans.iter().map(|span| span.partition).all_unique(), "{id} has a span twice");
            let home = Home::of(cluster, id).with_context(|| format!("{id} is no backup's id"))?;
            match self.manifest(cluster, id).await? {
                None => wanted.push(Wanted { saving: savings[0], spans, home }),
                Some(taken) => {
                    ensure!(!taken.has_expired(), "backup {id} has expired");
                    let holds = |span: &Span| {
                        let part = taken.backup.part(span.partition);
                        part.is_some_and(|it| {
                            it.span.start <= span.start && span.end <= it.span.end
                        })
                    };
                    ensure!(spans.iter().all(holds), "backup {id} was taken of other offsets");
                }
            }
        }
        Ok(wanted)
    }

    async fn attempt(
        &self,
        cluster: &Cluster,
        run: &Run,
        wanted: &[Wanted<'_>],
        folder: &str,
        transfer: &Transfer,
    ) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        let storage = self.storage().await?;
        let mut jobs = Vec::new();
        for Wanted { saving, spans, home } in wanted {
            jobs.extend(spans.iter().map(|&span| {
                let (topic, topic_id) = (saving.topic.clone(), saving.topic_id.clone());
                Job { topic, topic_id, span, file: home.part(folder, span.partition) }
            }));
        }
        let mut parts = copy(storage, cluster, jobs, transfer).await?.into_iter();
        ensure_same_topics(cluster, wanted).await?;
        ensure!(!transfer.stop.is_cancelled(), "stopped");
        let created_at = clock::now();
        let mut writes = Vec::new();
        for Wanted { saving, spans, home } in wanted {
            let backup = Backup {
                format: VERSION,
                id: saving.backup.clone(),
                cluster_id: run.plan.cluster_id.clone(),
                topic: saving.topic.clone(),
                topic_id: saving.topic_id.clone(),
                run: run.id.clone(),
                actor: run.actor.clone(),
                created_at,
                expires_at: created_at.plus_seconds(self.keep_seconds.into()),
                parts: parts.by_ref().take(spans.len()).collect(),
            };
            let json = serde_json::to_vec_pretty(&Manifest { backup, folder: folder.into() })?;
            // Of two attempts, only one can make the backup its own.
            writes.push(async { storage.put(&home.manifest(), json, PutMode::Create).await });
        }
        // Each runs to its end, so that none appears after the attempt has been removed.
        let written: Vec<_> =
            stream::iter(writes).buffer_unordered(AT_ONCE).boxed().collect().await;
        written.into_iter().collect::<Result<()>>().context("writing the manifest")
    }

    async fn remove_attempt(
        &self,
        cluster: &ClusterId,
        Wanted { saving, home, .. }: &Wanted<'_>,
        folder: &str,
    ) -> Result<()> {
        let storage = self.storage().await?;
        if self.manifest(cluster, &saving.backup).await?.is_some_and(|it| it.folder == folder) {
            storage.remove(&home.manifest()).await?;
        }
        storage.remove_folder(&home.folder(folder)).await?;
        storage.remove_if_empty(&home.0).await;
        Ok(())
    }
}

/// Records are fetched by their topic's name, which a new topic may have taken meanwhile.
async fn ensure_same_topics(cluster: &Cluster, wanted: &[Wanted<'_>]) -> Result<()> {
    let is_same = |facts: &Facts, saving: &Saving| -> Reading<bool> {
        Ok(facts.topic(&saving.topic)?.is_some_and(|topic| topic.id == saving.topic_id))
    };
    let view = |facts: &Facts| wanted.iter().map(|one| is_same(facts, one.saving)).collect_vec();
    for same in cluster.observe(view).await {
        ensure!(same?, "a topic was deleted or recreated while it was being read");
    }
    Ok(())
}

async fn remove_other_attempts(storage: &Storage, home: &Home, folder: &str) -> Result<()> {
    for other in storage.folders(&home.0).await? {
        if other != folder && is_hex_id(&other) {
            storage.remove_folder(&home.folder(&other)).await?;
        }
    }
    Ok(())
}
