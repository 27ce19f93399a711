//! What replicas share while all is well.

use std::io::{BufRead, BufReader};
use std::time::Duration;

use super::*;

#[test]
fn replicas_share_plans_runs_locks_and_events() -> Result<()> {
    let mut database = Postgres::start()?;
    first_starts_at_once_all_succeed(&database)?;
    let (a, b) = (replica(&database, LONG_LEASE)?, replica(&database, LONG_LEASE)?);
    a_plan_has_one_run(&database, &a, &b)?;
    a_lock_is_granted_once(&a, &b)?;
    a_nul_breaks_nothing(&a, &b)?;
    a_page_hears_of_the_others_runs(&a, &b)?;
    a_waiting_rule_outlasts_a_restart_and_passes_on_at_a_stop(&mut database, a, &b)?;
    a_page_hears_of_the_others_runs(&b, &replica(&database, LONG_LEASE)?)?;
    assert!(!b.console.log().contains(database.password()));
    a_wrong_password_or_a_newer_store_stops_the_start(&database, &b)
}

fn first_starts_at_once_all_succeed(database: &Postgres) -> Result<()> {
    let bootstrap = Scene::shared()?.cluster.bootstrap();
    let start = |_| joining(database, LONG_LEASE, Console::builder(&bootstrap)).start();
    let mut consoles = at_once(0..3, start)?;
    assert_eq!(database.sql("SELECT COUNT(*) FROM leases")?, ["3"]);
    consoles.iter_mut().try_for_each(Console::stop)?;
    assert_eq!(database.sql("SELECT COUNT(*) FROM leases")?, ["0"]);
    Ok(())
}

fn a_plan_has_one_run(database: &Postgres, a: &Scene, b: &Scene) -> Result<()> {
    let topic = a.topic(&[10])?;
    let group = a.group(&topic, &[4])?;
    let plan = a.plan(reset(&group, &[&topic], shift(1)))?;

    let runs = at_once([a, b].repeat(4), |replica| replica.apply(&plan))?;
    runs[0].assert("succeeded", &["verified"]);
    assert!(runs.iter().all(|run| run.0 == runs[0].0));
    assert_eq!(a.proxy.count(Api::OffsetCommit) + b.proxy.count(Api::OffsetCommit), 1);
    assert_eq!(a.kafka.committed(&group, &topic)?, [Some(5)]);
    assert_eq!(audit(database, plan.id())?, ["started", "finished"]);

    let listed = b.read(&format!("/runs?sort=verdict&search={}", group.to_uppercase()))?;
    assert_eq!(column(&listed["items"], "/id"), json!([runs[0].id()]));
    b.change(undo_of(&runs[0]))?.assert("succeeded", &["verified"]);
    assert_eq!(a.kafka.committed(&group, &topic)?, [Some(4)]);
    Ok(())
}

fn a_lock_is_granted_once(a: &Scene, b: &Scene) -> Result<()> {
    let topic = a.topic(&[10])?;
    // The winner waits, and so keeps its lock.
    a.stamp(&topic, 0, &[now() + 10 * MINUTE])?;
    let plans = at_once([a, b].repeat(4), |replica| Ok((replica, replica.plan(purge(&topic))?)))?;
    let replies = at_once(&plans, |(replica, plan)| replica.try_apply(plan, &[]))?;

    let (won, lost): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status < 300);
    assert_eq!(won.len(), 1, "{replies:?}");
    let run = Run(won[0].json()?);
    lost.iter().for_each(|reply| assert_problem(reply, 409, "locked", &[run.id(), &topic]));

    b.run_when(&run, |run| run["state"] == "waiting")?;
    b.ask_to_abort(&run)?;
    a.finished(&run)?.assert("partial", &["verified", "failed: aborted"]);
    assert!(a.topic_overrides(&topic)?.is_empty());
    Ok(())
}

fn a_nul_breaks_nothing(a: &Scene, b: &Scene) -> Result<()> {
    let topic = a.topic(&[10])?;
    let group = unique("nul\0group");
    a.kafka.commit(&group, &topic, &[4])?;
    let run = b.apply(&a.plan(reset(&group, &[&topic], "latest"))?)?;
    run.assert("succeeded", &["verified"]);
    assert_mentions(text(&run["plan"]["title"]), &[&group]);
    assert_eq!(a.kafka.committed(&group, &topic)?, [Some(10)]);
    assert_eq!(column(&a.read("/runs?search=nul%00group")?["items"], "/id"), json!([run.id()]));
    a.change(delete_groups(&[&group]))?.assert("succeeded", &["verified"; 2]);
    for path in ["/api/v1/plans/a%00", "/api/v1/runs/a%00"] {
        assert_problem(&a.console.get(path)?, 404, "not-found", &[]);
    }
    Ok(())
}

fn a_page_hears_of_the_others_runs(a: &Scene, b: &Scene) -> Result<()> {
    let topic = a.topic(&[10])?;
    let lines = BufReader::new(a.console.open("GET", "/api/v1/events")?).lines();
    let mut events = lines
        .take(100)
        .map(Result::unwrap)
        .filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data:")?).ok());
    assert_eq!(events.next().expect("an event")["cluster"]["name"], "default");

    let run = b.change(delete_before(&topic, 4))?;
    assert!(events.any(|event| event["run"] == run.id()));
    let finished_at = run["finished_at"].as_i64().expect("a time");
    assert!(events.any(|event| event["cluster"]["read_at"].as_i64() >= Some(finished_at)));
    assert_eq!(a.read(&format!("/topics?search={topic}"))?["items"][0]["records"], 6);
    Ok(())
}

fn a_waiting_rule_outlasts_a_restart_and_passes_on_at_a_stop(
    database: &mut Postgres,
    mut a: Scene,
    b: &Scene,
) -> Result<()> {
    let topic = a.topic(&[5])?;
    let group = a.group(&topic, &[5])?;
    let member = a.kafka.start_consumer(Consumer::classic(&group, &[&topic]))?;
    let plan = a.plan(with(reset(&group, &[&topic], "earliest"), "when_empty", 600))?;
    let run = a.begin_waiting(&plan)?;

    database.restart()?;
    a.console.stop()?;
    // Far less than a lease.
    weir_e2e::eventually_within(Duration::from_secs(12), "the other replica to adopt it", || {
        Ok(audit(database, plan.id())? == ["started", "adopted"])
    })?;
    member.stop()?;
    b.finished(&run)?.assert("succeeded", &["verified"]);
    assert_eq!(b.kafka.committed(&group, &topic)?, [Some(0)]);
    Ok(())
}

fn a_wrong_password_or_a_newer_store_stops_the_start(database: &Postgres, b: &Scene) -> Result<()> {
    let refusal = |url: &str| {
        let console = joining(database, LONG_LEASE, Console::builder(&b.cluster.bootstrap()));
        format!("{:#}", console.env("STORE_URL", url).start().err().expect("it started"))
    };
    let wrong = refusal(&database.url().replace(database.password(), "not-the-secret"));
    assert_mentions(&wrong, &["password authentication failed"]);
    assert!(!wrong.contains("not-the-secret"), "{wrong}");

    database.sql("INSERT INTO _sqlx_migrations VALUES (9999, 'later', now(), true, '', 0)")?;
    let owners = || database.sql("SELECT owner FROM leases ORDER BY owner");
    let before = owners()?;
    assert_mentions(&refusal(&database.url()), &["a newer Weir"]);
    assert_eq!(owners()?, before);
    Ok(())
}
