//! What comes back is what went, byte for byte.

use weir_e2e::Codec;

use super::*;

/// Everything that a record can be, in partitions 0 and 2.
fn awkward() -> Vec<Exact> {
    let every_byte = Vec::from_iter(0..=255);
    let records = [
        Exact::new("plain", "value"),
        Exact::default(),
        Exact::new("", ""),
        Exact::default().key("tombstone"),
        Exact::default().value("keyless"),
        Exact::new(&every_byte, &every_byte).header("bytes", &every_byte),
        Exact::new("headers", "h")
            .header("b", "1")
            .header("a", "")
            .null_header("b")
            .header("", "2"),
        Exact::new("ключ", "値").header("naïve", "é"),
        Exact::new("twin", "twin"),
        Exact::new("twin", "twin"),
    ];
    // Timestamps need not rise, and the twins have the same.
    let then = now() - HOUR;
    let stamped = records.into_iter().zip([5, 3, 9, 1, 1, 70_000, 2, 8, 4, 4]);
    let stamped = stamped.map(|(record, millis)| record.at(then + millis));
    [0, 2].into_iter().flat_map(|at| stamped.clone().map(move |one| one.partition(at))).collect()
}

#[test]
fn every_method_of_deleting_is_undone_byte_for_byte_and_only_once() -> Result<()> {
    let scene = Scene::shared()?;
    let methods: [fn(&str) -> Value; 4] = [|it| delete_all(&[it]), purge, recreate, delete_topic];
    for method in methods {
        let records = awkward();
        let topic = scene.topic_of(&[("segment.jitter.ms", "7")], &records)?;
        let deletion = scene.succeed(saving(method(&topic)))?;
        assert_mentions(&deletion["results"].to_string(), &["saved and read back first"]);
        scene.cluster.settle()?;
        if scene.kafka.topics()?.contains(&topic) {
            assert_eq!(scene.contents(&topic)?, []);
        }

        scene.succeed(undo_of(&deletion))?;
        assert_eq!(scene.contents(&topic)?, records, "after {}", method(&topic));
        assert_eq!(scene.topic_overrides(&topic)?["segment.jitter.ms"], "7");

        let again = scene.plan(undo_of(&deletion))?;
        assert_eq!(again.each("/before"), json!([{ "records": 10 }, { "records": 10 }]));
        assert_eq!(again.each("/after"), again.each("/before"));
        scene.try_apply(&again, &[])?;
        assert_eq!(scene.contents(&topic)?, records);
    }
    Ok(())
}

#[test]
fn the_command_line_restores_part_of_a_log_to_another_topic_and_then_to_its_own() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, other) = (scene.topic(&[0])?, scene.topic(&[0])?);
    let records = noise(25, 100);
    for (codec, five) in Codec::ALL.into_iter().zip(records.chunks(5)) {
        scene.kafka.write_compressed(&topic, codec, five)?;
    }
    scene.kafka.delete_records(&topic, 0, 2)?;
    let line = format!("delete-records --topic {topic} --before-offset 23 --backup --yes");
    let deletion = Run(scene.cli(&format!("{line} --output json"))?.success()?.json()?);
    let id = backup_of(&deletion);
    assert_eq!(printed_row(&scene.cli("backups list")?, &[id])[1..3], [&*topic, "21"]);

    let copied = scene.cli(&format!("backups restore {id} --to-topic {other} --yes"))?;
    assert_exit(&copied, 0, &["21 records", "new offsets", "1 verified"]);
    assert_eq!(scene.contents(&other)?, records[2..23]);
    assert_eq!(scene.contents(&topic)?, records[23..]);

    scene.cli(&format!("runs undo {} --yes", deletion.id()))?.success()?;
    assert_eq!(scene.contents(&topic)?, [&records[23..], &records[2..23]].concat());
    Ok(())
}

#[test]
fn aborted_transactions_are_left_out_even_where_they_are_all_that_a_partition_has() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, records) = (scene.topic(&[0, 0])?, noise(6, 10));
    let aborted = [Exact::new("aborted", "0"), Exact::new("aborted", "1").partition(1)];
    scene.kafka.begin(&topic, &records[..3])?.commit()?;
    scene.kafka.begin(&topic, &aborted)?.abort()?;
    scene.kafka.write(&topic, &records[3..])?;
    scene.kafka.begin(&topic, &aborted)?.abort()?;
    eventually("the markers", || Ok(scene.kafka.stable_offsets(&topic)? == [11, 4]))?;

    let deletion = scene.empty(&topic)?;
    let manifest = scene.read(&format!("/backups/{}", backup_of(&deletion)))?;
    assert_eq!(column(&manifest["parts"], "/records"), json!([6, 0]));
    // It hides from committed readers all that is written after it, but not from the proof.
    let open = scene.kafka.begin(&topic, &[Exact::new("open", "0")])?;
    scene.succeed(undo_of(&deletion))?;
    open.abort()?;
    eventually("the marker", || Ok(scene.kafka.stable_offsets(&topic)? == [19, 4]))?;
    assert_eq!(scene.contents(&topic)?, records);
    Ok(())
}

#[test]
fn huge_records_come_back_and_batches_fit_a_small_limit() -> Result<()> {
    let scene = Scene::shared()?;
    let huge = [noise(2, 10), noise(1, 10_000_000), noise(2, 10)].concat();
    let topic = scene.topic_of(&[("max.message.bytes", "11000000")], &huge)?;
    scene.succeed(undo_of(&scene.empty(&topic)?))?;
    assert_eq!(scene.contents(&topic)?, huge);

    // The last one fits only compressed, as it may well have been when it was first written.
    let mut records = noise(100, 500);
    records.push(Exact::new("repetitive", [7; 50_000]).at(now()));
    let deletion = scene.empty(&scene.topic_of(&[], &records)?)?;
    let narrow = scene.topic_with(&[("max.message.bytes", "2000")], &[0])?;
    scene.succeed(with(undo_of(&deletion), "into", &narrow))?;
    assert_eq!(scene.contents(&narrow)?, records);
    Ok(())
}

#[test]
fn many_partitions_and_many_records_keep_their_order() -> Result<()> {
    let scene = Scene::shared()?;
    let spread = |(n, record): (i32, Exact)| record.partition(n / 2);
    let records = Vec::from_iter((0..).zip(noise(60, 10)).map(spread));
    let (wide, long) = (scene.topic_of(&[], &records)?, scene.topic(&[0])?);
    // More than are ever in doubt at once.
    scene.kafka.produce(&long, 0, 50_100)?;
    let before = scene.contents(&long)?;

    let deletion = scene.succeed(saving(delete_all(&[&wide, &long])))?;
    assert_eq!(elements(&deletion["backups"]).len(), 2);
    scene.succeed(undo_of(&deletion))?;
    assert_eq!(scene.contents(&wide)?, records);
    assert!(scene.contents(&long)? == before);
    Ok(())
}
