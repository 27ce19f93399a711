//! Runs whose process is killed half-way.

use std::process::Stdio;

use crate::support::*;

#[test]
fn a_console_finishes_its_interrupted_run_when_it_starts_again() -> Result<()> {
    for (leg, start_meanwhile) in [(Leg::Request, 0), (Leg::Reply, 10)] {
        let mut scene = Scene::shared()?;
        let topic = scene.topic(&[10])?;
        let plan = scene.plan(delete_all(&[&topic]))?;
        let run = scene.kill_console_during(&plan, Api::DeleteRecords, leg)?;
        assert_eq!(scene.kafka.start_offsets(&topic)?, [start_meanwhile]);
        scene.fill(&topic, &[3])?;

        scene.console.restart()?;
        scene.finished(&run)?.assert("succeeded", &["verified"]);
        assert_eq!(scene.kafka.start_offsets(&topic)?, [10]);
        assert_eq!(scene.audit(&plan)?, ["started", "adopted", "finished"]);
    }
    Ok(())
}

#[test]
fn an_interrupted_shift_is_not_applied_twice() -> Result<()> {
    let mut scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let group = scene.group(&topic, &[4])?;
    let plan = scene.plan(reset(&group, &[&topic], shift(2)))?;
    let run = scene.kill_console_during(&plan, Api::OffsetCommit, Leg::Reply)?;

    scene.console.restart()?;
    scene.finished(&run)?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(6)]);
    Ok(())
}

#[test]
fn recovery_begins_no_deletion_of_an_expired_plan() -> Result<()> {
    let mut scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let plan = scene.plan(delete_all(&[&topic]))?;
    let run = scene.kill_console_during(&plan, Api::DeleteRecords, Leg::Request)?;
    scene.expire(&plan)?;

    scene.console.restart()?;
    scene.finished(&run)?.assert("nothing-done", &["skipped: expired"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);
    Ok(())
}

#[test]
fn runs_recover_adopts_a_run_only_once_its_command_is_dead() -> Result<()> {
    let mut scene = Scene::shared()?;
    scene.console.stop()?;
    let topic = scene.topic(&[10])?;
    let line = format!("delete-records --topic {topic} --all --yes");
    let mut command = scene.console.weir().command();
    command.args(line.split(' ')).args(["--bootstrap-server", &scene.proxy.bootstrap()]);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut owner = scene.proxy.hold(Api::DeleteRecords, Leg::Request, || Ok(command.spawn()?))?;
    let id = scene.sql("SELECT id FROM runs", &[])?.concat();

    assert_exit(&scene.cli("runs recover")?, 0, &["No run"]);
    owner.kill()?;
    owner.wait()?;
    scene.proxy.discard();

    // Other commands tell of it and respect its locks, but leave it alone.
    assert_exit(&scene.cli("runs list")?, 0, &[&id, "runs recover"]);
    assert_exit(&scene.cli(&line)?, 1, &[&format!("Run {id}"), "holds"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);

    assert_exit(&scene.cli("runs recover")?, 0, &[&id, "1 verified"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [10]);
    assert_exit(&scene.cli("runs recover")?, 0, &["No run"]);
    Ok(())
}
