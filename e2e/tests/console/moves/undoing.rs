//! The way back from a move, and from a cancel.

use super::*;

#[test]
fn undoing_a_cancel_starts_the_same_moves_under_their_former_throttles() -> Result<()> {
    let scene = Scene::exclusive()?;
    let (topic, on_disk) = (heavy_topic(&scene, &[&[1, 3]])?, scene.topic_on(&[&[3]])?);
    scene.kafka.stall_log_dir_move(&on_disk, 0, 3)?;
    scene.kafka.set_config(Resource::Broker(2), FOLLOWER_RATE, "1234")?;
    scene.kafka.set_config(Resource::Topic(&topic), FOLLOWER_LIST, "0:2")?;
    scene.kafka.stall_moves(&[Move::new(&topic, 0, &[2, 1])])?;
    let (moves, in_flight) = (scene.kafka.moves()?, throttles(scene.kafka)?);
    assert_eq!((moves.len(), in_flight.len()), (1, 5));

    let topics = json!([{ "topic": topic }, { "topic": on_disk }]);
    let cancelled = succeed(&scene, json!({ "cancel-moves": { "topics": topics } }))?;
    await_throttles(scene.kafka, &[].into())?;
    assert!(scene.kafka.moves()?.is_empty() && !is_changing_disk(scene.kafka, &on_disk)?);

    assert_exit(&scene.cli(&format!("runs undo {} --yes", cancelled.id()))?, 0, &[]);
    assert_eq!(scene.kafka.moves()?, moves);
    assert!(is_changing_disk(scene.kafka, &on_disk)?);
    assert_eq!(throttles(scene.kafka)?, in_flight);

    // They are Weir's to clear now, as after any move of its own.
    succeed(
        &scene,
        json!({ "throttle-moves": { "throttle": SPRINT, "log_dir_throttle": SPRINT } }),
    )?;
    await_assignment(scene.kafka, &topic, &[&[2, 1]])?;
    await_throttles(scene.kafka, &[].into())
}

#[test]
fn undoing_a_cancel_of_weirs_own_move_still_ends_with_the_earliest_throttles() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[2, 1]])?;
    scene.kafka.set_config(Resource::Broker(1), LEADER_RATE, "777777777")?;
    let earlier = throttles(scene.kafka)?;
    succeed(&scene, start(&[to(&topic, 0, &[4, 1])], Some(CRAWL)))?;
    let in_flight = throttles(scene.kafka)?;
    let cancelled = succeed(&scene, cancel_all())?;

    let again = succeed(&scene, undo_of(&cancelled))?;
    assert_eq!(targets(scene.kafka, &topic)?, [(0, vec![4, 1])]);
    await_throttles(scene.kafka, &in_flight)?;

    succeed(&scene, undo_of(&again))?;
    await_assignment(scene.kafka, &topic, &[&[2, 1]])?;
    await_throttles(scene.kafka, &earlier)
}

#[test]
fn undoing_a_run_cancels_what_is_in_flight_and_takes_back_what_has_finished() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[3, 2, 1], &[1, 2, 3], &[1, 3, 2]])?;
    scene.fill(&topic, &[10; 3])?;
    let [first_dir, other] = dirs(scene.kafka, &topic, 2, 1)?;
    let mut to_disk = to(&topic, 2, &[1, 3, 2]);
    to_disk["log_dirs"] = json!([other, null, null]);
    let entries = [to(&topic, 0, &[4, 2, 1]), to(&topic, 1, &[3]), to_disk];
    let run = succeed(&scene, start(&entries, Some(SPRINT)))?;
    eventually("two moves to finish", || {
        Ok(scene.kafka.assignment(&topic)?[1] == [3]
            && dirs(scene.kafka, &topic, 2, 1)?[0] == other)
    })?;

    succeed(&scene, undo_of(&run))?;
    await_assignment(scene.kafka, &topic, &[&[3, 2, 1], &[1, 2, 3], &[1, 3, 2]])?;
    eventually("the disk move back", || Ok(dirs(scene.kafka, &topic, 2, 1)?[0] == first_dir))?;
    assert_eq!(scene.kafka.read(&topic, 1)?.len(), 10);
    await_throttles(scene.kafka, &[].into())
}

#[test]
fn without_a_console_an_undo_puts_back_the_throttles_of_what_it_cancels() -> Result<()> {
    let mut scene = Scene::exclusive()?;
    let topic = heavy_topic(&scene, &[&[1], &[2]])?;
    let [from, other] = dirs(scene.kafka, &topic, 1, 2)?;
    let entries = [to(&topic, 0, &[4]), to_dirs(&topic, 1, &[2], &[&other])];
    let run = succeed(&scene, with(start(&entries, Some(CRAWL)), "log_dir_throttle", 1))?;
    scene.console.stop()?;
    assert!(is_changing_disk(scene.kafka, &topic)?);

    assert_exit(&scene.cli(&format!("runs undo {} --yes", run.id()))?, 0, &[]);
    scene.cluster.settle()?;
    assert_eq!(scene.kafka.assignment(&topic)?, [[1], [2]]);
    assert!(!is_changing_disk(scene.kafka, &topic)?);
    assert_eq!(dirs(scene.kafka, &topic, 1, 2)?[0], from);
    assert_eq!(throttles(scene.kafka)?, [].into());
    Ok(())
}

#[test]
fn a_finished_move_goes_back_under_the_throttle_that_it_had() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1]])?;
    let run = succeed(&scene, start(&[to(&topic, 0, &[2])], Some(CRAWL)))?;
    await_assignment(scene.kafka, &topic, &[&[2]])?;
    await_throttles(scene.kafka, &[].into())?;
    weigh_down(scene.kafka, &topic)?;

    succeed(&scene, undo_of(&run))?;
    assert_eq!(targets(scene.kafka, &topic)?, [(0, vec![1])]);
    assert_eq!(scene.kafka.overrides(Resource::Topic(&topic))?[FOLLOWER_LIST], "0:1");
    assert_eq!(scene.kafka.overrides(Resource::Broker(1))?[FOLLOWER_RATE], CRAWL.to_string());
    Ok(())
}

#[test]
fn an_undo_leaves_a_namesake_of_the_moved_topic_alone() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1]])?;
    let run = succeed(&scene, start(&[to(&topic, 0, &[4])], None))?;
    scene.kafka.delete_topic(&topic)?;
    scene.kafka.create_topic(NewTopic::on(&topic, &[&[3]]))?;
    let is_refused = || -> Result<()> {
        let plan = scene.plan(undo_of(&run))?;
        assert_mentions(&plan.notes()[0], &["!topic-recreated"]);
        scene.apply(&plan)?.assert("nothing-done", &["skipped"]);
        Ok(())
    };

    is_refused()?;
    assert_eq!(scene.kafka.assignment(&topic)?, [[3]]);

    scene.kafka.start_moves(&[Move::new(&topic, 0, &[4])])?;
    is_refused()?;
    assert_eq!(targets(scene.kafka, &topic)?, [(0, vec![4])]);
    Ok(())
}
