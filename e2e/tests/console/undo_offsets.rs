//! Undoing a change to a group's offsets.

use crate::support::*;

#[test]
fn an_undo_restores_offsets_and_metadata_and_removes_commits_that_were_not_there() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, group) = (scene.topic(&[9, 9, 9])?, unique("group"));
    let before = [Commit::new(&topic, 0, 4).metadata("zeit=\"früh\""), Commit::new(&topic, 1, 9)];
    scene.kafka.commit_all(&group, &before)?;
    let cases = [
        reset(&group, &[&topic], "latest"),
        delete_offsets(&group, &[&topic]),
        delete_groups(&[&group]),
    ];
    for request in cases {
        let run = scene.change(request.clone())?;
        let after = scene.kafka.commits(&group)?;
        assert_ne!(after, before);

        let plan = scene.plan(undo_of(&run))?;
        assert_eq!(plan.notes(), ["", ""], "{request}");
        let undo = scene.apply(&plan)?;
        undo.assert("succeeded", &["verified"; 2]);
        assert_eq!(scene.kafka.commits(&group)?, before, "{request}");
        scene.change(undo_of(&run))?.assert("succeeded", &["unchanged"; 2]);

        let redo = scene.change(undo_of(&undo))?;
        assert_eq!(scene.kafka.commits(&group)?, after, "{request}");
        assert_exit(&scene.cli(&format!("runs undo {} --yes", redo.id()))?, 0, &["2 verified"]);
        assert_eq!(scene.kafka.commits(&group)?, before, "{request}");
    }
    Ok(())
}

#[test]
fn an_undo_warns_of_a_value_outside_the_log_or_a_group_that_moved_on_and_stays_exact() -> Result<()>
{
    let scene = Scene::shared()?;
    let (topic, group) = (scene.topic(&[9, 9, 9])?, unique("group"));
    let before = [(0, 2), (1, 50), (2, 3)]
        .map(|(at, offset)| Commit::new(&topic, at, offset).metadata("old"));
    scene.kafka.commit_all(&group, &before)?;
    let run = scene.change(reset(&group, &[&topic], json!({ "offset": 6 })))?;
    scene.kafka.delete_records(&topic, 0, 5)?;
    scene.kafka.commit_all(&group, &[Commit::new(&topic, 2, 8).metadata("new")])?;

    let plan = scene.plan(undo_of(&run))?;
    assert_eq!(plan.notes(), ["outside-log", "outside-log", "moved-on"]);
    scene.apply(&plan)?.assert("succeeded", &["verified"; 3]);
    assert_eq!(scene.kafka.commits(&group)?, before);
    Ok(())
}

#[test]
fn an_undo_waits_for_the_members_to_leave() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[9])?;
    let group = scene.group(&topic, &[4])?;
    let run = scene.change(reset(&group, &[&topic], "earliest"))?;
    let _member = scene.kafka.start_consumer(Consumer::classic(&group, &[&topic]).paused())?;

    let plan = scene.plan(undo_of(&run))?;
    assert_eq!(plan.notes(), ["!group-has-members"]);
    scene.apply(&plan)?.assert("nothing-done", &["skipped"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(0)]);
    Ok(())
}

#[test]
fn an_undo_puts_nothing_on_a_recreated_topic() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, kept) = (scene.topic(&[9])?, scene.topic(&[9])?);
    let group = scene.group(&topic, &[4])?;
    scene.kafka.commit(&group, &kept, &[5])?;
    let run = scene.change(reset(&group, &[&topic, &kept], "latest"))?;
    scene.kafka.delete_topic(&topic)?;
    eventually("its commit to go", || Ok(scene.kafka.commits(&group)?.len() == 1))?;
    assert_eq!(scene.plan(undo_of(&run))?.notes(), ["!no-such-topic", ""]);
    scene.kafka.create_topic(NewTopic::new(&topic, 1))?;
    scene.fill(&topic, &[9])?;

    let plan = scene.plan(undo_of(&run))?;
    assert_eq!(plan.notes(), ["!topic-recreated", ""]);
    scene.apply(&plan)?.assert("partial", &["skipped", "verified"]);
    assert_eq!(scene.kafka.commits(&group)?, [Commit::new(&kept, 0, 5)]);
    Ok(())
}

#[test]
fn a_deletion_of_records_or_an_unknown_run_cannot_be_undone() -> Result<()> {
    let scene = Scene::shared()?;
    let run = scene.change(delete_all(&[&scene.topic(&[9])?]))?;
    assert_problem(&scene.try_plan(undo_of(&run))?, 400, "invalid", &["nothing to undo"]);
    let unknown = json!({ "undo": { "run": "nope" } });
    assert_problem(&scene.try_plan(unknown)?, 404, "not-found", &["nope"]);
    Ok(())
}
