//! What a review says besides the numbers: warnings, risks and refusals.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::{facts::Gap, ids::GroupId, text::count};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Note {
    pub level: Level,
    /// A stable name for scripts, such as `clamped`. A risk's code is the risk's name.
    pub code: String,
    /// The cause and, for a refusal, the way forward. Items that share it are counted together.
    pub message: String,
    /// The group that the message begins with or is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<GroupId>,
    /// How many records of the item it concerns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub records: Option<u64>,
}

/// Ordered from the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// The item cannot run.
    Refusal,
    /// The item is left out unless this risk is accepted by name.
    Risk(Risk),
    Warning,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Display,
    EnumString,
    VariantNames,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Risk {
    UncleanCancel,
    UnreadRecords,
    LiveWrites,
    ActiveConsumers,
    ManagedTopic,
    NewerRecords,
    NewGroup,
    OfflineBroker,
    Unthrottled,
}

impl Level {
    pub fn risk(self) -> Option<Risk> {
        match self {
            Self::Risk(risk) => Some(risk),
            Self::Refusal | Self::Warning => None,
        }
    }
}

impl Risk {
    /// What a person agrees to by accepting it.
    pub fn consent(self) -> &'static str {
        match self {
            Self::UncleanCancel => "Cancel even where acknowledged records can be lost",
            Self::UnreadRecords => "Delete records that a running group has not read",
            Self::LiveWrites => "Also destroy records that are being written",
            Self::ActiveConsumers => "Delete a topic that is being read",
            Self::ManagedTopic => "Change a topic that another tool manages",
            Self::NewerRecords => "Restore even where newer records can be lost",
            Self::NewGroup => "Create a group that does not exist",
            Self::OfflineBroker => "Move replicas to a broker that is down",
            Self::Unthrottled => "Copy over 1 GiB with no throttle",
        }
    }
}

impl Note {
    /// The code of the warning that counts the items which a plan leaves out for its author's roles.
    pub const OUT_OF_SCOPE: &str = "out-of-scope";

    pub fn warning(code: &str, message: impl Into<String>) -> Self {
        Self::new(Level::Warning, code, message.into())
    }

    pub fn risk(risk: Risk, message: impl Into<String>) -> Self {
        Self::new(Level::Risk(risk), &risk.to_string(), message.into())
    }

    pub fn refusal(code: &str, message: impl Into<String>) -> Self {
        Self::new(Level::Refusal, code, message.into())
    }

    fn new(level: Level, code: &str, message: String) -> Self {
        Self { level, code: code.into(), message, group: None, records: None }
    }

    pub fn about(self, group: &GroupId) -> Self {
        Self { group: Some(group.clone()), ..self }
    }

    pub fn counting(self, records: u64) -> Self {
        Self { records: Some(records), ..self }
    }

    /// Whether this note keeps its item from running.
    pub fn blocks(&self, accepted: &[Risk]) -> bool {
        match self.level {
            Level::Refusal => true,
            Level::Risk(risk) => !accepted.contains(&risk),
            Level::Warning => false,
        }
    }
}

/// A failed look-up refuses its item; it never turns into a default.
impl From<Gap> for Note {
    fn from(gap: Gap) -> Self {
        match gap {
            Gap::NotRead => Self::refusal("unreadable", String::new()),
            Gap::Forbidden(what) => Self::refusal(
                "forbidden",
                format!("Kafka forbids reading this ({what}). Grant Weir's principal the ACL."),
            ),
            Gap::OutOfScope | Gap::Unknown(_) => Self::refusal(
                "unreadable",
                format!("Could not be read ({gap}). Review again once Kafka answers."),
            ),
        }
    }
}

/// The notes of many items that say the same thing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Digest {
    pub level: Level,
    pub message: String,
    pub items: u64,
    pub records: Option<u64>,
}

impl Digest {
    /// Merges notes by what they say, gravest first.
    pub fn of<'a>(notes: impl Iterator<Item = &'a Note>) -> Vec<Self> {
        let mut totals = BTreeMap::<_, (u64, Option<u64>)>::new();
        for note in notes {
            let (items, records) = totals.entry((note.level, &note.message)).or_default();
            *items += 1;
            if let Some(more) = note.records {
                *records = Some(records.unwrap_or(0).saturating_add(more));
            }
        }
        let digest = |((level, message), (items, records)): ((_, &String), _)| Self {
            level,
            message: message.clone(),
            items,
            records,
        };
        totals.into_iter().map(digest).collect()
    }

    /// How much it concerns, such as `1,204 records` or `3 items`.
    pub fn extent(&self) -> Option<String> {
        match self.records {
            Some(records) => Some(count(records, "record")),
            None => (self.items > 1).then(|| count(self.items, "item")),
        }
    }
}
