//! Skipping one record.

use crate::support::*;

fn skip(group: &str, topic: &str, offset: i64) -> Value {
    let scope = json!({ "topics": [{ "topic": topic, "partitions": [1] }] });
    reset_in(&[group], scope, json!({ "past": offset }))
}

#[test]
fn it_passes_the_record_once_and_touches_no_other_partition() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 10])?;
    let group = scene.group(&topic, &[1, 2])?;
    let line = format!(
        "consumer-groups --reset-offsets --group {group} --topic {topic}:1 --skip-record 4 --execute"
    );
    assert_exit(&scene.cli(&line)?, 0, &["with it the 2 offsets before it"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(1), Some(5)]);

    // Also while the group runs, and for a record far behind it.
    let _member = scene.kafka.start_consumer(Consumer::classic(&group, &[&topic]).paused())?;
    for offset in [4, 0] {
        scene.change(skip(&group, &topic, offset))?.assert("succeeded", &["unchanged"]);
    }
    assert_eq!(scene.plan(skip(&group, &topic, 5))?.notes(), ["!group-has-members"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(1), Some(5)]);
    Ok(())
}

#[test]
fn it_is_refused_unless_it_names_one_record_ahead_of_a_commit() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 10])?;
    let (group, uncommitted) = (scene.group(&topic, &[1, 2])?, scene.group(&topic, &[1])?);
    assert_eq!(scene.plan(skip(&group, &topic, 10))?.notes(), ["!past-end"]);
    assert_eq!(scene.plan(skip(&uncommitted, &topic, 3))?.notes(), ["!no-commit"]);
    let whole_topic = scene.try_plan(reset(&group, &[&topic], json!({ "past": 3 })))?;
    assert_problem(&whole_topic, 400, "invalid", &["one partition"]);

    let plan = scene.plan(skip(&group, &topic, 3))?;
    scene.kafka.commit(&group, &topic, &[1, 8])?;
    scene.apply(&plan)?.assert("nothing-done", &["skipped: the commit changed"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(1), Some(8)]);
    Ok(())
}

#[test]
fn one_that_waits_never_takes_a_group_back() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[0, 3])?;
    let group = scene.group(&topic, &[0, 1])?;
    let stuck = scene.kafka.start_consumer(Consumer::classic(&group, &[&topic]).paused())?;
    let waiting = |offset| {
        scene.begin_waiting(&scene.plan(with(skip(&group, &topic, offset), "when_empty", 60))?)
    };
    let run = waiting(1)?;
    stuck.stop()?;
    scene.finished(&run)?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(0), Some(2)]);

    // This time the group gets past the record by itself.
    scene.fill(&topic, &[0, 3])?;
    let stuck = scene.kafka.start_consumer(Consumer::classic(&group, &[&topic]).paused())?;
    let run = waiting(2)?;
    let mended = scene.kafka.start_consumer(Consumer::classic(&group, &[&topic]))?;
    stuck.stop()?;
    eventually("the group to catch up", || {
        Ok(scene.kafka.committed(&group, &topic)? == [Some(0), Some(6)])
    })?;
    mended.stop()?;
    scene.finished(&run)?.assert("succeeded", &["unchanged"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(0), Some(6)]);
    Ok(())
}
