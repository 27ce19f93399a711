//! `[roles.NAME]`: what each role grants, where, and to whom.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;
use weir_shared::{
    access::{Access, Grant, Patterns, Right},
    ids::{Actor, ClusterName},
    input::Invalid,
};

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Roles(BTreeMap<String, Role>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Role {
    /// A shipped role whose rights this one has too.
    like: Option<Shipped>,
    #[serde(default)]
    rights: Vec<Right>,
    clusters: Option<Patterns>,
    topics: Option<Patterns>,
    groups: Option<Patterns>,
    /// Names, or `*` for everyone who can sign in.
    #[serde(default)]
    users: Vec<String>,
    /// Groups of people, as the provider, the proxy or a local user's entry names them.
    #[serde(default)]
    user_groups: Vec<String>,
}

#[derive(Clone, Copy, Deserialize, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
enum Shipped {
    Viewer,
    Operator,
    Admin,
}

impl Roles {
    /// What someone who has signed in may do.
    pub fn access(&self, user: &Actor, user_groups: &[String]) -> Access {
        let is_member = |role: &Role| {
            role.users.iter().any(|name| name == "*" || user.is(name))
                || role.user_groups.iter().any(|group| user_groups.contains(group))
        };
        let held = self.0.iter().filter(|(_, role)| is_member(role));
        Access { grants: held.map(|(name, role)| role.grant(name)).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn check(&self, clusters: &[&ClusterName]) -> Result<(), Invalid> {
        self.0.iter().try_for_each(|(name, role)| {
            role.check(name, clusters).map_err(|cause| Invalid::new(format!("role {name}"), cause))
        })
    }
}

impl Role {
    fn grant(&self, name: &str) -> Grant {
        let shipped = match self.like.or(name.parse().ok()) {
            Some(Shipped::Viewer) => Right::VIEWER,
            Some(Shipped::Operator) => Right::OPERATOR,
            Some(Shipped::Admin) => Right::ADMIN,
            None => &[],
        };
        let or_all = |patterns: &Option<Patterns>| patterns.clone().unwrap_or_else(Patterns::all);
        let mut grant = Grant {
            role: name.into(),
            rights: vec![],
            clusters: or_all(&self.clusters),
            topics: or_all(&self.topics),
            groups: or_all(&self.groups),
        };
        let rights = shipped.iter().chain(&self.rights).copied();
        grant.rights = rights.filter(|right| grant.can_hold(*right)).unique().collect();
        grant
    }

    fn check(&self, name: &str, clusters: &[&ClusterName]) -> Result<(), String> {
        let grant = self.grant(name);
        let has_own_rights = self.like.is_some() || !self.rights.is_empty();
        match (name.parse::<Shipped>().is_ok(), has_own_rights) {
            (true, true) => {
                return Err("is shipped with its rights; give yours another name".into());
            }
            (false, false) => {
                return Err("needs rights, or like = \"viewer\" or \"operator\"".into());
            }
            _ => {}
        }
        // Were the other one to mean all, a role for some groups could empty any topic.
        if self.topics.is_some() != self.groups.is_some() {
            return Err("needs both topics and groups, or neither: [\"*\"] is all, [] none".into());
        }
        if let Some(right) = self.rights.iter().find(|right| !grant.can_hold(**right)) {
            let limits =
                if right.is_console_wide() { "clusters, topics or groups" } else { "topics" };
            return Err(format!(
                "{right} cannot be limited to some {limits}; give it in another role"
            ));
        }
        let finds_none = |pattern: &&String| {
            let pattern = Patterns::from(vec![(*pattern).clone()]);
            !pattern.is_all() && !clusters.iter().any(|cluster| pattern.matches(cluster))
        };
        match grant.clusters.texts().iter().find(finds_none) {
            Some(pattern) => Err(format!("clusters: there is no cluster {pattern}")),
            None => Ok(()),
        }
    }
}
