//! Where a controller with ZooKeeper does something else than a KRaft one.

use super::{moving::heavy_topic, *};
use crate::moves::{FOLLOWER_LIST, FOLLOWER_RATE, await_throttles, start, to};

pub fn a_moving_topic_is_neither_deleted_nor_given_a_new_target(scene: &Scene) -> Result<()> {
    let topic = heavy_topic(scene, &[1])?;
    slow_down_broker_2(scene, &topic)?;
    let (id, earlier) = (scene.kafka.topic(&topic)?.id, scene.plan(recreate(&topic))?);
    scene.kafka.start_moves(&[Move::new(&topic, 0, &[2])])?;

    scene.apply(&earlier)?.assert("nothing-done", &["skipped: until its moves have ended"]);
    for request in [recreate(&topic), delete_topic(&topic)] {
        assert_eq!(scene.plan(request)?.notes(), ["!deletion-postponed"]);
    }
    assert_eq!(scene.plan(start(&[to(&topic, 0, &[3])], None))?.notes(), ["!already-moving"]);

    succeed(scene, cancel_all())?;
    assert_eq!(scene.kafka.topic(&topic)?.id, id);
    await_throttles(scene.kafka, &[].into())
}

pub fn a_create_waits_for_a_deletion_that_a_stopped_broker_holds_up(scene: &Scene) -> Result<()> {
    let mut scene = Scene::alone_on(scene.cluster)?;
    let topic = scene.topic_on(&[&[1, 3]])?;
    scene.fill(&topic, &[5])?;
    let (id, plan) = (scene.kafka.topic(&topic)?.id, scene.plan(recreate(&topic))?);
    // As if the broker had stopped between the recheck and the deletion.
    let run = scene.kill_console_during(&plan, Api::DeleteTopics, Leg::Request)?;
    scene.cluster.stop_broker(3)?;
    scene.kafka.delete_topic(&topic)?;
    scene.console.restart()?;

    // Weir gives up on a compensation after ten refusals, and each can take two requests.
    let tried = scene.proxy.count(Api::CreateTopics);
    eventually("many tries", || Ok(scene.proxy.count(Api::CreateTopics) > tried + 22))?;
    assert!(!scene.kafka.topics()?.contains(&topic));
    scene.cluster.restart_broker(3)?;
    scene.finished(&run)?.assert("succeeded", &["verified"]);
    scene.cluster.settle()?;
    assert_ne!(scene.kafka.topic(&topic)?.id, id);
    assert_eq!(scene.kafka.assignment(&topic)?, [[1, 3]]);
    Ok(())
}

/// Leaves broker 3 stopped.
pub fn what_a_stopped_broker_makes_unsafe_is_left_out(scene: &Scene) -> Result<()> {
    let (moving, resting) = (heavy_topic(scene, &[3])?, scene.topic_on(&[&[1, 3]])?);
    let elsewhere = scene.topic_on(&[&[1]])?;
    slow_down_broker_2(scene, &moving)?;
    scene.kafka.start_moves(&[Move::new(&moving, 0, &[1, 2])])?;
    eventually("broker 1 to catch up", || {
        Ok(scene.kafka.topic(&moving)?.partitions[0].isr.contains(&1))
    })?;
    scene.cluster.stop_broker(3)?;

    assert_mentions(&scene.plan(recreate(&resting))?.says("deletion-postponed"), &["broker 3"]);
    assert_eq!(scene.plan(start(&[to(&elsewhere, 0, &[3])], None))?.notes(), ["!broker-down"]);
    let plan = scene.plan(cancel_all())?;
    assert_mentions(&plan.says("unclean-cancel"), &["ZooKeeper", "offline"]);
    assert_eq!(scene.apply(&plan)?["results"][0]["outcome"], "skipped");
    assert_eq!(scene.kafka.moves()?.len(), 1);

    // The warning is true: Kafka itself does not object.
    let run = scene.apply_accepting(&scene.plan(cancel_all())?, &["unclean-cancel"])?;
    assert_eq!(run["results"][0]["outcome"], "verified", "{}", run["results"]);
    scene.cluster.settle()?;
    assert_eq!(scene.kafka.topic(&moving)?.partitions[0].leader, None);
    Ok(())
}

pub fn topics_without_ids_are_emptied_and_deleted_but_not_recreated(scene: &Scene) -> Result<()> {
    let topic = scene.topic(&[5])?;
    // Has the offsets topic created now, since a review cannot check groups while that goes on.
    scene.kafka.commits("no-such-group")?;
    assert_eq!(scene.plan(recreate(&topic))?.notes(), ["!no-topic-ids"]);

    let plan = scene.plan(with(delete_before(&topic, 3), "backup", true))?;
    assert_mentions(&plan.says("no-topic-ids"), &["deleted and created again"]);
    let deletion = scene.apply(&plan)?;
    deletion.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [3]);
    succeed(scene, undo_of(&deletion))?;
    assert_eq!(scene.kafka.end_offsets(&topic)?, [8]);

    // A namesake's records are neither deleted, nor taken for those that are to be restored.
    let earlier = scene.plan(delete_before(&topic, 6))?;
    let deletion = scene.change(with(delete_topic(&topic), "backup", true))?;
    eventually("the name to be free", || {
        Ok(scene.kafka.create_topic(NewTopic::new(&topic, 1)).is_ok())
    })?;
    scene.fill(&topic, &[10])?;
    scene.apply(&earlier)?.assert("nothing-done", &["skipped: its first record has changed"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);
    let restore = scene.plan(json!({ "restore-records": { "backup": deletion["backups"][0] } }))?;
    assert_eq!(restore.each("/after/records"), json!([5]));
    succeed(scene, undo_of(&deletion))?;
    assert_eq!(scene.kafka.end_offsets(&topic)?, [15]);

    assert_exit(
        &scene.cli(&format!("topics --delete --topic {topic} --yes"))?,
        0,
        &["no topic ids"],
    );
    scene.cluster.settle()?;
    assert!(!scene.kafka.topics()?.contains(&topic));
    Ok(())
}

/// Has broker 2 copy the topic at a crawl.
fn slow_down_broker_2(scene: &Scene, topic: &str) -> Result<()> {
    scene.kafka.set_config(Resource::Topic(topic), FOLLOWER_LIST, "0:2")?;
    scene.kafka.set_config(Resource::Broker(2), FOLLOWER_RATE, "1")?;
    // A broker takes up changes in order, and shows only its own settings as it has them.
    eventually("the throttle", || {
        Ok(scene.kafka.overrides(Resource::Broker(2))?.contains_key(FOLLOWER_RATE))
    })
}
