//! A plan that would no longer do what was reviewed. Stale moves are in `cancel_all`.

use crate::support::*;

#[test]
fn a_recreated_or_deleted_topic_is_skipped() -> Result<()> {
    let scene = Scene::shared()?;
    let [recreated, deleted, same] = [scene.topic(&[5])?, scene.topic(&[5])?, scene.topic(&[5])?];
    let group = scene.group(&same, &[1])?;
    let deletion = scene.plan(delete_all(&[&recreated, &deleted, &same]))?;
    let reset = scene.plan(reset(&group, &[&recreated], "latest"))?;
    scene.kafka.delete_topic(&recreated)?;
    scene.kafka.delete_topic(&deleted)?;
    scene.kafka.create_topic(NewTopic::new(&recreated, 1))?;
    scene.fill(&recreated, &[8])?;

    let outcomes = ["skipped: created again", "skipped: deleted", "verified"];
    scene.apply(&deletion)?.assert("partial", &outcomes);
    scene.apply(&reset)?.assert("nothing-done", &["skipped: created again"]);
    assert_eq!(scene.kafka.start_offsets(&recreated)?, [0]);
    assert_eq!(scene.kafka.committed(&group, &recreated)?, [None]);
    assert!(!scene.kafka.topics()?.contains(&deleted));
    Ok(())
}

#[test]
fn a_group_that_gained_members_is_skipped() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    for consumer in [Consumer::classic, Consumer::consumer_protocol] {
        let group = scene.group(&topic, &[4])?;
        let plan = scene.plan(reset(&group, &[&topic], "earliest"))?;
        let member = scene.kafka.start_consumer(consumer(&group, &[&topic]).paused())?;

        scene.apply(&plan)?.assert("nothing-done", &[&format!("skipped: {}", member.id())]);
        assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(4)]);
    }
    Ok(())
}

#[test]
fn one_commit_that_moved_skips_its_whole_group_and_no_other() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 10])?;
    let (moved, still) = (scene.group(&topic, &[4, 4])?, scene.group(&topic, &[4, 4])?);
    let plan = scene.plan(reset_in(&[&moved, &still], json!("all-topics"), "earliest"))?;
    scene.kafka.commit(&moved, &topic, &[4, 5])?;

    let outcomes = ["skipped: whole", "skipped: 4 to 5", "verified", "verified"];
    scene.apply(&plan)?.assert("partial", &outcomes);
    assert_eq!(scene.kafka.committed(&moved, &topic)?, [Some(4), Some(5)]);
    assert_eq!(scene.kafka.committed(&still, &topic)?, [Some(0), Some(0)]);
    Ok(())
}

#[test]
fn a_deleted_group_is_not_created_again() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, unread) = (scene.topic(&[10])?, scene.topic(&[10])?);
    let group = scene.group(&topic, &[4])?;
    let plan = scene.plan(reset(&group, &[&unread], "latest"))?;
    scene.kafka.delete_group(&group)?;

    scene.apply(&plan)?.assert("nothing-done", &["skipped: deleted"]);
    assert_eq!(scene.kafka.group(&group)?, None);
    Ok(())
}

#[test]
fn a_log_that_merely_grew_is_no_drift_but_one_that_lost_the_target_is() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let (forwards, back) = (scene.group(&topic, &[4])?, scene.group(&topic, &[4])?);
    let to_latest = scene.plan(reset(&forwards, &[&topic], "latest"))?;
    let to_earliest = scene.plan(reset(&back, &[&topic], "earliest"))?;
    scene.fill(&topic, &[5])?;
    scene.kafka.delete_records(&topic, 0, 2)?;

    scene.apply(&to_latest)?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.committed(&forwards, &topic)?, [Some(10)]);
    scene.apply(&to_earliest)?.assert("nothing-done", &["skipped: no longer in the log"]);
    assert_eq!(scene.kafka.committed(&back, &topic)?, [Some(4)]);
    Ok(())
}

#[test]
fn a_stopped_reader_that_became_live_keeps_its_unread_records() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 10])?;
    let group = scene.group(&topic, &[4, 10])?;
    let plan = scene.plan(delete_all(&[&topic]))?;
    assert_eq!(plan.notes(), ["unread-by-stopped-group", ""]);
    let _member = scene.kafka.start_consumer(Consumer::classic(&group, &[&topic]).paused())?;

    let run = scene.apply_accepting(&plan, &["unread-records"])?;
    run.assert("partial", &[&format!("skipped: {group}"), "verified"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0, 10]);
    Ok(())
}

#[test]
fn nothing_is_sent_to_another_cluster_at_the_same_address() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let plan = scene.plan(delete_all(&[&topic]))?;
    assert_eq!(plan["cluster_id"], scene.cluster.id());
    scene.proxy.rewrite(scene.cluster.id().as_bytes(), b"AnotherClusterAAAAAAAA");

    scene.apply(&plan)?.assert("nothing-done", &["skipped: another cluster"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);
    Ok(())
}

#[test]
fn a_plan_expires_after_fifteen_minutes() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let plan = scene.plan(delete_all(&[&topic]))?;
    let [created, expires] = ["created_at", "expires_at"].map(|at| plan[at].as_i64().unwrap());
    assert_eq!(expires - created, 15 * 60 * 1000);
    scene.expire(&plan)?;

    assert_problem(&scene.try_apply(&plan, &[])?, 410, "plan-expired", &["Review it again"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);
    assert_eq!(scene.audit(&plan)?, ["refused"]);
    Ok(())
}
