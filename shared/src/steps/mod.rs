//! Steps: how an item is carried out, and how Kafka proves it.
//!
//! Steps decide; the engine only reads for them, journals and sends.

mod awaited;
mod backup;
mod cancel_move;
mod delete_group;
mod delete_records;
mod elect_leader;
mod move_dir;
mod retention;
mod set_commit;
mod start_move;
mod throttle;
mod topic;
mod whole_topic;

use enum_dispatch::enum_dispatch;
use serde::{Deserialize, Serialize};

pub use self::{
    awaited::*, backup::*, cancel_move::*, delete_group::*, delete_records::*, elect_leader::*,
    move_dir::*, retention::*, set_commit::*, start_move::*, throttle::*, topic::*, whole_topic::*,
};
use crate::{
    facts::{Facts, Gap},
    ids::{BackupId, GroupId, TopicId, TopicName, TopicPartition},
    kafka::{Acl, Partition, Topic, Write},
    memory::Memo,
    plan::Value,
};

const USUAL_PATIENCE: u64 = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The index of its item in the plan.
    pub item: usize,
    /// Steps of one stage travel together, once the stages before it have been settled.
    pub stage: u8,
    pub when: When,
    pub action: AnyAction,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    /// Once the item's earlier steps have gone well.
    InTurn,
    /// In turn, and only if this run has really changed one of these items.
    AfterAny(Vec<usize>),
    /// In turn, and only if nothing has gone wrong with these items so far.
    AfterAll(Vec<usize>),
    /// A compensation: whenever an earlier step of the item was sent, however that ended, even
    /// after an abort, a crash, the plan's expiry or a failure of the journal.
    Finally,
}

#[enum_dispatch]
pub trait Action {
    /// Verification: what Kafka shows, and whether that is the goal. Runs before sending too.
    fn look(&self, facts: &Facts) -> Result<Sight, Halt>;

    /// Precondition: the write, if it would still do just what was reviewed. It must be safe to
    /// send twice. `None` is a step that only waits.
    fn prepare(&self, facts: &Facts) -> Result<Option<Write>, Halt>;

    fn locks(&self) -> Vec<Lock>;

    /// The ACLs that it needs besides those for what its planner has read.
    fn acls(&self) -> Vec<Acl>;

    /// Whether Kafka may allow it by another ACL, of which brokers do not tell.
    fn may_do_without_acls(&self, _: &Facts) -> bool {
        false
    }

    /// What to remember: as the write is journalled, and again once it is `verified`.
    fn memo(&self, _verified: bool) -> Option<Memo> {
        None
    }

    /// The backup that it fills. Such a step leaves Kafka as it is: by itself it is no change to
    /// report, to follow or to compensate for.
    fn backup(&self) -> Option<&BackupId> {
        None
    }

    /// The topic whose new records it would destroy, unreviewed, until it is compensated.
    fn exposes(&self) -> Option<&WholeTopic> {
        None
    }

    /// Once sent, it may have changed Kafka although the goal does not show.
    fn can_be_half_done(&self) -> bool {
        false
    }

    /// Such a step is never begun once its plan has expired.
    fn is_destructive(&self) -> bool {
        true
    }

    /// How many seconds Kafka gets to show the goal.
    fn patience(&self) -> u64 {
        USUAL_PATIENCE
    }
}

#[enum_dispatch(Action)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AnyAction {
    MoveLogStart,
    SetCommit,
    DeleteGroup,
    LowerRetention,
    RestoreRetention,
    LocalRetentionBack,
    DeleteTopic,
    CreateTopic,
    StartMove,
    CancelMove,
    Reorder,
    MoveDir,
    ElectLeader,
    HoldThrottle,
    PutThrottleBack,
    ReleaseThrottle,
    LeaveThrottle,
    Await,
    Save,
    Restore,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sight {
    pub found: Value,
    pub goal: Goal,
    /// A broker whose metadata lags would show the same, so it needs a second look.
    pub provisional: bool,
    /// What the result should say although all went well.
    pub remark: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Goal {
    Reached,
    /// Reached, if it was this run's write that did it. Otherwise overtaken, in this way.
    ReachedIfOurs(String),
    NotYet,
    /// Something else happened first, and the goal can no longer be reached.
    Overtaken(String),
}

impl Sight {
    pub fn of(found: Value, reached: bool) -> Self {
        Self {
            found,
            goal: if reached { Goal::Reached } else { Goal::NotYet },
            provisional: false,
            remark: None,
        }
    }
}

/// Why a step cannot go on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Halt {
    /// Running it would do something other than what was reviewed.
    #[error("{0}")]
    Stale(String),
    #[error("could not be read: {0}")]
    Unread(#[from] Gap),
}

/// Something that only one run at a time may change.
#[derive(Clone, Debug, derive_more::Display, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lock {
    /// Covers the logs and replicas of its partitions.
    #[display("topic {_0}")]
    Topic(TopicName),
    #[display("the log of {_0}")]
    Log(TopicPartition),
    #[display("the replicas of {_0}")]
    Replicas(TopicPartition),
    #[display("group {_0}")]
    Group(GroupId),
    #[display("the cluster's throttles")]
    Throttles,
}

impl Lock {
    /// The wider lock that includes this one.
    pub fn cover(&self) -> Option<Lock> {
        match self {
            Self::Log(at) | Self::Replicas(at) => Some(Self::Topic(at.topic.clone())),
            Self::Topic(_) | Self::Group(_) | Self::Throttles => None,
        }
    }
}

/// The topic that was reviewed, and not a namesake.
fn same_topic<'a>(
    facts: &'a Facts,
    name: &TopicName,
    id: &Option<TopicId>,
) -> Result<&'a Topic, Halt> {
    match facts.topic(name)? {
        Some(topic) if topic.id == *id => Ok(topic),
        Some(_) => {
            Err(Halt::Stale(format!("{name} was deleted and created again after the review")))
        }
        None => Err(Halt::Stale(format!("{name} was deleted after the review"))),
    }
}

fn same_partition<'a>(
    facts: &'a Facts,
    at: &TopicPartition,
    topic_id: &Option<TopicId>,
) -> Result<&'a Partition, Halt> {
    let partition = same_topic(facts, &at.topic, topic_id)?.partition(at.partition);
    Ok(partition.ok_or_else(|| Gap::unknown("the partition is not listed"))?)
}

fn stale<T>(reason: impl Into<String>) -> Result<T, Halt> {
    Err(Halt::Stale(reason.into()))
}
