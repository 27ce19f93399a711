//! Finding entries, in the API, on the command line and in the log.

use super::{TEAM, configured, get_as, post_as, refuse};
use crate::support::*;

fn events(scene: &Scene, query: &str) -> Result<Value> {
    let page = scene.console.get(&format!("/api/v1/audit?{query}"))?.success()?;
    Ok(column(&page["items"], "/event"))
}

#[test]
fn an_entry_is_found_by_anything_that_it_touched() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, other) = (scene.topic(&[9])?, scene.topic(&[9])?);
    let group = unique("Éclair_50%");
    scene.kafka.commit(&group, &topic, &[4])?;
    // Its title names no topic.
    let plan = scene.plan(reset_in(&[&group], json!("all-topics"), "latest"))?;
    let run = scene.apply(&plan)?;
    scene.plan(delete_before(&other, 10))?;

    let page = scene.console.get("/api/v1/audit")?.success()?;
    assert_eq!(column(&page["items"], "/event"), json!(["refused", "finished", "started"]));
    let (refused, finished) = (&page["items"][0], &page["items"][1]);
    assert!(!text(&finished["title"]).contains(&topic));
    let expected = json!({
        "id": finished["id"], "at": finished["at"], "actor": run["actor"], "event": "finished",
        "cluster": "default", "title": plan["title"], "detail": "succeeded: 1 verified",
        "plan_id": plan.id(), "run_id": run.id(),
    });
    assert_eq!(finished, &expected);

    let of_run = json!(["finished", "started"]);
    for search in [&topic, "%C3%A9CLAIR_50%25", "clair*50", plan.id(), run.id()] {
        assert_eq!(events(&scene, &format!("search={search}"))?, of_run, "{search}");
    }
    let (id, at) = (text(&refused["id"]), &refused["at"]);
    for (query, found) in [
        ("search=(console)".into(), json!(["refused", "finished", "started"])),
        ("search=1+verified".into(), json!(["finished"])),
        (format!("search={id}"), json!(["refused"])),
        ("search=cl_ir".into(), json!([])),
        ("search=cl%25ir".into(), json!([])),
        ("search='+OR+1=1--%00%5C".into(), json!([])),
        ("event=started&cluster=default".into(), json!(["started"])),
        ("cluster=other".into(), json!([])),
        (format!("since={at}"), json!(["refused"])),
        (format!("until={at}"), of_run),
        ("limit=1&offset=1".into(), json!(["finished"])),
        (format!("offset={}", u64::MAX), json!([])),
    ] {
        assert_eq!(events(&scene, &query)?, found, "{query}");
    }
    assert_eq!(scene.console.get("/api/v1/audit?limit=1")?.success()?["total"], 3);
    for (query, named) in [
        ("?serch=a", "serch"),
        ("?event=begun", "begun"),
        ("?since=2&until=1", "since"),
        ("?limit=10001", "limit"),
        ("/export", "format"),
        ("/export?format=xls", "xls"),
        ("/export?format=csv&serch=a", "serch"),
    ] {
        let reply = scene.console.get(&format!("/api/v1/audit{query}"))?;
        assert_problem(&reply, 400, "invalid", &[named]);
    }

    let listed = scene.console.cli(["audit", "list", "--search", &topic, "--event", "finished"])?;
    assert_exit(&listed, 0, &["1 of 1 entry.", run.id(), "succeeded: 1 verified"]);
    let local = scene.console.weir().run(["audit", "list", "--output", "json"])?.json()?;
    assert_eq!(local["items"], page["items"]);
    Ok(())
}

#[test]
fn only_the_right_to_read_the_trail_opens_it() -> Result<()> {
    let scene = configured(TEAM)?;
    let topic = scene.topic(&[5])?;
    let refused = post_as(&scene, "scoped", "/clusters/default/plans", delete_before(&topic, 3))?;
    assert_eq!(refused.status, 403);
    for path in ["/api/v1/audit", "/api/v1/audit/export?format=csv"] {
        assert_eq!(scene.console.request("GET", path, &[], "")?.status, 401);
        for user in ["operator", "scoped", "stranger"] {
            assert_problem(&get_as(&scene, user, path)?, 403, "forbidden", &["read-audit"]);
        }
        assert_mentions(&get_as(&scene, "admin", path)?.text, &["scoped", "refused", &topic]);
    }
    let tried =
        get_as(&scene, "admin", "/api/v1/audit?search=stranger&event=refused")?.success()?;
    assert_eq!(tried["total"], 2);
    assert_mentions(&tried.to_string(), &["Reading the audit trail", "Exporting the audit trail"]);
    Ok(())
}

#[test]
fn each_entry_is_one_line_of_the_log_whatever_its_text() -> Result<()> {
    let group = "a\n2030-01-01T00:00:00Z  INFO audit: forged\r\u{1b}[2J\" event=approved";
    let is_entry = |line: &&str| line.contains("audit");
    for format in ["text", "json"] {
        let mut scene = configured(&format!("[server]\nlog_format = \"{format}\""))?;
        refuse(&scene.console, group)?;
        let entry = scene.console.get("/api/v1/audit")?.success()?["items"][0].take();
        scene.console.stop()?;
        scene.console.restart()?;
        scene.console.stop()?;

        let log = scene.console.log();
        let [line] = log.lines().filter(is_entry).collect::<Vec<_>>()[..] else { panic!("{log}") };
        assert!(!log.contains(['\r', '\u{1b}']), "{log}");
        assert_mentions(line, &[text(&entry["id"]), "refused", "forged"]);
        if format == "json" {
            let line: Value = serde_json::from_str(line)?;
            assert_eq!(line["target"], "audit");
            for field in ["id", "actor", "event", "cluster", "title", "detail", "plan_id"] {
                assert_eq!(line[field], entry[field], "{field}");
            }
        }
    }
    Ok(())
}

#[test]
fn an_entry_whose_transaction_fails_is_not_logged() -> Result<()> {
    let mut scene = Scene::shared()?;
    // This table is written after the entry, in the same transaction.
    let fail = "CREATE TRIGGER full BEFORE INSERT ON audit_names
                BEGIN SELECT RAISE(ABORT, 'the disk is full'); END";
    scene.sql(fail, &[])?;
    assert!(refuse(&scene.console, "rolled-back").is_err());
    scene.sql("DROP TRIGGER full", &[])?;
    refuse(&scene.console, "committed")?;
    scene.console.stop()?;
    assert_mentions(&scene.console.log(), &["committed"]);
    assert!(!scene.console.log().contains("rolled-back"));
    Ok(())
}
