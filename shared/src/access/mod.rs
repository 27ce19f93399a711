//! Who may see and do what. Nothing is allowed unless a role grants it.
//!
//! `claim` says what a request needs, `permit` holds plans against that, and `redact` takes out of
//! views and reviews the names that a person may not see.

mod claim;
mod permit;
mod redact;
mod right;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

pub use self::{
    claim::{Claim, Reach},
    redact::Redact,
    right::Right,
};
use crate::{
    api::{Problem, ProblemCode},
    ids::{ClusterName, GroupId, TopicName},
};

/// All that one person's roles grant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Access {
    pub grants: Vec<Grant>,
}

/// One role's rights, and where they hold. Whatever it covers, it also shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Grant {
    pub role: String,
    pub rights: Vec<Right>,
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub clusters: Patterns,
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub topics: Patterns,
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub groups: Patterns,
}

impl Access {
    /// For whoever holds Kafka's credentials anyway: the command line, and a console's only token.
    pub fn full() -> Self {
        let (clusters, topics, groups) = (Patterns::all(), Patterns::all(), Patterns::all());
        let (role, rights) = ("admin".into(), Right::ADMIN.into());
        Self { grants: vec![Grant { role, rights, clusters, topics, groups }] }
    }

    /// What the person sees of a cluster. `None` if not even that it exists.
    pub fn sight(&self, cluster: &ClusterName) -> Option<Sight> {
        let grants: Vec<_> = self.on(cluster).collect();
        let union = |of: fn(&Grant) -> &Patterns| {
            Patterns::from(grants.iter().flat_map(|one| of(one).texts.clone()).collect::<Vec<_>>())
        };
        (!grants.is_empty()).then(|| Sight {
            topics: union(|grant| &grant.topics),
            groups: union(|grant| &grant.groups),
        })
    }

    /// Whether every name that a plan or run holds is in sight.
    pub fn sees(&self, cluster: &ClusterName, reach: &Reach) -> bool {
        self.sight(cluster).is_some_and(|sight| sight.covers(reach))
    }

    /// Whether some role grants `right` on this topic and group together, or on any if none is given.
    pub fn allows(
        &self,
        right: Right,
        cluster: &ClusterName,
        topic: Option<&TopicName>,
        group: Option<&GroupId>,
    ) -> bool {
        self.granting(right, cluster).any(|grant| {
            topic.is_none_or(|topic| grant.topics.matches(topic))
                && group.is_none_or(|group| grant.groups.matches(group))
        })
    }

    /// Decided by the name alone, so that a refusal does not tell whether the topic exists.
    pub fn require_reading(&self, cluster: &ClusterName, topic: &TopicName) -> Result<(), Problem> {
        match self.allows(Right::ReadRecords, cluster, Some(topic), None) {
            true => Ok(()),
            false => Err(lacking(Right::ReadRecords, &format!(" on topic {topic}"))),
        }
    }

    /// Whether some role grants `right` on every topic of the cluster.
    pub fn allows_throughout(&self, right: Right, cluster: &ClusterName) -> bool {
        self.granting(right, cluster).any(|grant| grant.topics.is_all())
    }

    /// Whether some role grants `right` with no limit of any kind.
    pub fn allows_everywhere(&self, right: Right) -> bool {
        self.grants.iter().any(|grant| grant.rights.contains(&right) && grant.is_unlimited())
    }

    pub fn require_everywhere(&self, right: Right) -> Result<(), Problem> {
        if self.allows_everywhere(right) { Ok(()) } else { Err(lacking(right, "")) }
    }

    /// Whether nothing on any cluster is out of sight.
    pub fn sees_everything(&self) -> bool {
        self.grants.iter().any(Grant::is_unlimited)
    }

    fn on(&self, cluster: &ClusterName) -> impl Iterator<Item = &Grant> {
        self.grants.iter().filter(move |grant| grant.clusters.matches(cluster))
    }

    fn granting(&self, right: Right, cluster: &ClusterName) -> impl Iterator<Item = &Grant> {
        self.on(cluster).filter(move |grant| grant.rights.contains(&right))
    }
}

impl Grant {
    /// Whether its scope is wide enough for `right` to mean anything.
    pub fn can_hold(&self, right: Right) -> bool {
        (!right.is_cluster_wide() || self.topics.is_all())
            && (!right.is_console_wide() || self.is_unlimited())
    }

    fn is_unlimited(&self) -> bool {
        self.clusters.is_all() && self.topics.is_all() && self.groups.is_all()
    }
}

/// The refusal for want of a right. `place` is empty, or such as ` on topic orders`.
pub fn lacking(right: Right, place: &str) -> Problem {
    Problem::new(ProblemCode::Forbidden, format!("Your roles lack the right {right}{place}."))
}

/// The names that a person may see on one cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Sight {
    pub topics: Patterns,
    pub groups: Patterns,
}

impl Sight {
    pub fn full() -> Self {
        Self { topics: Patterns::all(), groups: Patterns::all() }
    }

    pub fn is_full(&self) -> bool {
        self.topics.is_all() && self.groups.is_all()
    }

    pub fn covers(&self, reach: &Reach) -> bool {
        (!reach.whole_cluster || self.topics.is_all())
            && reach.topics.iter().all(|topic| self.topics.matches(topic))
            && reach.groups.iter().all(|group| self.groups.matches(group))
    }

    /// Decided by the name alone, so that a refusal does not tell whether the topic exists.
    pub fn require_topic(&self, name: &TopicName) -> Result<(), Problem> {
        in_scope(self.topics.matches(name), "topic", name)
    }

    pub fn require_group(&self, id: &GroupId) -> Result<(), Problem> {
        in_scope(self.groups.matches(id), "group", id)
    }
}

fn in_scope(is_seen: bool, kind: &str, name: &str) -> Result<(), Problem> {
    let message = || format!("The {kind} {name} is outside the scope of your roles.");
    if is_seen { Ok(()) } else { Err(Problem::new(ProblemCode::Forbidden, message())) }
}

/// Patterns for whole names, with `*` and `?`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Patterns {
    texts: Vec<String>,
    compiled: Vec<WildMatch>,
    is_all: bool,
}

impl Patterns {
    pub fn all() -> Self {
        vec!["*".to_owned()].into()
    }

    pub fn is_all(&self) -> bool {
        self.is_all
    }

    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    pub fn matches(&self, name: &str) -> bool {
        self.is_all || self.first_match(name).is_some()
    }

    pub fn first_match(&self, name: &str) -> Option<&str> {
        let mut patterns = self.texts.iter().zip(&self.compiled);
        patterns.find_map(|(text, pattern)| pattern.matches(name).then_some(text.as_str()))
    }
}

impl From<Vec<String>> for Patterns {
    fn from(texts: Vec<String>) -> Self {
        let compiled = texts.iter().map(|text| WildMatch::new(text)).collect();
        Self { is_all: texts.iter().any(|text| text == "*"), compiled, texts }
    }
}

impl From<Patterns> for Vec<String> {
    fn from(patterns: Patterns) -> Self {
        patterns.texts
    }
}
