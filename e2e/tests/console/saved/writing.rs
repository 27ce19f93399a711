//! Writes this version's folder: `./dev save-store`.

use super::*;

#[test]
#[ignore = "it writes into the repository; ./dev save-store runs it"]
fn write_this_versions_store() -> Result<()> {
    let mut scene = scene()?;
    let records = stock(&scene)?;
    record_history(&mut scene)?;
    let (mut routes, backup) = make_changes(&scene)?;

    let (admin, until) = (Person::new(&scene.console, "admin", "admin"), now());
    routes.extend([format!("/audit?until={until}"), "/tokens".into()]);
    routes.push(format!("/clusters/default/backups/{backup}"));
    let mut replies = serde_json::Map::new();
    for route in routes {
        let mut reply = admin.read(&route)?;
        forget_the_present(&mut reply);
        replies.insert(route, reply);
    }
    let last_seen = admin.look("/groups/billing/trend")?["last_seen"].take();
    let trend = format!("/clusters/default/groups/billing/trend?seconds=200&until={last_seen}");
    let point = |it: &Value| json!({ "at": it["at"], "lag": it["lag"] });
    let points: Value = elements(&admin.read(&trend)?["points"]).iter().map(point).collect();
    assert!(elements(&points).len() > 2, "{points}");
    replies.insert(trend, json!({ "points": points }));

    let operator = Person::new(&scene.console, "operator", "operator");
    let plan = operator.plan(reset("billing", &["orders"], "latest"))?;
    let run = scene.proxy.hold(Api::OffsetCommit, Leg::Request, || operator.begin(&plan))?;
    scene.console.kill()?;
    scene.proxy.discard();

    let (cluster_id, interrupted) = (scene.cluster.id().into(), run.id().into());
    save(&scene, &Answers { cluster_id, replies, interrupted, backup, records })
}

fn stock(scene: &Scene) -> Result<Vec<Exact>> {
    let topics = [NewTopic::new("orders", 2), NewTopic::on("clicks", &[&[1]])];
    scene.kafka.create_topics(&topics)?;
    let records = [
        Exact::new("a", "größe").header("trace", "1").null_header("trace").at(NOON),
        Exact::default().key("tombstone").at(NOON + 1),
        Exact::default().value([0, 255, 10]).at(NOON - 1),
        Exact::new("", "").partition(1).at(NOON),
    ];
    scene.kafka.write("orders", &records)?;
    let commits = [Commit::new("orders", 0, 1).metadata("kept"), Commit::new("orders", 1, 0)];
    scene.kafka.commit_all("billing", &commits)?;
    scene.kafka.commit("retired", "orders", &[i64::MAX])?;
    scene.kafka.set_config(Resource::Broker(1), LEADER_RATE, RATES[0])?;
    scene.contents("orders")
}

/// A new start turns the earlier frames into tapes, so that the store has both.
fn record_history(scene: &mut Scene) -> Result<()> {
    eventually("some samples", || {
        let trend = Person::new(&scene.console, "admin", "admin")
            .look("/groups/billing/trend?seconds=200")?;
        Ok(elements(&trend["points"]).iter().filter(|it| it["lag"] == 3).count() > 1)
    })?;
    scene.console.restart()?;
    let tracks = "SELECT 'one' FROM history_tapes WHERE group_key > 0";
    eventually("tapes", || Ok(!scene.sql(tracks, &[])?.is_empty()))
}

/// Gives the routes of the runs and their plans, and the backup's id.
fn make_changes(scene: &Scene) -> Result<(Vec<String>, String)> {
    let [viewer, operator, approver] =
        [("viewer", "viewer"), ("operator", "operator"), ("approver", "operator")]
            .map(|(name, role)| Person::new(&scene.console, name, role));
    let shifted = operator.change(reset("billing", &["orders"], shift(1)))?;
    let mut runs = vec![operator.change(undo_of(&shifted))?, shifted];
    for request in [
        delete_groups(&["retired"]),
        create_topic("inventory", 1, 1),
        recreate("inventory"),
        purge("inventory"),
    ] {
        let plan = operator.plan(request)?;
        if plan["needs_approval"] == true {
            operator.ask(&plan, "It is needed", &[])?.success()?;
            approver.approve(&plan)?.success()?;
        }
        runs.push(operator.apply(&plan)?);
    }
    // Broker 4 is down, so the move stays in flight and its memos in the store.
    let (to, throttle) = (crate::moves::to("clicks", 0, &[4]), RATES[1].parse::<u64>()?);
    let plan =
        operator.plan(json!({ "start-moves": { "assignments": [to], "throttle": throttle } }))?;
    runs.push(operator.apply_accepting(&plan, &["offline-broker"])?);
    let plan = operator.propose(with(delete_all(&["orders"]), "backup", true))?;
    approver.act(&plan, "approve", json!({ "comment": "Checked" }))?.success()?;
    let deletion = operator.apply(&plan)?;
    let backup = text(&deletion["backups"][0]).to_owned();
    runs.push(deletion);
    runs.iter().for_each(|run| assert_eq!(run["verdict"], "succeeded", "{}", run.0));

    assert_eq!(viewer.change(delete_groups(&["billing"])).ok().map(|run| run.0), None);
    operator.new_token()?;
    let routes =
        |run: &Run| [format!("/runs/{}", run.id()), format!("/plans/{}", text(&run["plan"]["id"]))];
    Ok((runs.iter().flat_map(routes).collect(), backup))
}

/// Drops the times that a later reading changes.
fn forget_the_present(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| key != "read_at" && key != "expires_at");
            fields.values_mut().for_each(forget_the_present);
        }
        Value::Array(values) => values.iter_mut().for_each(forget_the_present),
        _ => {}
    }
}

fn save(scene: &Scene, answers: &Answers) -> Result<()> {
    let tables = "approvals audit journal memos tokens history_frames history_tapes";
    for table in tables.split(' ') {
        assert!(!scene.sql(&format!("SELECT 'one' FROM {table}"), &[])?.is_empty(), "{table}");
    }
    let actors = scene.sql("SELECT DISTINCT actor FROM audit", &[])?;
    let roles = ["admin", "approver", "operator", "viewer", "weir"];
    assert!(actors.iter().all(|actor| roles.contains(&actor.as_str())), "{actors:?}");

    // The last connection to close has moved the write-ahead log into the file.
    let data = scene.console.data_dir();
    assert!(!data.join("weir.db-wal").exists());
    let store = fs::read(data.join("weir.db"))?;
    let sandboxes = std::env::temp_dir().join("weir-").display().to_string();
    assert!(!String::from_utf8_lossy(&store).contains(&sandboxes), "it names a path");

    let folder = shelf().join(env!("CARGO_PKG_VERSION"));
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("weir.db.zst"), zstd::encode_all(&store[..], 19)?)?;
    fs::write(folder.join("answers.json"), serde_json::to_string(answers)? + "\n")?;
    copy(&data.join("backups"), &folder)
}
