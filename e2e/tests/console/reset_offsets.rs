//! Resetting a group's offsets.

use crate::support::*;

#[test]
fn every_mode_commits_exactly_what_its_review_showed() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[20, 30, 40])?;
    for (partition, start) in [(0, 5), (1, 7), (2, 9)] {
        scene.kafka.delete_records(&topic, partition, start)?;
    }
    let cases = [
        (json!("earliest"), [5, 7, 9], ["", "", ""]),
        (json!("latest"), [20, 30, 40], ["", "", ""]),
        (shift(3), [13, 18, 23], ["", "", ""]),
        (shift(-8), [5, 7, 12], ["clamped", "", ""]),
        (shift(15), [20, 30, 35], ["clamped", "", ""]),
        (shift(-1000), [5, 7, 9], ["clamped"; 3]),
        (shift(i64::MAX), [20, 30, 40], ["clamped"; 3]),
        (shift(i64::MIN), [5, 7, 9], ["clamped"; 3]),
    ];
    for (to, offsets, notes) in cases {
        let group = scene.group(&topic, &[10, 15, 20])?;
        let plan = scene.plan(reset(&group, &[&topic], &to))?;
        assert_eq!(plan.each("/before/commit/offset"), json!([10, 15, 20]));
        assert_eq!(plan.each("/after/commit/offset"), json!(offsets), "{to}");
        assert_eq!(plan.notes(), notes, "{to}");
        scene.apply(&plan)?.assert("succeeded", &["verified"; 3]);
        assert_eq!(scene.kafka.committed(&group, &topic)?, offsets.map(Some), "{to}");
    }
    Ok(())
}

#[test]
fn a_shift_counts_from_zero_and_leaves_a_partition_without_a_commit_alone() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 10])?;
    let group = scene.group(&topic, &[0])?;

    let plan = scene.plan(reset(&group, &[&topic], shift(1)))?;
    assert_eq!(plan.notes(), ["", "!no-commit"]);
    scene.apply(&plan)?.assert("partial", &["verified", "skipped: no commit"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(1), None]);
    Ok(())
}

#[test]
fn only_the_chosen_topics_and_partitions_move() -> Result<()> {
    let scene = Scene::shared()?;
    let [a, b, c] = [scene.topic(&[9, 9, 9])?, scene.topic(&[9])?, scene.topic(&[9, 9])?];
    let group = scene.group(&a, &[5, 5, 5])?;
    scene.kafka.commit(&group, &b, &[5])?;
    scene.kafka.commit(&group, &c, &[5])?;
    let cases: [(String, &[i64]); 4] = [
        (format!("--topic {a}:0,2 --shift-by -1"), &[4, 5, 4, 5, 5]),
        (format!("--topic {a} --topic {b} --to-earliest"), &[0, 0, 0, 0, 5]),
        // All topics means the partitions that have a commit, as in Kafka's tool.
        ("--all-topics --shift-by 2".into(), &[2, 2, 2, 2, 7]),
        (format!("--topic {c} --to-latest"), &[2, 2, 2, 2, 9, 9]),
    ];
    for (choice, expected) in cases {
        let line = format!("consumer-groups --reset-offsets --group {group} {choice} --execute");
        assert_exit(&scene.cli(&line)?, 0, &[]);
        let offsets: Vec<_> = scene.kafka.commits(&group)?.iter().map(|one| one.offset).collect();
        assert_eq!(offsets, expected, "{choice}");
    }
    Ok(())
}

#[test]
fn without_execute_it_only_shows_offsets_lag_and_what_is_read_again_or_skipped() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 20])?;
    let group = scene.group(&topic, &[4, 7])?;
    let cases = [
        ("--to-earliest", ["4", "0", "6", "10"], "11 records will be read again"),
        ("--to-latest --dry-run", ["4", "10", "6", "0"], "19 records will be skipped"),
    ];
    for (to, row, effect) in cases {
        let line = format!("consumer-groups --reset-offsets --group {group} --topic {topic} {to}");
        let output = scene.cli(&line)?;
        assert_exit(&output, 0, &[effect]);
        assert_eq!(printed_row(&output, &[&group, &topic, "0"])[3..], row);
    }
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(4), Some(7)]);
    Ok(())
}

#[test]
fn a_group_with_members_is_refused_by_name_until_they_leave() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, other) = (scene.topic(&[10])?, scene.topic(&[1])?);
    let protocols = [Consumer::classic, Consumer::consumer_protocol];
    for (consumer, kind) in protocols.into_iter().zip(["classic", "consumer"]) {
        let group = scene.group(&topic, &[4])?;
        // Kafka wants a group with no members at all, whichever topics they read.
        let member = scene.kafka.start_consumer(consumer(&group, &[&other]).paused())?;

        let shown = scene.read(&format!("/groups/{group}"))?;
        assert_eq!([&shown["type"], &shown["state"]], [kind, "Stable"]);
        assert_eq!(column(&shown["members"], "/client_id"), json!([member.id()]));

        let plan = scene.plan(reset(&group, &[&topic], "earliest"))?;
        assert_eq!(plan.notes(), ["!group-has-members"]);
        assert_mentions(&plan.says("group-has-members"), &[member.id()]);
        scene.apply(&plan)?.assert("nothing-done", &["skipped"]);
        assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(4)]);

        member.stop()?;
        scene.change(reset(&group, &[&topic], "earliest"))?.assert("succeeded", &["verified"]);
        assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(0)]);
    }
    Ok(())
}

#[test]
fn commit_metadata_is_kept() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, group) = (scene.topic(&[10, 10])?, unique("group"));
    let commits = |offset| {
        [Commit::new(&topic, 0, offset).metadata("zeit=\"früh\""), Commit::new(&topic, 1, offset)]
    };
    scene.kafka.commit_all(&group, &commits(4))?;

    scene.change(reset(&group, &[&topic], "latest"))?.assert("succeeded", &["verified"; 2]);
    assert_eq!(scene.kafka.commits(&group)?, commits(10));
    Ok(())
}

#[test]
fn a_mistyped_group_is_created_only_if_that_risk_is_accepted() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, group) = (scene.topic(&[10])?, unique("typo"));

    let plan = scene.plan(reset(&group, &[&topic], "latest"))?;
    assert_eq!(plan.notes(), ["?new-group"]);
    scene.apply(&plan)?.assert("nothing-done", &["skipped: new-group"]);
    let everything = scene.change(reset_in(&[&group], json!("all-topics"), "latest"))?;
    everything.assert("nothing-done", &["skipped: no group"]);
    assert_eq!(scene.kafka.group(&group)?, None);

    let plan = scene.plan(reset(&group, &[&topic], "latest"))?;
    scene.apply_accepting(&plan, &["new-group"])?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(10)]);
    Ok(())
}

#[test]
fn latest_is_the_high_watermark_even_inside_an_open_transaction() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[2])?;
    let group = scene.group(&topic, &[0])?;
    let transaction = scene.kafka.begin_transaction(&topic, 0, 3)?;

    scene.change(reset(&group, &[&topic], "latest"))?.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(5)]);

    transaction.commit()?;
    let described = scene.cli(&format!("consumer-groups --describe --group {group}"))?;
    assert_exit(&described, 0, &["transaction marker"]);
    Ok(())
}

#[test]
fn a_reset_that_another_client_overwrites_at_once_is_not_called_verified() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let group = scene.group(&topic, &[4])?;
    let plan = scene.plan(reset(&group, &[&topic], "earliest"))?;
    let run = scene.proxy.hold(Api::OffsetCommit, Leg::Reply, || scene.begin(&plan))?;
    // What a consumer that assigns itself partitions does to a group that looks empty.
    scene.kafka.commit(&group, &topic, &[6])?;
    scene.proxy.release();

    let run = scene.finished(&run)?;
    run.assert("failed", &["failed"]);
    assert_eq!(run.each("/found/commit/offset"), json!([6]));
    Ok(())
}
