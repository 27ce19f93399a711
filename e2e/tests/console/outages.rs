//! A broker, or all of Kafka, out of reach.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use weir_e2e::Port;

use crate::support::*;

#[test]
fn one_broker_down_degrades_only_its_own_partitions() -> Result<()> {
    let mut scene = Scene::exclusive()?;
    let (split, lost) = (scene.topic_on(&[&[1], &[3]])?, scene.topic_on(&[&[3]])?);
    let replicated = scene.topic_on(&[&[3, 2]])?;
    scene.fill(&split, &[10, 10])?;
    scene.fill(&replicated, &[10])?;
    let (partly, blind) = (scene.group(&split, &[4, 4])?, scene.group(&lost, &[0])?);
    let caught_up = scene.group(&replicated, &[10])?;
    let earlier = scene.plan(reset(&partly, &[&split], "earliest"))?;
    scene.cluster.stop_broker(3)?;
    scene.refresh()?;

    let overview = scene.read("")?;
    assert_eq!(overview["offline"], 2);
    let brokers = elements(&overview["brokers"]).iter();
    let up: Vec<_> =
        brokers.filter(|one| one["address"].is_string()).map(|one| &one["id"]).collect();
    assert_eq!(up, [1, 2]);
    assert_eq!(column(&overview["furthest_behind"], "/name"), json!([partly]));

    let topics = &scene.read("/topics?search=topic-")?["items"];
    assert_eq!(column(topics, "/records"), json!([10, null, 10]));
    assert_eq!(column(topics, "/offline"), json!([1, 1, 0]));
    assert_eq!(column(topics, "/under_replicated"), json!([0, 0, 1]));

    // Partial, unknown and zero are three different things.
    for (group, lag, has_gap) in
        [(&partly, json!(6), true), (&blind, Value::Null, true), (&caught_up, json!(0), false)]
    {
        let row = &scene.read(&format!("/groups?search={group}"))?["items"][0];
        assert_eq!((row.get("lag"), !row["gap"].is_null()), (Some(&lag), has_gap), "{row}");
    }
    let shown = scene.read(&format!("/groups/{partly}"))?;
    assert_eq!(column(&shown["partitions"], "/lag"), json!([6, null]));

    let records =
        |topic| scene.api_post(&format!("/clusters/default/topics/{topic}/records"), json!({}));
    let page = records(&split)?.success()?;
    assert_eq!((elements(&page["records"]).len(), &page["is_partial"]), (10, &json!(true)));
    assert_mentions(text(&page["notes"][0]), &["Partition 1: cannot be read"]);
    assert_problem(&records(&lost)?, 503, "kafka-unavailable", &["leader"]);

    // A look-up that fails never turns into a default.
    scene.apply(&earlier)?.assert("nothing-done", &["skipped"; 2]);
    let plan = scene.plan(reset(&partly, &[&split], "latest"))?;
    assert_eq!(plan.notes(), ["", "!unreadable"]);
    scene.apply(&plan)?.assert("partial", &["verified", "skipped"]);
    assert_eq!(scene.kafka.committed(&partly, &split)?, [Some(10), Some(4)]);

    let plan = scene.plan(delete_all(&[&split, &replicated]))?;
    assert_eq!(plan.notes(), ["", "!unreadable", ""]);
    scene.cluster.restart_broker(3)?;
    scene.apply(&plan)?.assert("partial", &["verified", "skipped", "verified"]);
    assert_eq!(scene.kafka.start_offsets(&split)?, [10, 0]);
    assert_eq!(scene.kafka.start_offsets(&replicated)?, [10]);
    Ok(())
}

#[test]
fn the_console_starts_without_kafka_says_so_and_recovers_by_itself() -> Result<()> {
    let mut scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    scene.proxy.cut(true);
    scene.console.restart()?;
    let status =
        || anyhow::Ok(scene.console.get("/api/v1/session")?.success()?["clusters"][0].take());
    let bootstrap = scene.proxy.bootstrap();
    let address = bootstrap.split(',').next().unwrap();

    assert_mentions(text(&status()?["error"]), &[address]);
    assert_eq!(scene.console.get("/healthz")?.status, 200);
    assert_problem(&scene.get("/topics")?, 503, "kafka-unavailable", &[address]);
    assert_problem(&scene.try_plan(delete_all(&[&topic]))?, 503, "kafka-unavailable", &[address]);

    scene.proxy.cut(false);
    eventually("the console to reach Kafka", || Ok(status()?["error"].is_null()))?;
    scene.change(delete_before(&topic, 4))?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [4]);

    // Once there is a snapshot it stays on show, with its age, but nothing is planned from it.
    scene.proxy.cut(true);
    eventually("the console to miss Kafka", || {
        scene.read("/topics")?;
        Ok(status()?["error"].is_string())
    })?;
    let page = scene.read(&format!("/topics?search={topic}"))?;
    assert_eq!((&page["total"], &page["read_at"]), (&json!(1), &status()?["read_at"]));
    assert_problem(&scene.try_plan(delete_all(&[&topic]))?, 503, "kafka-unavailable", &[]);
    assert_eq!(scene.read("/runs")?["total"], 1);
    Ok(())
}

#[test]
fn the_command_line_fails_within_ten_seconds_and_names_the_address() -> Result<()> {
    let (closed, silent) = (Port::free()?, TcpListener::bind("127.0.0.1:0")?);
    let lines = [
        "delete-records --topic orders --all --yes",
        "consumer-groups --reset-offsets --group billing --all-topics --to-latest --execute",
        "consumer-groups --list",
        "consumer-groups --describe --group billing",
        "reassign-partitions --cancel-all --yes",
        "reassign-partitions --list",
    ];
    let addresses = [closed.to_string(), silent.local_addr()?.to_string()];
    let attempt = |line: &str, address: &str| {
        let (weir, started) = (Weir::new().unwrap(), Instant::now());
        let output = weir.run(line.split(' ').chain(["--bootstrap-server", address])).unwrap();
        assert!(started.elapsed() < Duration::from_secs(10), "{line}: {:?}", started.elapsed());
        assert_exit(&output, 1, &[address]);
    };
    std::thread::scope(|threads| {
        for address in &addresses {
            for line in lines {
                threads.spawn(move || attempt(line, address));
            }
        }
    });
    Ok(())
}
