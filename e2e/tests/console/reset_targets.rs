//! Resetting to an offset, a time, another group or a file.

use crate::support::*;

#[test]
fn every_target_commits_exactly_what_its_review_showed() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = timed_topic(&scene)?;
    let source = scene.group(&topic, &[4, 99])?;
    let row =
        |partition, offset| json!({ "topic": topic, "partition": partition, "offset": offset });
    let cases = [
        (json!({ "offset": 4 }), [4, 4], ["", ""]),
        (json!({ "offset": 0 }), [0, 1], ["", "clamped"]),
        (json!({ "offset": 6 }), [6, 5], ["", "clamped"]),
        (json!({ "offsets": [row(1, 4), row(0, 1)] }), [1, 4], ["", ""]),
        (json!({ "time": NOON }), [1, 1], ["", ""]),
        (json!({ "time": 0 }), [0, 1], ["", ""]),
        (json!({ "time": now() + HOUR }), [6, 5], ["after-last-record"; 2]),
        (json!({ "ago": HOUR }), [5, 5], ["", "after-last-record"]),
        (json!({ "group": source }), [4, 5], ["", "clamped"]),
    ];
    for (to, offsets, notes) in cases {
        let group = scene.group(&topic, &[3, 3])?;
        let plan = scene.plan(reset(&group, &[&topic], &to))?;
        assert_eq!(plan.each("/after/commit/offset"), json!(offsets), "{to}");
        assert_eq!(plan.notes(), notes, "{to}");
        assert_mentions(&plan.says("own-checkpoints"), &["Flink", "Spark", "Streams", "state"]);
        scene.apply(&plan)?.assert("succeeded", &["verified"; 2]);
        assert_eq!(scene.kafka.committed(&group, &topic)?, offsets.map(Some), "{to}");
    }
    assert_eq!(scene.kafka.committed(&source, &topic)?, [Some(4), Some(99)]);
    Ok(())
}

#[test]
fn every_target_has_kafkas_flag_and_one_instant_is_one_offset_in_any_zone() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = timed_topic(&scene)?;
    let (group, source) = (unique("group"), scene.group(&topic, &[4, 2])?);
    let cases = [
        ("--to-offset 4", 0, [4, 4]),
        ("--to-datetime 2024-03-01T12:00:00.000", 0, [1, 1]),
        ("--to-datetime 2024-03-01T12:00:00.000Z", 0, [1, 1]),
        ("--to-datetime 2024-03-01T17:30:00.000+05:30", 0, [1, 1]),
        ("--to-datetime 2024-03-01T04:00:00.000-0800", 0, [1, 1]),
        ("--to-datetime 2024-03-01T13:00:00.001+01", 0, [2, 2]),
        ("--by-duration PT1H", 0, [5, 5]),
        ("--by-duration P0DT3H0M0S", 0, [4, 4]),
        ("--to-current", 0, [3, 3]),
        (&format!("--to-group {source}"), 0, [4, 2]),
        ("--to-datetime 2024-02-30T12:00:00.000", 2, [3, 3]),
        ("--by-duration soon", 2, [3, 3]),
        ("--to-offset 1 --to-current", 2, [3, 3]),
    ];
    for (to, status, offsets) in cases {
        scene.kafka.commit(&group, &topic, &[3, 3])?;
        let line = format!("consumer-groups --reset-offsets --group {group} --topic {topic} {to}");
        let mut command = scene.console.weir().command();
        // A time with no zone is UTC, as for Kafka's tool, wherever the machine is.
        command.env("TZ", "JST-9").args(line.split(' ')).arg("--execute");
        command.args(["--bootstrap-server", &scene.cluster.bootstrap()]);
        assert_exit(&weir_e2e::run(&mut command)?, status, &[]);
        assert_eq!(scene.kafka.committed(&group, &topic)?, offsets.map(Some), "{to}");
    }
    Ok(())
}

#[test]
fn a_partition_with_no_offset_given_or_to_copy_does_not_move() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[9, 9])?;
    let (group, source) = (scene.group(&topic, &[3, 3])?, scene.group(&topic, &[7])?);

    let only_one = json!({ "offsets": [{ "topic": topic, "partition": 1, "offset": 5 }] });
    scene.change(reset(&group, &[&topic], only_one))?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(3), Some(5)]);

    let run = scene.change(reset(&group, &[&topic], json!({ "group": source })))?;
    run.assert("partial", &["verified", "skipped: no commit"]);
    let mistyped = json!({ "group": unique("typo") });
    let run = scene.change(reset_in(&[&group], json!("all-topics"), mistyped))?;
    run.assert("nothing-done", &["skipped: spelling"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(7), Some(5)]);
    Ok(())
}

#[test]
fn the_current_position_is_not_clamped_and_is_the_end_where_there_is_none() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[9, 9])?;
    let group = scene.group(&topic, &[50])?;

    let plan = scene.plan(reset(&group, &[&topic], "current"))?;
    assert_eq!(plan.notes(), ["", "no-commit"]);
    scene.apply(&plan)?.assert("succeeded", &["unchanged", "verified"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(50), Some(9)]);
    Ok(())
}

#[test]
fn one_plan_resets_several_groups_and_leaves_out_a_live_one() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[9])?;
    let [a, b, c] = [2, 4, 6].map(|commit| scene.group(&topic, &[commit]).unwrap());
    let _member = scene.kafka.start_consumer(Consumer::classic(&b, &[&topic]).paused())?;

    let run = scene.change(reset_in(&[&a, &b, &c], json!("all-topics"), shift(1)))?;
    run.assert("partial", &["verified", "skipped: member", "verified"]);
    for (group, commit) in [(a, 3), (b, 4), (c, 7)] {
        assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(commit)]);
    }
    Ok(())
}

#[test]
fn kafkas_tool_reads_our_csv_and_we_read_its() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[9, 9])?;
    let (plain, odd) = (unique("group"), unique("group") + r#", "ü""#);
    let weir = |args: &[&str]| scene.console.cli([&["consumer-groups"], args].concat());
    let kafka =
        |args: &[&str]| weir_e2e::run(&mut scene.cluster.tool("kafka-consumer-groups", args)?);
    type Tool<'a> = &'a dyn Fn(&[&str]) -> Result<Output>;
    let directions: [(Tool, Tool); 2] = [(&weir, &kafka), (&kafka, &weir)];

    for groups in [&[&*plain][..], &[&plain, &odd]] {
        let named = groups.iter().flat_map(|group| ["--group", group]);
        let reset: Vec<_> = ["--reset-offsets"].into_iter().chain(named).collect();
        for (writer, reader) in directions {
            for (commit, group) in (1..).zip(groups) {
                scene.kafka.commit(group, &topic, &[commit, commit + 2])?;
            }
            let export = ["--topic", &topic, "--shift-by", "4", "--dry-run", "--export"];
            let csv = writer(&[&reset, &export[..]].concat())?.success()?.stdout;
            assert_eq!(scene.kafka.committed(&plain, &topic)?, [Some(1), Some(3)]);
            assert_eq!(csv.contains(&plain), groups.len() > 1, "{csv}");

            let file = scene.console.weir().file("offsets.csv", &csv)?;
            reader(&[&reset, &["--from-file", &file, "--execute"][..]].concat())?.success()?;
            for (commit, group) in (5..).zip(groups) {
                let expected = [Some(commit), Some(commit + 2)];
                assert_eq!(scene.kafka.committed(group, &topic)?, expected, "{csv}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_bad_csv_names_its_line_and_changes_nothing() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[9, 9])?;
    let group = scene.group(&topic, &[3, 3])?;
    let from_file = |csv: String| {
        let file = scene.console.weir().file("offsets.csv", csv)?;
        scene.cli(&format!(
            "consumer-groups --reset-offsets --group {group} --from-file {file} --execute"
        ))
    };
    for bad in ["1,five", "1", "1,", "x,5", "1,5,5,5"] {
        assert_exit(&from_file(format!("{topic},0,5\n{topic},{bad}\n"))?, 2, &["line 2"]);
    }
    assert_exit(&from_file(String::new())?, 2, &[]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(3), Some(3)]);

    // As a spreadsheet saves it.
    assert_exit(&from_file(format!("\u{feff}{topic},0,5\r\n{topic},1,50\r\n\r\n"))?, 0, &["end"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(5), Some(9)]);
    Ok(())
}

#[test]
fn a_self_assigned_consumer_that_puts_the_old_position_back_is_noticed() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[9])?;
    let rewind = |group: &str| {
        let run = scene.change(reset(group, &[&topic], "earliest"))?;
        run.assert("succeeded", &["verified"]);
        anyhow::Ok(run)
    };
    let overwrite_and_see_it_noticed = || {
        let group = scene.group(&topic, &[9])?;
        // It commits only as it closes, and so after the reset has been verified.
        let consumer = Consumer::self_assigned(&group, &[&topic]);
        let consumer =
            scene.kafka.start_consumer(consumer.property("auto.commit.interval.ms", "600000"))?;
        let run = rewind(&group)?;
        consumer.stop()?;
        assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(9)]);
        let run = scene.run_when(&run, |run| run["notes"] != json!([]))?;
        assert_mentions(text(&run["notes"][0]["message"]), &[&group, "assigns itself"]);
        anyhow::Ok(())
    };

    // A member that replays the log also ends at the old position, which is no cause for alarm.
    // Each notice proves that the server has looked: once while it runs, and once after it left.
    let replaying = scene.group(&topic, &[9])?;
    let run = rewind(&replaying)?;
    let member = scene.kafka.start_consumer(Consumer::classic(&replaying, &[&topic]))?;
    eventually("it to catch up", || Ok(scene.kafka.committed(&replaying, &topic)? == [Some(9)]))?;
    overwrite_and_see_it_noticed()?;
    member.stop()?;
    overwrite_and_see_it_noticed()?;
    assert_eq!(scene.finished(&run)?["notes"], json!([]));
    Ok(())
}

/// Logs from 0 to 6 and from 1 to 5. Offset 1 is at noon, 4 is two hours old, and 5 is new.
fn timed_topic(scene: &Scene) -> Result<String> {
    let topic = scene.topic(&[0, 0])?;
    let stamps = [NOON - 1, NOON, NOON + 1, NOON - 5, now() - 2 * HOUR, now()];
    scene.stamp(&topic, 0, &stamps)?;
    scene.stamp(&topic, 1, &stamps[..5])?;
    scene.kafka.delete_records(&topic, 1, 1)?;
    Ok(topic)
}
