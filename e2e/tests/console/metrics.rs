//! `GET /metrics`.

use weir_e2e::Port;

use crate::audit::{TEAM, configured, get_as, post_as};
use crate::support::*;

/// The value of the one series that is written exactly so.
fn value(scrape: &str, series: &str) -> Option<f64> {
    scrape.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}

fn of_default(scrape: &str, name: &str, labels: &str) -> Option<f64> {
    value(scrape, &format!("weir_{name}{{cluster=\"default\"{labels}}}"))
}

fn lag(scrape: &str, group: &str, topic: &str) -> Option<f64> {
    of_default(scrape, "group_lag", &format!(",group=\"{group}\",topic=\"{topic}\""))
}

#[test]
fn a_scrape_has_lag_and_runs_and_needs_a_token() -> Result<()> {
    let mut scene = Scene::shared_with(|console| console.arg("--base-path").arg("/tools/kafka"))?;
    let (topic, other) = (scene.topic(&[10, 10])?, scene.topic(&[7])?);
    let group = scene.group(&topic, &[4, 9])?;
    scene.kafka.commit(&group, &other, &[7])?;
    let odd = unique("odd");
    scene.kafka.commit(&format!("{odd}\"}} 1\nforged{{a=\"\\"), &topic, &[0, 10])?;
    scene.change(delete_before(&topic, 1))?.assert("succeeded", &["verified", "verified"]);
    scene.refresh()?;

    for path in ["/metrics", "/tools/kafka/metrics"] {
        for headers in [&[][..], &[("Authorization", "Bearer guess")]] {
            let refused = scene.console.request("GET", path, headers, "")?;
            assert_problem(&refused, 401, "unauthenticated", &[]);
            assert!(!refused.text.contains(&topic) && !refused.text.contains("weir_"));
        }
        let reply = scene.console.get(path)?;
        assert_eq!(reply.header("content-type"), Some("text/plain; version=0.0.4; charset=utf-8"));
        let scrape = &reply.text;
        assert_eq!(
            [lag(scrape, &group, &topic), lag(scrape, &group, &other)],
            [Some(7.), Some(0.)]
        );
        assert!(lag(scrape, &format!(r#"{odd}\"}} 1\nforged{{a=\"\\"#), &topic).is_some());
        assert!(scrape.lines().all(|line| line.starts_with("weir_") || line.starts_with("# ")));
        for (name, labels, expected) in [
            ("snapshot_failed", "", 0.),
            ("runs", ",state=\"running\"", 0.),
            ("runs_finished_recently", ",verdict=\"succeeded\"", 1.),
            ("runs_finished_recently", ",verdict=\"failed\"", 0.),
        ] {
            assert_eq!(of_default(scrape, name, labels), Some(expected), "{name}");
        }
        assert!(of_default(scrape, "snapshot_age_seconds", "").is_some_and(|age| age < 60.));
    }

    // A refresh in the background may fall among them, but not one for each.
    let before = scene.proxy.requests().len();
    (0..200).try_for_each(|_| scene.console.get("/metrics").map(drop))?;
    assert!(scene.proxy.requests().len() - before < 100);
    Ok(())
}

#[test]
fn moves_are_counted_and_what_is_unknown_is_absent() -> Result<()> {
    let mut scene = Scene::exclusive()?;
    let (moving, offline) = (scene.topic_on(&[&[1]])?, scene.topic_on(&[&[1]])?);
    scene.fill(&moving, &[5])?;
    let group = scene.group(&moving, &[2])?;
    scene.kafka.commit(&group, &offline, &[0])?;
    scene.kafka.start_moves(&[Move::new(&moving, 0, &[4])])?;
    // Commits then name a topic that has no log to compare them with.
    let unknown = offline.replace("topic", "other");
    scene.proxy.rewrite(offline.as_bytes(), unknown.as_bytes());
    scene.refresh()?;

    let scrape = scene.console.get("/metrics")?.text;
    assert_eq!(lag(&scrape, &group, &moving), Some(3.));
    assert!(!scrape.contains(&offline) && !scrape.contains(&unknown), "{scrape}");
    let partial = format!(",group=\"{group}\",reason=\"unknown\"");
    assert_eq!(of_default(&scrape, "group_lag_partial", &partial), Some(1.));
    for (name, between, count) in [("moves", "brokers", 1.), ("moves_stalled", "brokers", 1.)] {
        assert_eq!(of_default(&scrape, name, &format!(",between=\"{between}\"")), Some(count));
    }
    assert_eq!(of_default(&scrape, "moves_remaining_bytes", ",between=\"brokers\""), None);

    scene.proxy.cut(true);
    let mut scrape = String::new();
    eventually("the refresh to fail", || {
        // A viewer ends the slow pace of refreshes.
        scene.get("/topics")?;
        scrape = scene.console.get("/metrics")?.text;
        Ok(of_default(&scrape, "snapshot_failed", "") == Some(1.))
    })?;
    assert!(of_default(&scrape, "snapshot_age_seconds", "").is_some());
    assert!(!scrape.contains("\nweir_group_lag") && !scrape.contains("\nweir_moves"), "{scrape}");
    Ok(())
}

#[test]
fn a_scrape_holds_only_what_the_callers_roles_cover() -> Result<()> {
    let closed = Port::free()?;
    let second = format!("[[cluster]]\nname = \"elsewhere\"\nbootstrap_server = \"{closed}\"");
    let mut scene = configured(&format!("{TEAM}{second}"))?;
    let (mine, hidden, reader) = (unique("mine"), scene.topic(&[8])?, unique("mine-reader"));
    scene.kafka.create_topic(NewTopic::new(&mine, 1))?;
    scene.fill(&mine, &[5])?;
    let stranger = scene.group(&mine, &[1])?;
    scene.kafka.commit(&reader, &mine, &[3])?;
    scene.kafka.commit(&reader, &hidden, &[3])?;
    let post = |route: &str, body| post_as(&scene, "operator", route, body)?.success();
    for topic in [&mine, &hidden] {
        let plan = post("/clusters/default/plans", delete_all(&[topic]))?;
        let route = format!("/plans/{}/request-approval", text(&plan["id"]));
        post(&route, json!({ "reason": "old data" }))?;
    }
    let plan = post("/clusters/default/plans", reset(&stranger, &[&mine], shift(1)))?;
    let run = post(&format!("/plans/{}/apply", text(&plan["id"])), json!({}))?;
    get_as(&scene, "operator", &format!("/api/v1/runs/{}?wait=60", text(&run["id"])))?;
    scene.refresh()?;

    let issued = post_as(&scene, "scoped", "/tokens", json!({ "name": "scrape", "days": 1 }))?;
    let bearer = format!("Bearer {}", text(&issued.success()?["secret"]));
    let scoped = scene.console.request("GET", "/metrics", &[("Authorization", &bearer)], "")?.text;
    let whole = get_as(&scene, "operator", "/metrics")?.text;
    assert_eq!(lag(&scoped, &reader, &mine), Some(2.));
    for name in [&hidden, &stranger, "elsewhere"] {
        assert!(whole.contains(name) && !scoped.contains(name), "{name} in\n{scoped}");
    }
    let partial = format!(",group=\"{reader}\",reason=\"out-of-scope\"");
    assert_eq!(of_default(&scoped, "group_lag_partial", &partial), Some(1.));
    for (scrape, waiting, runs) in [(&scoped, 1., 0.), (&whole, 2., 1.)] {
        assert_eq!(of_default(scrape, "approvals_waiting", ""), Some(waiting));
        let succeeded = of_default(scrape, "runs_finished_recently", ",verdict=\"succeeded\"");
        assert_eq!(succeeded, Some(runs));
    }
    assert_eq!(value(&whole, "weir_snapshot_failed{cluster=\"elsewhere\"}"), Some(1.));
    assert!(!get_as(&scene, "nobody", "/metrics")?.text.contains("cluster=\""));
    assert_eq!(scene.console.request("GET", "/metrics", &[], "")?.status, 401);
    Ok(())
}
