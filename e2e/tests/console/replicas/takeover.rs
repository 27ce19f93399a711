//! Replicas that die, freeze or lose the database during a run.

use std::collections::BTreeMap;
use std::thread;
use std::time::{Duration, Instant};

use super::*;

const LEASE: u64 = 6;
const REQUEST_TIME_OUT: Duration = Duration::from_secs(15);
const RETENTION: &str = "retention.ms";
const WEEK: &str = "604800000";

/// Each case waits out a lease and a request time-out, so they do it together.
#[test]
fn a_run_passes_to_a_successor_and_its_last_owner_changes_nothing_more() -> Result<()> {
    let database = Postgres::start()?;
    let successor = replica(&database, LONG_LEASE)?;
    let cases: [fn(&Postgres, &Scene) -> Result<()>; 5] = [
        |_, _| killed(),
        frozen_in_a_wait,
        frozen_before_a_retry,
        without_kafka,
        |_, _| without_the_database(),
    ];
    at_once(cases, |case| case(&database, &successor)).map(drop)
}

/// In a database of its own: any replica may adopt this purge, and another case counts its writes.
fn killed() -> Result<()> {
    let database = &Postgres::start()?;
    let successor = replica(database, LONG_LEASE)?;
    let mut owner = replica(database, LEASE)?;
    let (topic, run) = purging(&owner)?;
    owner.console.kill()?;
    let killed = Instant::now();

    successor.finished(&run)?.assert("partial", &["verified", "failed: interrupted"]);
    assert!(killed.elapsed() > REQUEST_TIME_OUT, "{:?}", killed.elapsed());
    assert_eq!(successor.topic_overrides(&topic)?, retention(WEEK));
    assert_eq!(audit(database, text(&run["plan"]["id"]))?, ["started", "adopted", "finished"]);
    Ok(())
}

fn frozen_in_a_wait(database: &Postgres, successor: &Scene) -> Result<()> {
    let owner = replica(database, LEASE)?;
    let (topic, run) = purging(&owner)?;
    freeze(&[&owner.console])?;
    let finished = successor.finished(&run)?;
    assert_eq!(successor.topic_overrides(&topic)?, retention(WEEK));
    // The same state in Kafka as the frozen replica knows, and would put back.
    let later = successor.begin_waiting(&successor.plan(purge(&topic))?)?;
    let lowered = successor.topic_overrides(&topic)?;

    wake(&owner)?;
    assert_eq!(owner.proxy.count(Api::IncrementalAlterConfigs), 1);
    assert_eq!(successor.topic_overrides(&topic)?, lowered);
    assert_eq!(owner.finished(&run)?.0, finished.0);
    owner.ask_to_abort(&later)?;
    successor.finished(&later).map(drop)
}

/// The owner wakes inside a send, to an answer on which the Kafka client would try again.
fn frozen_before_a_retry(database: &Postgres, successor: &Scene) -> Result<()> {
    let owner = replica(database, LEASE)?;
    let topic = owner.topic(&[10])?;
    let plan = owner.plan(delete_all(&[&topic]))?;
    let run = owner.proxy.hold(Api::DeleteRecords, Leg::Reply, || owner.begin(&plan))?;
    freeze(&[&owner.console])?;
    // The new start offset, and then the error code: none, or NOT_LEADER_OR_FOLLOWER.
    let answer = |code: i16| [&10_i64.to_be_bytes()[..], &code.to_be_bytes()].concat();
    owner.proxy.rewrite(&answer(0), &answer(6));
    owner.proxy.release();
    // No longer than that, or the request would time out and not be tried again.
    let lapsed = format!(
        "SELECT 1 FROM leases JOIN runs USING (owner)
         WHERE id = '{}' AND to_timestamp(expires_at / 1000.0) < now()",
        run.id()
    );
    eventually("the lease to lapse", || {
        thread::sleep(Duration::from_millis(200));
        Ok(!database.sql(&lapsed)?.is_empty())
    })?;
    assert_eq!(owner.proxy.count(Api::DeleteRecords), 1, "it retried before it froze");

    signal("CONT", &[&owner.console])?;
    await_log(&owner, "has lost the run")?;
    assert_eq!(owner.proxy.count(Api::DeleteRecords), 1);
    successor.finished(&run)?.assert("succeeded", &["verified"]);
    assert_eq!(audit(database, plan.id())?, ["started", "adopted", "finished"]);
    Ok(())
}

fn without_kafka(database: &Postgres, other: &Scene) -> Result<()> {
    let owner = replica(database, LONG_LEASE)?;
    let topic = owner.topic(&[10])?;
    let plan = owner.plan(delete_all(&[&topic]))?;
    let run = owner.proxy.hold(Api::DeleteRecords, Leg::Reply, || owner.begin(&plan))?;
    owner.proxy.cut(true);
    owner.proxy.release();

    let run = other.run_when(&run, |run| run["verdict"] == "succeeded")?;
    run.assert("succeeded", &["verified: a later read"]);
    // Once as unknown, and once as settled, however many replicas looked.
    assert_eq!(audit(database, plan.id())?, ["started", "finished", "finished"]);
    Ok(())
}

fn without_the_database() -> Result<()> {
    let mut database = Postgres::start()?;
    let owner = replica(&database, LEASE)?;
    let other = owner.topic(&[10])?;
    let plan = owner.plan(delete_all(&[&other]))?;
    let (topic, run) = purging(&owner)?;
    let group = owner.group(&other, &[10])?;
    let member = owner.kafka.start_consumer(Consumer::classic(&group, &[&other]))?;
    let rule = with(reset(&group, &[&other], json!({ "offset": 10 })), "when_empty", 600);
    let rule = owner.begin_waiting(&owner.plan(rule)?)?;
    let name = database.sql("SELECT owner FROM leases")?.concat();

    database.stop()?;
    await_log(&owner, "has lost the run")?;
    // It used the second half of its lease to put the retention back.
    assert_eq!(owner.topic_overrides(&topic)?, retention(WEEK));
    assert_eq!(owner.try_apply(&plan, &[])?.status, 500);
    assert_eq!(owner.proxy.count(Api::DeleteRecords), 0);

    database.restart()?;
    owner.apply(&plan)?.assert("succeeded", &["verified"]);
    owner.finished(&run)?.assert("partial", &["verified", "failed: interrupted"]);
    assert_eq!(owner.topic_overrides(&topic)?, retention(WEEK));
    member.stop()?;
    owner.finished(&rule)?.assert("succeeded", &["unchanged"]);
    assert_eq!(database.sql(&format!("SELECT id FROM runs WHERE owner = '{name}'"))?, [""; 0]);
    assert!(!owner.console.log().contains(database.password()));
    Ok(())
}

/// Begins a purge that a record from the future holds up, with the retention lowered.
fn purging(owner: &Scene) -> Result<(String, Run)> {
    let topic = owner.topic_with(&[(RETENTION, WEEK)], &[5])?;
    owner.stamp(&topic, 0, &[now() + 10 * MINUTE])?;
    let run = owner.begin_waiting(&owner.plan(purge(&topic))?)?;
    assert_ne!(owner.topic_overrides(&topic)?, retention(WEEK));
    Ok((topic, run))
}

/// Returns once the replica has dropped its run, and has carried out another under a new lease.
fn wake(replica: &Scene) -> Result<()> {
    signal("CONT", &[&replica.console])?;
    await_log(replica, "has lost the run")?;
    replica.change(delete_all(&[&replica.topic(&[3])?]))?.assert("succeeded", &["verified"]);
    Ok(())
}

fn await_log(replica: &Scene, words: &str) -> Result<()> {
    eventually(words, || Ok(replica.console.log().contains(words)))
}

fn retention(value: &str) -> BTreeMap<String, String> {
    [(RETENTION.to_owned(), value.to_owned())].into()
}
