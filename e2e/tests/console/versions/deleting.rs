use weir_e2e::{Exact, Isolation};

use super::*;

pub fn records_go_by_offset_and_by_time_and_are_restored(scene: &Scene) -> Result<()> {
    let (topic, then) = (scene.topic_on(&[&[1, 2]])?, now() - HOUR);
    let record = |n: i64| Exact::new(format!("key-{n}"), [0xff, 0]).header("h", "1").at(then + n);
    let records = Vec::from_iter((0..10).map(record));
    scene.kafka.write(&topic, &records)?;

    succeed(scene, delete_before(&topic, 3))?;
    assert_eq!(scene.kafka.start_offsets(&topic)?, [3]);
    let by_time = delete(json!([{ "topic": topic, "before": { "time": then + 7 } }]));
    let deletion = succeed(scene, with(by_time, "backup", true))?;
    assert_eq!(scene.kafka.start_offsets(&topic)?, [7]);

    succeed(scene, undo_of(&deletion))?;
    let held = scene.kafka.read_exact(&topic, 0, Isolation::Committed)?;
    let held = Vec::from_iter(held.into_iter().map(Exact::content));
    assert_eq!(held, [&records[7..], &records[3..7]].concat());
    Ok(())
}

pub fn a_topic_is_recreated_as_it_was(scene: &Scene) -> Result<()> {
    let topic = scene.topic_on(&[&[2, 1], &[3, 2]])?;
    scene.kafka.set_config(Resource::Topic(&topic), "cleanup.policy", "compact")?;
    scene.fill(&topic, &[5, 5])?;
    let (id, overrides) = (scene.kafka.topic(&topic)?.id, scene.topic_overrides(&topic)?);

    succeed(scene, recreate(&topic))?;
    assert_ne!(scene.kafka.topic(&topic)?.id, id);
    assert_eq!(scene.kafka.assignment(&topic)?, [[2, 1], [3, 2]]);
    assert_eq!(scene.topic_overrides(&topic)?, overrides);
    assert_eq!(scene.kafka.end_offsets(&topic)?, [0, 0]);
    Ok(())
}

pub fn a_purge_empties_the_topic_and_puts_the_retention_back(scene: &Scene) -> Result<()> {
    let with_own = scene.topic_with(&[("retention.ms", "604800000")], &[5, 5])?;
    let topics = [with_own, scene.topic(&[5, 5])?];
    let overrides =
        || topics.iter().map(|it| scene.topic_overrides(it)).collect::<Result<Vec<_>>>();
    let before = overrides()?;

    succeed(scene, json!({ "purge-topics": { "topics": topics } }))?;
    for topic in &topics {
        assert_eq!(scene.kafka.start_offsets(topic)?, [5, 5]);
    }
    assert_eq!(overrides()?, before);
    Ok(())
}
