//! Starting moves from Kafka's file.

use super::*;

#[test]
fn a_file_places_replicas_on_brokers_and_disks_even_those_that_only_arrive() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1], &[1], &[1], &[1], &[2]])?;
    scene.kafka.start_moves(&[Move::new(&topic, 3, &[1, 2])])?;
    await_assignment(scene.kafka, &topic, &[&[1], &[1], &[1], &[1, 2], &[2]])?;
    scene.fill(&topic, &[10; 5])?;
    let [_, other_on_1] = dirs(scene.kafka, &topic, 0, 1)?;
    // Both arriving replicas are sent to one disk, where the broker would have dealt them to two.
    let [_, on_3] = disks(scene.kafka, 3)?;
    let file = file_flag(
        &scene,
        &[
            to_dirs(&topic, 0, &[1], &[&other_on_1]),
            to_dirs(&topic, 1, &[3, 2], &[&on_3, "any"]),
            to_dirs(&topic, 2, &[3], &[&on_3]),
            to(&topic, 3, &[2, 1]),
            to(&topic, 4, &[2]),
        ],
    )?;

    assert_exit(&scene.cli(&format!("reassign-partitions --execute --dry-run {file}"))?, 0, &[]);
    assert_eq!(scene.kafka.assignment(&topic)?[3], [1, 2]);

    assert_exit(&scene.cli(&format!("reassign-partitions --execute {file}"))?, 0, &["succeeded"]);
    await_assignment(scene.kafka, &topic, &[&[1], &[3, 2], &[3], &[2, 1], &[2]])?;
    for (partition, broker, dir) in [(0, 1, &other_on_1), (1, 3, &on_3), (2, 3, &on_3)] {
        eventually(&format!("partition {partition} to be in {dir}"), || {
            Ok(dirs(scene.kafka, &topic, partition, broker)?[0] == *dir)
        })?;
        assert_eq!(scene.kafka.read(&topic, partition)?.len(), 10);
    }
    assert_exit(&scene.cli(&format!("reassign-partitions --verify {file}"))?, 0, &[]);
    Ok(())
}

#[test]
fn what_cannot_move_is_refused_and_the_rest_moves() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1], &[1], &[1]])?;
    let assignments = [
        to(&topic, 0, &[2]),
        to(&topic, 1, &[1, 2]),
        to_dirs(&topic, 2, &[1], &["/no/such/disk"]),
        to(&topic, 9, &[2]),
    ];
    let request = json!({ "assignments": assignments, "keep_replication_factor": true });
    let plan = scene.plan(json!({ "start-moves": request }))?;
    assert_eq!(plan.notes()[..4], ["", "!replication-factor-changes", "", "!no-such-dir"]);

    scene
        .apply(&plan)?
        .assert("partial", &["verified", "skipped", "unchanged", "skipped", "skipped"]);
    await_assignment(scene.kafka, &topic, &[&[2], &[1], &[1]])?;

    for bad in [to(&topic, 0, &[]), to(&topic, 0, &[1, 1]), to_dirs(&topic, 0, &[1, 3], &["any"])] {
        let file = file_flag(&scene, &[to(&topic, 1, &[3]), bad])?;
        assert_exit(&scene.cli(&format!("reassign-partitions --execute {file}"))?, 2, &[&topic]);
    }
    assert_eq!(scene.kafka.assignment(&topic)?, [[2], [1], [1]]);
    Ok(())
}

#[test]
fn a_move_to_a_broker_that_is_down_is_left_out_with_its_throttle_until_accepted() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1], &[1]])?;
    let execute = |partition| -> Result<String> {
        let file = file_flag(&scene, &[to(&topic, partition, &[4])])?;
        Ok(format!("reassign-partitions --execute {file} --throttle 5000"))
    };

    assert_exit(&scene.cli(&execute(0)?)?, 1, &["--accept-risk offline-broker", "Broker 4"]);
    assert_eq!(scene.kafka.moves()?, []);
    assert_eq!(throttles(scene.kafka)?, [].into());

    let accepting = |partition| anyhow::Ok(execute(partition)? + " --accept-risk offline-broker");
    assert_exit(&scene.cli(&accepting(0)?)?, 0, &[]);
    assert_eq!(targets(scene.kafka, &topic)?, [(0, vec![4])]);

    // As in Kafka's tool, a second batch has to be asked for, and a refused one changes nothing.
    let before = throttles(scene.kafka)?;
    assert_exit(&scene.cli(&accepting(1)?)?, 1, &["--additional"]);
    assert_eq!(throttles(scene.kafka)?, before);
    assert_exit(&scene.cli(&(accepting(1)? + " --additional"))?, 0, &[]);
    assert_eq!(targets(scene.kafka, &topic)?, [(0, vec![4]), (1, vec![4])]);
    assert_eq!(scene.kafka.overrides(Resource::Topic(&topic))?[FOLLOWER_LIST], "0:4,1:4");
    Ok(())
}

#[test]
fn over_a_gibibyte_moves_only_with_a_throttle_or_once_accepted() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1]])?;
    scene.kafka.produce_sized(&topic, 0, 3_600, 100_000)?;
    let notes = |replicas: &[i32], throttle| -> Result<String> {
        Ok(scene.plan(start(&[to(&topic, 0, replicas)], throttle))?.notes().remove(0))
    };
    assert_eq!(notes(&[2, 3], None)?, "");
    assert_eq!(notes(&[2, 3, 4], Some(CRAWL))?, "?offline-broker");
    assert_eq!(notes(&[2, 3, 4], None)?, "?offline-broker ?unthrottled");

    let request = start(&[to(&topic, 0, &[2, 3, 4])], None);
    let run = scene.apply_accepting(&scene.plan(request.clone())?, &["offline-broker"])?;
    run.assert("nothing-done", &["skipped: unthrottled"]);
    assert_eq!(scene.kafka.moves()?, []);

    let run = scene.apply_accepting(&scene.plan(request)?, &["offline-broker", "unthrottled"])?;
    run.assert("succeeded", &["verified"]);
    assert_eq!(targets(scene.kafka, &topic)?, [(0, vec![2, 3, 4])]);
    scene.kafka.delete_topic(&topic)
}

#[test]
fn a_partition_that_was_moved_after_the_review_is_stale() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1], &[1]])?;
    let plan = scene.plan(start(&[to(&topic, 0, &[2]), to(&topic, 1, &[2])], None))?;
    scene.kafka.start_moves(&[Move::new(&topic, 0, &[4])])?;

    scene.apply(&plan)?.assert("partial", &["skipped: after the review", "verified"]);
    assert_eq!(targets(scene.kafka, &topic)?[0], (0, vec![4]));
    Ok(())
}
