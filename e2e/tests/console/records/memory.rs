//! Memory stays bounded, whatever the records and however slow the client.

use anyhow::Context;

use super::*;

const MIB: u64 = 1 << 20;

/// The most that the process has held so far.
fn peak(console: &Console) -> Result<u64> {
    weir_e2e::peak_memory(console.pid())
}

#[track_caller]
fn assert_grew_less(console: &Console, from: u64, most: u64) {
    let grown = peak(console).expect("the console runs") - from;
    assert!(grown < most * MIB, "it grew by {} MiB", grown / MIB);
}

#[test]
fn a_fast_topic_tailed_to_a_stalled_browser_levels_off_and_says_what_was_skipped() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[1])?;
    page(&scene, &topic, json!({}))?;
    let before = peak(&scene.console)?;
    let mut lines = open(&scene.console, &topic, json!({ "follow": true }))?;
    // A follower is given three seconds to catch up.
    let (began, mut written) = (std::time::Instant::now(), 0);
    while written < 120_000 || began.elapsed() < Duration::from_millis(3500) {
        let count = if written < 120_000 { 40_000 } else { 10 };
        scene.kafka.produce_sized(&topic, 0, count, 1000)?;
        written += count;
    }
    assert_grew_less(&scene.console, before, 50);

    let mut taken = 0;
    let skip = lines.find(|line| {
        taken += elements(&line["records"]).len() as u64;
        line["notes"] != json!([])
    });
    let note = text(&skip.context("no note")?["notes"][0]).replace(',', "");
    assert_mentions(&note, &[&format!("Skipped {} offsets", written - taken)]);
    scene.kafka.write(&topic, &[Exact::new("k", "the latest")])?;
    assert_eq!(column(&lines.next().unwrap()["records"], "/value/text"), json!(["the latest"]));
    scene.kafka.delete_topic(&topic)
}

#[test]
fn records_of_10_mb_are_listed_searched_and_opened_in_bounded_memory() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic_with(&[("max.message.bytes", "12000000")], &[1])?;
    page(&scene, &topic, json!({}))?;
    let before = peak(&scene.console)?;
    scene.kafka.produce_sized(&topic, 0, 16, 10_000_000)?;

    let listed = page(&scene, &topic, json!({ "start": { "offset": 1 } }))?;
    assert_eq!(column(&listed["records"], "/value/size"), json!(vec![10_000_000; 16]));
    assert!(listed.to_string().len() < 30_000);
    let (_, last) = drain(open(&scene.console, &topic, json!({ "search": "@@@@@@@@@" }))?);
    assert_eq!(last["scanned"], 17);
    let one = scene.read(&format!("/topics/{topic}/record?partition=0&offset=9&hex=true"))?;
    assert_eq!(
        (&one["value"]["clipped"], text(&one["value"]["text"]).len() >> 10),
        (&json!(true), 1023)
    );
    let file = scene.get(&format!("/topics/{topic}/record/value?partition=0&offset=9"))?;
    assert_eq!(file.header("content-length"), Some("10000000"));
    assert_grew_less(&scene.console, before, 110);
    scene.kafka.delete_topic(&topic)
}

#[test]
fn batches_that_unpack_to_a_hundred_times_their_size_are_searched_in_bounded_memory() -> Result<()>
{
    let scene = Scene::shared()?;
    let topic = scene.topic_with(&[("compression.type", "zstd")], &[1; 12])?;
    page(&scene, &topic, json!({}))?;
    let before = peak(&scene.console)?;
    (0..12).try_for_each(|partition| scene.kafka.produce_sized(&topic, partition, 8000, 2000))?;
    let on_disk: u64 = scene.kafka.replicas(&topic)?.iter().map(|replica| replica.size).sum();
    assert!(on_disk < 1_920_000, "{on_disk} bytes");

    let (_, last) = drain(open(&scene.console, &topic, json!({ "search": "@" }))?);
    assert_eq!(last["scanned"], 12 * 8001);
    assert_grew_less(&scene.console, before, 110);
    scene.kafka.delete_topic(&topic)
}
