//! A backup that fails deletes nothing, and one that is damaged restores nothing.

use super::*;

fn parts_left(scene: &Scene) -> Vec<PathBuf> {
    below(&scene.shelf()).into_iter().filter(|path| path.is_file()).collect()
}

#[test]
fn storage_that_runs_out_deletes_nothing_and_leaves_nothing() -> Result<()> {
    let mut scene = Scene::shared()?;
    scene.console.stop()?;
    let (small, large) = (scene.topic(&[3])?, scene.topic_of(&[], &noise(50, 100_000))?);
    let kafka = scene.cluster.bootstrap();
    // No file may pass 2 MB, or 4 MB in some shells. With the signal ignored, the write fails.
    let script = format!(
        "trap '' XFSZ; ulimit -f 4096
         weir delete-records --topic {small} --topic {large} --all --backup --yes \
           --bootstrap-server {kafka}"
    );
    let output = scene.console.weir().shell(&script, "".as_ref())?;
    assert_exit(&output, 1, &["nothing was deleted", "File too large"]);
    for topic in [small, large] {
        assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);
    }
    assert_eq!(below(&scene.shelf()), [] as [PathBuf; 0]);
    Ok(())
}

#[test]
fn an_abort_or_a_namesake_during_the_backup_deletes_nothing() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[5])?;
    let begin = || {
        let plan = scene.plan(saving(delete_all(&[&topic])))?;
        scene.proxy.hold(Api::Fetch, Leg::Request, || scene.begin(&plan))
    };
    let run = begin()?;
    scene.ask_to_abort(&run)?;
    assert_mentions(&scene.finished(&run)?["results"].to_string(), &["nothing was deleted"]);
    scene.proxy.discard();
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);

    let run = begin()?;
    scene.kafka.delete_topic(&topic)?;
    scene.kafka.create_topic(NewTopic::new(&topic, 1))?;
    scene.fill(&topic, &[5])?;
    scene.proxy.release();
    assert_mentions(&scene.finished(&run)?["results"].to_string(), &["nothing was deleted"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);
    assert_eq!(parts_left(&scene), [] as [PathBuf; 0]);
    Ok(())
}

#[test]
fn a_killed_backup_is_taken_again_and_a_finished_one_never_is() -> Result<()> {
    let mut scene = Scene::shared()?;
    for api in [Api::Fetch, Api::DeleteRecords] {
        let records = noise(20, 10);
        let topic = scene.topic_of(&[], &records)?;
        let plan = scene.plan(saving(delete_all(&[&topic])))?;
        let run = scene.kill_console_during(&plan, api, Leg::Reply)?;
        let stale = scene.shelf().join(format!("{}-1/0123456789abcdef", plan.id()));
        if matches!(api, Api::Fetch) {
            fs::create_dir_all(&stale)?;
            fs::write(stale.join("0.zst#1"), "half a part")?;
        }

        scene.console.restart()?;
        scene.finished(&run)?.assert("succeeded", &["verified"]);
        assert!(!stale.exists());
        assert_eq!(scene.contents(&topic)?, []);
        scene.succeed(undo_of(&run))?;
        assert_eq!(scene.contents(&topic)?, records);
    }
    Ok(())
}

#[test]
fn a_damaged_part_restores_nothing_to_any_partition() -> Result<()> {
    let scene = Scene::shared()?;
    let second = noise(50, 1000).into_iter().map(|record| record.partition(1));
    let records = Vec::from_iter(noise(5, 10).into_iter().chain(second));
    let topic = scene.topic_of(&[], &records)?;
    let deletion = scene.empty(&topic)?;
    let part = scene.part(&deletion, 1);
    let sound = fs::read(&part)?;
    let mut flipped = sound.clone();
    flipped[sound.len() - 100] ^= 1;
    let another = fs::read(scene.part(&deletion, 0))?;

    for damaged in [&flipped[..], &sound[..sound.len() / 2], &another, &[]] {
        fs::write(&part, damaged)?;
        let failure = "failed: partition 1 of the backup is damaged";
        scene.change(undo_of(&deletion))?.assert("failed", &[failure, failure]);
        assert_eq!(scene.kafka.end_offsets(&topic)?, [5, 50]);
    }
    fs::write(&part, sound)?;
    scene.succeed(undo_of(&deletion))?;
    assert_eq!(scene.contents(&topic)?, records);
    Ok(())
}

#[test]
fn a_refused_record_stops_the_restore_there_and_another_goes_on_from_it() -> Result<()> {
    let scene = Scene::shared()?;
    let records = [noise(30, 200), noise(1, 5000), noise(30, 200)].concat();
    let deletion = scene.empty(&scene.topic_of(&[], &records)?)?;
    let narrow = scene.topic_with(&[("max.message.bytes", "2000")], &[0])?;
    let request = with(undo_of(&deletion), "into", &narrow);

    let plan = scene.plan(request.clone())?;
    assert_eq!(plan.notes(), ["new-offsets record-too-large"]);
    scene.apply(&plan)?.assert("failed", &["failed: after 30 of 61"]);
    assert_eq!(scene.contents(&narrow)?, records[..30]);

    scene.kafka.set_config(Resource::Topic(&narrow), "max.message.bytes", "9000")?;
    scene.succeed(request)?;
    assert_eq!(scene.contents(&narrow)?, records);
    Ok(())
}
