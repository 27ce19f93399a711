//! Deleting a topic and creating it again, and each half alone.

use std::collections::BTreeMap;

use crate::support::*;

const ASSIGNMENT: [&[i32]; 3] = [&[2, 1], &[2, 1], &[1, 2]];
/// The second equals Kafka's default, and is an override all the same.
const OVERRIDES: [(&str, &str); 2] =
    [("cleanup.policy", "compact"), ("flush.ms", "9223372036854775807")];

#[test]
fn a_compacted_topic_comes_back_empty_with_exactly_its_assignment_and_overrides() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = Compacted::new(&scene)?;
    let group = scene.group(&topic.name, &[2, 2, 2])?;

    let plan = scene.plan(recreate(&topic.name))?;
    assert_eq!(plan["confirm_with"], topic.name);
    assert_mentions(&plan.says("commits-lost"), &[&group]);
    topic.assert_untouched(&scene)?;
    assert!(!scene.kafka.topics()?.iter().any(|name| name.contains("trial")));

    scene.apply(&plan)?.assert("succeeded", &["verified"]);
    topic.assert_recreated(&scene)?;
    eventually("the commits to go", || Ok(scene.kafka.commits(&group)?.is_empty()))?;

    let topic = Compacted::new(&scene)?;
    let line = format!("delete-records --topic {} --all --method recreate --yes", topic.name);
    assert_exit(&scene.cli(&line)?, 0, &["15 records", "1 verified"]);
    topic.assert_recreated(&scene)
}

#[test]
fn a_partition_count_or_a_replication_factor_can_be_chosen() -> Result<()> {
    let scene = Scene::shared()?;
    let cases =
        [(Some(5), None, vec![2; 5]), (None, Some(1), vec![1; 3]), (Some(1), Some(1), vec![1])];
    for (partitions, factor, copies) in cases {
        let topic = Compacted::new(&scene)?.name;
        let request = with(recreate(&topic), "partitions", partitions);
        let plan = scene.plan(with(request, "replication_factor", factor))?;
        assert_eq!(plan.says("repartitioned").is_empty(), partitions.is_none());

        scene.apply(&plan)?.assert("succeeded", &["verified"]);
        assert_eq!(scene.topic_overrides(&topic)?, overrides());
        assert_eq!(Vec::from_iter(scene.kafka.assignment(&topic)?.iter().map(Vec::len)), copies);
    }
    Ok(())
}

#[test]
fn a_partition_that_is_being_moved_comes_back_where_it_began() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1, 2], &[2, 3]])?;
    scene.kafka.start_moves(&[Move::new(&topic, 0, &[1, 4])])?;

    let plan = scene.plan(recreate(&topic))?;
    assert_mentions(&plan.says("moves-dropped"), &[&topic]);
    scene.apply(&plan)?.assert("succeeded", &["verified"]);
    scene.cluster.settle()?;
    assert_eq!(scene.kafka.assignment(&topic)?, [[1, 2], [2, 3]]);
    Ok(())
}

#[test]
fn nothing_is_deleted_if_a_trial_of_the_create_fails() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = Compacted::new(&scene)?;

    let plan = scene.plan(with(recreate(&topic.name), "replication_factor", 3))?;
    assert_eq!(plan.notes(), ["!create-refused"]);
    scene.apply(&plan)?.assert("nothing-done", &["skipped: INVALID_REPLICATION_FACTOR"]);
    for count in [0, -1] {
        let reply = scene.try_plan(with(recreate(&topic.name), "partitions", count))?;
        assert_problem(&reply, 400, "invalid", &["partitions"]);
    }
    topic.assert_untouched(&scene)
}

#[test]
fn a_running_consumer_is_a_risk_and_one_that_starts_after_the_review_stops_it() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, group) = (Compacted::new(&scene)?, unique("group"));
    let name = &topic.name;
    let requests = [recreate(name), delete_topic(name)];
    let earlier = [scene.plan(recreate(name))?, scene.plan(delete_topic(name))?];
    let consumer = Consumer::classic(&group, &[name]).property("allow.auto.create.topics", "false");
    let _reader = scene.kafka.start_consumer(consumer.paused())?;

    for (request, earlier) in requests.into_iter().zip(earlier) {
        let run = scene.apply_accepting(&earlier, &["active-consumers"])?;
        run.assert("nothing-done", &[&format!("skipped: {group}")]);
        let plan = scene.plan(request)?;
        assert_mentions(
            &plan.says("active-consumers"),
            &[&group, "auto-create", "skip", "commits"],
        );
        scene.apply(&plan)?.assert("nothing-done", &["skipped: active-consumers"]);
    }
    topic.assert_untouched(&scene)?;

    let run = scene.apply_accepting(&scene.plan(recreate(name))?, &["active-consumers"])?;
    run.assert("succeeded", &["verified"]);
    topic.assert_recreated(&scene)
}

#[test]
fn a_topic_that_changed_after_the_review_is_left_alone() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[0])?;
    for request in [recreate(&topic), delete_topic(&topic)] {
        let plan = scene.plan(request.clone())?;
        scene.kafka.set_config(Resource::Topic(&topic), "retention.bytes", "123456789")?;
        scene.apply(&plan)?.assert("nothing-done", &["skipped: changed after the review"]);

        let plan = scene.plan(request)?;
        scene.kafka.delete_topic(&topic)?;
        scene.kafka.create_topic(NewTopic::new(&topic, 1))?;
        scene.apply(&plan)?.assert("nothing-done", &["skipped: created again"]);
    }
    assert_eq!(scene.proxy.count(Api::DeleteTopics), 0);
    Ok(())
}

#[test]
fn losing_the_race_to_create_the_topic_is_a_failure_that_says_so() -> Result<()> {
    let scene = Scene::shared()?;
    let moments = [(Api::DeleteTopics, Leg::Reply), (Api::CreateTopics, Leg::Request)];
    for (api, leg) in moments {
        let topic = Compacted::new(&scene)?.name;
        let plan = scene.plan(recreate(&topic))?;
        let run = scene.proxy.hold(api, leg, || scene.begin(&plan))?;
        // With its default settings, a consumer has the brokers create what it subscribes to.
        scene.cluster.settle()?;
        let _reader = scene.kafka.start_consumer(Consumer::classic(&unique("group"), &[&topic]))?;
        scene.cluster.settle()?;
        let theirs = scene.kafka.topic(&topic)?;
        scene.proxy.release();

        scene.finished(&run)?.assert("failed", &["failed: created the topic first"]);
        assert_eq!(scene.kafka.topic(&topic)?, theirs);
    }
    Ok(())
}

#[test]
fn a_crash_at_any_point_ends_with_the_topic_in_place() -> Result<()> {
    let mut scene = Scene::shared()?;
    let moments = [
        (Api::DeleteTopics, Leg::Request),
        (Api::DeleteTopics, Leg::Reply),
        (Api::CreateTopics, Leg::Request),
        (Api::CreateTopics, Leg::Reply),
    ];
    for (index, (api, leg)) in moments.into_iter().enumerate() {
        let topic = Compacted::new(&scene)?;
        let plan = scene.plan(recreate(&topic.name))?;
        let run = scene.kill_console_during(&plan, api, leg)?;
        // So that recovery owes the create, but may not begin the delete.
        scene.expire(&plan)?;
        scene.cluster.settle()?;

        scene.console.restart()?;
        let run = scene.finished(&run)?;
        if index == 0 {
            run.assert("nothing-done", &["skipped: expired"]);
            topic.assert_untouched(&scene)?;
        } else {
            run.assert("succeeded", &["verified"]);
            topic.assert_recreated(&scene)?;
        }
    }
    Ok(())
}

#[test]
fn an_abort_or_an_outage_between_the_two_steps_ends_with_the_topic_in_place() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = Compacted::new(&scene)?;
    let plan = scene.plan(recreate(&topic.name))?;
    let run = scene.proxy.hold(Api::CreateTopics, Leg::Request, || scene.begin(&plan))?;
    scene.ask_to_abort(&run)?;
    scene.proxy.cut(true);
    scene.proxy.discard();
    let tries = scene.proxy.requests().len();
    eventually("some tries in vain", || Ok(scene.proxy.requests().len() > tries + 5))?;
    scene.proxy.cut(false);

    scene.finished(&run)?.assert("succeeded", &["verified"]);
    topic.assert_recreated(&scene)
}

#[test]
fn a_cluster_that_forbids_deleting_topics_is_explained() -> Result<()> {
    let scene = Scene::peculiar()?;
    let topic = scene.topic(&[5])?;
    for request in [recreate(&topic), delete_topic(&topic)] {
        let plan = scene.plan(request)?;
        assert_eq!(plan.notes(), ["!deletion-disabled"]);
        scene.apply(&plan)?.assert("nothing-done", &["skipped: delete.topic.enable=false"]);
    }

    // As where only the controller has the setting, or the brokers' settings may not be read.
    scene.proxy.rewrite(b"delete.topic.enable", b"delete.topic.hidden");
    for request in [recreate(&topic), delete_topic(&topic)] {
        scene.change(request)?.assert("failed", &["failed: delete.topic.enable"]);
    }
    assert_eq!(scene.kafka.end_offsets(&topic)?, [5]);
    Ok(())
}

#[test]
fn a_topic_is_created_as_reviewed_and_stays_deleted_once_deleted() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = unique("topic");
    let create = with(create_topic(&topic, 3, 2), "settings", overrides());
    let refused = [
        create_topic(&topic, 1, 3),
        with(create.clone(), "settings", json!({ "retention.mss": "1" })),
        with(create.clone(), "settings", json!({ "retention.ms": "soon" })),
    ];
    for request in refused {
        assert_eq!(scene.plan(request)?.notes(), ["!create-refused"]);
    }
    assert_problem(&scene.try_plan(create_topic("a b", 1, 1))?, 400, "invalid", &[]);
    let (plan, late) = (scene.plan(create.clone())?, scene.plan(create.clone())?);
    assert!(!scene.kafka.topics()?.contains(&topic));

    scene.apply(&plan)?.assert("succeeded", &["verified"]);
    assert_eq!(scene.topic_overrides(&topic)?, overrides());
    assert_eq!(Vec::from_iter(scene.kafka.assignment(&topic)?.iter().map(Vec::len)), [2; 3]);
    assert_eq!(scene.plan(create)?.notes(), ["!topic-exists"]);
    scene.apply(&late)?.assert("nothing-done", &["skipped: first"]);

    let plan = scene.plan(delete_topic(&topic))?;
    assert_eq!(plan["confirm_with"], topic);
    let run = scene.apply(&plan)?;
    run.assert("succeeded", &["verified"]);
    scene.cluster.settle()?;
    assert_eq!(scene.get(&format!("/topics/{topic}"))?.status, 404);
    assert_problem(&scene.try_plan(undo_of(&run))?, 400, "invalid", &["nothing to undo"]);
    scene.cluster.settle()?;
    assert!(!scene.kafka.topics()?.contains(&topic));
    Ok(())
}

#[test]
fn no_method_touches_an_internal_or_protected_topic() -> Result<()> {
    let scene = Scene::shared()?;
    let protected = unique("_confluent");
    scene.kafka.create_topic(NewTopic::new(&protected, 1))?;
    let cases = [
        ("__consumer_offsets", "!internal-topic"),
        (&protected, "!protected-topic"),
        (&unique("missing"), "!no-such-topic"),
    ];
    for (topic, refusal) in cases {
        for request in [purge(topic), recreate(topic), delete_topic(topic)] {
            assert_eq!(scene.plan(request)?.notes(), [refusal]);
        }
    }
    Ok(())
}

#[test]
fn a_topic_that_another_tool_manages_is_a_risk_to_purge_or_recreate() -> Result<()> {
    let scene = Scene::shared_with(|console| console.arg("--managed-topics").arg("topic-*"))?;
    let topic = scene.topic(&[5])?;
    scene.change(purge(&topic))?.assert("nothing-done", &["skipped: managed-topic"; 2]);
    scene.change(recreate(&topic))?.assert("nothing-done", &["skipped: managed-topic"]);
    assert_eq!(scene.kafka.read(&topic, 0)?.len(), 5);

    let run = scene.apply_accepting(&scene.plan(recreate(&topic))?, &["managed-topic"])?;
    run.assert("succeeded", &["verified"]);
    Ok(())
}

/// A topic with [`ASSIGNMENT`], [`OVERRIDES`] and five records a partition.
struct Compacted {
    name: String,
    id: String,
}

impl Compacted {
    fn new(scene: &Scene) -> Result<Self> {
        let name = unique("topic");
        let topic = NewTopic::on(&name, &ASSIGNMENT);
        let topic = OVERRIDES.iter().fold(topic, |topic, (key, value)| topic.config(key, value));
        scene.kafka.create_topic(topic)?;
        scene.fill(&name, &[5; 3])?;
        Ok(Self { id: scene.kafka.topic(&name)?.id, name })
    }

    fn assert_untouched(&self, scene: &Scene) -> Result<()> {
        assert_eq!(scene.topic_overrides(&self.name)?, overrides());
        assert_eq!(scene.kafka.topic(&self.name)?.id, self.id);
        Ok(())
    }

    fn assert_recreated(&self, scene: &Scene) -> Result<()> {
        assert_eq!(scene.topic_overrides(&self.name)?, overrides());
        assert_ne!(scene.kafka.topic(&self.name)?.id, self.id);
        assert_eq!(scene.kafka.assignment(&self.name)?, ASSIGNMENT);
        assert_eq!(scene.kafka.end_offsets(&self.name)?, [0; 3]);
        Ok(())
    }
}

fn overrides() -> BTreeMap<String, String> {
    OVERRIDES.map(|(key, value)| (key.into(), value.into())).into()
}
