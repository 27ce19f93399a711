//! Writes samples to the store, on one replica at a time.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use weir_shared::{
    history::{Interval, Moment, Sample, TopicSample},
    ids::{ClusterId, GroupId, Timestamp, TopicName},
};

use super::{CLUSTER, HOUR, frame::Frame, key, shard};
use crate::store::{Head, Store};

/// Samples to a period.
const PERIOD: usize = 128;
/// Another replica takes over from one whose sample is so many milliseconds late.
const LATE: i64 = 2_000;
/// How often each group's topics are noted again, which keeps them from being forgotten.
pub const RENEWAL: i64 = 12 * HOUR;

pub struct Recorder {
    interval: Interval,
    /// What it last wrote. Absent after a failure, since that write may or may not have happened.
    chain: Option<Chain>,
    /// It has found another replica recording. A server's first sample is recorded regardless.
    defers: bool,
    noted: FxHashSet<(GroupId, TopicName)>,
    noted_since: Option<(ClusterId, Timestamp)>,
}

struct Chain {
    cluster: ClusterId,
    head: Head,
    length: usize,
    frames: HashMap<i64, Frame>,
}

impl Recorder {
    pub fn new(interval: Interval) -> Self {
        Self {
            interval,
            chain: None,
            defers: false,
            noted: FxHashSet::default(),
            noted_since: None,
        }
    }

    /// True if the sample began a period, which leaves the one before to be sealed.
    pub async fn record(&mut self, store: &Store, sample: &Sample) -> Result<bool> {
        let (cluster, at, chain) = (sample.cluster.clone(), sample.at, self.chain.take());
        let latest = store.history_head(&cluster).await?.map(|head| head.latest);
        let silence = latest.map_or(i64::MAX, |latest| at.0 - latest.0);
        ensure!(silence > -60_000, "its latest sample is ahead of this machine's clock");
        let had_chain = chain.is_some();
        let chain = chain.filter(|it| it.cluster == cluster && Some(it.head.latest) == latest);
        self.defers = chain.is_none() && (self.defers || had_chain);
        if silence <= 0 || (self.defers && silence < self.interval.0 + LATE) {
            self.chain = chain;
            return Ok(false);
        }
        self.note_topics(store, sample).await?;

        let resumed = silence > self.interval.longest_silence();
        let chain = chain.filter(|chain| chain.length < PERIOD && !resumed);
        let (period, length) = chain.as_ref().map_or((at, 1), |it| (it.head.period, it.length + 1));
        let moment = Moment { at, resumed, coverage: sample.coverage };
        let (frames, written) =
            encode(sample, moment, chain.map(|it| it.frames).unwrap_or_default())?;
        let head = Head { latest: at, period, interval: self.interval };
        self.defers = !store.add_frames(&cluster, latest, head, &written).await?;
        self.chain = (!self.defers).then_some(Chain { cluster, head, length, frames });
        Ok(!self.defers && length == 1)
    }

    /// Comes before the frames, so that no group is recorded on a topic where it cannot be found.
    async fn note_topics(&mut self, store: &Store, sample: &Sample) -> Result<()> {
        let is_fresh = |(cluster, since): &(ClusterId, Timestamp)| {
            *cluster == sample.cluster && sample.at.0 - since.0 < RENEWAL
        };
        if !self.noted_since.as_ref().is_some_and(is_fresh) {
            self.noted.clear();
            self.noted_since = Some((sample.cluster.clone(), sample.at));
        }
        let pairs = sample.topics.iter().flat_map(|topic| {
            topic.groups.iter().map(|group| (group.name.clone(), topic.name.clone()))
        });
        let new = pairs.filter(|pair| !self.noted.contains(pair)).collect_vec();
        let keyed = new.iter().map(|(group, topic)| (key(&sample.cluster, group), topic.clone()));
        store.note_topics(&keyed.collect_vec(), sample.at).await?;
        self.noted.extend(new);
        Ok(())
    }
}

/// By shard: the frames, and what is stored of them.
type Encoded = (HashMap<i64, Frame>, Vec<(i64, Vec<u8>)>);

fn encode(sample: &Sample, moment: Moment, mut frames: HashMap<i64, Frame>) -> Result<Encoded> {
    let own = TopicSample { name: CLUSTER.into(), id: None, ends: vec![], groups: vec![] };
    let topics = sample.topics.iter().chain([&own]);
    let shards = topics.into_group_map_by(|topic| shard(&sample.cluster, &topic.name));
    frames.retain(|shard, _| shards.contains_key(shard));
    let mut written = Vec::new();
    for (shard, topics) in shards {
        let frame = Frame::new(moment, &topics);
        written.push((shard, frame.write(frames.get(&shard))?));
        frames.insert(shard, frame);
    }
    Ok((frames, written))
}
