use super::*;

#[test]
fn paging_either_way_misses_and_repeats_nothing_over_gaps_and_disordered_times() -> Result<()> {
    let scene = Scene::shared()?;
    let overrides = [
        ("cleanup.policy", "compact"),
        ("segment.ms", "100"),
        ("min.cleanable.dirty.ratio", "0.01"),
    ];
    let topic = scene.topic_with(&overrides, &[0, 0, 0, 0])?;
    let (kafka, start, mut random) = (scene.kafka, now() - HOUR, fastrand::Rng::with_seed(7));
    let mut record = |partition, n: i32| {
        let key = if partition == 0 && (10..300).contains(&n) { 10 } else { n };
        Exact::new(key.to_string(), "v").partition(partition).at(start + random.i64(0..20))
    };
    let records =
        [(0, 310), (1, 25), (2, 1)].into_iter().flat_map(|(p, all)| (0..all).map(move |n| (p, n)));
    kafka.write(&topic, &records.map(|(p, n)| record(p, n)).collect::<Vec<_>>())?;
    kafka.write(&topic, &[Exact::new("in a new segment", "v")])?;
    kafka.begin(&topic, &[record(1, 100)])?.commit()?;
    let held = |partition| kafka.read_exact(&topic, partition, Isolation::Uncommitted);
    eventually("compaction", || Ok(held(0)?.len() == 22))?;
    let all = (0..4).map(held).collect::<Result<Vec<_>>>()?.concat();
    let all: Vec<_> = all.iter().map(|one| (one.partition.into(), one.offset.unwrap())).collect();

    for limit in [1, 7, 50] {
        for (start, way) in [("oldest", "newer"), ("newest", "older")] {
            let (mut pages, mut start) = (Vec::new(), json!(start));
            loop {
                let page = page(&scene, &topic, json!({ "start": start, "limit": limit }))?;
                pages.push(places(&page["records"]));
                if page[way].is_null() || (way == "newer" && page["remaining"] == 0) {
                    break;
                }
                assert_eq!(elements(&page["records"]).len(), limit, "{page}");
                start = json!({ "cursor": page[way] });
            }
            if way == "older" {
                pages.reverse();
            }
            let mut seen = pages.concat();
            seen.sort_by_key(|(partition, _)| *partition);
            assert_eq!(seen, all, "{way} by {limit}");
        }
    }
    Ok(())
}

#[test]
fn a_page_starts_at_the_newest_an_offset_a_time_or_a_group_and_changes_nothing() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, t) = (scene.topic(&[0, 0])?, now() - HOUR);
    scene.stamp(&topic, 0, &[t, t + 2, t + 4, t + 6])?;
    scene.stamp(&topic, 1, &[t + 1, t + 3, t + 5])?;
    let group = scene.group(&topic, &[3])?;
    let read = |query| anyhow::Ok(places(&page(&scene, &topic, query)?["records"]));

    assert_eq!(read(json!({ "limit": 3 }))?, [(0, 2), (1, 2), (0, 3)]);
    assert_eq!(read(json!({ "start": "oldest", "limit": 3 }))?, [(0, 0), (1, 0), (0, 1)]);
    assert_eq!(read(json!({ "start": { "time": t + 5 } }))?, [(1, 2), (0, 3)]);
    assert_eq!(read(json!({ "start": { "time": t + 7 } }))?, []);
    assert_eq!(
        read(json!({ "partitions": [0], "start": { "offset": 1 }, "end": 3 }))?,
        [(0, 1), (0, 2)]
    );
    assert_eq!(read(json!({ "partitions": [0], "end": 3, "limit": 1 }))?, [(0, 2)]);
    let of_group = page(&scene, &topic, json!({ "start": { "group": group } }))?;
    assert_eq!(places(&of_group["records"]), [(0, 3)]);
    assert_eq!(of_group["notes"], json!(["Partition 1: the group has no commit here."]));
    assert_eq!(read(json!({ "start": { "cursor": of_group["older"] }, "limit": 1 }))?, [(0, 2)]);

    let first = page(&scene, &topic, json!({ "partitions": [0], "start": "oldest", "limit": 1 }))?;
    let onwards = json!({ "start": { "cursor": first["newer"] } });
    scene.kafka.delete_records(&topic, 0, 3)?;
    let second = page(&scene, &topic, onwards.clone())?;
    assert_eq!(second["notes"], json!(["Partition 0: the log now starts 2 offsets further on."]));

    for (query, field) in [
        (json!({ "limit": 501 }), "limit"),
        (json!({ "partitions": [2] }), "no partition 2"),
        (json!({ "start": { "offset": -1 } }), "negative"),
        (json!({ "start": { "cursor": "a..0--1" } }), "cursor"),
        (json!({ "search": "x" }), "stream"),
    ] {
        assert_problem(&try_page(&scene.console, &topic, query)?, 400, "invalid", &[field]);
    }
    let missing = unique("missing");
    assert_problem(&try_page(&scene.console, &missing, json!({}))?, 404, "not-found", &[&missing]);
    assert!(!scene.kafka.topics()?.contains(&missing));
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(3), None]);
    assert!(!format!("{:?}", scene.kafka.groups()?).contains("weir"));
    // Produce, OffsetCommit, JoinGroup and ConsumerGroupHeartbeat.
    assert!(!scene.proxy.requests().iter().any(|api| [0, 8, 11, 68].contains(api)));

    scene.kafka.delete_topic(&topic)?;
    scene.kafka.create_topic(NewTopic::new(&topic, 1))?;
    scene.fill(&topic, &[2])?;
    assert_problem(&try_page(&scene.console, &topic, onwards)?, 400, "invalid", &["recreated"]);
    assert_eq!(read(json!({}))?, [(0, 0), (0, 1)]);

    let widen = ["--alter", "--topic", &topic, "--partitions", "2"];
    weir_e2e::run(&mut scene.cluster.tool("kafka-topics", widen)?)?.success()?;
    scene.cluster.settle()?;
    scene.fill(&topic, &[0, 1])?;
    assert_eq!(read(json!({}))?, [(0, 0), (0, 1), (1, 0)]);
    Ok(())
}

#[test]
fn aborted_and_open_transactions_are_shown_as_such_or_left_out_on_request() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, kafka, record) = (scene.topic(&[1])?, scene.kafka, [Exact::new("k", "v")]);
    kafka.begin(&topic, &record)?.commit()?;
    kafka.begin(&topic, &record)?.abort()?;
    let (records, last) = drain(open(&scene.console, &topic, json!({ "committed": true }))?);
    assert_eq!((column(&records, "/offset"), &last["remaining"]), (json!([0, 1]), &json!(0)));

    let _open = kafka.begin(&topic, &record)?;
    let all = page(&scene, &topic, json!({}))?;
    assert_eq!(offsets(&all), json!([0, 1, 3, 5]));
    let remarks = column(&all["records"], "/remark");
    assert!(remarks[0].is_null() && remarks[1].is_null(), "{remarks}");
    assert_mentions(text(&remarks[2]), &["Its transaction was aborted"]);
    assert_mentions(text(&remarks[3]), &["open transaction"]);

    let committed = page(&scene, &topic, json!({ "committed": true }))?;
    assert_eq!(offsets(&committed), json!([0, 1]));
    assert_mentions(text(&committed["notes"][0]), &["open transaction"]);
    let marker = scene.get(&format!("/topics/{topic}/record?partition=0&offset=2"))?;
    assert_problem(&marker, 404, "not-found", &["marker"]);
    Ok(())
}
