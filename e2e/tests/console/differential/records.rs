//! `delete-records` and `get-offsets`.

use super::*;

const DELETE: &str = "delete-records --offset-json-file FILE --yes";

#[test]
fn a_deletion_file_leaves_the_same_logs() -> Result<()> {
    let mut twins = Twins::with_logs()?;
    let before = twins.starts()?.agreed("seeding");
    let mut cuts = Vec::new();
    for topic in TOPICS {
        for (partition, end) in (0..).zip(twins.scene.kafka.end_offsets(&twins.weir.name(topic))?) {
            let choices = [None, Some(-1), Some(0), Some(end), Some(twins.random.i64(0..=end))];
            let offset = twins.random.choice(choices).flatten();
            cuts.extend(offset.map(|offset| cut(topic, partition, offset)));
        }
    }

    twins.run(DELETE, &file(&cuts))?.assert_exits(0, 0);
    assert_ne!(twins.starts()?.agreed(DELETE), before);
    Ok(())
}

#[test]
fn get_offsets_prints_the_same_lines() -> Result<()> {
    let twins = Twins::with_logs()?;
    let midway = format!("--topic @-orders --time {}", NOON + 15 * HOUR);
    for flags in [
        "--topic @-.*",
        "--topic @-orders --partitions 0,1,2,5 --time -2",
        "--topic-partitions @-orders:0-4,@-refunds:7- --time max-timestamp",
        &midway,
    ] {
        let outputs = twins.run(&format!("get-offsets {flags}"), "")?;
        outputs.assert_exits(0, 0);
        assert_ne!(outputs.lines().agreed(flags), [""; 0]);
    }
    Ok(())
}

#[test]
fn unlike_kafka_a_deletion_that_fails_in_part_gives_exit_status_1() -> Result<()> {
    let twins = Twins::with_logs()?;
    let cuts = [cut("@-orders", 0, 3), cut("@-orders", 3, 1_000), cut("@-orders", 4, -1)];

    twins.run(DELETE, &file(&cuts))?.assert_exits(1, 0);
    let starts = twins.starts()?.agreed(DELETE);
    assert_eq!([starts[0][0], starts[0][3]], [3, 0]);
    Ok(())
}

#[test]
fn unlike_kafka_a_deletion_file_may_repeat_an_entry() -> Result<()> {
    let twins = Twins::with_logs()?;

    twins.run(DELETE, &file(&[cut("@-orders", 0, 3), cut("@-orders", 0, 3)]))?.assert_exits(0, 1);
    let starts = twins.starts()?;
    assert_eq!((starts.weir[0][0], starts.kafka[0][0]), (3, 0));
    Ok(())
}

#[test]
fn unlike_kafka_records_that_a_running_group_has_not_read_stay() -> Result<()> {
    let twins = Twins::with_logs()?;
    let kafka = twins.scene.kafka;
    let _readers = twins.each(|twin| {
        let (group, topic) = (twin.name("@-reader"), twin.name("@-orders"));
        kafka.commit(&group, &topic, &[1])?;
        kafka.start_consumer(Consumer::classic(&group, &[&topic]).paused())
    })?;

    let outputs = twins.run(DELETE, &file(&[cut("@-orders", 0, 3)]))?;
    outputs.assert_exits(1, 0);
    assert_exit(&outputs.weir, 1, &["--accept-risk unread-records"]);
    let starts = twins.starts()?;
    assert_eq!((starts.weir[0][0], starts.kafka[0][0]), (0, 3));
    Ok(())
}

impl Twins {
    fn starts(&self) -> Result<Pair<Vec<Vec<i64>>>> {
        self.each(|twin| {
            TOPICS.iter().map(|topic| self.scene.kafka.start_offsets(&twin.name(topic))).collect()
        })
    }
}

fn cut(topic: &str, partition: i32, offset: i64) -> Value {
    json!({ "topic": topic, "partition": partition, "offset": offset })
}

fn file(cuts: &[Value]) -> String {
    json!({ "version": 1, "partitions": cuts }).to_string()
}
