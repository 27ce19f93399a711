//! The HTTP API's envelopes. The routes are in the backend's `http/routes.rs`.

use serde::{Deserialize, Serialize};

use crate::{
    access::Access,
    approval::Approval,
    facts::Gap,
    ids::{Actor, ClusterName, Offset, PartitionId, PlanId, RunId, Timestamp, TopicName},
    input::{Invalid, Selection},
    kafka::Position,
    note::Risk,
    people::Via,
    plan::Plan,
};

/// The largest request body or file, in bytes.
pub const MAX_UPLOAD: usize = 16 << 20;

/// The parameter without which the cookie from the printed link admits nobody.
pub const PAGE_KEY: &str = "page-key";

/// A name as it stands in a route, before it is percent-encoded. Clients resolve `.` and `..`
/// however they are escaped, and a group may be so named, so a name of only dots gets two more.
pub fn into_route(name: &str) -> String {
    if is_dots(name) { format!("{name}..") } else { name.into() }
}

/// The other way round.
pub fn from_route(segment: &str) -> &str {
    segment.strip_suffix("..").filter(|name| is_dots(name)).unwrap_or(segment)
}

fn is_dots(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte == b'.')
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Session {
    pub actor: Actor,
    pub via: Via,
    pub access: Access,
    pub version: String,
    /// The server's clock, against which ages and expiry are told.
    pub now: Timestamp,
    /// Those that the caller may see.
    pub clusters: Vec<ClusterStatus>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ClusterStatus {
    pub name: ClusterName,
    pub bootstrap: String,
    /// Such as `production`.
    pub environment: Option<String>,
    pub colour: Colour,
    pub read_only: bool,
    /// When the snapshot was read. Absent until Kafka has answered once.
    pub read_at: Option<Timestamp>,
    /// Why the latest refresh failed. What is shown meanwhile is stale.
    pub error: Option<String>,
    /// Partitions being reassigned.
    pub moves: Option<u64>,
}

/// The colour of a cluster's environment.
#[derive(Clone, Copy, Debug, Default, strum::Display, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Colour {
    Red,
    Amber,
    Green,
    Blue,
    Purple,
    #[default]
    Grey,
}

/// Tells a page what to fetch again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    /// A refresh of the snapshot has ended, well or badly.
    Cluster(ClusterStatus),
    Run(RunId),
    /// An approval was asked for or decided.
    Approval(PlanId),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
    /// For groups read `live`: only names, types and states, which is much quicker.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub brief: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "PageOf{T}"))]
pub struct Page<T> {
    pub items: Vec<T>,
    /// How many match the search, on all pages.
    pub total: usize,
    pub read_at: Timestamp,
    /// Why some may be missing.
    pub gap: Option<Gap>,
    /// There are more, outside the scope of the caller's roles.
    pub hidden: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PlanStatus {
    pub plan: Plan,
    /// The plan's one run, once it has been applied.
    pub run: Option<RunId>,
    /// Present once it has been asked for. Its risks then hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Apply {
    /// An approved plan runs with the risks that were approved, and can be given no others.
    pub accept_risks: Vec<Risk>,
    /// The reason for applying a plan without the approval that it needs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub break_glass: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Wait {
    /// Hold the answer until the run has finished, for at most this many seconds (up to 60).
    pub wait: u64,
}

/// A plan as command lines, quoted for a POSIX shell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Equivalent {
    /// Makes the same request.
    pub weir: Vec<String>,
    /// Kafka's own tools, with the reviewed values of the items that will run.
    pub kafka: Vec<String>,
    /// What those commands read.
    pub files: Vec<TextFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TextFile {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct OffsetQuery {
    pub topics: Vec<Selection>,
    pub at: Position,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[error("{message}")]
pub struct Problem {
    pub code: ProblemCode,
    pub message: String,
    /// Finds the request in the server's log.
    pub request_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ProblemCode {
    Invalid,
    TooLarge,
    Unauthenticated,
    Forbidden,
    ReadOnly,
    NotFound,
    /// Too many wrong guesses at a password or a token.
    TooManyAttempts,
    ApprovalNeeded,
    /// The approval was decided already, or the plan applied.
    Settled,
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
            Gap::Forbidden(_) | Gap::OutOfScope => Self::new(ProblemCode::Forbidden, gap),
            Gap::NotRead | Gap::Unknown(_) => Self::new(ProblemCode::KafkaUnavailable, gap),
        }
    }
}
