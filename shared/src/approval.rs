//! Approval by a second person. It binds one plan and the risks that were accepted with it.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{
    access::Claim,
    ids::{Actor, ClusterName, PlanId, Timestamp},
    input::Invalid,
    note::Risk,
    plan::LIFETIME,
};

/// How long a plan waits for its approval, in seconds.
pub const PATIENCE: i64 = 24 * 3600;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Approval {
    pub plan_id: PlanId,
    pub cluster: ClusterName,
    pub title: String,
    /// The sentence that the review begins with.
    pub summary: String,
    pub claim: Claim,
    pub author: Actor,
    pub reason: String,
    pub accepted_risks: Vec<Risk>,
    pub requested_at: Timestamp,
    /// Absent while it waits.
    pub decision: Option<Decision>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Decision {
    pub answer: Answer,
    pub by: Actor,
    pub at: Timestamp,
    pub comment: String,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Answer {
    Approved,
    Rejected,
    /// By its author.
    Withdrawn,
}

impl Approval {
    pub fn answer(&self) -> Option<Answer> {
        self.decision.as_ref().map(|decision| decision.answer)
    }

    /// When its plan expires.
    pub fn expires_at(&self) -> Timestamp {
        match &self.decision {
            None => self.requested_at.plus_seconds(PATIENCE),
            Some(Decision { answer: Answer::Approved, at, .. }) => at.plus_seconds(LIFETIME),
            Some(Decision { at, .. }) => *at,
        }
    }
}

/// A plan that waits for approval, or has it and waits to be applied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Waiting {
    pub approval: Approval,
    /// The caller can approve it or, being its author, can now apply it.
    pub for_me: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct AskApproval {
    pub reason: String,
    #[serde(default)]
    pub accept_risks: Vec<Risk>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Decide {
    pub comment: String,
}

/// A reason as it is kept. It must say something.
pub fn reason(text: &str) -> Result<String, Invalid> {
    match comment(text).map_err(|invalid| invalid.at("reason"))? {
        blank if blank.is_empty() => Err(Invalid::new("reason", "say why this change is needed")),
        reason => Ok(reason),
    }
}

pub fn comment(text: &str) -> Result<String, Invalid> {
    match text.trim() {
        long if long.chars().nth(2000).is_some() => {
            Err(Invalid::new("comment", "is over 2,000 characters"))
        }
        comment => Ok(comment.into()),
    }
}
