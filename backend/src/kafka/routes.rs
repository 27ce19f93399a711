//! Which broker a request goes to. Routes are remembered, and looked up again when they fail.

use std::ops::RangeInclusive;

use futures::{FutureExt, future::BoxFuture};
use itertools::Itertools;
use kafka_protocol::{ResponseError, messages::FindCoordinatorRequest};
use rustc_hash::FxHashMap;
use weir_shared::{
    ids::{BrokerId, ClusterId, GroupId, PartitionId, TopicName, TopicPartition},
    kafka::Topic,
};

use super::{
    ConnectionSettings,
    call::{Answers, Batch, Call, Response, left_out},
    failure::{Failure, Outcome, Stage, check},
    read::metadata::{Metadata, Scope},
    round::{Purpose, Round},
    settings::{Address, address},
    wire,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Route<'a> {
    Any,
    Controller,
    Broker(BrokerId),
    Leader(&'a TopicPartition),
    Coordinator(&'a GroupId),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Target {
    Any,
    Broker(BrokerId, Address),
}

#[derive(Default)]
pub struct Routes {
    bootstrap: Vec<Address>,
    /// The address that last answered when any would do.
    favourite: Option<Address>,
    cluster: Option<ClusterId>,
    brokers: FxHashMap<BrokerId, Address>,
    /// Sorted by partition.
    leaders: FxHashMap<TopicName, Vec<(PartitionId, BrokerId)>>,
    coordinators: FxHashMap<GroupId, BrokerId>,
}

/// Items, by their index, sorted by where they go.
#[derive(Default)]
pub struct Shares {
    pub found: FxHashMap<Target, Vec<usize>>,
    pub lost: Vec<(usize, Failure)>,
}

type Routed<'a> = (usize, Route<'a>);

impl Round<'_> {
    /// Finds each item's target. Asks Kafka about those not known, or with `afresh` about all.
    pub fn locate<'a>(
        &'a self,
        routes: impl Iterator<Item = Routed<'a>>,
        afresh: bool,
    ) -> BoxFuture<'a, Shares> {
        let (known, unknown) = self.kafka.routes.lock().split(routes, afresh);
        self.discover(unknown, known).boxed()
    }

    async fn discover(&self, unknown: Vec<Routed<'_>>, mut shares: Shares) -> Shares {
        let (mut topics, mut groups, mut needs_metadata) = (Vec::new(), Vec::new(), false);
        for (_, route) in &unknown {
            match route {
                Route::Coordinator(group) => groups.push((*group).clone()),
                Route::Leader(at) if topics.last() == Some(&at.topic) => {}
                Route::Leader(at) => topics.push(at.topic.clone()),
                Route::Any | Route::Controller | Route::Broker(_) => needs_metadata = true,
            }
        }
        let metadata = if needs_metadata || !topics.is_empty() {
            self.metadata(Scope::Named(topics)).await
        } else {
            Err(left_out())
        };
        let coordinators = self.find_coordinators(groups).await;
        let found = |route: Route| match route {
            Route::Coordinator(group) => coordinators.get(group).ok_or_else(left_out)?.clone(),
            _ => target_in(metadata.as_ref().map_err(Failure::clone)?, route),
        };
        for (index, route) in unknown {
            match found(route) {
                Ok(target) => shares.found.entry(target).or_default().push(index),
                Err(failure) => shares.lost.push((index, failure)),
            }
        }
        shares
    }

    async fn find_coordinators(&self, groups: Vec<GroupId>) -> FxHashMap<GroupId, Outcome<Target>> {
        if groups.is_empty() {
            return FxHashMap::default();
        }
        if let Err(failure) = self.may_find_coordinators().await {
            return groups.into_iter().map(|group| (group, Err(failure.clone()))).collect();
        }
        let items = groups.into_iter().unique().map(FindCoordinator).collect_vec();
        let found = self.call(&items).await;
        let mut cache = self.kafka.routes.lock();
        let learn = |(FindCoordinator(group), found): (_, Outcome<Target>)| {
            if let Ok(Target::Broker(broker, address)) = &found {
                cache.brokers.insert(*broker, address.clone());
                cache.coordinators.insert(group.clone(), *broker);
            }
            (group, found)
        };
        items.into_iter().zip(found).map(learn).collect()
    }

    /// FindCoordinator creates the offsets topic where there is none, which a read must not do.
    /// Without that topic, there are no groups.
    async fn may_find_coordinators(&self) -> Outcome<()> {
        if self.purpose == Purpose::Write {
            return Ok(());
        }
        match self.offsets_topic().await {
            Ok(None) => Err(Failure::kafka(ResponseError::GroupIdNotFound, None)),
            Err(failure) if !failure.is_forbidden() => Err(failure.clone()),
            _ => Ok(()),
        }
    }
}

impl Routes {
    pub fn new(settings: &ConnectionSettings) -> Self {
        Self { bootstrap: settings.addresses.clone(), ..Self::default() }
    }

    /// Every way into the cluster, the most promising first.
    pub fn addresses(&self) -> Vec<Address> {
        let all = self.favourite.iter().chain(&self.bootstrap).chain(self.brokers.values());
        all.unique().cloned().collect()
    }

    pub fn favour(&mut self, address: &Address) {
        self.favourite = Some(address.clone());
    }

    pub fn knows(&self, route: Route) -> bool {
        self.find(route).is_some()
    }

    pub fn learn(&mut self, metadata: &Metadata, has_all_topics: bool) {
        let id = &metadata.cluster.id;
        let is_other_cluster = self.cluster.replace(id.clone()).as_ref() != Some(id);
        if is_other_cluster {
            self.coordinators.clear();
        }
        if is_other_cluster || has_all_topics {
            self.leaders.clear();
        }
        let brokers = metadata.cluster.brokers.iter();
        self.brokers = brokers.map(|broker| (broker.id, broker.address.as_str().into())).collect();
        for (name, topic) in &metadata.topics {
            let Ok(Some(Topic { partitions, .. })) = topic else {
                self.leaders.remove(name);
                continue;
            };
            let leaders = partitions.iter().filter_map(|one| Some((one.id, one.leader?)));
            self.leaders.insert(name.clone(), leaders.collect());
        }
    }

    /// The broker that lists a group is its coordinator.
    pub fn learn_coordinators(&mut self, listed: FxHashMap<GroupId, BrokerId>) {
        self.coordinators = listed;
    }

    /// The items whose target is known, and the others.
    fn split<'a>(
        &self,
        routes: impl Iterator<Item = Routed<'a>>,
        afresh: bool,
    ) -> (Shares, Vec<Routed<'a>>) {
        let (mut known, mut unknown) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        let mut last = None;
        for (index, route) in routes {
            // Questions about one partition come together.
            let found = match last {
                Some((same, found)) if same == route => found,
                _ => self.find(route),
            };
            last = Some((route, found));
            match found.filter(|broker| !afresh || broker.is_none()) {
                Some(broker) => known.entry(broker).or_default().push(index),
                None => unknown.push((index, route)),
            }
        }
        let target = |id: BrokerId| Some(Target::Broker(id, self.brokers.get(&id)?.clone()));
        let found = known
            .into_iter()
            .map(|(id, share)| (id.and_then(target).unwrap_or(Target::Any), share));
        (Shares { found: found.collect(), lost: Vec::new() }, unknown)
    }

    /// If the way is known: a broker whose address is known too, or none where any will do.
    fn find(&self, route: Route) -> Option<Option<BrokerId>> {
        let broker = match route {
            Route::Any => return Some(None),
            Route::Controller => return None,
            Route::Broker(broker) => broker,
            Route::Leader(at) => {
                let leaders = self.leaders.get(&at.topic)?;
                leaders[leaders.binary_search_by_key(&at.partition, |(id, _)| *id).ok()?].1
            }
            Route::Coordinator(group) => *self.coordinators.get(group)?,
        };
        self.brokers.contains_key(&broker).then_some(Some(broker))
    }
}

fn target_in(metadata: &Metadata, route: Route) -> Outcome<Target> {
    let id = match route {
        Route::Any | Route::Coordinator(_) => return Ok(Target::Any),
        Route::Controller => metadata
            .controller
            .ok_or_else(|| Failure::new(Stage::Unsent, "the cluster has no controller"))?,
        Route::Broker(broker) => broker,
        Route::Leader(at) => leader_in(metadata, at)?,
    };
    let broker = metadata.cluster.brokers.iter().find(|broker| broker.id == id);
    let down = || Failure::new(Stage::Unsent, format!("broker {id} is down, or does not exist"));
    Ok(Target::Broker(id, broker.ok_or_else(down)?.address.as_str().into()))
}

fn leader_in(metadata: &Metadata, at: &TopicPartition) -> Outcome<BrokerId> {
    let topic = metadata.topics.get(&at.topic).ok_or_else(left_out)?;
    let topic = topic.as_ref().map_err(Failure::clone)?;
    let partition = topic.as_ref().and_then(|topic| topic.partition(at.partition));
    let partition =
        partition.ok_or_else(|| Failure::kafka(ResponseError::UnknownTopicOrPartition, None))?;
    partition.leader.ok_or_else(|| {
        let brokers = partition.replicas.iter().map(|id| format!("broker {id}")).join(", ");
        let text = format!("the partition has no leader; it is kept on {brokers}");
        Failure::kafka(ResponseError::LeaderNotAvailable, Some(&text))
    })
}

struct FindCoordinator(GroupId);

/// The first version that takes many groups.
const BATCHED: i16 = 4;

impl Call for FindCoordinator {
    type Request = FindCoordinatorRequest;
    type Key = GroupId;
    type Output = Target;
    const VERSIONS: RangeInclusive<i16> = 3..=4;
    const WRITES: bool = false;

    fn route(&self) -> Route<'_> {
        Route::Any
    }

    fn key(&self) -> GroupId {
        self.0.clone()
    }

    fn capacity(version: i16) -> usize {
        if version < BATCHED { 1 } else { 5_000 }
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let request = FindCoordinatorRequest::default();
        Ok(if batch.version < BATCHED {
            request.with_key(wire::text(&batch.first.0))
        } else {
            request
                .with_coordinator_keys(batch.items.iter().map(|one| wire::text(&one.0)).collect())
        })
    }

    fn answers(batch: &Batch<Self>, reply: Response<Self>) -> Answers<Self> {
        let target = |code, id, host: &str, port| {
            check(code).map(|()| Target::Broker(BrokerId(id), address(host, port)))
        };
        if batch.version < BATCHED {
            let found = target(reply.error_code, reply.node_id.0, &reply.host, reply.port);
            return Ok(vec![(batch.first.key(), found)]);
        }
        let found = reply.coordinators.iter().map(|one| {
            (one.key.as_str().into(), target(one.error_code, one.node_id.0, &one.host, one.port))
        });
        Ok(found.collect())
    }
}
