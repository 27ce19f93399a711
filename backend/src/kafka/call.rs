//! The one way a request travels: split by destination, sent at once, retried where it failed.

use std::{hash::Hash, ops::RangeInclusive, time::Duration};

use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, join_all},
    stream,
};
use itertools::Itertools;
use kafka_protocol::{ResponseError, protocol::Request};
use rustc_hash::FxHashMap;
use tokio::time::sleep;

use super::{
    failure::{Failure, Outcome, Stage},
    pool::CONNECTIONS_PER_BROKER,
    round::{Purpose, Round, TIME_LIMIT},
    routes::{Route, Target},
    settings::Address,
};

/// The pause before each retry, in milliseconds.
const PAUSES: [u64; 10] = [0, 30, 100, 200, 400, 600, 1000, 1000, 1000, 1000];
/// How many retries wait out a blip, an election, and a coordinator's first start.
const BRIEF: usize = 3;
const PATIENT: usize = 6;
const LONG: usize = PAUSES.len();
/// One call leaves half of a broker's connections to others.
const LANES: usize = CONNECTIONS_PER_BROKER / 2;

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

    fn route(&self) -> Route<'_>;

    fn key(&self) -> Self::Key;

    /// Only items of one lot share a request.
    fn lot(&self) -> &str {
        ""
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
            let untried = Failure::new(Stage::Unsent, "not sent");
            let mut outcomes = items.iter().map(|_| Err(untried.clone())).collect_vec();
            let mut open = (0..items.len()).collect_vec();
            let mut retries = 0;
            while !open.is_empty() {
                let routes =
                    open.iter().map(|&i| next_route(&items[i], &outcomes[i])).collect_vec();
                let targets = self.locate(&routes, retries > 0).await;
                for (index, outcome) in
                    self.attempt(items, std::mem::take(&mut open), targets).await
                {
                    if let Err(failure) = &outcome {
                        if retries < self.retries_for(&items[index], failure) {
                            open.push(index);
                        }
                        // A retry that was never sent does not settle what an earlier try did.
                        let in_doubt = outcomes[index].as_ref().is_err_and(Failure::leaves_doubt);
                        if C::WRITES && in_doubt && failure.stage != Stage::Answered {
                            continue;
                        }
                    }
                    outcomes[index] = outcome;
                }
                if let Some(&pause @ 1..) = PAUSES.get(retries).filter(|_| !open.is_empty()) {
                    sleep(Duration::from_millis(pause)).await;
                }
                retries += 1;
            }
            outcomes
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

    async fn attempt<C: Call>(
        &self,
        items: &[C],
        indexes: Vec<usize>,
        targets: Vec<Outcome<Target>>,
    ) -> Results<C> {
        let mut results = Vec::with_capacity(indexes.len());
        let mut shares = FxHashMap::<Target, Vec<usize>>::default();
        for (index, target) in indexes.into_iter().zip(targets) {
            match target {
                Ok(target) => shares.entry(target).or_default().push(index),
                Err(failure) => results.push((index, Err(failure.unsent()))),
            }
        }
        let sends = shares.into_iter().map(|(target, share)| self.send_share(target, items, share));
        results.extend(join_all(sends).await.into_iter().flatten());
        results
    }

    /// Sends one broker its share of the items.
    async fn send_share<C: Call>(
        &self,
        target: Target,
        items: &[C],
        share: Vec<usize>,
    ) -> Results<C> {
        let mut results = match self.negotiate::<C>(&target).await {
            Ok((address, version)) => {
                let batches = batches(items, share, version).into_iter();
                let sends = batches.map(|batch| self.send_batch(&address, batch)).collect_vec();
                stream::iter(sends).buffer_unordered(LANES).concat().await
            }
            Err(failure) => fail_all::<C>(share, &failure),
        };
        if let Target::Broker(broker, _) = target {
            let failures = results.iter_mut().filter_map(|(_, outcome)| outcome.as_mut().err());
            failures.for_each(|failure| failure.broker = Some(broker));
        }
        results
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
        let mut answers: FxHashMap<_, _> = match self.exchange(address, &batch).await {
            Ok(answers) => answers.into_iter().collect(),
            Err(failure) => return fail_all::<C>(batch.indexes, &failure),
        };
        let answer = |item: &C| answers.remove(&item.key()).unwrap_or_else(|| Err(left_out()));
        batch.indexes.into_iter().zip(batch.items.into_iter().map(answer)).collect()
    }

    async fn exchange<C: Call>(&self, address: &Address, batch: &Batch<'_, C>) -> Answers<C> {
        let request = C::request(batch).map_err(Failure::unsent)?;
        let reply = self.connect(address).await?.send(&request, batch.version);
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
fn next_route<'a, C: Call>(item: &'a C, last: &Outcome<C::Output>) -> Route<'a> {
    let declined = last.as_ref().is_err_and(|failure| failure.is(ResponseError::NotController));
    match item.route() {
        Route::Controller if !declined => Route::Any,
        route => route,
    }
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
