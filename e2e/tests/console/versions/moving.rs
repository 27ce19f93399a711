use super::*;
use crate::moves::{
    CRAWL, FOLLOWER_LIST, FOLLOWER_RATE, LEADER_RATE, await_assignment, await_throttles, start,
    throttles, to,
};

pub fn throttled_moves_start_and_are_all_cancelled(scene: &Scene) -> Result<()> {
    let topic = heavy_topic(scene, &[3, 1])?;
    scene.kafka.set_config(Resource::Broker(3), LEADER_RATE, "5000")?;
    let earlier = [(format!("3 {LEADER_RATE}"), "5000".to_owned())].into();
    await_throttles(scene.kafka, &earlier)?;

    succeed(scene, start(&[to(&topic, 0, &[1, 2])], Some(CRAWL)))?;
    let set = throttles(scene.kafka)?;
    assert_eq!(set[&format!("{topic} {FOLLOWER_LIST}")], "0:2");
    for key in [format!("3 {LEADER_RATE}"), format!("2 {FOLLOWER_RATE}")] {
        assert_eq!(set[&key], CRAWL.to_string());
    }
    assert_eq!(Vec::from_iter(scene.kafka.moves()?.into_iter().map(|it| it.adding)), [[2]]);

    succeed(scene, cancel_all())?;
    assert_eq!(scene.kafka.moves()?, []);
    // Kafka's cancel alone leaves [1, 3].
    assert_eq!(scene.kafka.assignment(&topic)?, [[3, 1]]);
    await_throttles(scene.kafka, &earlier)?;
    scene.kafka.delete_config(Resource::Broker(3), LEADER_RATE)
}

pub fn a_move_finishes_and_its_preferred_leader_is_elected(scene: &Scene) -> Result<()> {
    let topic = scene.topic_on(&[&[1]])?;
    scene.fill(&topic, &[5])?;
    succeed(scene, start(&[to(&topic, 0, &[2, 1])], None))?;
    await_assignment(scene.kafka, &topic, &[&[2, 1]])?;
    scene.cluster.settle()?;

    let line = format!("leader-election --election-type preferred --topic {topic} --partition 0");
    assert_exit(&scene.cli(&format!("{line} --yes"))?, 0, &["1 verified"]);
    scene.cluster.settle()?;
    assert_eq!(scene.kafka.topic(&topic)?.partitions[0].leader, Some(2));
    Ok(())
}

/// One partition, which takes minutes to move under a low throttle.
pub fn heavy_topic(scene: &Scene, replicas: &[i32]) -> Result<String> {
    let topic = scene.topic_on(&[replicas])?;
    scene.kafka.produce_sized(&topic, 0, 2_000, 10_000)?;
    Ok(topic)
}
