//! A plan: exactly what will happen, item by item. It is stored, and never changes.

mod subject;

use serde::{Deserialize, Serialize};

pub use self::subject::{Subject, Value};
use crate::{
    access::Claim,
    backup::{Offer, Span},
    ids::{Actor, BrokerId, ClusterId, ClusterName, Offset, PlanId, Timestamp, TopicId},
    kafka::{GroupKind, Log, Move},
    note::{Digest, Level, Note, Risk},
    ops::{Operation, Request, Wording},
    readers::Reader,
};

/// How long a plan can be applied, in seconds.
pub const LIFETIME: i64 = 15 * 60;

/// The most items in one plan.
pub const MAX_ITEMS: usize = 200_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Plan {
    pub id: PlanId,
    pub cluster: ClusterName,
    pub cluster_id: ClusterId,
    pub author: Actor,
    pub created_at: Timestamp,
    /// Asking for approval, and getting it, put this off.
    pub expires_at: Timestamp,
    pub request: Request,
    /// The right that it needs, and every name in it.
    pub claim: Claim,
    pub needs_approval: bool,
    /// Such as `Delete records from orders`.
    pub title: String,
    /// For what cannot be undone: the name that a person types to confirm.
    pub confirm_with: Option<String>,
    /// Warnings about the plan as a whole.
    pub notes: Vec<Note>,
    pub items: Vec<Item>,
    /// For a plan that moves replicas: what each broker holds beforehand.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub brokers: Vec<BrokerLoad>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BrokerLoad {
    pub id: BrokerId,
    pub replicas: u64,
    pub bytes: u64,
}

impl Plan {
    /// The items that change something when these risks are accepted.
    pub fn changes<'a>(&'a self, accepted: &'a [Risk]) -> impl Iterator<Item = &'a Item> {
        // What a rule changes is known only once its wait is over.
        let is_rule = self.request.longest_wait().is_some();
        self.items
            .iter()
            .filter(move |item| item.blocker(accepted).is_none() && (is_rule || item.is_change()))
    }

    /// What each of `brokers` holds once the moves have ended, when these risks are accepted.
    pub fn loads_after(&self, accepted: &[Risk]) -> Vec<BrokerLoad> {
        let mut loads = self.brokers.clone();
        for item in self.changes(accepted) {
            let (Some(moving), bytes) = (item.movement(), item.bytes.unwrap_or(0)) else {
                continue;
            };
            for load in &mut loads {
                if moving.adding.contains(&load.id) {
                    (load.replicas, load.bytes) =
                        (load.replicas + 1, load.bytes.saturating_add(bytes));
                } else if moving.removing.contains(&load.id) {
                    load.replicas = load.replicas.saturating_sub(1);
                    load.bytes = load.bytes.saturating_sub(bytes);
                }
            }
        }
        loads
    }

    /// The review's first sentence and its button, when these risks are accepted.
    pub fn wording(&self, accepted: &[Risk]) -> Wording {
        let changes: Vec<_> = self.changes(accepted).collect();
        if !changes.is_empty() {
            let Wording { summary, act } = self.request.wording(&changes);
            return match self.request.backup() {
                Some(true) => Wording {
                    summary: format!("{summary} A backup is taken and read back first."),
                    act: format!("Back up and {}", act.to_ascii_lowercase()),
                },
                _ => Wording { summary, act },
            };
        }
        let summary = if self.items.iter().any(|item| item.blocker(accepted).is_some()) {
            "Nothing will change: see what is refused or left out."
        } else if self.items.is_empty() {
            self.request.nothing_to_do()
        } else {
            "Nothing will change: everything is already as asked."
        };
        Wording { summary: summary.into(), act: "Nothing to apply".into() }
    }

    /// Present for every deletion. The size is that of what goes when these risks are accepted.
    pub fn backup_offer(&self, accepted: &[Risk]) -> Option<Offer> {
        let is_chosen = self.request.backup()?;
        let losing = |item: &&Item| matches!(item.subject, Subject::Log(_) | Subject::Topic(_));
        let bytes = self.changes(accepted).filter(losing).map(|item| item.bytes).sum();
        Some(Offer { is_chosen, bytes })
    }

    /// The warnings that the result repeats, since they say what stays behind.
    pub fn lasting_notes(&self) -> impl Iterator<Item = &Note> {
        self.notes.iter().filter(|note| matches!(&*note.code, "throttle-left" | Note::OUT_OF_SCOPE))
    }

    /// The notes, merged by what they say, gravest first. A warning about an item that will not
    /// run is left out, so that the figures agree with the summary.
    pub fn digest(&self, accepted: &[Risk]) -> Vec<Digest> {
        let of_items = self.items.iter().flat_map(|item| {
            let runs = item.blocker(accepted).is_none();
            item.notes.iter().filter(move |note| runs || note.level != Level::Warning)
        });
        Digest::of(self.notes.iter().chain(of_items))
    }

    /// The risks whose acceptance would let more items run.
    pub fn risks(&self) -> Vec<Risk> {
        let open = self.items.iter().filter(|item| !item.is_refused());
        let mut risks = Vec::new();
        for note in open.flat_map(|item| &item.notes) {
            if let Level::Risk(risk) = note.level
                && !risks.contains(&risk)
            {
                risks.push(risk);
            }
        }
        risks
    }
}

/// One partition, group or setting that a plan touches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Item {
    pub subject: Subject,
    /// Absent where it could not be read.
    pub before: Option<Value>,
    /// Absent where the item is refused, unless that is for want of a right.
    pub after: Option<Value>,
    /// Tells the topic that was reviewed from a later namesake.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic_id: Option<TopicId>,
    /// The kind of group that a commit belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group_kind: Option<GroupKind>,
    /// The size of one copy of a partition that moves, or about that of the records that go.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// The offsets that restored records used to have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// The partition's log when the plan was made, for the offset ruler.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<Log>,
    /// The groups that read the partition, for the offset ruler.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub readers: Vec<Reader>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
}

impl Item {
    pub fn new(subject: Subject) -> Self {
        Self {
            subject,
            before: None,
            after: None,
            topic_id: None,
            group_kind: None,
            bytes: None,
            span: None,
            log: None,
            readers: vec![],
            notes: vec![],
        }
    }

    /// The gravest note that keeps this item from running.
    pub fn blocker(&self, accepted: &[Risk]) -> Option<&Note> {
        self.notes.iter().filter(|note| note.blocks(accepted)).min_by_key(|note| note.level)
    }

    /// Makes this the item's only note.
    pub fn refuse(&mut self, refusal: Note) {
        (self.after, self.notes) = (None, vec![refusal]);
    }

    pub fn is_refused(&self) -> bool {
        self.notes.iter().any(|note| note.level == Level::Refusal)
    }

    pub fn is_change(&self) -> bool {
        self.after.is_some() && self.after != self.before
    }

    /// The offset before and after, for an item that moves a log's start or a commit.
    pub fn offsets(&self) -> (Option<Offset>, Option<Offset>) {
        (self.before.as_ref().and_then(Value::offset), self.after.as_ref().and_then(Value::offset))
    }

    /// How many offsets the item moves forwards: records deleted, or skipped by a group.
    pub fn advance(&self) -> u64 {
        self.ends().map_or(0, |(before, after)| before.distance_to(after))
    }

    /// How many offsets the item moves back: records that a group reads again.
    pub fn rewind(&self) -> u64 {
        self.ends().map_or(0, |(before, after)| after.distance_to(before))
    }

    pub fn records_to_restore(&self) -> u64 {
        match (&self.before, &self.after) {
            (Some(Value::Records(present)), Some(Value::Records(wanted))) => {
                wanted.saturating_sub(*present)
            }
            _ => 0,
        }
    }

    /// For an item that gives a partition other replicas: those that arrive and those that leave.
    pub fn movement(&self) -> Option<Move> {
        let Some(Value::Replicas(after)) = &self.after else { return None };
        match self.before.as_ref()? {
            Value::Replicas(before) => Some(Move::between(before, after)),
            Value::Moving(before) => Some(Move::between(&before.replicas, after)),
            _ => None,
        }
    }

    /// The bytes that the item has brokers copy, where its size is known.
    pub fn bytes_to_copy(&self) -> Option<u64> {
        let copies = self.movement().map_or(1, |moving| moving.adding.len() as u64);
        Some(self.bytes?.saturating_mul(copies))
    }

    fn ends(&self) -> Option<(Offset, Offset)> {
        let (log, (before, after)) = (self.log?, self.offsets());
        Some((log.clamp(before?), log.clamp(after?)))
    }
}
