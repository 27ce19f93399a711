//! Runs: one for each plan, locked, journalled, audited and settled by a read.

use crate::support::*;

#[test]
fn a_plan_has_one_run_however_often_it_is_applied() -> Result<()> {
    let mut scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let group = scene.group(&topic, &[4])?;
    let plan = scene.plan(reset(&group, &[&topic], shift(1)))?;

    let runs = at_once(0..8, |_| scene.apply(&plan))?;
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(5)]);
    // A second run would now find everything as it was reviewed.
    scene.kafka.commit(&group, &topic, &[4])?;
    scene.console.restart()?;
    let later = scene.apply(&plan)?;

    later.assert("succeeded", &["verified"]);
    assert!(runs.iter().all(|run| run.id() == later.id()));
    assert_eq!(scene.proxy.count(Api::OffsetCommit), 1);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(4)]);
    let stored = scene.console.get(&format!("/api/v1/plans/{}", plan.id()))?.success()?;
    assert_eq!(stored, json!({ "plan": *plan, "run": later.id() }));
    Ok(())
}

#[test]
fn a_run_goes_on_when_its_caller_hangs_up() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let plan = scene.plan(delete_all(&[&topic]))?;
    let apply =
        || scene.console.open("POST", &format!("/api/v1/plans/{}/apply?wait=60", plan.id()));
    let tab = scene.proxy.hold(Api::DeleteRecords, Leg::Request, apply)?;
    drop(tab);
    let runs = scene.read("/runs")?;
    scene.proxy.release();

    scene.finished(&Run(runs["items"][0].clone()))?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [10]);
    Ok(())
}

#[test]
fn a_run_takes_all_its_locks_or_names_the_holder() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, free) = (scene.topic(&[10])?, scene.topic(&[10])?);
    let first = scene.plan(delete_before(&topic, 3))?;
    let second = scene.plan(delete_all(&[&topic, &free]))?;
    let holder = scene.proxy.hold(Api::DeleteRecords, Leg::Request, || scene.begin(&first))?;

    let holder_and_lock = [holder.id(), text(&holder["actor"]), &topic];
    assert_problem(&scene.try_apply(&second, &[])?, 409, "locked", &holder_and_lock);
    // Another process, which knows the cluster by another address.
    let delete = |topic| scene.cli(&format!("delete-records --topic {topic} --before-offset 5 -y"));
    assert_exit(&delete(&topic)?, 1, &holder_and_lock);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);
    assert_eq!(scene.kafka.start_offsets(&free)?, [0]);
    assert_exit(&delete(&free)?, 0, &[]);

    scene.proxy.release();
    scene.finished(&holder)?.assert("succeeded", &["verified"]);
    scene.apply(&second)?.assert("succeeded", &["verified"; 2]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [10]);
    assert_eq!(scene.audit(&second)?, ["refused", "started", "finished"]);
    Ok(())
}

#[test]
fn intent_is_in_the_journal_and_the_audit_trail_before_it_reaches_kafka() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[37])?;
    let plan = scene.plan(delete_all(&[&topic]))?;
    let run = scene.proxy.hold(Api::DeleteRecords, Leg::Request, || scene.begin(&plan))?;

    let journal = scene.sql("SELECT writes FROM journal WHERE run_id = ?1", &[run.id()])?;
    assert_mentions(&journal.concat(), &[&topic, ":37"]);
    assert_eq!(scene.audit(&plan)?, ["started"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);

    scene.proxy.release();
    scene.finished(&run)?.assert("succeeded", &["verified"]);
    let entries = scene.sql(
        "SELECT concat_ws(' ', event, actor, cluster_id,
             document ->> '$.items[0].before.log-start', document ->> '$.items[0].after.log-start')
         FROM audit JOIN plans ON plans.id = plan_id ORDER BY audit.rowid",
        &[],
    )?;
    let entry = |event| format!("{event} {} {} 0 37", text(&run["actor"]), scene.cluster.id());
    assert_eq!(entries, ["started", "finished"].map(entry));

    let refused = scene.plan(delete_before(&topic, 38))?;
    assert_eq!(scene.audit(&refused)?, ["refused"]);

    // The finished run holds no lock.
    scene.fill(&topic, &[1])?;
    scene.change(delete_all(&[&topic]))?.assert("succeeded", &["verified"]);
    Ok(())
}

#[test]
fn nothing_is_begun_while_the_journal_cannot_be_written() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let fault = "CREATE TRIGGER fault BEFORE INSERT ON journal
                 BEGIN SELECT RAISE(ABORT, 'disk is full'); END";
    scene.sql(fault, &[])?;

    scene.change(delete_all(&[&topic]))?.assert("nothing-done", &["skipped: disk is full"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);
    Ok(())
}

#[test]
fn a_write_whose_reply_is_lost_is_verified_by_a_read() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let group = scene.group(&topic, &[4])?;
    let plan = scene.plan(reset(&group, &[&topic], shift(2)))?;
    let run = scene.proxy.hold(Api::OffsetCommit, Leg::Reply, || scene.begin(&plan))?;
    scene.proxy.discard();

    scene.finished(&run)?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(6)]);
    Ok(())
}

#[test]
fn a_write_that_cannot_be_read_back_is_unknown_until_it_can() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let plan = scene.plan(delete_all(&[&topic]))?;
    let run = scene.proxy.hold(Api::DeleteRecords, Leg::Reply, || scene.begin(&plan))?;
    scene.proxy.cut(true);
    scene.proxy.release();

    scene.finished(&run)?.assert("unknown", &["unknown"]);
    scene.proxy.cut(false);
    eventually("a read to settle it", || Ok(scene.finished(&run)?["verdict"] != "unknown"))?;
    scene.finished(&run)?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [10]);
    Ok(())
}

#[test]
fn the_activity_says_who_did_what_and_when() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let group = scene.group(&topic, &[4])?;
    let first = scene.change(reset(&group, &[&topic], "latest"))?;
    let second = scene.change(delete_before(&topic, 11))?;
    let line = format!("delete-records --topic {topic} --before-offset 7 --yes --output json");
    let third = Run(scene.cli(&line)?.success()?.json()?);

    let ids = |query: &str| anyhow::Ok(column(&scene.read(query)?["items"], "/id"));
    assert_eq!(ids("/runs")?, json!([third.id(), second.id(), first.id()]));
    assert_eq!(ids("/runs?sort=started_at&limit=1&offset=1")?, json!([second.id()]));
    assert_eq!(ids(&format!("/runs?search={group}"))?, json!([first.id()]));
    assert_eq!(ids("/runs?search=%25")?, json!([]));

    let listed = scene.cli("runs list --output json")?.success()?.json()?;
    let verdicts = column(&listed["items"], "/verdict");
    assert_eq!(verdicts, json!(["succeeded", "nothing-done", "succeeded"]));
    let shown = scene.cli(&format!("runs show {}", third.id()))?;
    assert_exit(&shown, 0, &[text(&third["actor"]), &format!("Delete records from {topic}")]);
    assert_eq!(printed_row(&shown, &[&format!("{topic}-0")])[1..], ["0", "7", "7", "verified"]);
    assert_exit(&scene.cli("runs show nothing")?, 1, &["nothing"]);
    Ok(())
}
