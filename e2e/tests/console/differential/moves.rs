//! `reassign-partitions`. Brokers' throttles cannot be twinned, so each side has its turn alone.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::moves::{LEADER_RATE, await_assignment, disks, throttles, to, to_dirs, weigh_down};

const TOPIC: &str = "@-moved";

#[test]
fn execute_cancel_and_verify_leave_the_same_moves_replicas_and_throttles() -> Result<()> {
    let mut twins = Twins::on(Scene::exclusive()?)?;
    let (mut from, mut targets) = (Vec::new(), Vec::new());
    let factor = twins.random.usize(1..=2);
    for _ in 0..6 {
        let mut brokers = [1, 2, 3];
        twins.random.shuffle(&mut brokers);
        from.push(brokers[..factor].to_vec());
        // Every target has the last broker, so that there is something to copy.
        let mut target = brokers[twins.random.usize(0..=2)..].to_vec();
        twins.random.shuffle(&mut target);
        targets.push(target);
    }
    let [from, targets] =
        [&from, &targets].map(|all| Vec::from_iter(all.iter().map(Vec::as_slice)));
    let kafka = twins.scene.kafka;

    let states = twins.each(|twin| {
        let topic = twins.heavy_topic(twin, &from)?;
        let mut entries: Vec<_> = (0..).zip(&targets).map(|(at, all)| to(TOPIC, at, all)).collect();
        let step = |flags: &str, entries: &[Value]| {
            twins.reassign(twin, flags, entries)?.success()?;
            twins.state(twin)
        };
        let executed = step("--execute --throttle 1000", &entries)?;
        let orders = kafka.assignment(&topic)?;
        assert_eq!(executed.moves.len(), from.len());
        let cancelled = step("--cancel --yes", &entries)?;
        assert_ne!(cancelled, executed);

        // Every replica of one partition, arriving or not, goes to its broker's second disk.
        let second_disk = |&broker: &i32| disks(kafka, broker).map(|[_, second]| second);
        let disks: Vec<String> = targets[0].iter().map(second_disk).collect::<Result<_>>()?;
        entries[0] =
            to_dirs(TOPIC, 0, targets[0], &Vec::from_iter(disks.iter().map(String::as_str)));
        twins.reassign(twin, "--execute --throttle 1000000000", &entries)?.success()?;
        await_assignment(kafka, &topic, &targets)?;
        eventually("the replicas to reach their disks", || {
            let replicas = kafka.replicas(&topic)?;
            Ok(replicas.iter().all(|one| one.partition > 0 || disks.contains(&one.dir)))
        })?;
        Ok((orders, [executed, cancelled, step("--verify", &entries)?]))
    })?;
    let (_, [.., verified]) = states.agreed("execute, cancel, execute and verify");
    assert_eq!(verified.throttles, [].into());
    Ok(())
}

#[test]
fn each_side_executes_what_the_other_generates() -> Result<()> {
    let twins = Twins::on(Scene::exclusive()?)?;
    let kafka = twins.scene.kafka;
    twins.each(|twin| kafka.create_topic(NewTopic::on(&twin.name(TOPIC), &[&[1][..]; 4])))?;
    let generate =
        "reassign-partitions --generate --topics-to-move-json-file FILE --broker-list 2,3";
    let outputs = twins.run(generate, &json!({ "topics": [{ "topic": TOPIC }] }).to_string())?;
    outputs.assert_exits(0, 0);

    // Kafka's tool takes only the proposal, and Weir also the whole output.
    let proposal = outputs.weir.stdout.lines().rfind(|line| line.starts_with('{'));
    let execute = "reassign-partitions --execute --additional --reassignment-json-file FILE";
    twins.run_on(&twins.kafka, execute, proposal.context("no proposal")?)?.success()?;
    twins.run_on(&twins.weir, execute, &outputs.kafka.stdout)?.success()?;
    let placed = twins.each(|twin| {
        let assignment = || kafka.assignment(&twin.name(TOPIC)).map(|all| all.concat());
        eventually("the moves to end", || Ok(!assignment()?.contains(&1)))?;
        let mut brokers = assignment()?;
        brokers.sort_unstable();
        Ok(brokers)
    })?;
    assert_eq!(placed.agreed(execute), [2, 2, 3, 3]);
    Ok(())
}

#[test]
fn unlike_kafka_a_cancel_restores_the_order_and_spares_the_throttle_of_other_moves() -> Result<()> {
    let twins = Twins::on(Scene::exclusive()?)?;
    let kafka = twins.scene.kafka;
    let Pair { weir, kafka: tool } = twins.each(|twin| {
        let topic = twins.heavy_topic(twin, &[&[2, 1], &[1, 2]])?;
        let entries = [to(TOPIC, 0, &[3, 1]), to(TOPIC, 1, &[1, 3])];
        twins.reassign(twin, "--execute --throttle 1000", &entries)?.success()?;
        let in_progress = twins.reassign(twin, "--verify", &entries)?.status;
        twins.reassign(twin, "--cancel --yes", &entries[..1])?.success()?;
        let order = kafka.assignment(&topic)?.remove(0);
        let rate = kafka.overrides(Resource::Broker(1))?.remove(LEADER_RATE);
        kafka.clear_moves()?;
        Ok((in_progress, order, rate))
    })?;
    assert_eq!(weir, (1, vec![2, 1], Some("1000".into())));
    assert_eq!(tool, (0, vec![1, 2], None));
    Ok(())
}

#[test]
fn unlike_kafka_only_what_copies_is_throttled_and_verify_puts_earlier_rates_back() -> Result<()> {
    let twins = Twins::on(Scene::exclusive()?)?;
    let kafka = twins.scene.kafka;
    let Pair { weir, kafka: tool } = twins.each(|twin| {
        let topic = twins.heavy_topic(twin, &[&[1], &[3]])?;
        kafka.set_config(Resource::Broker(1), LEADER_RATE, "777777777")?;
        let entries = [to(TOPIC, 0, &[2]), to(TOPIC, 1, &[3])];
        twins.reassign(twin, "--execute --throttle 1000", &entries)?.success()?;
        let on_bystander = kafka.overrides(Resource::Broker(3))?.len();
        twins
            .reassign(twin, "--execute --additional --throttle 1000000000", &entries)?
            .success()?;
        await_assignment(kafka, &topic, &[&[2], &[3]])?;
        twins.reassign(twin, "--verify", &entries)?.success()?;
        Ok((on_bystander, twins.state(twin)?.throttles.into_values().flatten().collect::<Vec<_>>()))
    })?;
    assert_eq!(weir, (0, vec!["777777777".into()]));
    assert_eq!(tool, (2, vec![]));
    Ok(())
}

#[test]
fn unlike_kafka_a_move_to_a_broker_that_is_down_can_be_accepted() -> Result<()> {
    let twins = Twins::on(Scene::exclusive()?)?;
    let (kafka, entries) = (twins.scene.kafka, [to(TOPIC, 0, &[4])]);
    twins.each(|twin| kafka.create_topic(NewTopic::on(&twin.name(TOPIC), &[&[1]])))?;
    let refusals = twins.each(|twin| twins.reassign(twin, "--execute", &entries))?;
    assert_exit(&refusals.kafka, 1, &["Unknown broker id 4"]);
    assert_exit(&refusals.weir, 1, &["offline-broker"]);
    assert_eq!(kafka.moves()?, []);

    twins.reassign(&twins.weir, "--execute --accept-risk offline-broker", &entries)?.success()?;
    assert_eq!(kafka.moves()?.len(), 1);
    Ok(())
}

/// A topic's moves and replicas, and every throttle, in no order.
#[derive(Debug, PartialEq)]
struct State {
    /// Each moving partition, with the brokers that arrive and those that leave.
    moves: Vec<(i32, [BTreeSet<i32>; 2])>,
    replicas: Vec<BTreeSet<i32>>,
    throttles: BTreeMap<String, BTreeSet<String>>,
}

impl Twins {
    fn heavy_topic(&self, twin: &Twin, assignment: &[&[i32]]) -> Result<String> {
        let topic = twin.name(TOPIC);
        self.scene.kafka.create_topic(NewTopic::on(&topic, assignment))?;
        weigh_down(self.scene.kafka, &topic)?;
        Ok(topic)
    }

    fn reassign(&self, twin: &Twin, flags: &str, entries: &[Value]) -> Result<Output> {
        let file = json!({ "version": 1, "partitions": entries }).to_string();
        let line = format!("reassign-partitions --reassignment-json-file FILE {flags}");
        let output = self.run_on(twin, &line, &file)?;
        // Kafka's tool does not wait for the brokers to catch up.
        self.scene.cluster.settle()?;
        Ok(output)
    }

    fn state(&self, twin: &Twin) -> Result<State> {
        let (kafka, set) = (self.scene.kafka, BTreeSet::from_iter);
        let moves = kafka.moves()?.into_iter();
        let throttles = throttles(kafka)?.into_iter();
        let entries = |value: &str| value.split(',').map(String::from).collect();
        Ok(State {
            moves: moves.map(|one| (one.partition, [one.adding, one.removing].map(set))).collect(),
            replicas: kafka.assignment(&twin.name(TOPIC))?.into_iter().map(set).collect(),
            throttles: throttles.map(|(key, value)| (twin.unname(&key), entries(&value))).collect(),
        })
    }
}
