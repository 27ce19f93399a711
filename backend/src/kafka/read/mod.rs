//! Answering the open questions of [`Facts`].

pub mod commits;
mod group_list;
mod groups;
mod hidden;
mod leaders_ends;
mod marks;
mod members;
pub mod metadata;
mod placement;
mod settings;

use std::{future::pending, hash::Hash, pin::pin, sync::Arc};

use futures::{
    FutureExt,
    future::{OptionFuture, maybe_done, select},
    join,
};
use itertools::Itertools;
use weir_shared::{
    facts::{Facts, Gap, Reading, Table},
    ids::{BrokerId, GroupId, TopicName, TopicPartition},
    kafka::{
        ANY_TOPIC,
        AclOperation::{self, Create, Describe, DescribeConfigs},
        AclResource, Commits, Group, GroupKind, Reply, Resource, Rights, TopicSpec,
    },
};

use self::{
    marks::FindMark,
    metadata::{OFFSETS_TOPIC, ReadMetadata, Scope},
    placement::{DescribeLogDirs, ListMoves, MeasureLog},
    settings::DescribeSettings,
};
use super::{
    call::Call,
    failure::{Outcome, Stage, reply},
    round::Round,
    routes::Route,
    write::topics::CreateTopic,
};

/// A group, and its kind if an earlier read has shown it.
type KnownGroup = (GroupId, Option<GroupKind>);

/// The open questions that are for Kafka.
#[derive(Default, PartialEq)]
pub struct Questions {
    cluster: bool,
    topic_names: bool,
    hidden_topics: bool,
    group_list: bool,
    topics: Vec<TopicName>,
    marks: Vec<FindMark>,
    settings: Vec<Resource>,
    few_settings: Vec<Resource>,
    groups: Vec<GroupId>,
    commits: Vec<GroupId>,
    moves: Vec<()>,
    log_dirs: Vec<BrokerId>,
    sizes: Vec<TopicPartition>,
    create_trials: Vec<TopicSpec>,
}

pub async fn answer(round: &Round<'_>, asked: &Questions, facts: &mut Facts) {
    // A broker's own settings have to wait for its address.
    let settings_of = |of_brokers: bool| async move {
        let share = |all: &[Resource]| {
            let is_due = |one: &&Resource| matches!(one, Resource::Broker(_)) == of_brokers;
            all.iter().filter(is_due).cloned().collect_vec()
        };
        let (whole, few) = (share(&asked.settings), share(&asked.few_settings));
        join!(
            ask(round, &whole, DescribeSettings::<true>, DescribeConfigs),
            ask(round, &few, DescribeSettings::<false>, DescribeConfigs),
        )
    };
    let routed = async {
        // Groups whose coordinators are known need not wait for the metadata, nor it for them.
        let early = (!asked.seeks_groups(round)).then(|| read_groups(round, asked, facts));
        let mut early = pin!(maybe_done(OptionFuture::from(early)));
        let meanwhile = early.as_mut().then(|()| pending::<()>());
        select(pin!(read_topics(round, asked, facts)), meanwhile).await;
        let groups_then_marks = async {
            if asked.group_list {
                facts.group_list.answer((), group_list::read(round).await.map_err(Gap::from));
            }
            early.as_mut().await;
            let found = match early.take_output().flatten() {
                Some(found) => found,
                None => read_groups(round, asked, facts).await,
            };
            facts.groups.extend(asked.groups.iter().cloned().zip(found.groups));
            fill(&mut facts.commits, &asked.commits, found.commits, Describe);
            facts.rights.extend(found.rights);
            // Last, so that no commit is newer than the end that it is compared with.
            let found = round.call(&asked.marks).await;
            let found = found.into_iter().map(|one| one.map_err(|why| hidden::gap(why, Describe)));
            facts.marks.learn(asked.marks.iter().map(|FindMark(key)| key).zip(found));
        };
        let ((), settings, log_dirs, sizes) = join!(
            groups_then_marks,
            settings_of(true),
            ask(round, &asked.log_dirs, DescribeLogDirs, Describe),
            ask(round, &asked.sizes, MeasureLog, Describe),
        );
        facts.sizes.extend(sizes);
        facts.settings.extend(settings.0);
        facts.few_settings.extend(settings.1);
        facts.log_dirs.extend(log_dirs.into_iter().map(|(id, dirs)| (id, dirs.map(Arc::new))));
    };
    let trials = asked.create_trials.iter().cloned().map(CreateTopic::<true>).collect_vec();
    let ((), mut unseen, settings, moves, verdicts) = join!(
        routed,
        async { if asked.hidden_topics { hidden::without_wildcard(round).await } else { None } },
        settings_of(false),
        ask(round, &asked.moves, |()| ListMoves, Describe),
        round.call(&trials),
    );
    facts.settings.extend(settings.0);
    facts.few_settings.extend(settings.1);
    facts.moves.extend(
        moves
            .into_iter()
            .map(|((), moves)| ((), moves.map_err(|gap| blame_controller(round, gap)))),
    );
    fill(&mut facts.create_trials, &asked.create_trials, verdicts.into_iter().map(verdict), Create);
    if let (Some(cluster), None) = (round.cluster.get(), facts.cluster.peek(&())) {
        facts.cluster.answer((), Ok(cluster.clone()));
    }
    if unseen.is_none() && asked.topic_names {
        hidden::ask_for_disks(round, facts);
    }
    if unseen.is_none() && (asked.topic_names || !asked.log_dirs.is_empty()) {
        unseen = hidden::denied(round, facts).await;
    }
    if unseen.is_some() || asked.hidden_topics {
        hidden::note(facts, unseen);
    }
}

impl Questions {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn take_from(facts: &mut Facts) -> Self {
        let topic_names = !facts.topic_names.take_questions().is_empty();
        let (wildcard, topics): (Vec<_>, _) =
            facts.topics.take_questions().into_iter().partition(|name| &**name == ANY_TOPIC);
        Self {
            cluster: !facts.cluster.take_questions().is_empty(),
            topic_names,
            hidden_topics: topic_names || !wildcard.is_empty(),
            group_list: !facts.group_list.take_questions().is_empty(),
            topics,
            marks: facts.marks.take_questions().into_iter().map(FindMark).collect(),
            settings: facts.settings.take_questions(),
            few_settings: facts.few_settings.take_questions(),
            groups: facts.groups.take_questions(),
            commits: facts.commits.take_questions(),
            moves: facts.moves.take_questions(),
            log_dirs: facts.log_dirs.take_questions(),
            sizes: facts.sizes.take_questions(),
            create_trials: facts.create_trials.take_questions(),
        }
    }

    /// A plan may change a topic's settings and read nothing else of it, yet needs its rights.
    fn configured_topics(&self) -> impl Iterator<Item = &TopicName> {
        self.settings.iter().chain(&self.few_settings).filter_map(|resource| match resource {
            Resource::Topic(name) => Some(name),
            Resource::Broker(_) | Resource::ClusterDefault => None,
        })
    }

    /// Whether it takes coordinators that are not known yet.
    fn seeks_groups(&self, round: &Round) -> bool {
        let routes = round.kafka.routes.lock();
        let mut groups = self.groups.iter().chain(&self.commits);
        self.group_list || groups.any(|id| !routes.knows(Route::Coordinator(id)))
    }

    /// The topics that it will take to route the other questions.
    fn topics_for_routing(&self, round: &Round) -> Vec<TopicName> {
        let offsets_topic = self.seeks_groups(round).then(|| OFFSETS_TOPIC.into());
        let routes = round.kafka.routes.lock();
        let by_topic =
            self.marks.chunk_by(|FindMark((one, _)), FindMark((next, _))| one.topic == next.topic);
        let unled = by_topic.flat_map(<[_]>::first).filter(|mark| !routes.knows(mark.route()));
        unled.map(|FindMark((at, _))| &at.topic).cloned().chain(offsets_topic).collect()
    }
}

async fn read_topics(round: &Round<'_>, asked: &Questions, facts: &mut Facts) {
    let with_rights = facts.wants_rights();
    let read = |scope| round.read_metadata(ReadMetadata { scope, with_rights });
    if asked.topic_names {
        let names = read(Scope::All).await.map(|metadata| {
            facts.rights.extend(metadata.rights);
            let present = metadata.topics.iter().filter(|(_, topic)| !matches!(topic, Ok(None)));
            let names = present.map(|(name, _)| name.clone()).sorted_unstable().collect();
            let topics = metadata.topics.into_iter();
            facts.topics.extend(topics.map(|(name, topic)| (name, topic.map_err(Gap::from))));
            names
        });
        facts.topic_names.answer((), names.map_err(Gap::from));
    }
    // A topic that the full list lacks is asked for by name, to tell missing from forbidden.
    let names = asked.topics.iter().chain(asked.configured_topics().filter(|_| with_rights));
    let names =
        names.filter(|name| facts.topics.peek(name).is_none()).unique().cloned().collect_vec();
    let is_first = round.cluster.get().is_none();
    let for_routing = if is_first { asked.topics_for_routing(round) } else { Vec::new() };
    if names.is_empty() && for_routing.is_empty() && !(is_first && asked.cluster) {
        return;
    }
    match read(Scope::Named([&names[..], &for_routing].concat())).await {
        Ok(mut metadata) => {
            fill(&mut facts.topics, &names, names.iter().map(|name| metadata.take(name)), Describe);
            facts.rights.extend(metadata.rights);
        }
        Err(failure) => {
            fill(&mut facts.topics, &names, names.iter().map(|_| Err(failure.clone())), Describe);
            if asked.cluster {
                facts.cluster.answer((), Err(failure.into()));
            }
        }
    }
}

/// In the order of their questions.
struct GroupAnswers {
    groups: Vec<Reading<Option<Group>>>,
    commits: Vec<Outcome<Commits>>,
    rights: Vec<(AclResource, Rights)>,
}

/// It is done with `facts` before the first request leaves.
fn read_groups<'a, 'k>(
    round: &'a Round<'k>,
    asked: &'a Questions,
    facts: &Facts,
) -> impl Future<Output = GroupAnswers> + use<'a, 'k> {
    let (groups, commits) = (with_kinds(facts, &asked.groups), with_kinds(facts, &asked.commits));
    async move {
        // Once here, rather than by each of the calls below.
        let routes = asked.groups.iter().chain(&asked.commits).map(Route::Coordinator);
        round.locate(routes.enumerate(), false).await;
        let ((groups, rights), commits) =
            join!(groups::read(round, &groups), commits::read(round, &commits));
        let groups = groups.into_iter().map(|group| group.map_err(hidden::group_gap)).collect();
        GroupAnswers { groups, commits, rights }
    }
}

fn with_kinds(facts: &Facts, ids: &[GroupId]) -> Vec<KnownGroup> {
    let listed = |id| Some(facts.group_list.peek(&())?.groups.get(id)?.kind);
    let described = |id| Some(facts.groups.peek(id)?.as_ref()?.kind);
    ids.iter().map(|id| (id.clone(), described(id).or_else(|| listed(id)))).collect()
}

/// Brokers pass the question on, so one that is up but silent is waiting for the controller.
fn blame_controller(round: &Round, gap: Gap) -> Gap {
    match gap {
        Gap::Unknown(why) if round.cluster.get().is_some() => {
            Gap::unknown(format_args!("Kafka's controller may be down: {why}"))
        }
        gap => gap,
    }
}

/// A refusal answers a trial. Not having reached the controller does not.
fn verdict(outcome: Outcome<()>) -> Outcome<Reply> {
    match outcome {
        Err(failure)
            if failure.stage != Stage::Answered
                || failure.leaves_doubt()
                || failure.is_forbidden() =>
        {
            Err(failure)
        }
        outcome => Ok(reply(outcome)),
    }
}

async fn ask<K: Clone, C: Call>(
    round: &Round<'_>,
    keys: &[K],
    item: fn(K) -> C,
    needed: AclOperation,
) -> Vec<(K, Reading<C::Output>)> {
    let outcomes = round.call(&keys.iter().cloned().map(item).collect_vec()).await;
    readings(keys, outcomes, needed).collect()
}

fn fill<K: Clone + Eq + Hash, V>(
    table: &mut Table<K, V>,
    keys: &[K],
    outcomes: impl IntoIterator<Item = Outcome<V>>,
    needed: AclOperation,
) {
    table.extend(readings(keys, outcomes, needed));
}

/// `needed` is what the ACLs must allow for these reads.
fn readings<K: Clone, V>(
    keys: &[K],
    outcomes: impl IntoIterator<Item = Outcome<V>>,
    needed: AclOperation,
) -> impl Iterator<Item = (K, Reading<V>)> {
    let reading = move |outcome: Outcome<V>| outcome.map_err(|why| hidden::gap(why, needed));
    keys.iter().cloned().zip(outcomes.into_iter().map(reading))
}
