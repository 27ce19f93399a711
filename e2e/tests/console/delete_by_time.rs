//! Deleting the records before a time, and looking offsets up.

use crate::support::*;

#[test]
fn out_of_order_timestamps_never_cost_a_newer_record() -> Result<()> {
    let scene = Scene::shared()?;
    let stamps = [100, 900, 200, 300];
    let cases = [
        (100, 0, "unchanged", None),
        (500, 1, "verified", Some(("later-old-records-stay", "stay"))),
        (900, 1, "verified", Some(("later-old-records-stay", "stay"))),
        (1000, 4, "verified", Some(("emptied", "will be emptied"))),
    ];
    for (time, gone, outcome, warning) in cases {
        let topic = scene.topic(&[0])?;
        scene.stamp(&topic, 0, &stamps)?;
        let plan = scene.plan(before_time(&topic, time))?;
        assert_eq!(plan.each("/after/log-start"), json!([gone]), "{time}");
        if let Some((code, words)) = warning {
            assert_eq!(plan.notes(), [code], "{time}");
            assert_mentions(&plan.says(code), &[words]);
        }
        scene.apply(&plan)?.assert("succeeded", &[outcome]);
        let left = scene.kafka.read(&topic, 0)?.into_iter().filter_map(|record| record.timestamp);
        assert_eq!(left.collect::<Vec<_>>(), stamps[gone..], "{time}");
    }
    Ok(())
}

#[test]
fn a_partition_that_the_review_empties_keeps_what_is_written_afterwards() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[0])?;
    scene.stamp(&topic, 0, &[100, 200])?;
    let plan = scene.plan(before_time(&topic, 500))?;
    scene.stamp(&topic, 0, &[300, 900])?;

    scene.apply(&plan)?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [2]);
    Ok(())
}

#[test]
fn nothing_goes_from_a_partition_whose_time_cannot_be_looked_up() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[0, 0])?;
    scene.stamp(&topic, 0, &[100, NOON])?;
    scene.stamp(&topic, 1, &[100, NOON + 1])?;
    // A failed answer carries the same -1 for time and offset as "no record is that new".
    let answer = |error: i16, time: i64, offset: i64| {
        [&error.to_be_bytes()[..], &time.to_be_bytes(), &offset.to_be_bytes()].concat()
    };
    scene.proxy.rewrite(&answer(0, NOON + 1, 1), &answer(-1, -1, -1));

    let plan = scene.plan(before_time(&topic, 500))?;
    assert_eq!(plan.notes()[1], "!unreadable");
    scene.apply(&plan)?.assert("partial", &["verified", "skipped"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [1, 0]);

    let group = scene.group(&topic, &[2, 0])?;
    let plan = scene.plan(reset(&group, &[&topic], json!({ "time": 500 })))?;
    assert_eq!(plan.notes(), ["", "!unreadable"]);
    Ok(())
}

#[test]
fn the_command_line_takes_a_time_in_any_zone_or_an_age() -> Result<()> {
    let scene = Scene::shared()?;
    let cases = [
        ("--before-datetime 1969-12-31T23:59:59.999", 2, 0),
        ("--before-datetime yesterday", 2, 0),
        ("--older-than=-PT1H", 2, 0),
        ("--before-datetime 2024-03-01T12:00:00.000", 0, 1),
        ("--before-datetime 2024-03-01T13:00:00.001+01:00", 0, 2),
        ("--older-than P7D", 0, 3),
        ("--older-than PT1H", 0, 4),
    ];
    let topic = scene.topic(&[0])?;
    scene.stamp(&topic, 0, &[NOON - 1, NOON, NOON + 1, now() - 2 * HOUR, now()])?;
    for (cut, status, start) in cases {
        assert_exit(
            &scene.cli(&format!("delete-records --topic {topic} {cut} --yes"))?,
            status,
            &[],
        );
        assert_eq!(scene.kafka.start_offsets(&topic)?, [start], "{cut}");
    }
    Ok(())
}

#[test]
fn get_offsets_prints_topic_partition_and_offset() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[0, 0])?;
    scene.stamp(&topic, 0, &[100, 900, 200, 300])?;
    scene.stamp(&topic, 1, &[100, 200, 300])?;
    scene.kafka.delete_records(&topic, 1, 1)?;
    let lines = |offsets: &[i64]| -> String {
        (0..).zip(offsets).map(|(at, offset)| format!("{topic}:{at}:{offset}\n")).collect()
    };
    let cases: [(&[&str], &[i64]); 5] = [
        (&["-1", "latest"], &[4, 3]),
        (&["-2", "earliest"], &[0, 1]),
        (&["-3", "max-timestamp"], &[1, 2]),
        (&["250"], &[1, 2]),
        // Like Kafka's tool, it leaves out a partition with no record that new.
        (&["500"], &[1]),
    ];
    for (times, offsets) in cases {
        for time in times {
            let output = scene.cli(&format!("get-offsets --topic {topic} --time {time}"))?;
            assert_eq!(output.success()?.stdout, lines(offsets), "{time}");
        }
    }
    let args = ["--topic", &topic, "--time", "500"];
    let theirs = weir_e2e::run(&mut scene.cluster.tool("kafka-get-offsets", args)?)?.success()?;
    assert_eq!(theirs.stdout, lines(&[1]));

    let older_spelling = ["get-offsets", "--topic", &topic, "--broker-list"];
    let output = weir_e2e::weir(older_spelling.into_iter().chain([&*scene.cluster.bootstrap()]))?;
    assert_eq!(output.success()?.stdout, lines(&[4, 3]));

    let missing = unique("missing");
    assert_exit(&scene.cli(&format!("get-offsets --topic {missing}"))?, 1, &[&missing]);
    assert_exit(&scene.cli(&format!("get-offsets --topic {topic} --time soon"))?, 2, &["--time"]);
    Ok(())
}

fn before_time(topic: &str, time: i64) -> Value {
    delete(json!([{ "topic": topic, "before": { "time": time } }]))
}
