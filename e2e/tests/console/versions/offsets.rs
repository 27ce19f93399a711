use super::*;

pub fn resets_and_deletions_are_undone(scene: &Scene) -> Result<()> {
    let (topic, group) = (scene.topic(&[0, 0])?, unique("group"));
    scene.stamp(&topic, 0, &[100, 200, 300, 400])?;
    scene.stamp(&topic, 1, &[100, 200])?;
    let before = [Commit::new(&topic, 0, 1).metadata("kept"), Commit::new(&topic, 1, 1)];
    scene.kafka.commit_all(&group, &before)?;
    let cases = [
        (reset(&group, &[&topic], "earliest"), [Some(0), Some(0)]),
        (reset(&group, &[&topic], shift(2)), [Some(3), Some(2)]),
        (reset(&group, &[&topic], json!({ "time": 250 })), [Some(2), Some(2)]),
        (delete_offsets(&group, &[&topic]), [None, None]),
        (delete_groups(&[&group]), [None, None]),
    ];
    for (request, commits) in cases {
        let run = succeed(scene, request.clone())?;
        assert_eq!(scene.kafka.committed(&group, &topic)?, commits, "{request}");
        if request.get("delete-groups").is_some() {
            assert_eq!(scene.kafka.group(&group)?, None);
        }
        succeed(scene, undo_of(&run))?;
        assert_eq!(scene.kafka.commits(&group)?, before, "{request}");
    }
    Ok(())
}

pub fn a_live_group_is_refused(scene: &Scene) -> Result<()> {
    let topic = scene.topic(&[9])?;
    let group = scene.group(&topic, &[4])?;
    let earlier = scene.plan(reset(&group, &[&topic], "earliest"))?;
    let member = scene.kafka.start_consumer(Consumer::classic(&group, &[&topic]).paused())?;

    scene.apply(&earlier)?.assert("nothing-done", &["skipped: members"]);
    let cases = [
        (reset(&group, &[&topic], "earliest"), "group-has-members"),
        (delete_groups(&[&group]), "group-has-members"),
        (delete_offsets(&group, &[&topic]), "group-reads-topic"),
    ];
    for (request, refusal) in cases {
        let plan = scene.plan(request)?;
        assert_mentions(&plan.says(refusal), &[member.id()]);
        assert_eq!(scene.apply(&plan)?["verdict"], "nothing-done");
    }
    assert_eq!(scene.plan(delete_all(&[&topic]))?.notes(), ["?unread-records"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(4)]);
    member.stop()
}
