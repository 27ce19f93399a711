//! Seals, thins and drops the history of every cluster, in many short transactions.

use std::collections::HashMap;

use anyhow::Result;
use futures::TryStreamExt;
use itertools::Itertools;
use tokio::task::spawn_blocking;
use weir_shared::{history::Reel, ids::Timestamp};

use super::{HOUR, Pace, frame, key, recorder::RENEWAL, reel};
use crate::store::{Cue, ReelKey, Store, Strip, TapeRow};

/// Thinned tapes are joined into stretches this long, or most of them would be their rows' keys.
const STRETCH: i64 = 6 * HOUR;

pub async fn upkeep(store: &Store, pace: Pace, now: Timestamp) -> Result<()> {
    let ago = |millis: i64| now.minus_millis(millis.unsigned_abs());
    for thinned in [true, false] {
        while let reels @ [_, ..] = &store.old_reels(thinned, ago(pace.keep)).await?[..] {
            store.drop_reels(reels).await?;
        }
    }
    store.forget_topics(ago(pace.keep + RENEWAL + STRETCH)).await?;
    for strip in store.finished_strips(ago(pace.thin_after)).await? {
        seal(store, &strip).await?;
    }
    while let reels @ [_, ..] = &store.old_reels(false, ago(pace.thin_after)).await?[..] {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        // A topic's next tape is joined to what this round makes of the one before.
        for reel in reels.iter().copied().unique_by(|(topic, _)| *topic).collect_vec() {
            let thinned = thin(store, reel).await?;
            old.extend(thinned.old);
            new.extend(thinned.new);
        }
        if old.is_empty() || !store.thin(&old, &new).await? {
            break;
        }
    }
    Ok(())
}

async fn seal(store: &Store, strip: &Strip) -> Result<()> {
    let cluster = strip.cluster.clone();
    let frames = store.frames(&cluster, strip.shard, Some(strip.period)).await?;
    let rows = spawn_blocking(move || -> Result<Vec<_>> {
        let key = |name: &str| key(&cluster, name);
        let reels = frame::reels(&frames, None, |_, _| true)?;
        reels.iter().map(|one| reel::rows(one, key(&one.tape.topic), key)).flatten_ok().collect()
    });
    store.seal(strip, &rows.await??).await
}

#[derive(Default)]
struct Thinned {
    old: Vec<(ReelKey, u64)>,
    new: Vec<TapeRow>,
}

async fn thin(store: &Store, reel: ReelKey) -> Result<Thinned> {
    let (topic_key, first_at) = reel;
    let stretch = Timestamp(first_at.0 / STRETCH * STRETCH);
    let between = (store.thinned_before(reel, stretch).await?.unwrap_or(first_at), first_at);
    let cue = Cue { topic_key, group_key: None, between, tracks_since: Timestamp(0) };
    let rows: Vec<_> = store.tapes(cue).try_collect().await?;
    let thin = move || {
        let (mut reels, mut keys) = (Vec::<Reel>::new(), HashMap::new());
        for (group_key, data) in rows {
            match reels.last_mut().filter(|_| group_key != 0) {
                None => reels.push(Reel { tape: reel::read_tape(&data)?, tracks: [].into() }),
                Some(reel) => {
                    let track = reel::read_track(&reel.tape, &data)?;
                    keys.insert(track.group.to_string(), group_key);
                    reel.tracks.insert(track.group.clone(), track);
                }
            }
        }
        // Another server may have been quicker.
        let Some(full) = reels.pop_if(|reel| reel.tape.span().0 == first_at) else {
            return Ok(Thinned::default());
        };
        let before = reels.pop_if(|reel| reel.tape.topic_id == full.tape.topic_id);
        let rows_of = |reel: &Reel| ((topic_key, reel.tape.span().0), 1 + reel.tracks.len() as u64);
        let old = before.iter().chain([&full]).map(rows_of).collect();
        let empty = || Reel::new(full.tape.topic.clone(), full.tape.topic_id.clone());
        let mut thinned = before.unwrap_or_else(empty);
        thinned.append_thinned(&full);
        Ok(Thinned { old, new: reel::rows(&thinned, topic_key, |group| keys[group])? })
    };
    spawn_blocking(thin).await?
}
