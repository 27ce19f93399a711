//! What the reviews of a backup and of a restore say, and that it is true.

use super::*;

#[test]
fn a_cut_beyond_the_last_stable_offset_is_refused_only_with_a_backup() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[5])?;
    let open = scene.kafka.begin_transaction(&topic, 0, 3)?;

    for request in [delete_all(&[&topic]), purge(&topic), delete_topic(&topic)] {
        let plan = scene.plan(saving(request.clone()))?;
        assert!(plan.notes().iter().all(|notes| notes.contains("!beyond-stable-offset")));
        assert_mentions(&plan.says("beyond-stable-offset"), &["offset 5"]);
        assert_eq!(scene.plan(request)?.says("beyond-stable-offset"), "");
    }
    scene.succeed(saving(delete_before(&topic, 5)))?;
    assert_eq!(scene.kafka.start_offsets(&topic)?, [5]);
    open.abort()
}

#[test]
fn a_review_says_when_later_records_would_go_without_a_backup() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, records) = (scene.topic(&[0])?, noise(5, 10));
    scene.kafka.write(&topic, &records[..3])?;
    for request in [purge(&topic), with(recreate(&topic), "expect_writes", true)] {
        let says = scene.plan(saving(request))?.says("not-in-backup");
        assert_mentions(&says, &["cannot be restored"]);
    }

    // The others destroy nothing that came after the review.
    let (cut, whole) = (saving(delete_all(&[&topic])), saving(recreate(&topic)));
    let (cut, whole) = (scene.plan(cut)?, scene.plan(whole)?);
    assert_eq!(cut.says("not-in-backup") + &whole.says("not-in-backup"), "");
    assert_mentions(&cut.says("kept-in-backup"), &["not erased", "7 d"]);
    scene.kafka.write(&topic, &records[3..])?;
    scene.apply(&whole)?;
    assert_eq!(scene.contents(&topic)?, records);
    scene.apply(&cut)?.assert("succeeded", &["verified: 3 records saved"]);
    assert_eq!(scene.contents(&topic)?, records[3..]);
    Ok(())
}

#[test]
fn a_restores_review_says_what_the_topic_will_do_to_the_records() -> Result<()> {
    let scene = Scene::shared()?;
    let records = noise(3, 10);
    let deletion = scene.empty(&scene.topic_of(&[], &records)?)?;
    let review = |overrides: &[(&str, &str)], others: &[Exact], notes: &str| -> Result<_> {
        let topic = scene.topic_of(overrides, others)?;
        let plan = scene.plan(with(undo_of(&deletion), "into", &topic))?;
        assert_eq!(plan.notes(), [notes]);
        Ok((topic, plan))
    };
    let (_, plain) = review(&[], &[], "new-offsets")?;
    assert_mentions(&plain.says("new-offsets"), &["new offsets", "see them again"]);
    review(&[("retention.ms", "60000")], &[], "new-offsets retention-removes")?;

    let (compacted, newer) =
        ([("cleanup.policy", "compact")], [Exact::new("key-1", "newer").at(now())]);
    let (topic, plan) = review(&compacted, &newer, "new-offsets old-values-win ?newer-records")?;
    scene.apply(&plan)?.assert("nothing-done", &["skipped: newer-records"]);
    assert_eq!(scene.contents(&topic)?, newer);
    let (topic, plan) = review(&compacted, &[], "new-offsets old-values-win")?;
    scene.kafka.write(&topic, &newer)?;
    scene.apply(&plan)?.assert("nothing-done", &["skipped: written after the review"]);
    let plan = scene.plan(with(undo_of(&deletion), "into", &topic))?;
    scene.apply_accepting(&plan, &["newer-records"])?.assert("succeeded", &["verified"]);
    assert_eq!(scene.contents(&topic)?, [&newer[..], &records].concat());

    review(&[("retention.bytes", "200")], &newer, "new-offsets retention-removes ?newer-records")?;
    review(&[("retention.bytes", "200")], &[], "new-offsets retention-removes")?;
    review(&[("retention.bytes", "1000000")], &newer, "new-offsets retention-removes")?;

    let (restamping, began) = ([("message.timestamp.type", "LogAppendTime")], now());
    let (topic, plan) = review(&restamping, &[], "new-offsets timestamps-replaced")?;
    scene.apply(&plan)?.assert("succeeded", &["verified"]);
    let restored = scene.contents(&topic)?;
    assert!(restored.iter().all(|record| record.timestamp >= Some(began)));
    let unstamped = |all: Vec<Exact>| Vec::from_iter(all.into_iter().map(|one| one.at(0)));
    assert_eq!(unstamped(restored), unstamped(records));
    Ok(())
}

#[test]
fn the_undo_of_a_topics_deletion_heeds_its_retention_and_leaves_a_spared_topic_alone() -> Result<()>
{
    let scene = Scene::shared()?;
    let (deleted, spared) =
        (scene.topic_with(&[("retention.ms", "5000")], &[0])?, scene.topic(&[2])?);
    // The newer record keeps retention off the older one.
    scene.stamp(&deleted, 0, &[now() + 600_000, now() - 60_000])?;
    let plan = scene.plan(saving(json!({ "delete-topics": { "topics": [deleted, spared] } })))?;
    scene.fill(&spared, &[1])?;
    let run = scene.apply(&plan)?;
    run.assert("partial", &["verified", "skipped: written after the review"]);

    scene.change(delete_all(&[&spared]))?.assert("succeeded", &["verified"]);
    scene.cluster.settle()?;
    let undo = scene.plan(undo_of(&run))?;
    assert_eq!(undo.notes(), ["new-topic", "new-offsets retention-removes"]);
    Ok(())
}
