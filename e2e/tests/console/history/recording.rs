//! What is recorded when, and what survives.

use weir_e2e::Postgres;

use super::*;

#[test]
fn a_kill_loses_nothing_and_time_unobserved_is_a_gap() -> Result<()> {
    let mut scene = recording()?;
    let topic = scene.topic(&[9])?;
    let group = scene.group(&topic, &[2])?;
    let then = scene.observed(&group, 7)?;

    scene.proxy.cut(true);
    scene.trend_when(&group, |trend| trend["health"]["lag"].is_null())?;
    scene.console.kill()?;
    scene.proxy.cut(false);
    scene.kafka.commit(&group, &topic, &[8])?;
    let unobserved = now();
    scene.console.restart()?;
    scene.observed(&group, 1)?;
    let sql = "SELECT 'tape' FROM history_tapes LIMIT 1";
    eventually("the first period to be sealed", || Ok(!scene.sql(sql, &[])?.is_empty()))?;

    let mut lags =
        elements(&column(&scene.trend(&format!("groups/{group}"))?["points"], "/lag")).to_vec();
    lags.dedup();
    assert!(lags.ends_with(&[json!(7), Value::Null, json!(1)]), "{lags:?}");
    for moment in [then, unobserved] {
        assert_eq!(scene.plan(back_to(&group, moment))?.each("/after/commit/offset"), json!([2]));
    }
    Ok(())
}

/// At the default interval, which this test does not wait for.
#[test]
fn the_first_snapshot_and_both_sides_of_a_run_are_recorded() -> Result<()> {
    let mut scene = Scene::shared()?;
    let topic = scene.topic(&[9])?;
    let group = scene.group(&topic, &[2])?;
    scene.refresh()?;
    scene.trend_when(&group, |trend| trend["health"]["lag"] == 7)?;

    scene.kafka.commit(&group, &topic, &[5])?;
    let listed =
        || anyhow::Ok(scene.read(&format!("/groups?search={group}"))?["items"][0]["lag"] == 4);
    eventually("the list to show it", listed)?;
    scene.change(reset(&group, &[&topic], "latest"))?;
    let trend = scene.trend_when(&group, |trend| trend["health"]["lag"] == 0)?;
    let before_run = trend["runs"][0]["at"].as_i64().unwrap();
    scene.change(back_to(&group, before_run))?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(5)]);
    Ok(())
}

#[test]
fn one_replica_records_and_another_takes_over() -> Result<()> {
    let database = Postgres::start()?;
    let replica = || {
        let store = "[store]\nurl = { env = \"STORE_URL\" }\n";
        Scene::shared_from(|bootstrap| console(bootstrap, store).env("STORE_URL", &database.url()))
    };
    let (first, mut second) = (replica()?, replica()?);
    let topic = first.topic(&[9])?;
    let group = first.group(&topic, &[2])?;
    let then = first.observed(&group, 7)?;
    let samples = format!(
        "SELECT taken_at FROM history_frames WHERE shard = 64 AND taken_at > {then} ORDER BY 1"
    );
    first.trend_when(&group, |trend| trend["last_seen"].as_i64() > Some(then + 4_000))?;
    let times: Vec<i64> =
        database.sql(&samples)?.iter().map(|time| time.parse().unwrap()).collect();
    let step = (times[times.len() - 1] - then) / times.len() as i64;
    assert!(step > 700, "both record: {times:?}");

    second.console.kill()?;
    first.kafka.commit(&group, &topic, &[8])?;
    first.observed(&group, 1)?;
    let sealed = format!("SELECT 1 FROM history_tapes WHERE {then} BETWEEN first_at AND last_at");
    second.console.restart()?;
    eventually("it to be sealed", || Ok(!database.sql(&sealed)?.is_empty()))?;
    second.change(back_to(&group, then))?.assert("succeeded", &["verified"]);
    assert_eq!(first.kafka.committed(&group, &topic)?, [Some(2)]);
    Ok(())
}
