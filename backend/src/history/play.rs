//! Reads the history back.

use std::pin::pin;

use anyhow::Result;
use futures::StreamExt;
use tokio::{
    sync::{Semaphore, mpsc},
    task::spawn_blocking,
};
use weir_shared::{
    history::{Moment, Past, Player, Recall, Tape},
    ids::{ClusterId, GroupId, Timestamp, TopicName},
};

use super::{CLUSTER, frame, key, reel, shard};
use crate::store::{Cue, Store};

/// Each holds one of the store's connections, of which a run's journal must always find one.
static READERS: Semaphore = Semaphore::const_new(2);

pub const ALWAYS: (Timestamp, Timestamp) = (Timestamp(0), Timestamp(i64::MAX));

/// One cluster's history.
#[derive(Clone, Copy)]
pub struct Archive<'a> {
    pub store: &'a Store,
    pub cluster: &'a ClusterId,
}

/// Where each group stood at its moment.
pub async fn pasts(
    store: &Store,
    cluster: &ClusterId,
    asked: &[(GroupId, Timestamp)],
) -> Result<Vec<Past>> {
    let archive = Archive { store, cluster };
    let (moments, mut pasts) = (archive.moments().await?, Vec::new());
    for (group, moment) in asked {
        let mut recall = Recall::new(*moment, &moments);
        for topic in archive.topics_of(group).await? {
            // In the last of them, the group may first appear after the moment.
            let last =
                store.last_tracks(key(cluster, &topic), key(cluster, group), *moment).await?;
            let between = (last.last().copied().unwrap_or(Timestamp(0)), *moment);
            recall = archive.play(&topic, Some(group), between, Timestamp(0), recall).await?;
        }
        pasts.push(recall.finish());
    }
    Ok(pasts)
}

impl Archive<'_> {
    /// When the cluster was observed, oldest first.
    pub async fn moments(self) -> Result<Vec<Moment>> {
        self.play(&CLUSTER.into(), None, ALWAYS, Timestamp(0), Vec::new()).await
    }

    pub async fn topics_of(self, group: &GroupId) -> Result<Vec<TopicName>> {
        self.store.topics_of(key(self.cluster, group)).await
    }

    /// Plays the tapes that begin `between` two times, and then what is not yet on a tape. Tracks
    /// are those of one group or of all.
    pub async fn play<P: Player + Send + 'static>(
        self,
        topic: &TopicName,
        group: Option<&GroupId>,
        between: (Timestamp, Timestamp),
        tracks_since: Timestamp,
        mut player: P,
    ) -> Result<P> {
        let _turn = READERS.acquire().await?;
        // First, so that what is sealed meanwhile is found twice rather than not at all.
        let frames = self.store.frames(self.cluster, shard(self.cluster, topic), None).await?;
        let (topic_key, group_key) =
            (key(self.cluster, topic), group.map(|id| key(self.cluster, id)));
        let (topic, group) = (topic.clone(), group.cloned());
        let (sender, mut rows) = mpsc::channel::<Result<(i64, Vec<u8>)>>(32);
        let playing = spawn_blocking(move || {
            let mut tape = None::<Tape>;
            while let Some((group_key, data)) = rows.blocking_recv().transpose()? {
                match tape.as_ref().filter(|_| group_key != 0) {
                    Some(tape) => player.track(tape, &reel::read_track(tape, &data)?),
                    None => player.tape(tape.insert(reel::read_tape(&data)?)),
                }
            }
            let played = tape.map(|tape| tape.span().1);
            let wants = |name: &str, id: Option<&str>| {
                *name == *topic && id.zip(group.as_deref()).is_none_or(|(id, group)| id == group)
            };
            frame::reels(&frames, played, wants)?.iter().for_each(|reel| reel.play(&mut player));
            Ok(player)
        });
        let mut stored =
            pin!(self.store.tapes(Cue { topic_key, group_key, between, tracks_since }));
        while let Some(row) = stored.next().await {
            if sender.send(row).await.is_err() {
                break;
            }
        }
        drop(sender);
        playing.await?
    }
}
