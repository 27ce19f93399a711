//! Looking at topics and groups.

use std::io::{BufRead, BufReader};

use crate::support::*;

#[test]
fn a_topic_shows_its_offsets_replicas_size_settings_and_readers() -> Result<()> {
    let mut scene = Scene::shared()?;
    let topic = scene.topic_on(&[&[1, 2], &[2, 1]])?;
    scene.kafka.set_config(Resource::Topic(&topic), "retention.bytes", "123456789")?;
    scene.fill(&topic, &[10, 20])?;
    let group = scene.group(&topic, &[4, 5])?;
    scene.refresh()?;
    // After the snapshot, since one topic is read live.
    scene.kafka.delete_records(&topic, 0, 3)?;

    let shown = scene.read(&format!("/topics/{topic}"))?;
    assert_eq!(shown["id"], scene.kafka.topic(&topic)?.id);
    let logs = json!([{ "start": 3, "end": 10 }, { "start": 0, "end": 20 }]);
    assert_eq!(column(&shown["partitions"], "/log"), logs);
    assert_eq!(column(&shown["partitions"], "/replicas"), json!([[1, 2], [2, 1]]));
    let on_disk = scene.kafka.replicas(&topic)?.into_iter().filter(|replica| replica.broker == 1);
    assert_eq!(shown["summary"]["bytes"], on_disk.map(|replica| replica.size).sum::<u64>());
    let settings = &shown["settings"];
    assert_eq!(settings["retention.bytes"], json!({ "value": "123456789", "source": "topic" }));
    assert_eq!(settings["cleanup.policy"], json!({ "value": "delete", "source": "default" }));
    assert_eq!(settings["file.delete.delay.ms"], json!({ "value": "1000", "source": "static" }));
    assert_eq!(shown["groups"], json!([{ "name": group, "live": false, "lag": 21, "gap": null }]));
    Ok(())
}

#[test]
fn a_commit_outside_the_log_is_explained_and_lowers_no_total() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[100, 100, 100])?;
    scene.kafka.delete_records(&topic, 1, 30)?;
    let group = scene.group(&topic, &[150, 10, 60])?;

    let shown = scene.read(&format!("/groups/{group}"))?;
    assert_eq!(column(&shown["partitions"], "/commit"), json!([150, 10, 60]));
    assert_eq!(column(&shown["partitions"], "/lag"), json!([0, 70, 40]));
    assert_eq!(shown["lag"], 110);

    let output = scene.cli(&format!("consumer-groups --describe --group {group}"))?;
    assert_exit(&output, 0, &["past the end", "behind the start", "20 records missed"]);
    assert_eq!(printed_row(&output, &[&group, &topic, "2"])[3..6], ["60", "100", "40"]);
    let listed = scene.cli("consumer-groups --list")?.success()?;
    assert!(listed.stdout.lines().any(|line| line == group), "{listed:?}");
    Ok(())
}

#[test]
fn lists_are_searched_sorted_and_paged() -> Result<()> {
    let mut scene = Scene::shared()?;
    let stem = unique("listed");
    for (letter, records) in [("a", 20), ("b", 100), ("c", 3)] {
        let name = format!("{stem}-{letter}");
        scene.kafka.create_topic(NewTopic::new(&name, 1))?;
        scene.fill(&name, &[records])?;
        scene.kafka.commit(&name, &name, &[0])?;
    }
    scene.refresh()?;

    for (list, size) in [("topics", "records"), ("groups", "lag")] {
        let cases: [(String, &[&str], u32); 8] = [
            (stem.clone(), &["a", "b", "c"], 3),
            (stem.to_uppercase(), &["a", "b", "c"], 3),
            (format!("{stem}*b"), &["b"], 1),
            (format!("{stem}&sort=-name"), &["c", "b", "a"], 3),
            (format!("{stem}&sort={size}"), &["c", "a", "b"], 3),
            (format!("{stem}&sort=-{size}&limit=2"), &["b", "a"], 3),
            (format!("{stem}&sort=-{size}&limit=2&offset=2"), &["c"], 3),
            (format!("{stem}&offset=9"), &[], 3),
        ];
        for (query, letters, total) in cases {
            let page = scene.read(&format!("/{list}?search={query}"))?;
            let names: Value = letters.iter().map(|letter| format!("{stem}-{letter}")).collect();
            assert_eq!(column(&page["items"], "/name"), names, "{list} {query}");
            assert_eq!(page["total"], total, "{list} {query}");
        }
        assert_problem(&scene.get(&format!("/{list}?sort=colour"))?, 400, "invalid", &["sort"]);
        assert_problem(&scene.get(&format!("/{list}?limit=-1"))?, 400, "invalid", &["limit"]);
    }
    Ok(())
}

#[test]
fn lists_follow_kafka_by_themselves() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let await_records = |records: u32| {
        eventually(&format!("the list to show {records} records"), || {
            let page = scene.read(&format!("/topics?search={topic}"))?;
            Ok(column(&page["items"], "/records") == json!([records]))
        })
    };
    await_records(10)?;
    scene.change(delete_before(&topic, 4))?.assert("succeeded", &["verified"]);
    await_records(6)
}

#[test]
fn an_open_page_is_told_of_a_run_and_of_the_refresh_after_it() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let lines = BufReader::new(scene.console.open("GET", "/api/v1/events")?).lines();
    let mut events = lines
        .take(200)
        .map(Result::unwrap)
        .filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data:")?).ok());
    assert_eq!(events.next().unwrap()["cluster"]["name"], "default");

    let run = scene.change(delete_all(&[&topic]))?;
    assert!(events.any(|event| event["run"] == run.id()));
    let finished_at = run["finished_at"].as_i64().unwrap();
    assert!(events.any(|event| event["cluster"]["read_at"].as_i64() >= Some(finished_at)));
    assert_eq!(scene.read(&format!("/topics?search={topic}"))?["items"][0]["records"], 0);
    Ok(())
}

#[test]
fn looking_and_planning_create_and_change_nothing() -> Result<()> {
    let mut scene = Scene::shared()?;
    assert_eq!(
        scene.kafka.configs(Resource::Broker(1))?["auto.create.topics.enable"].value.as_deref(),
        Some("true")
    );
    let (deleted, kept) = (scene.topic(&[1])?, scene.topic(&[5])?);
    let (group, missing) = (scene.group(&kept, &[2])?, unique("missing"));
    scene.refresh()?;
    scene.read(&format!("/topics/{deleted}"))?;
    scene.kafka.delete_topic(&deleted)?;

    for topic in [&deleted, &missing] {
        assert_problem(&scene.get(&format!("/topics/{topic}"))?, 404, "not-found", &[topic]);
        scene.plan(delete_all(&[topic, &kept]))?;
        scene.plan(reset(&missing, &[topic, &kept], "latest"))?;
    }
    assert_problem(&scene.get(&format!("/groups/{missing}"))?, 404, "not-found", &[&missing]);
    let describe = format!("consumer-groups --describe --group {missing}");
    assert_exit(&scene.cli(&describe)?, 1, &[&missing]);
    scene.read(&format!("/groups/{group}"))?;
    scene.plan(cancel_all())?;

    // The controller would have handled any creation asked for above before this one.
    scene.topic(&[0])?;
    let topics = scene.kafka.topics()?;
    assert!(!topics.contains(&deleted) && !topics.contains(&missing), "{topics:?}");
    assert_eq!(scene.kafka.group(&missing)?, None);
    // ListOffsets, Metadata, OffsetFetch, FindCoordinator, DescribeGroups, ListGroups, ApiVersions,
    // DescribeConfigs, DescribeLogDirs, ListPartitionReassignments, DescribeCluster, and the calls
    // that describe the newer kinds of group.
    let reads = [2, 3, 9, 10, 15, 16, 18, 32, 35, 46, 60, 69, 77, 89, 90];
    assert_eq!(scene.proxy.requests().into_iter().find(|key| !reads.contains(key)), None);
    Ok(())
}

#[test]
fn a_groups_name_stays_text() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, stem) = (scene.topic(&[10])?, unique("odd"));
    let group = format!("{stem} a/b?c#d%e,'ü\u{1b}[2J");
    scene.kafka.commit(&group, &topic, &[4])?;

    let shown = scene.read(&format!("/groups/{stem}%20a%2Fb%3Fc%23d%25e%2C%27%C3%BC%1B%5B2J"))?;
    assert_eq!(shown["name"], group);
    let reset = ["consumer-groups", "--reset-offsets", "--all-topics", "--to-latest", "--execute"];
    let output = scene.console.cli(reset.into_iter().chain(["--group", &group]))?.success()?;
    assert!(!output.stdout.contains('\u{1b}'), "{output:?}");
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(10)]);
    Ok(())
}
