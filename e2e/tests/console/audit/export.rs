//! The export, read back by a CSV reader and as JSON.

use std::collections::HashMap;

use crate::support::*;

fn export(scene: &Scene, query: &str) -> Result<Reply> {
    scene.console.get(&format!("/api/v1/audit/export?{query}"))
}

fn lines(reply: &Reply) -> Result<Value> {
    Ok(reply.text.lines().map(serde_json::from_str::<Value>).collect::<Result<_, _>>()?)
}

#[test]
fn changes_that_succeed_fail_or_are_refused_have_their_values() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[9, 9])?;
    let group = unique("=HYPERLINK(\"x\",\"é\")\n");
    scene.kafka.commit(&group, &topic, &[4, 6])?;
    let (first, second) =
        (reset(&group, &[&topic], shift(2)), reset(&group, &[&topic], "earliest"));
    let (first, stale) = (scene.plan(first)?, scene.plan(second)?);
    let run = scene.apply(&first)?;
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(6), Some(8)]);
    scene.apply(&stale)?.assert("nothing-done", &["skipped", "skipped"]);
    let expired = scene.plan(delete_before(&topic, 3))?;
    scene.expire(&expired)?;
    assert_eq!(scene.try_apply(&expired, &[])?.status, 410);
    scene.plan(delete_before(&topic, 10))?;

    let reply = export(&scene, "format=jsonl")?;
    let download = reply.header("content-disposition").unwrap_or_default();
    assert_mentions(download, &["attachment", ".jsonl"]);
    let entries = lines(&reply)?;
    let events = json!(["refused", "refused", "finished", "started", "finished", "started"]);
    assert_eq!(column(&entries, "/event"), events);
    assert_eq!(column(&entries, "/actor"), json!(vec![&run["actor"]; 6]));
    let outcomes = json!(["refused", null, "skipped", null, "verified", null]);
    assert_eq!(column(&entries, "/items/1/outcome"), outcomes);
    let done = &entries[4];
    assert_eq!(done["cluster_id"], scene.cluster.id());
    for (value, offsets) in [("before", [4, 6]), ("after", [6, 8]), ("found", [6, 8])] {
        assert_eq!(column(&done["items"], &format!("/{value}/commit/offset")), json!(offsets));
    }
    assert_eq!(done["items"][0]["subject"]["commit"]["group"], group);

    let csv = export(&scene, "format=csv")?.text;
    assert!(csv.starts_with("\u{feff}time,actor,event,"));
    let rows: Vec<HashMap<String, String>> =
        csv::Reader::from_reader(csv.as_bytes()).deserialize().collect::<Result<_, _>>()?;
    let figures = |row: &HashMap<String, String>| {
        ["event", "before", "after", "found", "outcome"].map(|name| &*row[name]).join(",")
    };
    let expected = [
        "refused,0,,,refused",
        "refused,0,3,,",
        "finished,4,0,6,skipped",
        "started,4,0,,",
        "finished,4,6,6,verified",
        "started,4,6,,",
    ];
    assert_eq!(rows.iter().step_by(2).map(figures).collect::<Vec<_>>(), expected);
    assert_eq!((&rows[8]["group"], &rows[8]["topic"]), (&format!("'{group}"), &topic));
    assert_eq!(rows[8]["time"], text(&done["time"]));
    assert_ne!(rows[0]["reason"], "");
    assert!(rows.iter().flat_map(HashMap::values).all(|cell| !cell.starts_with('=')));

    let narrowed = lines(&export(&scene, "event=finished&format=jsonl&offset=1")?)?;
    assert_eq!(narrowed, json!([done]));
    assert_eq!(scene.console.cli(["audit", "export", "--format", "csv"])?.success()?.stdout, csv);
    Ok(())
}

#[test]
fn a_long_export_has_every_entry_once() -> Result<()> {
    let scene = Scene::shared()?;
    scene.sql(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 600)
         INSERT INTO audit (id, happened_at, actor, event, title, detail, words)
         SELECT format('%04d', n), 1, 'viewer', 'signed-in', '', n, '' FROM numbers",
        &[],
    )?;
    for (query, expected) in [("", 1..601), ("&offset=50&limit=401", 150..551), ("&limit=0", 0..0)]
    {
        let entries = lines(&export(&scene, &format!("format=jsonl{query}"))?)?;
        let expected: Value = expected.rev().map(|n| n.to_string()).collect();
        assert_eq!(column(&entries, "/detail"), expected, "{query}");
    }
    assert_eq!(export(&scene, "format=csv")?.text.lines().count(), 601);

    // Half a file must not pass for a whole one.
    scene.sql("UPDATE audit SET event = 'unreadable' WHERE id = '0001'", &[])?;
    assert_exit(&scene.console.cli(["audit", "export", "--format", "csv"])?, 1, &["incomplete"]);
    Ok(())
}
