//! Sending [`Write`]s: sorted by kind, each kind in as few requests as Kafka allows.

mod groups;
mod placement;
mod records;
mod settings;
mod shares;
pub mod topics;

use futures::{
    FutureExt,
    future::{BoxFuture, join_all},
};
use weir_shared::kafka::{GroupKind, Reply, Write};

use self::{
    groups::{DeleteCommit, DeleteGroup, SetCommit},
    placement::{ElectLeader, MoveToDir, Reassign},
    records::DeleteRecords,
    settings::Configure,
    shares::SetShareOffset,
    topics::{CreateTopic, DeleteTopic},
};
use super::{
    call::{Call, left_out},
    failure::{Failure, Outcome, Stage, reply},
    round::Round,
};

/// A controller writes at most 10,000 records for one request, and drops the rest of it.
const CONTROLLER_RECORDS: usize = 5_000;
/// Shorter than our own wait, so that the controller's word on a time-out arrives.
const CONTROLLER_TIMEOUT_MS: i32 = 12_000;

/// Outcomes, each with the index of its write.
type Results = Vec<(usize, Outcome<()>)>;

/// Writes of one kind, each with its index among all.
struct Queue<C> {
    indexes: Vec<usize>,
    items: Vec<C>,
}

#[derive(Default)]
struct Queues {
    deletions: Queue<DeleteRecords>,
    commits: Queue<SetCommit>,
    commit_deletions: Queue<DeleteCommit>,
    share_offsets: Queue<SetShareOffset>,
    share_deletions: Queue<DeleteCommit>,
    group_deletions: Queue<DeleteGroup>,
    moves: Queue<Reassign>,
    dir_moves: Queue<MoveToDir>,
    elections: Queue<ElectLeader>,
    settings: Queue<Configure>,
    new_topics: Queue<CreateTopic<false>>,
    topic_deletions: Queue<DeleteTopic>,
}

pub async fn send(round: &Round<'_>, writes: &[Write]) -> Vec<Reply> {
    let mut outcomes = vec![Err(left_out()); writes.len()];
    let mut queues = Queues::default();
    for (index, write) in writes.iter().enumerate() {
        if let Err(failure) = queues.add(index, write.clone()) {
            outcomes[index] = Err(failure);
        }
    }
    for (index, outcome) in queues.send(round).await.into_iter().flatten() {
        outcomes[index] = outcome;
    }
    outcomes.into_iter().map(reply).collect()
}

impl Queues {
    fn add(&mut self, index: usize, write: Write) -> Outcome<()> {
        match write {
            // To Kafka, -1 means "everything" in a deletion and "nothing" in a commit.
            Write::DeleteRecords { before: offset, .. }
            | Write::Commit { commit: weir_shared::kafka::Commit { offset, .. }, .. }
                if offset.0 < 0 =>
            {
                return Err(Failure::new(Stage::Unsent, format!("offset {offset} is negative")));
            }
            Write::Save(_) | Write::Restore(_) => {
                return Err(Failure::new(Stage::Unsent, "copying records is no admin request"));
            }
            Write::DeleteRecords { partition, before } => {
                self.deletions.push(index, DeleteRecords { partition, before });
            }
            Write::Commit { group, kind: GroupKind::Share, partition, commit } => {
                let item = SetShareOffset { group, partition, start: commit.offset };
                self.share_offsets.push(index, item);
            }
            Write::Commit { group, kind: _, partition, commit } => {
                self.commits.push(index, SetCommit { group, partition, commit });
            }
            Write::DeleteCommit { group, kind: GroupKind::Share, partition } => {
                self.share_deletions.push(index, DeleteCommit { group, partition });
            }
            Write::DeleteCommit { group, kind: _, partition } => {
                self.commit_deletions.push(index, DeleteCommit { group, partition });
            }
            Write::DeleteGroup { group } => self.group_deletions.push(index, DeleteGroup(group)),
            Write::StartMove { partition, replicas } => {
                self.moves.push(index, Reassign { partition, replicas: Some(replicas) });
            }
            Write::CancelMove { partition } => {
                self.moves.push(index, Reassign { partition, replicas: None });
            }
            Write::MoveToDir { broker, partition, dir } => {
                self.dir_moves.push(index, MoveToDir { broker, partition, dir });
            }
            Write::ElectPreferredLeader { partition } => {
                self.elections.push(index, ElectLeader(partition));
            }
            Write::Configure { resource, values } => {
                self.settings.push(index, Configure { resource, values });
            }
            Write::CreateTopic(spec) => self.new_topics.push(index, CreateTopic(spec)),
            Write::DeleteTopic { name, id } => {
                self.topic_deletions.push(index, DeleteTopic::new(name, id)?);
            }
        }
        Ok(())
    }

    async fn send(self, round: &Round<'_>) -> Vec<Results> {
        let sends = [
            self.deletions.send(round),
            self.commits.send(round),
            self.commit_deletions.send(round),
            self.share_offsets.send(round),
            shares::delete_offsets(round, self.share_deletions).boxed(),
            self.group_deletions.send(round),
            self.moves.send(round),
            self.dir_moves.send(round),
            self.elections.send(round),
            settings::configure(round, self.settings).boxed(),
            topics::create(round, self.new_topics).boxed(),
            self.topic_deletions.send(round),
        ];
        join_all(sends).await
    }
}

impl<C: Call<Output = ()>> Queue<C> {
    fn push(&mut self, index: usize, item: C) {
        self.indexes.push(index);
        self.items.push(item);
    }

    fn send<'a>(self, round: &'a Round) -> BoxFuture<'a, Results> {
        async move { self.indexes.into_iter().zip(round.call(&self.items).await).collect() }.boxed()
    }
}

impl<C> Default for Queue<C> {
    fn default() -> Self {
        Self { indexes: Vec::new(), items: Vec::new() }
    }
}

/// Sends items that each stand for several writes, which share its outcome.
async fn send_merged<C: Call<Output = ()>>(
    round: &Round<'_>,
    merged: Vec<(Vec<usize>, C)>,
) -> Results {
    let (indexes, items): (Vec<_>, Vec<_>) = merged.into_iter().unzip();
    let outcomes = indexes.into_iter().zip(round.call(&items).await);
    outcomes
        .flat_map(|(indexes, outcome)| indexes.into_iter().zip(std::iter::repeat(outcome)))
        .collect()
}
