//! Cancelling chosen moves, and what follows any cancel.

use super::*;

#[test]
fn a_broker_keeps_its_rate_until_the_last_of_its_moves_is_cancelled() -> Result<()> {
    for is_weirs in [true, false] {
        let scene = Scene::exclusive()?;
        let topic = scene.topic_on(&[&[1], &[1]])?;
        if is_weirs {
            succeed(&scene, start(&[to(&topic, 0, &[4]), to(&topic, 1, &[4])], Some(5000)))?;
        } else {
            scene.kafka.set_config(Resource::Topic(&topic), LEADER_LIST, "0:1,1:1")?;
            scene.kafka.set_config(Resource::Broker(1), LEADER_RATE, "5000")?;
            scene.kafka.start_moves(&[Move::new(&topic, 0, &[4]), Move::new(&topic, 1, &[4])])?;
        }

        succeed(&scene, cancel(&topic, &[0]))?;
        assert_eq!(targets(scene.kafka, &topic)?, [(1, vec![4])]);
        assert_eq!(scene.kafka.overrides(Resource::Broker(1))?[LEADER_RATE], "5000");
        assert_eq!(scene.kafka.overrides(Resource::Topic(&topic))?[LEADER_LIST], "1:1");

        succeed(&scene, cancel(&topic, &[1]))?;
        assert_eq!(scene.kafka.assignment(&topic)?, [[1], [1]]);
        await_throttles(scene.kafka, &[].into())?;
    }
    Ok(())
}

#[test]
fn a_file_cancels_its_own_moves_between_brokers_and_disks_and_no_others() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1], &[1], &[2], &[3]])?;
    scene.kafka.stall_log_dir_move(&topic, 2, 2)?;
    // The first only adds a replica, which some releases of Kafka's tool fail to cancel.
    scene.kafka.start_moves(&[Move::new(&topic, 0, &[1, 4]), Move::new(&topic, 1, &[4])])?;
    let [from, other] = dirs(scene.kafka, &topic, 2, 2)?;
    let entries =
        [to(&topic, 0, &[1, 4]), to_dirs(&topic, 2, &[2], &[&other]), to(&topic, 3, &[3])];
    let cancel = format!("reassign-partitions --cancel {}", file_flag(&scene, &entries)?);

    assert_exit(&scene.cli(&cancel)?, 2, &["--yes"]);
    assert_eq!(scene.kafka.moves()?.len(), 2);

    assert_exit(&scene.cli(&format!("{cancel} --yes"))?, 0, &["3 verified", "1 unchanged"]);
    assert_eq!(targets(scene.kafka, &topic)?, [(1, vec![4])]);
    assert_eq!(scene.kafka.assignment(&topic)?[0], [1]);
    assert!(!is_changing_disk(scene.kafka, &topic)?);
    assert_eq!(dirs(scene.kafka, &topic, 2, 2)?[0], from);
    assert_eq!(throttles(scene.kafka)?, [].into());
    Ok(())
}

#[test]
fn cancelling_a_replica_that_is_arriving_and_changing_disk_at_once_succeeds() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = heavy_topic(&scene, &[&[1]])?;
    scene.kafka.start_moves(&[Move::new(&topic, 0, &[2, 4])])?;
    eventually("broker 2 to catch up", || {
        Ok(scene.kafka.topic(&topic)?.partitions[0].isr.contains(&2))
    })?;
    scene.kafka.set_config(Resource::Broker(2), LOG_DIR_RATE, "1")?;
    scene.kafka.move_log_dir(&topic, 0, 2, &dirs(scene.kafka, &topic, 0, 2)?[1])?;
    assert!(is_changing_disk(scene.kafka, &topic)?);

    succeed(&scene, cancel(&topic, &[0]))?;
    assert_eq!(scene.kafka.assignment(&topic)?, [[1]]);
    eventually("broker 2 to drop both copies", || Ok(scene.kafka.replicas(&topic)?.len() == 1))?;
    await_throttles(scene.kafka, &[].into())
}

#[test]
fn preserved_throttles_outlast_the_consoles_own_clean_up() -> Result<()> {
    let scene = Scene::exclusive()?;
    let (chosen, rest) = (scene.topic_on(&[&[1]])?, scene.topic_on(&[&[2]])?);
    let entries = [to(&chosen, 0, &[4]), to(&rest, 0, &[4])];
    succeed(&scene, start(&entries, Some(CRAWL)))?;
    let in_flight = throttles(scene.kafka)?;
    assert_eq!(in_flight.len(), 8);

    for which in [format!("--cancel {}", file_flag(&scene, &entries[..1])?), "--cancel-all".into()]
    {
        let line = format!("reassign-partitions {which} --preserve-throttles --yes");
        assert_exit(&scene.cli(&line)?, 0, &[]);
    }
    assert_eq!(scene.kafka.moves()?, []);
    await_console_round(&scene)?;
    assert_eq!(throttles(scene.kafka)?, in_flight);
    Ok(())
}

#[test]
fn a_cancel_puts_back_the_throttle_from_before_weirs_move() -> Result<()> {
    let mut scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1]])?;
    scene.kafka.set_config(Resource::Broker(1), LEADER_RATE, "777777777")?;
    let earlier = throttles(scene.kafka)?;
    succeed(&scene, start(&[to(&topic, 0, &[4])], Some(CRAWL)))?;
    scene.console.stop()?;

    assert_exit(&scene.cli("reassign-partitions --cancel-all --yes")?, 0, &[]);
    await_throttles(scene.kafka, &earlier)
}

#[test]
fn a_cancel_restores_the_order_of_a_move_that_weir_started_or_saw_begin() -> Result<()> {
    let mut scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[3, 2, 1], &[3, 1, 2]])?;
    scene.refresh()?;
    scene.kafka.start_moves(&[Move::new(&topic, 0, &[4, 2, 1])])?;
    eventually("the console to see the move", || Ok(scene.read("/moves")?["total"] == 1))?;
    scene.console.stop()?;
    let file = file_flag(&scene, &[to(&topic, 1, &[2, 4])])?;
    let flags = "--additional --accept-risk offline-broker";
    assert_exit(&scene.cli(&format!("reassign-partitions --execute {file} {flags}"))?, 0, &[]);

    scene.console.restart()?;
    let plan = scene.plan(cancel_all())?;
    assert_eq!(plan.each("/after/replicas"), json!([[3, 2, 1], [3, 1, 2]]));
    assert_eq!(plan.notes(), ["", ""]);
    scene.apply(&plan)?.assert("succeeded", &["verified"; 2]);
    await_assignment(scene.kafka, &topic, &[&[3, 2, 1], &[3, 1, 2]])
}

#[test]
fn moves_that_appear_after_a_cancel_all_are_noted_on_its_run_unless_weir_started_them() -> Result<()>
{
    let scene = Scene::exclusive()?;
    let (foreign, own) = (scene.topic_on(&[&[1]])?, scene.topic_on(&[&[2]])?);
    let submit = || scene.kafka.start_moves(&[Move::new(&foreign, 0, &[4])]);
    submit()?;
    let run = succeed(&scene, cancel_all())?;

    succeed(&scene, start(&[to(&own, 0, &[4])], None))?;
    await_console_round(&scene)?;
    assert_eq!(scene.finished(&run)?["notes"], run["notes"]);

    submit()?;
    eventually("a note on the run", || Ok(scene.finished(&run)?["notes"] != run["notes"]))?;
    let shown = scene.cli(&format!("runs show {}", run.id()))?;
    assert_mentions(
        &shown.stdout,
        &[&format!("{foreign}-0"), "Cruise Control", "still submitting"],
    );
    assert!(!shown.stdout.contains(&own), "{}", shown.stdout);
    Ok(())
}
