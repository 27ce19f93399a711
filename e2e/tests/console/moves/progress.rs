//! How far moves have come, and why some do not advance.

use super::*;

#[test]
fn an_advancing_move_shows_bytes_rate_and_time_left_for_itself_and_in_all() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[3]])?;
    scene.kafka.produce_sized(&topic, 0, 4_000, 10_000)?;
    let size_on = |broker| -> Result<u64> {
        let replicas = scene.kafka.replicas(&topic)?;
        Ok(replicas.iter().find(|one| one.broker == broker).map_or(0, |one| one.size))
    };
    succeed(&scene, start(&[to(&topic, 0, &[1])], Some(CRAWL)))?;
    eventually("the move to be listed", || {
        Ok(scene.read("/moves")?["items"][0]["progress"]["bytes_copied"].is_u64())
    })?;
    let copied_at_first = size_on(1)?;
    succeed(&scene, set_throttle(1_000_000))?;

    let mut overview = Value::Null;
    eventually("an estimate", || {
        overview = scene.read("")?;
        let progress = &overview["progress"];
        Ok(progress["rate"].is_u64() && progress["bytes_copied"].as_u64() > Some(copied_at_first))
    })?;
    let progress = &overview["first_moves"][0]["progress"];
    let [whole, copied, rate, left] = ["bytes_to_copy", "bytes_copied", "rate", "seconds_left"]
        .map(|figure| progress[figure].as_u64().unwrap());
    assert_eq!(whole, size_on(3)?);
    assert!(copied <= size_on(1)? && copied < whole, "{progress}");
    assert!(left.abs_diff((whole - copied) / rate) <= 1, "{progress}");
    assert_eq!(progress["stalled"], Value::Null);
    assert_eq!(overview["progress"], *progress);
    Ok(())
}

#[test]
fn a_move_to_a_broker_that_is_down_is_stalled_with_no_estimate_and_can_be_cancelled() -> Result<()>
{
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1]])?;
    scene.fill(&topic, &[10])?;
    succeed(&scene, start(&[to(&topic, 0, &[4])], None))?;

    eventually("the move to be listed", || Ok(scene.read("/moves")?["total"] == 1))?;
    let progress = &scene.read("/moves")?["items"][0]["progress"];
    assert_mentions(text(&progress["stalled"]), &["broker 4"]);
    assert_eq!(progress["bytes_to_copy"], scene.kafka.replicas(&topic)?[0].size);
    let in_all = &scene.read("")?["progress"];
    assert_mentions(text(&in_all["stalled"]), &["1 move"]);
    assert_eq!([&progress["seconds_left"], &in_all["seconds_left"]], [&Value::Null; 2]);
    assert_exit(&scene.cli("reassign-partitions --list")?, 0, &[&topic, "broker 4"]);

    succeed(&scene, cancel(&topic, &[0]))?;
    assert_eq!(scene.kafka.assignment(&topic)?, [[1]]);
    Ok(())
}

#[test]
fn a_move_between_disks_is_listed_with_its_directories_and_bytes() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1]])?;
    scene.read("/disk-moves")?;
    scene.kafka.stall_log_dir_move(&topic, 0, 1)?;
    let [from, to] = dirs(scene.kafka, &topic, 0, 1)?;

    let listed = &scene.read("/disk-moves?live=true")?["items"];
    let [now, next] = &scene.kafka.replicas(&topic)?[..] else { panic!("it is not moving") };
    assert_eq!(column(listed, "/topic"), json!([topic]));
    let row = &listed[0];
    assert_eq!(json!([row["broker"], row["from"], row["to"]]), json!([1, from, to]));
    assert_eq!(row["progress"]["bytes_to_copy"], now.size);
    assert!(row["progress"]["bytes_copied"].as_u64().unwrap() <= next.size);
    assert_exit(&scene.cli("reassign-partitions --list")?, 0, &[&topic, &to]);
    Ok(())
}
