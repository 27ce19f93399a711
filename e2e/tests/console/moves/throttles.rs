//! Throttles are set before the moves, and put back exactly as they were.

use super::*;

#[test]
fn the_console_sets_throttles_first_changes_them_in_flight_and_puts_them_back() -> Result<()> {
    let scene = Scene::exclusive()?;
    let (topic, earlier) = topic_with_earlier_throttles(&scene)?;
    let plan = scene.plan(start(&[to(&topic, 0, &[2])], Some(CRAWL)))?;
    assert_eq!(throttles(scene.kafka)?, earlier);

    let begin = || scene.begin(&plan);
    let run = scene.proxy.hold(Api::AlterPartitionReassignments, Leg::Request, begin)?;
    let at_rate = |rate: u64| {
        let mut all = earlier.clone();
        all.insert(format!("{topic} {LEADER_LIST}"), "1:3,0:1".into());
        all.insert(format!("{topic} {FOLLOWER_LIST}"), "0:2".into());
        for (broker, key) in [1, 2].into_iter().flat_map(|id| RATES.map(|key| (id, key))) {
            all.insert(format!("{broker} {key}"), rate.to_string());
        }
        all
    };
    await_throttles(scene.kafka, &at_rate(CRAWL))?;
    scene.proxy.release();
    scene.finished(&run)?.assert("succeeded", &["verified"; 7]);
    assert_eq!(targets(scene.kafka, &topic)?, [(0, vec![2])]);

    succeed(&scene, set_throttle(2 * CRAWL))?;
    await_throttles(scene.kafka, &at_rate(2 * CRAWL))?;
    assert_eq!(targets(scene.kafka, &topic)?, [(0, vec![2])]);

    succeed(&scene, set_throttle(SPRINT))?;
    await_assignment(scene.kafka, &topic, &[&[2], &[3]])?;
    await_throttles(scene.kafka, &earlier)?;
    assert_eq!(scene.read("/runs")?["items"][0]["actor"], "weir");
    Ok(())
}

#[test]
fn without_a_console_verify_puts_throttles_back_once_the_moves_have_ended() -> Result<()> {
    let mut scene = Scene::exclusive()?;
    scene.console.stop()?;
    let (topic, earlier) = topic_with_earlier_throttles(&scene)?;
    let file = file_flag(&scene, &[to(&topic, 0, &[2])])?;
    let weir = |flags: &str| scene.cli(&format!("reassign-partitions {file} {flags}"));

    assert_exit(&weir(&format!("--execute --throttle {CRAWL}"))?, 0, &["--verify"]);
    let in_flight = throttles(scene.kafka)?;
    assert_eq!(in_flight[&format!("2 {FOLLOWER_RATE}")], CRAWL.to_string());
    assert_exit(&weir("--verify")?, 1, &["in progress"]);
    assert_eq!(throttles(scene.kafka)?, in_flight);

    // Kafka's way to change a throttle.
    assert_exit(&weir(&format!("--execute --additional --throttle {SPRINT}"))?, 0, &[]);
    await_assignment(scene.kafka, &topic, &[&[2], &[3]])?;
    let ended = throttles(scene.kafka)?;
    assert_exit(&weir("--verify --preserve-throttles")?, 0, &[]);
    assert_eq!(throttles(scene.kafka)?, ended);

    // A second time must not take what was put back for a leftover.
    for _ in 0..2 {
        assert_exit(&weir("--verify")?, 0, &[]);
        await_throttles(scene.kafka, &earlier)?;
    }
    Ok(())
}

#[test]
fn verify_clears_what_another_tool_set_even_after_a_move_of_weirs_was_never_verified() -> Result<()>
{
    let mut scene = Scene::exclusive()?;
    let (own, foreign) = (scene.topic_on(&[&[1]])?, scene.topic_on(&[&[2]])?);
    succeed(&scene, start(&[to(&own, 0, &[4])], Some(CRAWL)))?;
    scene.console.stop()?;
    scene.kafka.clear_moves()?;
    scene.kafka.set_config(Resource::Topic(&foreign), LEADER_LIST, "0:3")?;
    scene.kafka.set_config(Resource::Broker(2), FOLLOWER_RATE, "5000")?;

    let file = file_flag(&scene, &[to(&foreign, 0, &[2])])?;
    assert_exit(&scene.cli(&format!("reassign-partitions --verify {file}"))?, 0, &["2 verified"]);
    await_throttles(scene.kafka, &[].into())
}

#[test]
fn throttles_are_put_back_by_the_run_itself_when_the_moves_fail_to_start() -> Result<()> {
    let mut scene = Scene::exclusive()?;
    scene.console.stop()?;
    let (topic, earlier) = topic_with_earlier_throttles(&scene)?;
    // Only the controller can tell a broker that never was from one that is down.
    let file = file_flag(&scene, &[to(&topic, 0, &[2, 9])])?;
    let flags = "--throttle 5000 --accept-risk offline-broker";

    let output = scene.cli(&format!("reassign-partitions --execute {file} {flags}"))?;
    assert_exit(&output, 1, &["1 failed", "put back"]);
    assert_eq!(scene.kafka.moves()?, []);
    await_throttles(scene.kafka, &earlier)
}

#[test]
fn no_move_starts_if_one_of_its_throttles_could_not_be_set() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1]])?;
    let plan = scene.plan(start(&[to(&topic, 0, &[2])], Some(CRAWL)))?;
    scene.kafka.set_config(Resource::Broker(2), FOLLOWER_RATE, "4242")?;
    let earlier = throttles(scene.kafka)?;

    let run = scene.apply(&plan)?;
    assert_eq!(run["results"][0]["outcome"], "skipped");
    assert_eq!(scene.proxy.count(Api::AlterPartitionReassignments), 0);
    await_throttles(scene.kafka, &earlier)
}

#[test]
fn a_console_killed_between_the_throttles_and_the_moves_starts_them_or_reverts() -> Result<()> {
    for has_expired in [false, true] {
        let mut scene = Scene::exclusive()?;
        let (topic, earlier) = topic_with_earlier_throttles(&scene)?;
        let plan = scene.plan(start(&[to(&topic, 0, &[2])], Some(CRAWL)))?;
        let begin = || scene.begin(&plan);
        let run = scene.proxy.hold(Api::AlterPartitionReassignments, Leg::Request, begin)?;
        scene.console.kill()?;
        scene.proxy.discard();
        assert_ne!(throttles(scene.kafka)?, earlier);
        if has_expired {
            scene.expire(&plan)?;
        }

        scene.console.restart()?;
        let run = scene.finished(&run)?;
        if has_expired {
            assert_eq!(run["results"][0]["outcome"], "skipped");
        } else {
            run.assert("succeeded", &["verified"; 7]);
            assert_eq!(targets(scene.kafka, &topic)?, [(0, vec![2])]);
            // This time the move ends while no console runs.
            scene.console.kill()?;
            scene.kafka.start_moves(&[Move::cancel(&topic, 0)])?;
            assert_ne!(throttles(scene.kafka)?, earlier);
            scene.console.restart()?;
        }
        await_throttles(scene.kafka, &earlier)?;
        assert_eq!(scene.kafka.assignment(&topic)?, [[1], [3]]);
    }
    Ok(())
}

#[test]
fn a_rate_that_someone_else_set_meanwhile_stays_when_the_moves_end() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1]])?;
    succeed(&scene, start(&[to(&topic, 0, &[4])], Some(CRAWL)))?;
    scene.kafka.set_config(Resource::Broker(1), LEADER_RATE, "4242")?;
    scene.kafka.start_moves(&[Move::cancel(&topic, 0)])?;

    await_throttles(scene.kafka, &[(format!("1 {LEADER_RATE}"), "4242".into())].into())
}

#[test]
fn rates_are_put_back_after_two_batches_a_deleted_topic_and_a_broker_that_was_down() -> Result<()> {
    let scene = Scene::exclusive()?;
    let (kept, deleted) = (scene.topic_on(&[&[1, 3]])?, scene.topic_on(&[&[1]])?);
    scene.kafka.set_config(Resource::Broker(3), LEADER_RATE, "777777777")?;
    let earlier = throttles(scene.kafka)?;
    succeed(&scene, start(&[to(&kept, 0, &[1, 4])], Some(CRAWL)))?;
    succeed(&scene, start(&[to(&deleted, 0, &[4])], Some(2 * CRAWL)))?;

    scene.cluster.stop_broker(3)?;
    scene.kafka.delete_topic(&deleted)?;
    scene.kafka.start_moves(&[Move::cancel(&kept, 0)])?;
    eventually("broker 1 to lose its rates", || {
        Ok(scene.kafka.overrides(Resource::Broker(1))?.is_empty())
    })?;
    scene.cluster.restart_broker(3)?;
    await_throttles(scene.kafka, &earlier)
}

#[test]
fn a_move_between_disks_runs_under_its_own_throttle_which_is_put_back_too() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = heavy_topic(&scene, &[&[2]])?;
    let [_, other] = dirs(scene.kafka, &topic, 0, 2)?;
    let assignments = [to_dirs(&topic, 0, &[2], &[&other])];
    succeed(
        &scene,
        json!({ "start-moves": { "assignments": assignments, "log_dir_throttle": 1 } }),
    )?;
    assert!(is_changing_disk(scene.kafka, &topic)?);
    assert_eq!(throttles(scene.kafka)?, [(format!("2 {LOG_DIR_RATE}"), "1".into())].into());

    succeed(&scene, json!({ "throttle-moves": { "log_dir_throttle": SPRINT } }))?;
    await_throttles(scene.kafka, &[].into())?;
    assert_eq!(dirs(scene.kafka, &topic, 0, 2)?[0], other);
    Ok(())
}

#[test]
fn clearing_takes_the_throttles_that_no_move_needs_and_no_others() -> Result<()> {
    let scene = Scene::exclusive()?;
    let (moving, idle) = (scene.topic_on(&[&[1], &[2]])?, scene.topic_on(&[&[2]])?);
    scene.kafka.start_moves(&[Move::new(&moving, 0, &[4])])?;
    for (resource, key, value) in [
        (Resource::Topic(&moving), LEADER_LIST, "0:1,1:2"),
        (Resource::Topic(&idle), FOLLOWER_LIST, "*"),
        (Resource::Topic(&idle), "retention.ms", "86400000"),
        (Resource::Broker(1), LEADER_RATE, "5000"),
        (Resource::Broker(1), LOG_DIR_RATE, "5000"),
        (Resource::Broker(2), FOLLOWER_RATE, "5000"),
        (Resource::Cluster, LEADER_RATE, "5000"),
    ] {
        scene.kafka.set_config(resource, key, value)?;
    }
    let clear = || scene.change(json!({ "clear-throttles": {} }));

    clear()?.assert("succeeded", &["verified"; 4]);
    let needed = [(format!("{moving} {LEADER_LIST}"), "0:1"), (format!("1 {LEADER_RATE}"), "5000")];
    await_throttles(scene.kafka, &needed.map(|(key, value)| (key, value.into())).into())?;
    assert_eq!(scene.kafka.overrides(Resource::Cluster)?[LEADER_RATE], "5000");

    scene.kafka.start_moves(&[Move::cancel(&moving, 0)])?;
    clear()?.assert("succeeded", &["verified"; 3]);
    await_throttles(scene.kafka, &[].into())?;
    assert_eq!(scene.kafka.overrides(Resource::Cluster)?.get(LEADER_RATE), None);
    assert_eq!(scene.kafka.overrides(Resource::Topic(&idle))?["retention.ms"], "86400000");
    Ok(())
}

const RATES: [&str; 2] = [LEADER_RATE, FOLLOWER_RATE];

/// A topic on brokers 1 and 3. Some of the settings that a move from 1 to 2 needs have values
/// already, as has one that it does not need.
fn topic_with_earlier_throttles(scene: &Scene) -> Result<(String, BTreeMap<String, String>)> {
    let topic = heavy_topic(scene, &[&[1], &[3]])?;
    scene.kafka.set_config(Resource::Topic(&topic), LEADER_LIST, "1:3")?;
    scene.kafka.set_config(Resource::Broker(1), LEADER_RATE, "777777777")?;
    scene.kafka.set_config(Resource::Broker(3), LEADER_RATE, "888888888")?;
    Ok((topic, throttles(scene.kafka)?))
}
