//! One Kafka cluster as Weir holds it: its connection, its rules and its snapshot.

use std::sync::Arc;

use weir_shared::{
    access::{Redact, Right, Sight},
    api::{ClusterStatus, Colour, Problem, ProblemCode},
    facts::{Facts, Reading},
    ids::{ClusterId, ClusterName},
    ops::Policy,
    views::{MoveRow, Rows},
};

use crate::{
    kafka::{ConnectionSettings, Kafka},
    registry::Registry,
    snapshot::SnapshotCell,
};

pub struct Cluster {
    pub name: ClusterName,
    pub bootstrap: String,
    pub environment: Option<String>,
    pub colour: Colour,
    pub read_only: bool,
    /// The operations that need a second person.
    pub approval: Vec<Right>,
    pub policy: Policy,
    pub kafka: Arc<Kafka>,
    pub registry: Option<Registry>,
    pub snapshot: SnapshotCell,
}

impl Cluster {
    pub fn new(
        name: ClusterName,
        connection: ConnectionSettings,
        read_only: bool,
        policy: Policy,
    ) -> Self {
        let bootstrap = connection.bootstrap();
        let registry = Registry::of(&connection.properties);
        let (kafka, snapshot) = (Arc::new(Kafka::new(connection)), SnapshotCell::default());
        let (environment, colour, approval) = Default::default();
        Self {
            name,
            bootstrap,
            environment,
            colour,
            read_only,
            approval,
            policy,
            kafka,
            registry,
            snapshot,
        }
    }

    /// Evaluates `view` on a live read of whatever it looks up.
    pub async fn observe<T>(&self, view: impl Fn(&Facts) -> T) -> T {
        let mut facts = Facts::default();
        let result = self.kafka.observe(&mut facts, view).await;
        discard(facts);
        result
    }

    /// Kafka's id for the cluster that answers at this address now.
    pub async fn id(&self) -> Reading<ClusterId> {
        self.observe(|facts| Ok(facts.cluster()?.id.clone())).await
    }

    pub fn allow_changes(&self) -> Result<(), Problem> {
        if self.read_only {
            let message = format!("This console is read-only for the cluster {}.", self.name);
            return Err(Problem::new(ProblemCode::ReadOnly, message));
        }
        Ok(())
    }

    pub fn status(&self, sight: &Sight) -> ClusterStatus {
        let state = self.snapshot.state();
        let moves = state.latest.as_ref().map(|snapshot| &snapshot.survey.moves);
        let count =
            |moves: &Rows<MoveRow>| moves.rows.iter().filter(|row| row.is_in(sight)).count() as u64;
        ClusterStatus {
            name: self.name.clone(),
            bootstrap: self.bootstrap.clone(),
            environment: self.environment.clone(),
            colour: self.colour,
            read_only: self.read_only,
            read_at: state.latest.as_ref().map(|snapshot| snapshot.read_at),
            error: state.failure.as_ref().map(ToString::to_string),
            moves: moves.filter(|moves| moves.gap.is_none()).map(count),
        }
    }
}

/// Freeing what was read of a large cluster takes a while, for which no answer need wait.
pub fn discard(facts: Facts) {
    tokio::spawn(async { drop(facts) });
}
