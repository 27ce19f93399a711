//! The one way a request travels: split by destination, sent at once, retried where it failed.

use std::{hash::Hash, ops::RangeInclusive, time::Duration};

use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, join_all},
    stream,
};
use itertools::Itertools;
use kafka_protocol::{ResponseError, protocol::Request};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::time::sleep;

use super::{
    failure::{Failure, Outcome, Stage},
    pool::CONNECTIONS_PER_BROKER,
    round::{Purpose, Round, TIME_LIMIT},
    routes::{Route, Shares, Target},
    settings::Address,
};

/// The pause before each retry, in milliseconds.
const PAUSES: [u64; 10] = [0, 30, 100, 200, 400, 600, 1000, 1000, 1000, 1000];
/// How many retries wait out a blip, an election, and a coordinator's first start.
const BRIEF: usize = 3;
const PATIENT: usize = 6;
const LONG: usize = PAUSES.len();

/// Not empty, since comparing two empty texts stalls some processors.
pub const USUAL_LOT: &str = "usual";

/// One item of a Kafka request, such as a partition or a group.
pub trait Call: Send + Sync + Sized + 'static {
    type Request: Request<Response: Send> + Send + Sync;
    /// What the response calls this item. Items with equal keys never share a request.
    type Key: Eq + Hash + Send;
    type Output: Send;

    const VERSIONS: RangeInclusive<i16>;
    /// Whether it changes anything, and so must not be repeated on a guess.
    const WRITES: bool;
    const TIME_LIMIT: Duration = TIME_LIMIT;
    /// How many of its requests one broker has at a time. Half the connections are left to others.
    const LANES: usize = CONNECTIONS_PER_BROKER / 2;

    fn route(&self) -> Route<'_>;

    fn key(&self) -> Self::Key;

    /// Only items of one lot share a request.
    fn lot(&self) -> &str {
        USUAL_LOT
    }

    /// The most `weight` that one request carries.
    fn capacity(_version: i16) -> usize {
        usize::MAX
    }

    fn weight(&self) -> usize {
        1
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request>;

    /// Splits the response. An error for the whole of it goes to every item.
    fn answers(batch: &Batch<Self>, response: Response<Self>) -> Answers<Self>;
}

pub type Response<C> = <<C as Call>::Request as Request>::Response;
pub type Answers<C> = Outcome<Vec<(<C as Call>::Key, Outcome<<C as Call>::Output>)>>;

/// The items of one request.
pub struct Batch<'a, C> {
    pub first: &'a C,
    pub items: Vec<&'a C>,
    pub version: i16,
    /// Where each item stands in the call.
    indexes: Vec<usize>,
}

/// Outcomes, each with the index of its item.
type Results<C> = Vec<(usize, Outcome<<C as Call>::Output>)>;

impl Round<'_> {
    /// Gives one outcome for each item, in order. Boxed, because finding a route is a call too.
    pub fn call<'a, C: Call>(&'a self, items: &'a [C]) -> BoxFuture<'a, Vec<Outcome<C::Output>>> {
        async move {
            let mut outcomes = items.iter().map(|_| None).collect_vec();
            let mut open = (0..items.len()).collect_vec();
            let mut retries = 0;
            while !open.is_empty() {
                let routes = open.drain(..).map(|i| (i, next_route(&items[i], &outcomes[i])));
                let Shares { found, lost } = self.locate(routes, retries > 0).await;
                let books = Mutex::new((&mut outcomes, &mut open));
                // Each reply is entered as it arrives, so that only one is held at a time.
                let enter = |results: Results<C>| {
                    let (outcomes, open) = &mut *books.lock();
                    for (index, outcome) in results {
                        if let Err(failure) = &outcome {
                            if retries < self.retries_for(&items[index], failure) {
                                open.push(index);
                            }
                            // A retry that was never sent does not settle what an earlier try did.
                            let in_doubt =
                                failure_of(&outcomes[index]).is_some_and(Failure::leaves_doubt);
                            // Nor does a group's absence, which may be that try's doing.
                            let settles = failure.stage == Stage::Answered
                                && !failure.is(ResponseError::GroupIdNotFound);
                            if C::WRITES && in_doubt && !settles {
                                continue;
                            }
                        }
                        outcomes[index] = Some(outcome);
                    }
                };
                enter(lost.into_iter().map(|(index, why)| (index, Err(why.unsent()))).collect());
                let send = |(target, share)| self.send_share(target, items, share, &enter);
                join_all(found.into_iter().map(send).collect_vec()).await;
                if let Some(&pause @ 1..) = PAUSES.get(retries).filter(|_| !open.is_empty()) {
                    sleep(Duration::from_millis(pause)).await;
                }
                retries += 1;
            }
            outcomes.into_iter().map(|outcome| outcome.unwrap_or_else(|| Err(left_out()))).collect()
        }
        .boxed()
    }

    pub async fn call_one<C: Call>(&self, item: C) -> Outcome<C::Output> {
        self.call(&[item]).await.pop().unwrap_or_else(|| Err(left_out()))
    }

    fn retries_for<C: Call>(&self, item: &C, failure: &Failure) -> usize {
        use ResponseError::*;
        let writing = self.purpose == Purpose::Write;
        match (failure.stage, failure.error) {
            (Stage::Unreached, _) => BRIEF,
            (Stage::Lost, _) if !C::WRITES => BRIEF,
            (Stage::Answered, Some(error)) => match error {
                NotController | NotCoordinator | CoordinatorLoadInProgress if writing => LONG,
                NotController | NotCoordinator | CoordinatorLoadInProgress => PATIENT,
                CoordinatorNotAvailable if C::WRITES => 0,
                CoordinatorNotAvailable if writing => LONG,
                CoordinatorNotAvailable | BrokerNotAvailable if !C::WRITES => BRIEF,
                NotLeaderOrFollower
                | LeaderNotAvailable
                | OffsetNotAvailable
                | UnknownTopicOrPartition
                    if matches!(item.route(), Route::Leader(_)) =>
                {
                    PATIENT
                }
                _ => 0,
            },
            _ => 0,
        }
    }

    /// Sends one broker its share of the items.
    async fn send_share<C: Call>(
        &self,
        target: Target,
        items: &[C],
        share: Vec<usize>,
        enter: &(dyn Fn(Results<C>) + Sync),
    ) {
        let enter = |mut results: Results<C>| {
            if let Target::Broker(broker, _) = target {
                let failures = results.iter_mut().filter_map(|(_, outcome)| outcome.as_mut().err());
                failures.for_each(|failure| failure.broker = Some(broker));
            }
            enter(results);
        };
        let (address, version) = match self.negotiate::<C>(&target).await {
            Ok(agreed) => agreed,
            Err(failure) => return enter(fail_all::<C>(share, &failure)),
        };
        // The remainder goes first. A broker shows a change only once it has carried out the one
        // before, so the largest should have nothing behind it.
        let batches = batches(items, share, version).into_iter().rev();
        let sends = batches.map(|batch| self.send_batch(&address, batch)).collect_vec();
        let mut replies = stream::iter(sends).buffer_unordered(C::LANES);
        while let Some(results) = replies.next().await {
            enter(results);
        }
    }

    async fn negotiate<C: Call>(&self, target: &Target) -> Outcome<(Address, i16)> {
        let lease = match target {
            Target::Any => self.connect_to_any().await?,
            Target::Broker(_, address) => self.connect(address).await?,
        };
        let (address, version) = (lease.address.clone(), lease.version::<C::Request>(C::VERSIONS));
        lease.give_back();
        Ok((address, version?))
    }

    async fn send_batch<C: Call>(&self, address: &Address, batch: Batch<'_, C>) -> Results<C> {
        let answers = match self.exchange(address, &batch).await {
            Ok(answers) => answers,
            Err(failure) => return fail_all::<C>(batch.indexes, &failure),
        };
        let keys = batch.items.iter().map(|item| item.key());
        let mut awaited: FxHashMap<_, _> = keys.zip(batch.indexes).collect();
        let mut results = Vec::with_capacity(awaited.len());
        let place = |(key, outcome)| Some((awaited.remove(&key)?, outcome));
        results.extend(answers.into_iter().filter_map(place));
        results.extend(awaited.into_values().map(|index| (index, Err(left_out()))));
        results
    }

    async fn exchange<C: Call>(&self, address: &Address, batch: &Batch<'_, C>) -> Answers<C> {
        let lease = self.connect(address).await?;
        let reply = match C::request(batch) {
            Ok(request) => lease.send(request, batch.version),
            Err(failure) => {
                lease.give_back();
                return Err(failure.unsent());
            }
        };
        let response = self.await_reply(address, C::TIME_LIMIT, reply).await;
        // Thousands of requests may queue for a coordinator, and must not each wait in turn.
        if matches!(batch.first.route(), Route::Coordinator(_))
            && response.as_ref().is_err_and(|failure| failure.stage == Stage::Unanswered)
        {
            self.give_up_on(address);
        }
        C::answers(batch, response?)
    }
}

/// KRaft brokers all forward to the controller, so it is sought only once a broker declines to.
fn next_route<'a, C: Call>(item: &'a C, last: &Option<Outcome<C::Output>>) -> Route<'a> {
    let declined = failure_of(last).is_some_and(|failure| failure.is(ResponseError::NotController));
    match item.route() {
        Route::Controller if !declined => Route::Any,
        route => route,
    }
}

fn failure_of<T>(last: &Option<Outcome<T>>) -> Option<&Failure> {
    last.as_ref()?.as_ref().err()
}

fn batches<C: Call>(items: &[C], share: Vec<usize>, version: i16) -> Vec<Batch<'_, C>> {
    let mut batches = Vec::new();
    let mut repeats = FxHashMap::<(&str, C::Key), usize>::default();
    // For each lot and repeat: the batch being filled, and the room left in it.
    let mut filling = FxHashMap::<(&str, usize), (usize, usize)>::default();
    repeats.reserve(share.len());
    for index in share {
        let item = &items[index];
        let repeat = repeats.entry((item.lot(), item.key())).or_default();
        *repeat += 1;
        let (batch, room) = filling.entry((item.lot(), *repeat)).or_default();
        let weight = item.weight().max(1);
        if weight > *room {
            (*batch, *room) = (batches.len(), C::capacity(version));
            batches.push(Batch { first: item, items: Vec::new(), version, indexes: Vec::new() });
        }
        *room = room.saturating_sub(weight);
        batches[*batch].items.push(item);
        batches[*batch].indexes.push(index);
    }
    batches
}

fn fail_all<C: Call>(indexes: Vec<usize>, failure: &Failure) -> Results<C> {
    indexes.into_iter().map(|index| (index, Err(failure.clone()))).collect()
}

pub fn left_out() -> Failure {
    Failure::new(Stage::Unanswered, "Kafka's reply left it out")
}
