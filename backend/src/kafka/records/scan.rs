//! Reading spans of a topic: to their ends, or to a failure that says why not.

use std::{sync::Arc, time::Duration};

use tokio_util::sync::CancellationToken;
use weir_shared::{
    api::{Problem, ProblemCode},
    facts::Gap,
    ids::{PartitionId, TopicId, TopicName},
};

use super::{Raw, Span, reading::Reading};
use crate::kafka::Kafka;

#[derive(Clone)]
pub struct Scanner(pub(in crate::kafka) Arc<Kafka>);

impl Scanner {
    /// Shows `visit` every record of the spans: partitions interleaved, each in order. It blocks, so
    /// call it on a blocking thread of the runtime. Nothing is fetched while `visit` is busy.
    ///
    /// What `visit` saw counts only if this succeeds: that the topic is still the same one is
    /// checked every two seconds, and at the end.
    pub fn scan(
        &self,
        scan: &Scan,
        cancel: &CancellationToken,
        mut visit: impl FnMut(Seen<'_>) -> Flow,
    ) -> Result<(), ScanError> {
        Reading::run(&self.0, scan, cancel, &mut visit)
    }
}

#[derive(Clone, Debug)]
pub struct Scan {
    pub topic: TopicName,
    pub topic_id: Option<TopicId>,
    /// At most one for each partition.
    pub spans: Vec<Span>,
    pub isolation: Isolation,
    pub pace: Pace,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Isolation {
    /// Without aborted transactions. A span that reaches into an open one fails, unless followed.
    Committed,
    Uncommitted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    /// A few records, for which someone waits.
    Page,
    /// Many records.
    Bulk,
    /// Spans that end beyond their logs, all read at once.
    Follow,
}

impl Pace {
    pub(super) fn partitions_at_once(self) -> usize {
        match self {
            Self::Page => 64,
            Self::Bulk => 8,
            Self::Follow => usize::MAX,
        }
    }

    /// How long a scan may get nowhere. A backup should outlast the election of a leader.
    pub(super) fn patience(self) -> Duration {
        Duration::from_secs(if self == Self::Page { 10 } else { 30 })
    }
}

pub enum Seen<'a> {
    Record(&'a Raw<'a>),
    /// Retention or a deletion has taken these offsets since the span was chosen.
    Lost(Span),
    /// The partition's span has no more records.
    Ended(PartitionId),
    /// About ten times a second, to report progress by.
    Tick,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flow {
    Continue,
    /// Read no more of this partition.
    Leave(PartitionId),
    Stop,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum ScanError {
    #[error("reading was stopped")]
    Cancelled,
    #[error(transparent)]
    Failed(#[from] Gap),
}

impl From<ScanError> for Problem {
    fn from(error: ScanError) -> Self {
        match error {
            ScanError::Cancelled => Self::new(ProblemCode::KafkaUnavailable, error),
            ScanError::Failed(gap) => gap.into(),
        }
    }
}
