//! Deleting records.

use crate::support::*;

#[test]
fn everything_goes_from_the_chosen_topics_alone() -> Result<()> {
    let scene = Scene::shared()?;
    let (chosen, other) = (scene.topic(&[10, 4, 0])?, scene.topic(&[5])?);
    scene.kafka.delete_records(&chosen, 0, 3)?;

    let plan = scene.plan(delete_all(&[&chosen]))?;
    assert_eq!(plan.each("/before/log-start"), json!([3, 0, 0]));
    assert_eq!(plan.each("/after/log-start"), json!([10, 4, 0]));
    assert_eq!(plan["confirm_with"], chosen);
    assert_eq!(scene.kafka.start_offsets(&chosen)?, [3, 0, 0]);

    let run = scene.apply(&plan)?;
    run.assert("succeeded", &["verified", "verified", "unchanged"]);
    assert_eq!(run.each("/found/log-start"), json!([10, 4, 0]));
    assert_eq!(scene.kafka.start_offsets(&chosen)?, [10, 4, 0]);
    assert_eq!(scene.kafka.start_offsets(&other)?, [0]);
    Ok(())
}

#[test]
fn an_offset_is_the_first_record_that_stays() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 10, 10])?;
    let cut = |partitions: &[i32], offset: i64| {
        let before = json!({ "offset": offset });
        json!({ "topic": topic, "partitions": partitions, "before": before })
    };
    let cases: [(Value, &[&str], _); 4] = [
        (delete_before(&topic, 3), &["verified"; 3], [3, 3, 3]),
        (delete(json!([cut(&[0, 2], 4)])), &["verified"; 2], [4, 3, 4]),
        (delete(json!([cut(&[0], 5), cut(&[1], 10)])), &["verified"; 2], [5, 10, 4]),
        (delete_before(&topic, 5), &["unchanged", "unchanged", "verified"], [5, 10, 5]),
    ];
    for (request, outcomes, starts) in cases {
        scene.change(request)?.assert("succeeded", outcomes);
        assert_eq!(scene.kafka.start_offsets(&topic)?, starts);
    }
    let offsets: Vec<_> = scene.kafka.read(&topic, 0)?.iter().map(|one| one.offset).collect();
    assert_eq!(offsets, [5, 6, 7, 8, 9].map(Some));
    Ok(())
}

#[test]
fn kafkas_json_file_works_and_the_review_counts_the_records() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 10, 10])?;
    let rows = json!({ "version": 1, "partitions": [
        { "topic": topic, "partition": 0, "offset": 4 },
        { "topic": topic, "partition": 2, "offset": -1 },
    ]});
    scene.console.weir().file("offsets.json", rows.to_string())?;

    let output = scene.cli("delete-records --offset-json-file offsets.json --yes")?;
    assert_exit(&output, 0, &["14 records", "2 verified"]);
    assert_eq!(printed_row(&output, &[&topic, "0"])[2..], ["0", "4", "10", "4"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [4, 0, 10]);
    Ok(())
}

#[test]
fn a_bad_file_names_its_line_or_field_and_changes_nothing() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 10])?;
    let row = |partition: &str, offset: &str| {
        format!(r#"{{"topic":"{topic}","partition":{partition},"offset":{offset}}}"#)
    };
    let after_a_good_row =
        |bad: String| format!("{{\"partitions\":[\n{},\n{bad}]}}", row("0", "5"));
    let cases = [
        (after_a_good_row(row("0", "6")), "line 3"),
        (after_a_good_row(row("1", "-2")), "line 3"),
        (after_a_good_row(row("1", "1.5")), "line 3"),
        (after_a_good_row(row("1", "9223372036854775808")), "line 3"),
        (after_a_good_row(row("-1", "1")), "line 3"),
        (after_a_good_row(format!(r#"{{"topic":"{topic}","partition":1}}"#)), "offset"),
        (after_a_good_row("{".into()), "line 3"),
        (format!(r#"{{"version":2,"partitions":[{}]}}"#, row("0", "5")), "version"),
        (r#"{"version":1}"#.into(), "partitions"),
        (String::new(), "holds no JSON"),
    ];
    for (contents, place) in cases {
        scene.console.weir().file("bad.json", contents)?;
        let output = scene.cli("delete-records --offset-json-file bad.json --yes")?;
        assert_exit(&output, 2, &["bad.json", place]);
    }
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0, 0]);
    Ok(())
}

#[test]
fn only_a_topic_that_is_compact_alone_is_refused() -> Result<()> {
    let scene = Scene::shared()?;
    let topics = ["delete", "", "compact,delete", "compact"]
        .map(|policy| scene.topic_with(&[("cleanup.policy", policy)], &[5]).unwrap());

    let plan = scene.plan(delete_all(&topics.each_ref().map(String::as_str)))?;
    assert_eq!(plan.notes(), ["", "", "compacted", "!compact-only"]);
    assert_mentions(&plan.says("compact-only"), &["recreate"]);
    assert_eq!(plan["confirm_with"], "default");

    scene
        .apply(&plan)?
        .assert("partial", &["verified", "verified", "verified", "skipped: compact"]);
    for (topic, start) in topics.iter().zip([5, 5, 5, 0]) {
        assert_eq!(scene.kafka.start_offsets(topic)?, [start]);
    }
    Ok(())
}

#[test]
fn each_refusal_gives_the_way_forward_and_sends_nothing() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[5])?;
    let protected = ["_schemas", "connect-offsets", "connect-configs", "connect-status"];
    scene.kafka.create_topics(&protected.map(|name| NewTopic::new(name, 1)))?;
    scene.fill("_schemas", &[5])?;
    let partition =
        |topic, id: i32| delete(json!([{ "topic": topic, "partitions": [id], "before": "end" }]));
    let mut cases = vec![
        (delete_before(&topic, 6), "past-end", "delete everything"),
        (partition(topic.as_str(), 1), "no-such-partition", "0 to 0"),
        (delete_all(&[&unique("missing")]), "no-such-topic", "spelling"),
        (partition("__consumer_offsets", 0), "internal-topic", "delete the group"),
    ];
    cases.extend(
        protected.map(|name| (delete_all(&[name]), "protected-topic", "--protected-topics")),
    );

    for (request, code, way_forward) in cases {
        let plan = scene.plan(request)?;
        assert_eq!(plan.notes(), [format!("!{code}")]);
        assert_mentions(&plan.says(code), &[way_forward]);
        scene.apply(&plan)?.assert("nothing-done", &["skipped"]);
    }
    assert_eq!(scene.proxy.count(Api::DeleteRecords), 0);
    assert_eq!(scene.kafka.start_offsets("_schemas")?, [0]);

    let line = format!("delete-records --topic _schemas --topic {topic} --all --yes");
    assert_exit(&scene.cli(&format!("{line} --protected-topics topic-*"))?, 1, &["protected"]);
    assert_eq!(scene.kafka.start_offsets("_schemas")?, [5]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);
    Ok(())
}

#[test]
fn a_stopped_groups_unread_records_are_a_counted_warning() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 10, 10])?;
    scene.kafka.delete_records(&topic, 2, 5)?;
    let group = scene.group(&topic, &[2, 8, 1])?;

    let plan = scene.plan(delete_before(&topic, 8))?;
    assert_eq!(plan.notes(), ["unread-by-stopped-group", "", "unread-by-stopped-group"]);
    assert_eq!(plan.each("/notes/0/group"), json!([group, null, group]));
    assert_eq!(plan.each("/notes/0/records"), json!([6, null, 3]));

    scene.apply(&plan)?.assert("succeeded", &["verified"; 3]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [2, 8, 1].map(Some));
    Ok(())
}

#[test]
fn a_running_groups_unread_records_need_the_risk_accepted_by_name() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 10, 10])?;
    let group = scene.group(&topic, &[4, 10])?;
    let _member = scene.kafka.start_consumer(Consumer::classic(&group, &[&topic]).paused())?;

    let plan = scene.plan(delete_all(&[&topic]))?;
    assert_eq!(plan.notes(), ["?unread-records", "", "?unread-records"]);
    assert_eq!(plan.each("/notes/0/records"), json!([6, null, 10]));
    let run = scene.apply_accepting(&plan, &["new-group"])?;
    run.assert("partial", &["skipped: unread-records", "verified", "skipped: unread-records"]);

    let line = format!("delete-records --topic {topic} --all --yes");
    assert_exit(&scene.cli(&line)?, 1, &["--accept-risk unread-records", &group]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0, 10, 0]);
    assert_exit(&scene.cli(&format!("{line} --accept-risk unread-records"))?, 0, &[]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [10, 10, 10]);
    Ok(())
}

#[test]
fn the_review_tells_of_an_open_transaction_that_would_be_cut() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[2])?;
    let transaction = scene.kafka.begin_transaction(&topic, 0, 10)?;

    assert_eq!(scene.plan(delete_before(&topic, 2))?.notes(), [""]);
    assert_eq!(scene.plan(delete_all(&[&topic]))?.each("/after/log-start"), json!([12]));
    let plan = scene.plan(delete_before(&topic, 7))?;
    assert_eq!(plan.notes(), ["open-transaction"]);
    assert_eq!(plan.each("/notes/0/records"), json!([5]));

    scene.apply(&plan)?.assert("succeeded", &["verified"]);
    transaction.commit()?;
    assert_eq!(scene.kafka.start_offsets(&topic)?, [7]);
    assert_eq!(scene.plan(delete_all(&[&topic]))?.notes(), [""]);
    Ok(())
}

#[test]
fn records_written_after_the_review_survive() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let plan = scene.plan(delete_all(&[&topic]))?;
    scene.fill(&topic, &[3])?;
    let run = scene.proxy.hold(Api::DeleteRecords, Leg::Request, || scene.begin(&plan))?;
    scene.fill(&topic, &[2])?;
    scene.proxy.release();

    scene.finished(&run)?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [10]);
    assert_eq!(scene.kafka.read(&topic, 0)?.len(), 5);
    Ok(())
}

#[test]
fn a_deletion_that_kafka_times_out_yet_did_is_verified() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic_on(&[&[1]])?;
    scene.kafka.stall_log_dir_move(&topic, 0, 1)?;

    let run = scene.change(delete_before(&topic, 2_900))?;
    run.assert("succeeded", &["verified: although"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [2_900]);
    scene.kafka.delete_topic(&topic)
}

#[test]
fn a_deletion_that_kafka_refuses_fails_alone() -> Result<()> {
    let scene = Scene::shared()?;
    let (refused, fine) = (scene.topic(&[5])?, scene.topic(&[5])?);
    let plan = scene.plan(delete_all(&[&refused, &fine]))?;
    let run = scene.proxy.hold(Api::DeleteRecords, Leg::Request, || scene.begin(&plan))?;
    scene.kafka.set_config(Resource::Topic(&refused), "cleanup.policy", "compact")?;
    scene.proxy.release();

    scene.finished(&run)?.assert("partial", &["failed", "verified"]);
    assert_eq!(scene.kafka.start_offsets(&refused)?, [0]);
    assert_eq!(scene.kafka.start_offsets(&fine)?, [5]);
    assert_eq!(scene.audit(&plan)?, ["started", "finished"]);
    Ok(())
}
