//! Who is asking, and what they may do.

use weir_shared::{
    access::{Access, Sight},
    api::Problem,
    ids::{Actor, ClusterName},
    people::Via,
};

use crate::engine::not_found;

#[derive(Clone)]
pub struct Caller {
    pub actor: Actor,
    pub via: Via,
    pub access: Access,
}

impl Caller {
    /// Someone whom no role limits and no approval holds up: where no sign-in is configured, and
    /// where the engine goes on with what was allowed before.
    pub fn unchecked(actor: Actor) -> Self {
        Self { actor, via: Via::Local, access: Access::full() }
    }

    /// The server, acting by itself.
    pub fn weir() -> Self {
        Self::unchecked("weir".into())
    }

    pub fn is_checked(&self) -> bool {
        self.via != Via::Local
    }

    /// A cluster that no role covers reads like one that is not there.
    pub fn sight(&self, cluster: &ClusterName) -> Result<Sight, Problem> {
        self.access.sight(cluster).ok_or_else(|| not_found("cluster", cluster))
    }
}
