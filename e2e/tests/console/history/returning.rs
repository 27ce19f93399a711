//! `--to-position-at`.

use super::*;

#[test]
fn a_group_returns_to_the_last_observation_at_or_before_a_moment() -> Result<()> {
    let scene = recording()?;
    let (topic, later) = (scene.topic(&[9, 9, 9])?, scene.topic(&[9])?);
    let unborn = now();
    let group = scene.group(&topic, &[2, 3])?;
    let then = scene.observed(&group, 13)?;
    scene.kafka.commit(&group, &topic, &[8, 9, 9])?;
    scene.kafka.commit(&group, &later, &[7])?;
    let after = scene.observed(&group, 3)?;
    let committed = || scene.kafka.committed(&group, &topic);

    let plan = scene.plan(back_to(&group, then))?;
    assert_eq!(plan.notes(), ["", ""]);
    assert_mentions(&plan.says("observed"), &["0 s before the moment"]);
    assert_mentions(&plan.says("gained-since"), &["2 partitions"]);
    let run = scene.apply(&plan)?;
    run.assert("succeeded", &["verified"; 2]);
    assert_eq!(committed()?, [Some(2), Some(3), Some(9)]);
    assert_eq!(scene.kafka.committed(&group, &later)?, [Some(7)]);
    assert_eq!(column(&scene.trend(&format!("groups/{group}"))?["runs"], "/id"), json!([run.id()]));
    assert_eq!(column(&scene.trend(&format!("topics/{topic}"))?["runs"], "/id"), json!([run.id()]));
    assert_eq!(scene.trend(&format!("topics/{later}"))?["runs"], json!([]));
    scene.change(undo_of(&run))?.assert("succeeded", &["verified"; 2]);
    assert_eq!(committed()?, [Some(8), Some(9), Some(9)]);

    // The time that the review names can be given back, in process and through the console.
    let said = plan.says("observed");
    let time = said.split([' ', ',']).find(|word| word.ends_with('Z')).unwrap();
    let line = |scope: &str| {
        format!(
            "consumer-groups --reset-offsets --group {group} {scope} --to-position-at {time} --execute"
        )
    };
    assert_exit(&scene.cli(&line(&format!("--topic {topic}:0")))?, 0, &[time, "1 verified"]);
    assert_eq!(committed()?, [Some(2), Some(9), Some(9)]);
    assert_exit(&scene.console.cli(line("--all-topics").split(' '))?, 0, &["1 verified"]);
    assert_eq!(committed()?, [Some(2), Some(3), Some(9)]);

    let member = scene.kafka.start_consumer(Consumer::classic(&group, &[&topic]).paused())?;
    assert_eq!(scene.plan(back_to(&group, after))?.notes(), ["!group-has-members"; 4]);
    let rule =
        scene.begin_waiting(&scene.plan(with(back_to(&group, after), "when_empty", 60))?)?;
    member.stop()?;
    assert_eq!(scene.finished(&rule)?["verdict"], "succeeded");
    assert_eq!(committed()?, [Some(8), Some(9), Some(9)]);

    scene.kafka.delete_records(&topic, 0, 5)?;
    let plan = scene.plan(reset(&group, &[&topic], json!({ "position-at": then })))?;
    assert_eq!(plan.notes(), ["clamped", "", "!no-commit"]);
    assert_eq!(scene.plan(back_to(&group, unborn))?.notes(), ["!no-observation"]);
    assert_mentions(&scene.plan(back_to(&group, NOON))?.says("no-observation"), &["begins at"]);
    assert_problem(&scene.try_plan(back_to(&group, now() + HOUR))?, 400, "invalid", &["future"]);
    let elsewhere =
        format!("{} --bootstrap-server {}", line("--all-topics"), scene.cluster.bootstrap());
    assert_exit(&Weir::new()?.run(elsewhere.split(' '))?, 1, &["no history"]);
    Ok(())
}

#[test]
fn a_deleted_group_comes_back_as_its_kind_but_not_onto_a_recreated_topic() -> Result<()> {
    let scene = recording()?;
    let (topic, doomed) = (scene.topic(&[9])?, scene.topic(&[9])?);
    let (group, share) = (scene.group(&topic, &[4])?, unique("group"));
    scene.kafka.commit(&group, &doomed, &[5])?;
    scene.kafka.set_share_starts(&share, &topic, &[6])?;
    scene.observed(&share, 3)?;
    let then = scene.observed(&group, 9)?;
    scene.kafka.delete_group(&group)?;
    assert_eq!(scene.change(delete_groups(&[&share]))?["verdict"], "succeeded");
    scene.kafka.delete_topic(&doomed)?;
    scene.kafka.create_topic(NewTopic::new(&doomed, 1))?;
    scene.fill(&doomed, &[9])?;

    let trend = scene.trend_when(&group, |trend| trend["parts"] == json!([]))?;
    assert!(trend["last_seen"].as_i64() >= Some(then));
    let refusal = scene.plan(back_to(&group, now()))?.says("no-observation");
    assert_mentions(&refusal, &["had no commits then", "last observed"]);
    let plan = scene.plan(back_to(&group, then))?;
    assert_eq!(plan.notes(), ["?new-group", "!topic-recreated"]);
    assert_mentions(&plan.says("new-group"), &["brings it back"]);
    scene.apply_accepting(&plan, &["new-group"])?.assert("partial", &["verified", "skipped"]);
    assert_eq!(scene.kafka.commits(&group)?, [Commit::new(&topic, 0, 4)]);

    let waiting = with(back_to(&share, then), "when_empty", 60);
    assert_eq!(scene.plan(waiting)?.notes(), ["!group-type"]);
    let plan = scene.plan(back_to(&share, then))?;
    scene.apply_accepting(&plan, &["new-group"])?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.share_starts(&share, &topic)?, [Some(6)]);
    Ok(())
}
