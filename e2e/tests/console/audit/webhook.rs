//! Posting to a webhook of the test's own.

use std::time::Duration;

use weir_e2e::Postgres;

use super::{TEAM, config, configured, get_as, post_as, refuse};
use crate::support::*;

fn section(hook: &Hook) -> String {
    format!("\n[audit]\nwebhook = \"{}\"\n", hook.url)
}

/// The last word of each title, which for [`refuse`] is the group.
fn groups(posts: &Value) -> Vec<&str> {
    elements(posts).iter().filter_map(|post| text(&post["title"]).rsplit(' ').next()).collect()
}

#[test]
fn a_post_has_text_for_slack_and_the_entrys_fields() -> Result<()> {
    let hook = Hook::start()?;
    let server = "[server]\npublic_url = \"{url}/kafka\"";
    let scene = configured(&format!("{server}{}", section(&hook)))?;
    let topic = scene.topic(&[5])?;
    let group = unique("<!channel> &\n<https://example.com|here>");
    scene.kafka.commit(&group, &topic, &[1])?;
    let run = scene.change(reset(&group, &[&topic], "latest"))?;

    let posts = hook.posts(2)?;
    assert_eq!(column(&posts, "/event"), json!(["started", "finished"]));
    let entry = scene.console.get("/api/v1/audit")?.success()?["items"][0].take();
    for (field, value) in entry.as_object().expect("an entry is an object") {
        assert_eq!(&posts[1][field], value, "{field}");
    }
    let link = format!("{}/kafka/runs/{}", scene.console.url(), run.id());
    let said = text(&posts[1]["text"]);
    let [headline, rest @ ..] = &said.lines().collect::<Vec<_>>()[..] else { panic!("no text") };
    assert_eq!(rest, ["succeeded: 1 verified", &link]);
    assert_mentions(headline, &["finished a run on default", "&lt;!channel&gt; &amp; &lt;https"]);
    assert!(!said.contains(['<', '>']) && !text(&posts[0]["text"]).contains(['<', '>']));
    Ok(())
}

#[test]
fn entries_arrive_in_order_through_failures_and_a_restart() -> Result<()> {
    let (hook, mut scene) = (Hook::start()?, configured("")?);
    refuse(&scene.console, "before")?;
    scene.console.reconfigure(&config(&scene, &section(&hook)))?;
    scene.console.restart()?;

    let later = "429 Too Many Requests\r\nRetry-After: 3";
    let moved = "302 Found\r\nLocation: /elsewhere";
    hook.answer(&[Hook::SILENCE, later, moved, "200 OK", "400 Bad Request"]);
    refuse(&scene.console, "first")?;
    hook.posts(1)?;
    // Neither waits for the post that hangs.
    refuse(&scene.console, "second")?;
    refuse(&scene.console, "third")?;
    assert_eq!(hook.times().len(), 1);
    assert_mentions(&scene.console.get("/metrics")?.text, &["\nweir_webhook_queued 3"]);
    hook.hang_up();
    hook.posts(2)?;
    scene.console.stop()?;
    scene.console.restart()?;

    let posts = hook.posts(6)?;
    assert_eq!(groups(&posts), ["first", "first", "first", "first", "second", "third"]);
    let times = hook.times();
    assert!(times[2] - times[1] >= Duration::from_secs(3));
    scene.console.stop()?;
    let log = scene.console.log();
    assert_mentions(&log, &["the webhook failed", "429", "302", "refuses an audit entry: 400"]);
    assert!(!log.contains(Hook::SECRET), "{log}");
    assert_eq!(hook.times().len(), 6);
    Ok(())
}

#[test]
fn break_glass_overtakes_a_backlog_and_a_webhook_that_is_gone_gathers_none() -> Result<()> {
    let hook = Hook::start()?;
    let mut scene = configured(&section(&hook))?;
    hook.answer(&["200 OK", "200 OK", "503 Unavailable\r\nRetry-After: 600"]);
    // A backlog of 300, and behind it a broken glass from long ago.
    scene.sql(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 301)
         INSERT INTO audit (id, happened_at, actor, event, title, detail, words)
         SELECT format('%04d', n), iif(n > 300, 1, unixepoch() * 1000), 'operator',
                iif(n > 300, 'broke-glass', 'refused'), n, '', '' FROM numbers",
        &[],
    )?;
    scene.sql("INSERT INTO audit_queue SELECT 'webhook', id FROM audit", &[])?;
    assert_eq!(groups(&hook.posts(3)?), ["301", "1", "2"]);

    scene.console.reconfigure(&config(&scene, ""))?;
    scene.console.restart()?;
    refuse(&scene.console, "unheard")?;
    assert_mentions(&scene.console.get("/metrics")?.text, &["\nweir_webhook_queued 299"]);
    Ok(())
}

#[test]
fn events_choose_what_is_posted_but_never_hide_break_glass() -> Result<()> {
    let usual = ["approval-requested", "refused", "broke-glass", "started", "finished"];
    for (events, expected) in [
        ("", &usual[..]),
        ("events = []", &["broke-glass"]),
        ("events = [\"access\", \"approvals\"]", &["token-created", usual[0], usual[2]]),
    ] {
        let hook = Hook::start()?;
        let mut scene = configured(&format!("{TEAM}{}{events}", section(&hook)))?;
        let admin = |route: &str, body| post_as(&scene, "admin", route, body);
        admin("/tokens", json!({ "name": "script", "days": 1 }))?.success()?;
        let plan =
            admin("/clusters/default/plans", delete_all(&[&scene.topic(&[3])?]))?.success()?;
        let on_plan = |act, body| admin(&format!("/plans/{}/{act}", text(&plan["id"])), body);
        on_plan("request-approval", json!({ "reason": "old data" }))?.success()?;
        assert_eq!(on_plan("apply", json!({}))?.status, 403);
        let run = on_plan("apply", json!({ "break_glass": "the disk is full" }))?.success()?;
        get_as(&scene, "admin", &format!("/api/v1/runs/{}?wait=60", text(&run["id"])))?
            .success()?;
        scene.console.stop()?;

        let posts = hook.posts(expected.len())?;
        // Break-glass may overtake the others, so they are put back in the order of their ids.
        let mut posts = elements(&posts).to_vec();
        posts.sort_by_key(|post| post["id"].to_string());
        let posts = Value::from(posts);
        assert_eq!(column(&posts, "/event"), json!(expected), "{events}");
        assert_mentions(&posts.to_string(), &["admin BROKE GLASS", "the disk is full"]);
    }
    Ok(())
}

#[test]
fn replicas_post_and_log_each_entry_once() -> Result<()> {
    let (hook, database) = (Hook::start()?, Postgres::start()?);
    let rest = format!("[store]\nurl = \"{}\"{}", database.url(), section(&hook));
    let mut replicas = [configured(&rest)?, configured(&rest)?];
    let mut names: Vec<_> = (0..20).map(|n| format!("Über-{n}")).collect();
    for (name, replica) in names.iter().zip(replicas.iter().cycle()) {
        refuse(&replica.console, name)?;
    }
    assert_eq!(groups(&hook.posts(20)?), names);

    // A transaction that began before all of those, and commits only now.
    database.sql(&format!(
        "INSERT INTO audit (id, happened_at, actor, event, title, detail, words)
         VALUES ('0', {}, 'operator', 'refused', 'late', '', '');
         INSERT INTO audit_queue SELECT name, '0' FROM audit_outlets",
        now()
    ))?;
    hook.posts(21)?;
    let console = &replicas[0].console;
    let found = console.get("/api/v1/audit?search=%C3%BCBER-1&event=refused&limit=2")?.success()?;
    assert_eq!(
        (&found["total"], groups(&found["items"])),
        (&json!(11), vec!["Über-19", "Über-18"])
    );
    assert_eq!(console.get("/api/v1/audit/export?format=jsonl")?.text.lines().count(), 21);
    assert_mentions(&console.get("/metrics")?.text, &["\nweir_store_up 1"]);

    replicas.iter_mut().try_for_each(|replica| replica.console.stop())?;
    names.push("late".into());
    assert_eq!(groups(&hook.posts(21)?), names);
    let logs = replicas[0].console.log() + &replicas[1].console.log();
    assert_eq!(logs.matches(" audit: ").count(), 21, "{logs}");
    Ok(())
}
