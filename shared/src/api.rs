//! The HTTP API's envelopes. Every route is under `/api/v1`:
//!
//! | Route | Takes | Gives |
//! |---|---|---|
//! | `GET /session` | | [`Session`] |
//! | `GET /events` | | a stream of [`Event`] |
//! | `GET /clusters/{cluster}` | | [`Overview`](crate::views::Overview) |
//! | `GET /clusters/{cluster}/topics`, `groups`, `moves`, `disk-moves`, `runs` | [`ListQuery`] | a [`Page`] of rows |
//! | `GET /clusters/{cluster}/topics/{name}` | | [`TopicDetail`](crate::views::TopicDetail) |
//! | `GET /clusters/{cluster}/groups/{name}` | | [`GroupDetail`](crate::views::GroupDetail) |
//! | `POST /clusters/{cluster}/describe-groups` | [`Groups`](crate::input::Groups) | a [`Page`] of `GroupDetail` |
//! | `POST /clusters/{cluster}/plans` | [`Request`](crate::ops::Request) | [`Plan`](crate::plan::Plan) |
//! | `GET /plans/{id}` | | [`PlanStatus`] |
//! | `POST /plans/{id}/apply` | [`Apply`], [`Wait`] | [`Run`](crate::run::Run) |
//! | `POST /plans/{id}/equivalent` | [`Apply`] | [`Equivalent`] |
//! | `POST /clusters/{cluster}/offsets` | [`OffsetQuery`] | a [`Page`] of [`OffsetFound`] |
//! | `GET /clusters/{cluster}/partitions` | | a [`Page`] of [`TopicOutline`](crate::views::TopicOutline) |
//! | `GET /runs` | [`ListQuery`] | a [`Page`] of every cluster's runs |
//! | `GET /runs/{id}` | [`Wait`] | `Run` |
//! | `POST /runs/{id}/abort` | | `Run` |
//! | `GET /clusters/{cluster}/orphans` | | a [`Page`] of the runs that await recovery |
//! | `POST /clusters/{cluster}/recover` | | a [`Page`] of `Run` |
//!
//! A failure is a [`Problem`].

use serde::{Deserialize, Serialize};

use crate::{
    facts::Gap,
    ids::{Actor, ClusterName, Offset, PartitionId, RunId, Timestamp, TopicName},
    input::{Invalid, Selection},
    kafka::Position,
    note::Risk,
    plan::Plan,
};

/// The largest request body or file, in bytes.
pub const MAX_UPLOAD: usize = 16 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub actor: Actor,
    pub version: String,
    /// The server's clock, against which ages and expiry are told.
    pub now: Timestamp,
    pub clusters: Vec<ClusterStatus>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClusterStatus {
    pub name: ClusterName,
    pub bootstrap: String,
    pub read_only: bool,
    /// When the snapshot was read. Absent until Kafka has answered once.
    pub read_at: Option<Timestamp>,
    /// Why the latest refresh failed. What is shown meanwhile is stale.
    pub error: Option<String>,
    /// Partitions being reassigned.
    pub moves: Option<u64>,
}

/// Tells a page what to fetch again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    /// A refresh of the snapshot has ended, well or badly.
    Cluster(ClusterStatus),
    Run(RunId),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ListQuery {
    /// Part of a name in any case, or a pattern with `*` and `?`.
    pub search: String,
    /// A column; with a leading `-`, descending.
    pub sort: String,
    /// 100 unless given.
    pub limit: Option<usize>,
    pub offset: usize,
    /// For groups and moves: read Kafka now instead of using the snapshot.
    pub live: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// How many match the search, on all pages.
    pub total: usize,
    pub read_at: Timestamp,
    /// Why some may be missing.
    pub gap: Option<Gap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlanStatus {
    pub plan: Plan,
    /// The plan's one run, once it has been applied.
    pub run: Option<RunId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Apply {
    pub accept_risks: Vec<Risk>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wait {
    /// Hold the answer until the run has finished, for at most this many seconds (up to 60).
    pub wait: u64,
}

/// A plan as command lines, quoted for a POSIX shell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Equivalent {
    /// Makes the same request.
    pub weir: Vec<String>,
    /// Kafka's own tools, with the reviewed values of the items that will run.
    pub kafka: Vec<String>,
    /// What those commands read.
    pub files: Vec<TextFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextFile {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OffsetQuery {
    pub topics: Vec<Selection>,
    pub at: Position,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OffsetFound {
    pub topic: TopicName,
    pub partition: PartitionId,
    /// Absent where no record matches, or where there is a `gap`.
    pub offset: Option<Offset>,
    pub timestamp: Option<Timestamp>,
    pub gap: Option<Gap>,
}

/// The one error envelope.
#[derive(Clone, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Problem {
    pub code: ProblemCode,
    pub message: String,
    /// Finds the request in the server's log.
    pub request_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemCode {
    Invalid,
    TooLarge,
    Unauthenticated,
    Forbidden,
    ReadOnly,
    NotFound,
    PlanExpired,
    /// Another run holds a lock that this one needs.
    Locked,
    KafkaUnavailable,
    Internal,
}

impl Problem {
    pub fn new(code: ProblemCode, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), request_id: String::new() }
    }
}

impl From<Invalid> for Problem {
    fn from(invalid: Invalid) -> Self {
        Self::new(ProblemCode::Invalid, invalid)
    }
}

impl From<Gap> for Problem {
    fn from(gap: Gap) -> Self {
        match gap {
            Gap::Forbidden(_) => Self::new(ProblemCode::Forbidden, gap),
            Gap::NotRead | Gap::Unknown(_) => Self::new(ProblemCode::KafkaUnavailable, gap),
        }
    }
}
