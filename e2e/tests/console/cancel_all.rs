//! Cancelling every move.

use crate::moves::{FOLLOWER_RATE, LEADER_LIST, LEADER_RATE, LOG_DIR_RATE};
use crate::support::*;

const CANCEL_ALL: &str = "reassign-partitions --cancel-all --yes";

type Brokers = &'static [i32];

#[test]
fn every_kind_of_move_returns_to_the_replicas_that_the_review_showed() -> Result<()> {
    let scene = Scene::exclusive()?;
    assert_exit(&scene.cli("reassign-partitions --cancel-all")?, 0, &["No partition"]);
    // From, to, what a cancel leaves, and the review's notes.
    let cases: [(Brokers, Brokers, Brokers, &str); 4] = [
        (&[1, 2], &[1, 4], &[1, 2], ""),
        (&[1], &[1, 4], &[1], ""),
        (&[1, 4, 2], &[1, 4], &[1, 4, 2], ""),
        (&[3, 2, 1], &[4, 2, 1], &[2, 1, 3], "preferred-leader-changes"),
    ];
    let mut topics = Vec::new();
    for (from, to, ..) in cases {
        let topic = scene.topic_on(&[from])?;
        scene.kafka.start_moves(&[Move::new(&topic, 0, to)])?;
        topics.push(topic);
    }

    let listed = scene.cli("reassign-partitions --list --output json")?.success()?.json()?;
    assert_eq!(column(&listed["items"], "/topic"), json!(topics));
    assert_eq!(column(&listed["items"], "/adding"), json!([[4], [4], [], [4]]));
    assert_eq!(column(&listed["items"], "/removing"), json!([[2], [], [2], [3]]));
    assert_exit(&scene.cli("reassign-partitions --list")?, 0, &["4 moves", "broker 4 is down"]);

    let plan = scene.plan(cancel_all())?;
    assert_eq!(plan.each("/after/replicas"), json!(cases.map(|case| case.2)));
    assert_eq!(plan.notes(), cases.map(|case| case.3));
    assert_eq!(scene.kafka.moves()?.len(), 4);

    scene.apply(&plan)?.assert("succeeded", &["verified"; 4]);
    assert_eq!(scene.kafka.moves()?, []);
    for (topic, (_, _, left, _)) in topics.iter().zip(cases) {
        assert_eq!(scene.kafka.assignment(topic)?, [left]);
    }
    Ok(())
}

#[test]
fn moves_from_kafkas_tool_lose_their_throttles_while_a_log_dir_move_keeps_its_own() -> Result<()> {
    let scene = Scene::exclusive()?;
    let (moved, on_disk) = (scene.topic_on(&[&[1]])?, scene.topic_on(&[&[1]])?);
    scene.kafka.set_config(Resource::Topic(&moved), "retention.ms", "86400000")?;
    scene.kafka.set_config(Resource::Broker(3), LEADER_RATE, "5000")?;
    scene.kafka.produce_sized(&moved, 0, 2_000, 10_000)?;
    scene.kafka.stall_log_dir_move(&on_disk, 0, 1)?;
    let file = json!({ "partitions": [{ "topic": moved, "partition": 0, "replicas": [2] }] });
    let file = scene.console.weir().file("moves.json", file.to_string())?;
    let execute = ["--execute", "--throttle", "1000", "--reassignment-json-file", &file];
    weir_e2e::run(&mut scene.cluster.tool("kafka-reassign-partitions", execute)?)?.success()?;
    assert_eq!(overrides(&scene, Resource::Broker(2))?, [FOLLOWER_RATE, LEADER_RATE]);

    assert_exit(&scene.cli(CANCEL_ALL)?, 0, &["log-dir moves", "7 verified"]);
    assert_eq!(scene.kafka.assignment(&moved)?, [[1]]);
    assert_eq!(overrides(&scene, Resource::Topic(&moved))?, ["retention.ms"]);
    assert_eq!(overrides(&scene, Resource::Broker(1))?, [LOG_DIR_RATE]);
    assert_eq!(overrides(&scene, Resource::Broker(2))?, [""; 0]);
    assert_eq!(overrides(&scene, Resource::Broker(3))?, [LEADER_RATE]);
    assert!(scene.kafka.replicas(&on_disk)?.iter().any(|replica| replica.future));
    Ok(())
}

#[test]
fn throttles_stay_when_preserved() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = throttled_move(&scene, 1)?;

    assert_exit(&scene.cli(&format!("{CANCEL_ALL} --preserve-throttles"))?, 0, &["1 verified"]);
    assert_eq!(scene.kafka.assignment(&topic)?, [[1]]);
    assert_eq!(overrides(&scene, Resource::Topic(&topic))?, [LEADER_LIST]);
    assert_eq!(overrides(&scene, Resource::Broker(1))?, [LEADER_RATE]);
    Ok(())
}

#[test]
fn a_rate_set_as_the_clusters_default_is_reported_and_left() -> Result<()> {
    let scene = Scene::exclusive()?;
    scene.kafka.set_config(Resource::Cluster, FOLLOWER_RATE, "5000")?;
    throttled_move(&scene, 1)?;

    assert_exit(&scene.cli(CANCEL_ALL)?, 0, &["cluster's default", "3 verified"]);
    assert_eq!(overrides(&scene, Resource::Broker(1))?, [""; 0]);
    assert_eq!(scene.kafka.overrides(Resource::Cluster)?[FOLLOWER_RATE], "5000");
    Ok(())
}

#[test]
fn a_move_begun_after_the_review_keeps_going_with_its_throttle_and_is_offered_next() -> Result<()> {
    let scene = Scene::exclusive()?;
    let reviewed = throttled_move(&scene, 1)?;
    let plan = scene.plan(cancel_all())?;
    let later = throttled_move(&scene, 1)?;

    let run = scene.apply(&plan)?;
    run.assert("partial", &["verified", "verified", &format!("skipped: {later}")]);
    assert_eq!(moving(&scene)?, [later.as_str()]);
    assert_eq!(overrides(&scene, Resource::Topic(&reviewed))?, [""; 0]);
    assert_eq!(overrides(&scene, Resource::Topic(&later))?, [LEADER_LIST]);
    assert_eq!(overrides(&scene, Resource::Broker(1))?, [LEADER_RATE]);
    assert_eq!(run["leftover"]["act"], "Cancel these too");
    assert_mentions(text(&run["leftover"]["message"]), &[&later]);

    scene.change(run["leftover"]["request"].clone())?.assert("succeeded", &["verified"; 3]);
    assert_eq!(scene.kafka.moves()?, []);
    assert_eq!(overrides(&scene, Resource::Broker(1))?, [""; 0]);
    Ok(())
}

#[test]
fn a_move_begun_meanwhile_gives_exit_status_1() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1], &[1]])?;
    scene.kafka.start_moves(&[Move::new(&topic, 0, &[4])])?;

    let output = std::thread::scope(|threads| {
        let command = || Ok(threads.spawn(|| scene.console.cli(CANCEL_ALL.split(' '))));
        let command = scene.proxy.hold(Api::AlterPartitionReassignments, Leg::Request, command)?;
        scene.kafka.start_moves(&[Move::new(&topic, 1, &[4])])?;
        scene.proxy.release();
        command.join().unwrap()
    })?;
    assert_exit(&output, 1, &["1 verified", "after the review", &format!("{topic}-1")]);
    assert_eq!(scene.kafka.assignment(&topic)?, [vec![1], vec![4, 1]]);
    Ok(())
}

#[test]
fn a_move_that_finishes_first_reads_completed_not_reverted() -> Result<()> {
    let scene = Scene::exclusive()?;
    let (early, late) = (scene.topic_on(&[&[1]])?, scene.topic_on(&[&[2]])?);
    scene.kafka.stall_moves(&[Move::new(&early, 0, &[3]), Move::new(&late, 0, &[3])])?;
    let finish = |topic: &str| {
        scene.kafka.delete_config(Resource::Topic(topic), LEADER_LIST)?;
        eventually("the move to finish", || Ok(!moving(&scene)?.iter().any(|one| one == topic)))
    };
    let plan = scene.plan(json!({ "cancel-all": { "preserve_throttles": true } }))?;

    // One before the run looks again, the other while the cancel is on its way.
    finish(&early)?;
    let begin = || scene.begin(&plan);
    let run = scene.proxy.hold(Api::AlterPartitionReassignments, Leg::Request, begin)?;
    finish(&late)?;
    scene.proxy.release();

    let run = scene.finished(&run)?;
    run.assert("nothing-done", &["skipped: completed, not reverted"; 2]);
    assert_eq!(run.each("/found/replicas"), json!([[3], [3]]));
    assert_eq!([scene.kafka.assignment(&early)?, scene.kafka.assignment(&late)?], [[[3]], [[3]]]);
    Ok(())
}

#[test]
fn a_move_with_a_new_target_is_stale_and_keeps_its_throttle() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1, 2], &[3, 2]])?;
    scene.kafka.set_config(Resource::Topic(&topic), LEADER_LIST, "0:1,1:3")?;
    scene.kafka.set_config(Resource::Broker(1), LEADER_RATE, "5000")?;
    scene.kafka.set_config(Resource::Broker(3), LEADER_RATE, "5000")?;
    scene.kafka.start_moves(&[Move::new(&topic, 0, &[1, 4]), Move::new(&topic, 1, &[3, 4])])?;
    let plan = scene.plan(cancel_all())?;
    scene.kafka.start_moves(&[Move::new(&topic, 0, &[4])])?;

    let outcomes = ["skipped: new target", "verified", "skipped", "skipped", "verified"];
    scene.apply(&plan)?.assert("partial", &outcomes);
    assert_eq!(moving(&scene)?, [topic.as_str()]);
    assert_mentions(&scene.kafka.overrides(Resource::Topic(&topic))?[LEADER_LIST], &["0:1"]);
    assert_eq!(overrides(&scene, Resource::Broker(1))?, [LEADER_RATE]);
    assert_eq!(overrides(&scene, Resource::Broker(3))?, [""; 0]);

    let plan = scene.plan(cancel_all())?;
    assert_eq!(plan["items"][0]["after"]["replicas"], json!([1, 2]));
    scene.apply(&plan)?.assert("succeeded", &["verified"; 3]);
    assert_eq!(scene.kafka.assignment(&topic)?, [[1, 2], [3, 2]]);
    Ok(())
}

#[test]
fn a_cancel_that_could_lose_data_is_left_out_until_accepted() -> Result<()> {
    let scene = Scene::exclusive()?;
    let safe = throttled_move(&scene, 1)?;
    let risky = unique("topic");
    scene.cluster.arrange_unclean_cancel(&risky)?;
    // With this on, Kafka itself would cancel without a word.
    let allow_unclean = |allow| {
        scene.kafka.set_config(Resource::Topic(&risky), "unclean.leader.election.enable", allow)
    };
    allow_unclean("true")?;

    let output = scene.cli(CANCEL_ALL)?;
    assert_exit(&output, 1, &["--accept-risk unclean-cancel", "partial"]);
    assert_eq!(moving(&scene)?, [risky.as_str()]);
    assert_eq!(scene.kafka.read(&risky, 0)?.len(), 20);
    assert_eq!(overrides(&scene, Resource::Topic(&safe))?, [""; 0]);
    assert_eq!(overrides(&scene, Resource::Broker(1))?, [LEADER_RATE]);

    allow_unclean("false")?;
    let accepting = format!("{CANCEL_ALL} --accept-risk unclean-cancel");
    assert_exit(&scene.cli(&accepting)?, 1, &["1 failed"]);
    assert_eq!(moving(&scene)?, [risky.as_str()]);
    assert_eq!(overrides(&scene, Resource::Broker(1))?, [LEADER_RATE]);

    allow_unclean("true")?;
    assert_exit(&scene.cli(&accepting)?, 0, &["2 verified"]);
    assert_eq!(scene.kafka.assignment(&risky)?, [[3]]);
    assert_eq!(overrides(&scene, Resource::Broker(1))?, [""; 0]);
    Ok(())
}

#[test]
fn a_broker_that_goes_down_makes_a_cancel_stale_or_flagged_and_keeps_its_throttle() -> Result<()> {
    let scene = Scene::exclusive()?;
    let stranded = scene.topic_on(&[&[3]])?;
    scene.kafka.set_config(Resource::Topic(&stranded), "unclean.leader.election.enable", "true")?;
    scene.kafka.start_moves(&[Move::new(&stranded, 0, &[4])])?;
    let clean = scene.plan(cancel_all())?;
    assert_eq!(clean.notes(), [""]);
    scene.kafka.set_config(Resource::Broker(3), LEADER_RATE, "5000")?;
    let thin = unique("topic");
    scene.cluster.arrange_cancel_that_blocks_writes(&thin)?;

    // Accepting a risk that the review did not show accepts nothing.
    let run = scene.apply_accepting(&clean, &["unclean-cancel"])?;
    run.assert("nothing-done", &["skipped: lose records"]);

    let plan = scene.plan(cancel_all())?;
    assert_mentions(&plan.notes()[0], &["?unclean-cancel"]);
    assert_eq!(plan.notes()[1], "below-min-isr");
    assert_mentions(&plan.says("throttle-left"), &["Broker 3", "left in place"]);
    scene.apply(&plan)?.assert("partial", &["skipped: unclean-cancel", "verified"]);
    assert_eq!(scene.proxy.count(Api::IncrementalAlterConfigs), 0);
    assert_eq!(moving(&scene)?, [stranded.as_str()]);
    assert_eq!(scene.kafka.assignment(&thin)?, [[1, 3]]);
    Ok(())
}

#[test]
fn a_console_killed_after_the_cancel_clears_the_throttles_when_it_starts_again() -> Result<()> {
    let mut scene = Scene::exclusive()?;
    let topic = throttled_move(&scene, 1)?;
    let plan = scene.plan(cancel_all())?;
    let begin = || scene.begin(&plan);
    let run = scene.proxy.hold(Api::AlterPartitionReassignments, Leg::Reply, begin)?;
    scene.console.kill()?;
    scene.proxy.discard();
    assert_eq!(scene.kafka.moves()?, []);
    assert_eq!(overrides(&scene, Resource::Broker(1))?, [LEADER_RATE]);

    scene.console.restart()?;
    scene.finished(&run)?.assert("succeeded", &["verified"; 3]);
    assert_eq!(overrides(&scene, Resource::Topic(&topic))?, [""; 0]);
    assert_eq!(overrides(&scene, Resource::Broker(1))?, [""; 0]);
    Ok(())
}

/// A new topic on its way from `broker` to the one that is down, with a throttle on both.
fn throttled_move(scene: &Scene, broker: i32) -> Result<String> {
    let topic = scene.topic_on(&[&[broker]])?;
    scene.kafka.set_config(Resource::Topic(&topic), LEADER_LIST, &format!("0:{broker}"))?;
    scene.kafka.set_config(Resource::Broker(broker), LEADER_RATE, "5000")?;
    scene.kafka.start_moves(&[Move::new(&topic, 0, &[4])])?;
    Ok(topic)
}

fn moving(scene: &Scene) -> Result<Vec<String>> {
    Ok(scene.kafka.moves()?.into_iter().map(|one| one.topic).collect())
}

fn overrides(scene: &Scene, resource: Resource) -> Result<Vec<String>> {
    Ok(scene.kafka.overrides(resource)?.into_keys().collect())
}
