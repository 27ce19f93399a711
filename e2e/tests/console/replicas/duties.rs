//! Standing duties, which every replica attends to.

use std::net::TcpListener;
use std::thread;
use std::time::Duration;

use super::*;
use crate::moves::{throttles, to};

#[test]
fn of_several_replicas_one_puts_a_throttle_back_and_one_notes_an_overwrite() -> Result<()> {
    let database = Postgres::start()?;
    let mut scene = Scene::exclusive()?;
    // It takes connections and never answers, which must not hold up the other cluster's duties.
    let silent = TcpListener::bind("127.0.0.1:0")?;
    let config = format!(
        "store.url = '{}'
         cluster = [{{ name = 'silent', bootstrap_server = '{}' }},
                    {{ name = 'default', bootstrap_server = '{}' }}]",
        database.url(),
        silent.local_addr()?,
        scene.proxy.bootstrap()
    );
    let start = || Console::configured(&config).start();
    scene.console = start()?;
    let all = [&scene.console, &start()?, &start()?];

    let (moving, read) = (scene.topic_on(&[&[3]])?, scene.topic(&[9])?);
    let deleted = scene.topic_on(&[&[3]])?;
    let assignments = [to(&moving, 0, &[4]), to(&deleted, 0, &[4])];
    let request = json!({ "assignments": assignments, "throttle": 1000 });
    let plan = scene.plan(json!({ "start-moves": request }))?;
    assert_eq!(scene.apply_accepting(&plan, &["offline-broker"])?["verdict"], "succeeded");
    assert!(!throttles(scene.kafka)?.is_empty());
    let group = scene.group(&read, &[9])?;
    let reset = scene.change(reset(&group, &[&read], "earliest"))?;

    freeze(&all)?;
    scene.kafka.start_moves(&[Move::cancel(&moving, 0)])?;
    scene.kafka.delete_topic(&deleted)?;
    scene.kafka.commit(&group, &read, &[9])?;
    // The pause between two rounds of duties, so that all of them begin one as they wake.
    thread::sleep(Duration::from_secs(2));
    signal("CONT", &all)?;

    let by_weir = "SELECT event FROM audit WHERE actor = 'weir' ORDER BY event";
    eventually("a put-back", || Ok(database.sql(by_weir)?.contains(&"finished".to_owned())))?;
    eventually("no throttle", || Ok(throttles(scene.kafka)?.is_empty()))?;
    assert_eq!(database.sql(by_weir)?, ["finished", "noticed", "started"]);
    assert_eq!(elements(&scene.finished(&reset)?["notes"]).len(), 1);
    for log in all.map(Console::log) {
        assert!(!log.contains("ERROR"), "{log}");
    }
    Ok(())
}
