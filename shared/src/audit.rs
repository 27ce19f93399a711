//! The audit trail, as it is read.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray, VariantNames};

use crate::ids::{Actor, ClusterName, PlanId, RunId, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AuditEntry {
    pub id: String,
    pub at: Timestamp,
    pub actor: Actor,
    pub event: AuditEvent,
    pub cluster: Option<ClusterName>,
    /// What was asked for, such as `Delete records from orders`. Empty for a sign-in.
    pub title: String,
    pub detail: String,
    /// The values before and after are in the plan, and what was found afterwards in its run.
    pub plan_id: Option<PlanId>,
    pub run_id: Option<RunId>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Display,
    EnumString,
    VariantArray,
    VariantNames,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum AuditEvent {
    Refused,
    Started,
    Aborted,
    Adopted,
    Finished,
    /// Something else was seen to undo a finished run.
    Noticed,
    ApprovalRequested,
    Approved,
    Rejected,
    Withdrawn,
    BrokeGlass,
    RecordsRead,
    BackupDownloaded,
    /// By a person, or by Weir once it has expired.
    BackupDeleted,
    SignedIn,
    SignInFailed,
    SignedOut,
    TokenCreated,
    TokenRevoked,
    RolesReloaded,
}

/// Entries come newest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct AuditQuery {
    /// Part of a person's name, a title, a detail, or a topic or group that was touched, in any
    /// case and with `*` and `?`. Or the whole id of an entry, a plan or a run.
    pub search: String,
    pub event: Option<AuditEvent>,
    pub cluster: Option<ClusterName>,
    /// From this time on.
    pub since: Option<Timestamp>,
    /// Before this time.
    pub until: Option<Timestamp>,
    /// For a page, 100 unless given. An export has no limit unless given.
    pub limit: Option<usize>,
    pub offset: usize,
}

#[derive(
    Clone, Copy, Debug, Display, EnumString, VariantNames, PartialEq, Serialize, Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ExportFormat {
    /// A row for each item of an entry, for a spreadsheet.
    Csv,
    /// A line for each entry, with its items inside, for a program.
    Jsonl,
}

/// The first `limit` characters, and an ellipsis if there were more.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
