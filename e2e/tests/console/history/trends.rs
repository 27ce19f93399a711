//! Statuses, rates and warnings.

use super::*;

#[test]
fn stuck_and_stopped_groups_are_told_from_one_that_only_has_a_marker_left() -> Result<()> {
    let scene = recording()?;
    let (topic, unread) = (scene.topic(&[0, 0])?, scene.topic(&[0])?);
    let (stuck, stopped) = (scene.group(&topic, &[0, 0])?, scene.group(&topic, &[0, 0])?);
    let _member = scene.kafka.start_consumer(Consumer::classic(&stuck, &[&topic]).paused())?;
    scene.observed(&stuck, 0)?;
    // The first rate covers only the time since the topic was first seen.
    eventually("a first rate", || {
        std::thread::sleep(std::time::Duration::from_millis(200));
        let points = scene.trend(&format!("topics/{unread}"))?["points"].take();
        Ok(elements(&points).iter().rev().skip(1).any(|point| point["produced"].is_number()))
    })?;
    scene.fill(&unread, &[500])?;
    scene.kafka.begin(&topic, &[weir_e2e::Exact::new("key", "value").partition(1)])?.commit()?;
    scene.kafka.commit(&stopped, &topic, &[0, 1])?;
    let written = now();
    scene.fill(&topic, &[30])?;

    let trend = scene.trend_when(&stuck, |trend| {
        column(&trend["parts"], "/status") == json!(["stuck", "stuck"])
    })?;
    assert_eq!(column(&trend["parts"], "/lag"), json!([30, 2]));
    let (health, waited) = (&trend["parts"][0], (now() - written) / 1000);
    assert!((9..=waited + 3).contains(&health["lag_seconds"].as_i64().unwrap()), "{health}");
    assert_eq!((&health["at_least"], &trend["health"]["status"]), (&json!(false), &json!("stuck")));
    let expected = json!(["stopped", "caught-up"]);
    scene.trend_when(&stopped, |trend| column(&trend["parts"], "/status") == expected)?;

    let of_topic = scene.trend(&format!("topics/{topic}"))?;
    assert_eq!(column(&of_topic["parts"], "/group"), json!([stuck, stopped]));
    assert_eq!(of_topic["health"]["group"], stuck);
    assert_eq!(elements(&of_topic["points"]).last().unwrap()["lag"], 32);
    let points = scene.trend(&format!("topics/{unread}"))?["points"].take();
    let records = |pair: &[Value]| {
        let seconds = (pair[1]["at"].as_f64()? - pair[0]["at"].as_f64()?) / 1000.0;
        Some(pair[1]["produced"].as_f64()? * seconds)
    };
    assert_eq!(elements(&points).windows(2).filter_map(records).sum::<f64>().round(), 500.0);

    assert_eq!(scene.read(&format!("/groups?search={stuck}"))?["items"][0]["status"], "stuck");
    let worst = scene.read("/groups?sort=-status&limit=1")?;
    assert_eq!(worst["items"][0]["status"], "stuck");
    let output = scene.cli(&format!("consumer-groups --describe --status --group {stuck}"))?;
    assert_eq!(printed_row(&output, &[&stuck, &topic, "0"])[3..5], ["stuck", "30"]);
    assert_eq!(scene.trend("groups/unknown")?["points"], json!([]));
    assert_problem(&scene.get("/groups/unknown/trend?seconds=0")?, 400, "invalid", &["seconds"]);
    Ok(())
}

#[test]
fn a_warning_comes_before_retention_removes_unread_records() -> Result<()> {
    let mut scene = recording()?;
    let by_time = scene.topic_with(&[("retention.ms", &(4 * HOUR).to_string())], &[0])?;
    let (old, recent) = (now() - 3 * HOUR - 30 * MINUTE, now() - 2 * HOUR);
    scene.stamp(&by_time, 0, &[old, old, old, old, recent, recent, recent])?;
    let by_size = scene.topic_with(&[("retention.bytes", "100000")], &[0])?;
    scene.kafka.produce_sized(&by_size, 0, 90, 1000)?;
    let (late, safe) = (scene.group(&by_time, &[1])?, scene.group(&by_time, &[4])?);
    scene.kafka.commit(&late, &by_size, &[0])?;
    scene.kafka.commit(&safe, &by_size, &[60])?;
    // Sizes are read seldom.
    scene.refresh()?;
    scene.observed(&safe, 33)?;

    let warnings =
        |group: &str| anyhow::Ok(scene.trend(&format!("groups/{group}"))?["warnings"].take());
    assert_eq!(warnings(&safe)?, json!([]));
    let said = warnings(&late)?;
    assert_mentions(text(&said[0]), &["Within 60 min", "3 records", &by_time]);
    assert_mentions(text(&said[1]), &["retention.bytes", &by_size]);
    scene.kafka.delete_records(&by_time, 0, 3)?;
    assert_mentions(text(&warnings(&late)?[0]), &["no longer has 2 records"]);
    Ok(())
}
