//! A reset that is confirmed first, and applied the moment its group empties.

use weir_e2e::witness::Client;

use crate::support::*;

#[test]
fn fixed_targets_stay_as_reviewed_and_the_others_follow_the_final_state() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[0])?;
    scene.stamp(&topic, 0, &[100, 200, 300, 400, 500])?;
    // The target, what the review shows, and the commit once three more records have been read.
    let cases = [
        (json!("earliest"), 0, 0),
        (json!({ "offset": 2 }), 2, 2),
        (json!({ "offset": 7 }), 5, 5),
        (json!({ "time": 400 }), 3, 3),
        (json!({ "time": 700 }), 5, 5),
        (json!("latest"), 5, 8),
        (shift(-2), 3, 6),
    ];
    let mut waiting = Vec::new();
    for (to, reviewed, last) in cases {
        let (group, member) = caught_up(&scene, &topic)?;
        let plan = scene.plan(when_empty(&group, &topic, &to))?;
        assert_eq!(plan.each("/after/commit/offset"), json!([reviewed]), "{to}");
        assert_eq!(plan.says("when-empty").contains("worked out"), reviewed != last, "{to}");
        waiting.push((to, last, group, member, scene.begin(&plan)?));
    }
    scene.stamp(&topic, 0, &[600, 700, 800])?;

    for (to, last, group, member, run) in waiting {
        await_commit(&scene, &group, &topic, 8)?;
        scene.run_when(&run, |run| run["state"] == "waiting")?;
        member.stop()?;
        let run = scene.finished(&run)?;
        run.assert("succeeded", &[if last == 8 { "unchanged" } else { "verified" }]);
        assert_eq!(run.each("/found/commit/offset"), json!([last]), "{to}");
        assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(last)], "{to}");
    }
    Ok(())
}

#[test]
fn its_undo_returns_to_where_the_group_stopped_and_not_to_the_review() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[5])?;
    let (group, member) = caught_up(&scene, &topic)?;
    let run = scene.begin(&scene.plan(when_empty(&group, &topic, &json!("earliest")))?)?;
    assert_problem(&scene.try_plan(undo_of(&run))?, 400, "invalid", &["finished"]);
    scene.fill(&topic, &[3])?;
    await_commit(&scene, &group, &topic, 8)?;
    member.stop()?;
    scene.finished(&run)?.assert("succeeded", &["verified"]);

    let plan = scene.plan(undo_of(&run))?;
    assert_eq!(plan.notes(), [""]);
    scene.apply(&plan)?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(8)]);
    Ok(())
}

#[test]
fn it_ends_at_its_deadline_or_when_withdrawn_and_holds_no_lock_meanwhile() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, old) = (scene.topic(&[5])?, scene.topic(&[5])?);
    let group = scene.group(&old, &[1])?;
    scene.kafka.commit(&group, &topic, &[4])?;
    let member = scene.kafka.start_consumer(Consumer::classic(&group, &[&topic]).paused())?;
    let request = when_empty(&group, &topic, &json!("earliest"));

    let run = scene.change(with(request.clone(), "when_empty", 1))?;
    run.assert("nothing-done", &["skipped: deadline"]);

    let run = scene.begin_waiting(&scene.plan(request)?)?;
    scene.change(delete_offsets(&group, &[&old]))?.assert("succeeded", &["verified"]);
    scene.ask_to_abort(&run)?;
    member.stop()?;
    scene.finished(&run)?.assert("nothing-done", &["skipped: withdrawn"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(4)]);
    Ok(())
}

#[test]
fn it_survives_a_stop_a_kill_and_the_expiry_of_its_plan() -> Result<()> {
    let mut scene = Scene::shared()?;
    let topic = scene.topic(&[5])?;
    let (group, member) = caught_up(&scene, &topic)?;
    let plan = scene.plan(when_empty(&group, &topic, &shift(-2)))?;
    let run = scene.begin_waiting(&plan)?;

    scene.console.stop()?;
    scene.console.restart()?;
    eventually("it to be adopted", || Ok(scene.audit(&plan)?.contains(&"adopted".into())))?;
    scene.run_when(&run, |run| run["state"] == "waiting")?;
    scene.console.kill()?;
    scene.expire(&plan)?;
    member.stop()?;
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(5)]);

    scene.console.restart()?;
    scene.finished(&run)?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(3)]);
    Ok(())
}

#[test]
fn a_shift_is_applied_once_wherever_the_console_is_killed() -> Result<()> {
    let mut scene = Scene::shared()?;
    let topic = scene.topic(&[9])?;
    for leg in [Leg::Request, Leg::Reply] {
        let group = scene.group(&topic, &[8])?;
        let plan = scene.plan(when_empty(&group, &topic, &shift(-2)))?;
        let run = scene.kill_console_during(&plan, Api::OffsetCommit, leg)?;

        scene.console.restart()?;
        scene.finished(&run)?.assert("succeeded", &["verified"]);
        assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(6)], "{leg:?}");
    }
    Ok(())
}

#[test]
fn a_consumer_that_rejoins_at_the_last_instant_is_waited_out() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[9])?;
    let group = scene.group(&topic, &[8])?;
    let plan = scene.plan(when_empty(&group, &topic, &shift(-2)))?;
    let run = scene.proxy.hold(Api::OffsetCommit, Leg::Request, || scene.begin(&plan))?;
    let member = scene.kafka.start_consumer(Consumer::classic(&group, &[&topic]).paused())?;
    scene.proxy.release();
    scene.run_when(&run, |run| run["state"] == "waiting" && run["child"].is_null())?;

    member.stop()?;
    scene.finished(&run)?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(6)]);
    Ok(())
}

#[test]
fn it_stops_if_its_topic_is_recreated_meanwhile() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, other) = (scene.topic(&[5])?, scene.topic(&[1])?);
    let group = scene.group(&topic, &[4])?;
    let member = scene.kafka.start_consumer(Consumer::classic(&group, &[&other]).paused())?;
    let run = scene.begin(&scene.plan(when_empty(&group, &topic, &json!("earliest")))?)?;
    scene.kafka.delete_topic(&topic)?;
    scene.kafka.create_topic(NewTopic::new(&topic, 1))?;

    member.stop()?;
    scene.finished(&run)?.assert("nothing-done", &["skipped: deleted"]);
    assert_eq!(scene.proxy.count(Api::OffsetCommit), 0);
    Ok(())
}

#[test]
fn after_a_restart_it_neither_runs_past_its_deadline_nor_creates_a_deleted_group() -> Result<()> {
    let mut scene = Scene::shared()?;
    let topic = scene.topic(&[5])?;
    let [(late, first), (deleted, second)] =
        [caught_up(&scene, &topic)?, caught_up(&scene, &topic)?];
    let request = |group| when_empty(group, &topic, &json!("earliest"));
    let plan = scene.plan(request(&deleted))?;
    let of_deleted = Run(scene.try_apply(&plan, &["new-group"])?.success()?);
    let of_late = scene.begin(&scene.plan(with(request(&late), "when_empty", 2))?)?;
    scene.console.kill()?;
    first.stop().and(second.stop())?;
    scene.kafka.delete_group(&deleted)?;
    let deadline = of_late["started_at"].as_i64().unwrap() + 2000;
    eventually("the deadline to pass", || Ok(now() > deadline))?;

    scene.console.restart()?;
    scene.finished(&of_late)?.assert("nothing-done", &["skipped: deadline"]);
    scene.finished(&of_deleted)?.assert("nothing-done", &["skipped: no group"]);
    assert_eq!(scene.kafka.committed(&late, &topic)?, [Some(5)]);
    assert_eq!(scene.kafka.group(&deleted)?, None);
    Ok(())
}

#[test]
fn the_command_waits_for_its_result_and_ctrl_c_withdraws_it() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[5])?;
    let (group, member) = caught_up(&scene, &topic)?;
    let start_waiting = |to: &str| {
        let line = format!("consumer-groups --reset-offsets --group {group} --all-topics {to}");
        let command = scene.spawn_cli(&format!("{line} --when-empty --execute"))?;
        eventually("it to wait", || Ok(scene.read("/runs")?["items"][0]["state"] == "waiting"))?;
        anyhow::Ok(command)
    };
    assert_eq!(start_waiting("--to-earliest")?.signal("INT")?, Some(1));

    let mut command = start_waiting("--shift-by -2")?;
    member.stop()?;
    assert_eq!(command.await_exit()?, Some(0), "{}", command.log());
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(3)]);
    Ok(())
}

fn when_empty(group: &str, topic: &str, to: &Value) -> Value {
    with(reset(group, &[topic], to), "when_empty", 3600)
}

/// A new group whose running member has read the topic's five records.
fn caught_up(scene: &Scene, topic: &str) -> Result<(String, Client<'static>)> {
    let group = scene.group(topic, &[5])?;
    let consumer = Consumer::classic(&group, &[topic]).property("fetch.max.wait.ms", "100");
    Ok((group, scene.kafka.start_consumer(consumer)?))
}

fn await_commit(scene: &Scene, group: &str, topic: &str, offset: i64) -> Result<()> {
    eventually("it to catch up", || Ok(scene.kafka.committed(group, topic)? == [Some(offset)]))
}
