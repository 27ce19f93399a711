//! An interrupted restore goes on without writing a record twice or leaving one out.

use super::*;

const COUNT: usize = 100;
/// Some ten records to a batch.
const NARROW: (&str, &str) = ("max.message.bytes", "3000");

/// A backup of `records`, and an empty topic to restore it to.
fn arrange(
    scene: &Scene,
    records: &[Exact],
    overrides: &[(&str, &str)],
) -> Result<(String, Value)> {
    let deletion = scene.empty(&scene.topic_of(&[], records)?)?;
    let topic = scene.topic_with(&[&[NARROW], overrides].concat(), &[0])?;
    Ok((topic.clone(), with(undo_of(&deletion), "into", topic)))
}

/// How many of the records have arrived, which must be some but not all.
fn some_arrived(scene: &Scene, topic: &str) -> Result<usize> {
    let arrived = scene.contents(topic)?.len();
    assert!((1..COUNT).contains(&arrived), "{arrived} arrived");
    Ok(arrived)
}

#[test]
fn a_killed_restore_is_finished_by_the_next_start_among_other_records() -> Result<()> {
    let mut scene = Scene::shared()?;
    let (distinct, alike) = (noise(100, 200), vec![noise(1, 200).remove(0); COUNT]);
    for records in [distinct, alike] {
        let (topic, undo) = arrange(&scene, &records, &[])?;
        let run = scene.kill_console_during(&scene.plan(undo)?, Api::Produce, Leg::Reply)?;
        let arrived = some_arrived(&scene, &topic)?;
        // Another producer's, which differs from the next to come only by its timestamp.
        let other = [records[arrived].clone().at(now())];
        scene.kafka.write(&topic, &other)?;

        scene.console.restart()?;
        scene.finished(&run)?.assert("succeeded", &["verified"]);
        let expected = [&records[..arrived], &other, &records[arrived..]].concat();
        assert_eq!(scene.contents(&topic)?, expected);
    }
    Ok(())
}

#[test]
fn a_new_undo_goes_on_where_an_aborted_one_stopped_whatever_the_timestamps() -> Result<()> {
    let (scene, records) = (Scene::shared()?, noise(100, 200));
    let (topic, undo) = arrange(&scene, &records, &[("message.timestamp.type", "LogAppendTime")])?;
    let plan = scene.plan(undo.clone())?;
    let run = scene.proxy.hold(Api::Produce, Leg::Reply, || scene.begin(&plan))?;
    scene.ask_to_abort(&run)?;
    assert_mentions(&scene.finished(&run)?["results"].to_string(), &["goes on from here"]);
    scene.proxy.release();

    let plan = scene.plan(undo)?;
    assert_eq!(plan.each("/before/records"), json!([some_arrived(&scene, &topic)?]));
    scene.apply(&plan)?.assert("succeeded", &["verified"]);
    let values = |all: Vec<Exact>| Vec::from_iter(all.into_iter().map(|one| one.value));
    assert_eq!(values(scene.contents(&topic)?), values(records));
    Ok(())
}

#[test]
fn records_that_were_removed_meanwhile_do_not_make_the_others_come_twice() -> Result<()> {
    let (mut scene, records) = (Scene::shared()?, noise(100, 200));
    let compacting = [
        ("cleanup.policy", "compact,delete"),
        ("segment.ms", "1000"),
        ("min.cleanable.dirty.ratio", "0"),
    ];
    let (topic, undo) = arrange(&scene, &records, &compacting)?;
    let plan = scene.plan(undo)?;
    let run = scene.proxy.hold(Api::Produce, Leg::Reply, || scene.begin(&plan))?;
    // The first batch may be of one record, so let some more through.
    while some_arrived(&scene, &topic)? < 5 {
        scene.proxy.pass_one()?;
    }
    scene.console.kill()?;
    scene.proxy.discard();
    let arrived = some_arrived(&scene, &topic)?;
    // The second begins a segment, which leaves the first to the cleaner.
    let newer = [Exact::new("key-3", "newer").at(now() - MINUTE), Exact::new("x", "y").at(now())];
    newer.chunks(1).try_for_each(|one| scene.kafka.write(&topic, one).map(drop))?;
    scene.kafka.delete_records(&topic, 0, 2)?;
    eventually("compaction", || Ok(!scene.contents(&topic)?.contains(&records[3])))?;

    scene.console.restart()?;
    scene.finished(&run)?.assert("succeeded", &["verified"]);
    let expected = [&records[2..3], &records[4..arrived], &newer, &records[arrived..]].concat();
    assert_eq!(scene.contents(&topic)?, expected);
    // Compaction would hide a second copy, but the offsets do not.
    assert_eq!(scene.kafka.end_offsets(&topic)?, [102]);
    Ok(())
}

#[test]
fn a_restore_begins_anew_once_all_that_it_wrote_has_been_deleted() -> Result<()> {
    let (scene, records) = (Scene::shared()?, noise(10, 10));
    let topic = scene.topic_of(&[], &records)?;
    let deletion = scene.empty(&topic)?;
    scene.succeed(restore(&deletion))?;
    scene.kafka.delete_records(&topic, 0, 15)?;
    assert_eq!(scene.plan(restore(&deletion))?.notes(), ["!partly-removed"]);
    scene.kafka.delete_records(&topic, 0, 20)?;
    scene.succeed(restore(&deletion))?;
    assert_eq!(scene.contents(&topic)?, records);
    Ok(())
}

#[test]
fn records_that_only_the_leader_has_yet_are_awaited_and_not_written_again() -> Result<()> {
    let (mut scene, records) = (Scene::exclusive()?, noise(100, 200));
    let topic = scene.topic_on(&[&[1, 3]])?;
    scene.kafka.write(&topic, &records)?;
    let plan = scene.plan(undo_of(&scene.empty(&topic)?))?;
    let run = scene.proxy.hold(Api::Produce, Leg::Request, || scene.begin(&plan))?;
    scene.cluster.kill_broker(3)?;
    scene.console.kill()?;
    scene.proxy.release();
    assert_eq!(scene.kafka.end_offsets(&topic)?, [100], "the follower is still awaited");

    scene.console.restart()?;
    scene.finished(&run)?.assert("succeeded", &["verified"]);
    assert_eq!(scene.contents(&topic)?, records);
    Ok(())
}
