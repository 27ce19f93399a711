//! A scan never ends short in silence.

use super::*;

/// More than the sockets between a console and a client that has stalled can hold.
fn large_topic(scene: &Scene) -> Result<String> {
    let topic = scene.topic(&[0])?;
    scene.kafka.produce_sized(&topic, 0, 400, 100_000)?;
    Ok(topic)
}

#[test]
fn records_deleted_under_a_scan_are_named_and_the_rest_is_read() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = large_topic(&scene)?;
    let lines = open(&scene.console, &topic, json!({ "whole": true }))?;
    scene.kafka.delete_records(&topic, 0, 398)?;
    let lines: Vec<_> = lines.collect();
    let notes: Vec<_> = lines.iter().flat_map(|line| elements(&line["notes"])).cloned().collect();
    let (records, last) = drain(lines.into_iter());
    let read = places(&records);
    assert_eq!(
        (&read[read.len() - 2..], &last["error"]),
        (&[(0, 398), (0, 399)][..], &Value::Null)
    );
    let lost = 400 - read.len();
    assert_eq!(notes, [format!("Partition 0: the log now starts {lost} offsets further on.")]);
    Ok(())
}

#[test]
fn a_topic_that_is_deleted_or_recreated_ends_its_followers_with_the_reason() -> Result<()> {
    let scene = Scene::shared()?;
    let topics = [scene.topic(&[1])?, scene.topic(&[1])?];
    let follow = |topic: &String| open(&scene.console, topic, json!({ "follow": true }));
    let followers = topics.iter().map(follow).collect::<Result<Vec<_>>>()?;
    topics.iter().try_for_each(|topic| scene.kafka.delete_topic(topic))?;
    scene.kafka.create_topic(NewTopic::new(&topics[1], 1))?;
    for lines in followers {
        assert_mentions(text(&drain(lines).1["error"]), &["the topic has been deleted"]);
    }
    assert!(!scene.kafka.topics()?.contains(&topics[0]), "reading has created the topic");
    Ok(())
}

#[test]
fn a_corrupt_batch_fails_the_read() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[0])?;
    for value in ["before", "damaged", "after"] {
        scene.kafka.write(&topic, &[Exact::new("k", value)])?;
    }
    scene.proxy.rewrite(b"damaged", b"DAMAGED");
    assert_problem(
        &try_page(&scene.console, &topic, json!({}))?,
        503,
        "kafka-unavailable",
        &["CRC"],
    );
    Ok(())
}

#[test]
fn a_leader_that_sends_nothing_fails_the_read_in_time() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[1])?;
    let reply = scene
        .proxy
        .hold(Api::Fetch, Leg::Request, || try_page(&scene.console, &topic, json!({})))?;
    assert_problem(&reply, 503, "kafka-unavailable", &["no record came for"]);
    scene.proxy.release();
    assert_eq!(offsets(&page(&scene, &topic, json!({}))?), json!([0]));
    Ok(())
}
