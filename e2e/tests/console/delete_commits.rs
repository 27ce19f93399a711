//! Deleting a group, or its offsets for a topic.

use crate::support::*;

#[test]
fn only_an_empty_group_that_exists_is_deleted() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[9])?;
    let (empty, live) = (scene.group(&topic, &[4])?, scene.group(&topic, &[4])?);
    let member = scene.kafka.start_consumer(Consumer::classic(&live, &[&topic]).paused())?;

    let plan = scene.plan(delete_groups(&[&empty, &live, &unique("missing")]))?;
    assert_eq!(plan.notes(), ["", "", "!group-has-members", "!no-such-group"]);
    scene.apply(&plan)?.assert("partial", &["verified", "verified", "skipped", "skipped"]);
    assert_eq!(scene.kafka.group(&empty)?, None);
    assert_eq!(scene.kafka.committed(&live, &topic)?, [Some(4)]);

    member.stop()?;
    let line = format!("consumer-groups --delete --group {live}");
    assert_exit(&scene.cli(&line)?, 2, &["--yes"]);
    assert_ne!(scene.kafka.group(&live)?, None);
    assert_exit(&scene.cli(&format!("{line} --yes"))?, 0, &[]);
    assert_eq!(scene.kafka.group(&live)?, None);
    Ok(())
}

#[test]
fn a_deletion_that_a_leaving_coordinator_made_and_disowned_is_verified() -> Result<()> {
    const NOT_COORDINATOR: u8 = 16;
    const DELETE_GROUPS: i16 = 42;
    let scene = Scene::shared()?;
    let group = scene.group(&scene.topic(&[9])?, &[4])?;
    let plan = scene.plan(delete_groups(&[&group]))?;
    // The end of a DeleteGroups reply: the name, its error code, and no tags.
    let reply = |code| [group.as_bytes(), &[0, code, 0, 0]].concat();
    scene.proxy.rewrite(&reply(0), &reply(NOT_COORDINATOR));

    scene.apply(&plan)?.assert("succeeded", &["verified", "verified"]);
    assert_eq!(scene.proxy.requests().iter().filter(|api| **api == DELETE_GROUPS).count(), 2);
    assert_eq!(scene.kafka.group(&group)?, None);
    Ok(())
}

#[test]
fn a_group_that_committed_after_the_review_is_not_deleted() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[9, 9])?;
    let group = scene.group(&topic, &[4])?;
    let plan = scene.plan(delete_groups(&[&group]))?;
    scene.kafka.commit(&group, &topic, &[4, 2])?;

    scene.apply(&plan)?.assert("nothing-done", &["skipped: after the review", "skipped"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(4), Some(2)]);
    Ok(())
}

#[test]
fn a_live_group_loses_its_commits_only_on_a_topic_that_it_no_longer_reads() -> Result<()> {
    let scene = Scene::shared()?;
    let (old, read) = (scene.topic(&[9])?, scene.topic(&[9])?);
    for consumer in [Consumer::classic, Consumer::consumer_protocol] {
        let group = scene.group(&old, &[4])?;
        scene.kafka.commit(&group, &read, &[5])?;
        let member = scene.kafka.start_consumer(consumer(&group, &[&read]).paused())?;

        let plan = scene.plan(delete_offsets(&group, &[&old, &read]))?;
        assert_eq!(plan.notes(), ["", "!group-reads-topic"]);
        assert_mentions(&plan.says("group-reads-topic"), &[&read, member.id()]);
        scene.apply(&plan)?.assert("partial", &["verified", "skipped"]);
        assert_eq!(scene.kafka.commits(&group)?, [Commit::new(&read, 0, 5)]);
    }
    Ok(())
}

#[test]
fn the_command_line_deletes_the_offsets_of_chosen_partitions() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[9, 9, 9])?;
    let group = scene.group(&topic, &[1, 2, 3])?;
    for (part, left) in [(":0,2", [None, Some(2), None]), ("", [None; 3])] {
        let line =
            format!("consumer-groups --delete-offsets --group {group} --topic {topic}{part}");
        assert_exit(&scene.cli(&format!("{line} --yes"))?, 0, &[]);
        assert_eq!(scene.kafka.committed(&group, &topic)?, left);
    }
    Ok(())
}
