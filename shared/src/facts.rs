//! What has been read from Kafka, and what is still wanted.
//!
//! Planners, preconditions and views are pure functions of [`Facts`]. Looking up something that has
//! not been read gives [`Gap::NotRead`] and notes the question. The backend reads all open
//! questions in a few batched requests and calls the function again, until it asks nothing new. So
//! no function lists its needs apart from its logic, and a thousand look-ups cost one request.
//!
//! Look-ups made before the first `?` travel in the same round.

use std::{
    hash::Hash,
    mem,
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::{
    backup::{Backup, Restored, Restoring},
    history::Past,
    ids::{BackupId, BrokerId, GroupId, Offset, RunId, Timestamp, TopicName, TopicPartition},
    kafka::{
        ANY_TOPIC, Acl, AclResource, Cluster, Commits, Group, GroupList, Log, LogDirs, Mark, Moves,
        Partition, Position, Reply, Resource, Rights, Settings, Topic, TopicSpec,
    },
    marks::Marks,
    memory::Memory,
    readers::Readers,
    run::Run,
};

/// One table for each kind of question. `None` as a value means that the thing does not exist.
#[derive(Default)]
pub struct Facts {
    pub cluster: Table<(), Cluster>,
    /// Sorted. Reading it also fills `topics`. If ACLs may hide some, [`ANY_TOPIC`] stands for them,
    /// and is forbidden.
    pub topic_names: Table<(), Vec<TopicName>>,
    pub topics: Table<TopicName, Option<Topic>>,
    pub marks: Marks,
    pub settings: Table<Resource, Settings>,
    /// Only [`Resource::few_keys`], since a cancel or a deletion can touch thousands of topics.
    pub few_settings: Table<Resource, Settings>,
    pub group_list: Table<(), GroupList>,
    pub groups: Table<GroupId, Option<Group>>,
    /// Empty for a group that does not exist.
    pub commits: Table<GroupId, Commits>,
    /// Every reassignment that adds or removes a replica.
    pub moves: Table<(), Moves>,
    pub log_dirs: Table<BrokerId, Arc<LogDirs>>,
    /// The bytes that a partition takes on its leader.
    pub sizes: Table<TopicPartition, u64>,
    /// What the controller says to a create that is only validated.
    pub create_trials: Table<TopicSpec, Reply>,
    /// Where a log ends a moment later, which shows whether it is being written.
    pub later_ends: Table<TopicPartition, Offset>,
    /// From Weir's store.
    pub memory: Table<(), Memory>,
    /// From Weir's store: this cluster's runs. A rule stands for the run that it yielded.
    pub runs: Table<RunId, Option<Run>>,
    /// This cluster's backups.
    pub backups: Table<BackupId, Option<Backup>>,
    /// From comparing a backup with a read of the partition.
    pub restored: Table<Restoring, Restored>,
    /// From Weir's store: where a group stood at a moment.
    pub pasts: Table<(GroupId, Timestamp), Past>,
    /// What brokers have told, in passing, of the topics and groups that were read.
    pub rights: FxHashMap<AclResource, Rights>,
    wants_rights: AtomicBool,
    readers: OnceLock<Readers>,
    live_readers: OnceLock<Readers>,
}

pub type Reading<T> = Result<T, Gap>;

/// Why there is no value. Never to be taken for zero or for a default. Its text names no topic or
/// group, since it reaches people who may not see that name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    /// Asked for in this round, and answered in the next.
    #[error("not read yet")]
    NotRead,
    /// Kafka's ACLs hide it.
    #[error("forbidden: {0}")]
    Forbidden(Arc<str>),
    /// The caller's roles hide it.
    #[error("some of it is outside the scope of your roles")]
    OutOfScope,
    /// Kafka could not be asked, or could not tell.
    #[error("{0}")]
    Unknown(Arc<str>),
}

impl Gap {
    pub fn unknown(reason: impl ToString) -> Self {
        Self::Unknown(reason.to_string().into())
    }
}

impl Facts {
    /// Drops what was derived from the tables. Call it whenever they have gained answers.
    pub fn begin_round(&mut self) {
        self.readers.take();
        self.live_readers.take();
    }

    /// Who reads each partition, worked out once a round.
    pub fn readers(&self) -> &Readers {
        self.readers.get_or_init(|| Readers::of_listed_groups(self, false))
    }

    /// The same without the stopped groups, whose commits are then not read.
    pub fn live_readers(&self) -> &Readers {
        self.live_readers.get_or_init(|| Readers::of_listed_groups(self, true))
    }

    /// Has every topic that is read from now on come with its rights, which costs brokers time.
    pub fn want_rights(&self) {
        self.wants_rights.store(true, Ordering::Relaxed);
    }

    pub fn wants_rights(&self) -> bool {
        self.wants_rights.load(Ordering::Relaxed)
    }

    /// Whether a broker has told that the principal is not allowed this. Asks nothing.
    pub fn lacks(&self, acl: &Acl) -> bool {
        let rights = match &acl.on {
            AclResource::Cluster => self.cluster.peek(&()).map(|cluster| &cluster.rights),
            AclResource::Topic(_) | AclResource::Group(_) => self.rights.get(&acl.on),
        };
        rights.is_some_and(|rights| rights.lacks(acl.operation))
    }

    /// Why a group's commits may be incomplete: Kafka omits those on topics that ACLs hide.
    pub fn hidden_topics(&self) -> Option<Gap> {
        self.topic(&ANY_TOPIC.into()).err()
    }

    pub fn cluster(&self) -> Reading<&Cluster> {
        self.cluster.get(&())
    }

    pub fn moves(&self) -> Reading<&Moves> {
        self.moves.get(&())
    }

    pub fn memory(&self) -> Reading<&Memory> {
        self.memory.get(&())
    }

    pub fn min_in_sync(&self, name: &TopicName) -> Reading<Option<usize>> {
        Ok(self.few_settings.get(&Resource::Topic(name.clone()))?.min_in_sync())
    }

    pub fn group_list(&self) -> Reading<&GroupList> {
        self.group_list.get(&())
    }

    pub fn topic(&self, name: &TopicName) -> Reading<Option<&Topic>> {
        self.topics.get(name).map(Option::as_ref)
    }

    pub fn topic_settings(&self, name: &TopicName) -> Reading<&Settings> {
        self.settings.get(&Resource::Topic(name.clone()))
    }

    pub fn partition(&self, at: &TopicPartition) -> Reading<Option<&Partition>> {
        Ok(self.topic(&at.topic)?.and_then(|topic| topic.partition(at.partition)))
    }

    pub fn group(&self, id: &GroupId) -> Reading<Option<&Group>> {
        self.groups.get(id).map(Option::as_ref)
    }

    pub fn mark(&self, at: &TopicPartition, position: Position) -> Reading<Option<Mark>> {
        let [mark] = self.marks.get(at, [position]);
        mark
    }

    /// The offset at a position that every log has.
    pub fn offset(&self, at: &TopicPartition, position: Position) -> Reading<Offset> {
        offset_of(self.mark(at, position))
    }

    pub fn log(&self, at: &TopicPartition) -> Reading<Log> {
        let [start, end] = self.marks.get(at, [Position::Start, Position::End]).map(offset_of);
        let (start, end) = (start?, end?);
        // They come from two requests, between which the start can pass the end that was read.
        Ok(Log { start, end: end.max(start) })
    }
}

fn offset_of(mark: Reading<Option<Mark>>) -> Reading<Offset> {
    Ok(mark?.ok_or_else(|| Gap::unknown("the leader gave no offset"))?.offset)
}

/// The answers to one kind of question, and the questions still open.
pub struct Table<K, V> {
    answers: FxHashMap<K, Reading<V>>,
    questions: Mutex<FxHashSet<K>>,
}

impl<K: Clone + Eq + Hash, V> Table<K, V> {
    /// The answer for `key`. If there is none yet, asks for it.
    pub fn get(&self, key: &K) -> Reading<&V> {
        let Some(answer) = self.answers.get(key) else {
            self.questions.lock().unwrap_or_else(PoisonError::into_inner).insert(key.clone());
            return Err(Gap::NotRead);
        };
        answer.as_ref().map_err(Gap::clone)
    }

    /// The value for `key` if it has been read. Asks nothing.
    pub fn peek(&self, key: &K) -> Option<&V> {
        self.answers.get(key)?.as_ref().ok()
    }

    pub fn answer(&mut self, key: K, answer: Reading<V>) {
        self.answers.insert(key, answer);
    }

    /// Hands over the questions that are still unanswered.
    pub fn take_questions(&mut self) -> Vec<K> {
        let asked = mem::take(self.questions.get_mut().unwrap_or_else(PoisonError::into_inner));
        asked.into_iter().filter(|key| !self.answers.contains_key(key)).collect()
    }
}

impl<K: Eq + Hash, V> Extend<(K, Reading<V>)> for Table<K, V> {
    fn extend<I: IntoIterator<Item = (K, Reading<V>)>>(&mut self, answers: I) {
        self.answers.extend(answers);
    }
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { answers: FxHashMap::default(), questions: Mutex::default() }
    }
}
