//! What stands or falls with a forbidden item.

use weir_e2e::witness::Acl;

use super::{Limited, group, topic};
use crate::support::*;

#[test]
fn a_group_is_reset_whole_or_not_at_all() -> Result<()> {
    let weir = Limited::to(&[])?;
    let (open, closed) = (topic(weir.kafka)?, topic(weir.kafka)?);
    let (both, one) = (group(weir.kafka, &[&open, &closed])?, group(weir.kafka, &[&open])?);
    let may_read = [Acl::group("Read", "*"), Acl::topic("Read", &open)];

    weir.allow(&[&may_read[..], &[Acl::topic("Describe", "*")]].concat())?;
    let plan = weir.plan(&reset_in(&[&both, &one], json!("all-topics"), "earliest"))?;
    assert_eq!(plan.notes(), ["!forbidden", "!forbidden", ""]);
    let grant = format!("Read on topic {closed}");
    weir.apply(&plan)?
        .assert("partial", &["skipped: whole", &format!("skipped: {grant}"), "verified"]);
    assert_eq!(weir.kafka.committed(&one, &open)?, [Some(0)]);

    // The same where the second topic cannot even be seen.
    weir.allow(&may_read)?;
    let plan = weir.plan(&reset(&both, &[&open, &closed], "earliest"))?;
    assert_eq!(plan.notes(), ["!forbidden", "!forbidden"]);
    weir.apply(&plan)?;
    assert_eq!(weir.kafka.committed(&both, &open)?, [Some(3)]);
    Ok(())
}

#[test]
fn the_rights_on_every_kind_of_group_are_known_beforehand() -> Result<()> {
    let weir = Limited::to(&[Acl::group("Describe", "*"), Acl::topic("Read", "*")])?;
    let topic = topic(weir.kafka)?;
    let [missing, consumer, share, streams] = ["group"; 4].map(unique);
    let _consumer = weir.kafka.start_consumer(Consumer::consumer_protocol(&consumer, &[&topic]))?;
    let _streams = weir.secured.cluster.start_streams_app(&streams, &topic)?;
    weir.kafka.set_share_starts(&share, &topic, &[1])?;
    for group in [missing, consumer, share, streams] {
        // A rule is not refused for having members, and has no steps yet.
        let plan = weir.plan(&with(reset(&group, &[&topic], "earliest"), "when_empty", 60))?;
        assert_eq!(plan.notes(), ["!forbidden"], "{group}");
        assert_mentions(&plan.says("forbidden"), &[&format!("Read on group {group}")]);
    }
    Ok(())
}

#[test]
fn a_move_falls_with_its_throttle_and_leaves_the_others_alone() -> Result<()> {
    let weir = Limited::to(&[])?;
    let (open, closed) = (topic(weir.kafka)?, topic(weir.kafka)?);
    weir.allow(&[
        Acl::cluster("All"),
        Acl::topic("All", "*"),
        Acl::topic("AlterConfigs", &closed).denied(),
    ])?;
    let plan = weir.plan(&with(start_moves(&[&open, &closed], &[2]), "throttle", 10_000_000))?;
    // Two moves, two lists on each topic, and two rates on each broker.
    assert_eq!(plan.notes().len(), 10);
    for (subject, notes) in elements(&plan.each("/subject")).iter().zip(plan.notes()) {
        assert_eq!(notes == "!forbidden", subject.to_string().contains(&closed), "{subject}");
    }
    assert_mentions(&plan.says("forbidden"), &[&format!("AlterConfigs on topic {closed}")]);
    Ok(())
}

#[test]
fn all_on_the_cluster_deletes_a_topic_but_not_its_records() -> Result<()> {
    let sees = [Acl::topic("Describe", "*"), Acl::topic("DescribeConfigs", "*")];
    let weir =
        Limited::to(&[&sees[..], &[Acl::group("Describe", "*"), Acl::cluster("All")]].concat())?;
    let topic = topic(weir.kafka)?;
    assert_eq!(weir.plan(&delete_all(&[&topic]))?.notes(), ["!forbidden"]);
    weir.apply(&weir.plan(&delete_topic(&topic))?)?.assert("succeeded", &["verified"]);
    eventually("the topic to go", || Ok(!weir.kafka.topics()?.contains(&topic)))
}

#[test]
fn an_acl_removed_after_the_review_fails_the_item_with_kafkas_reason() -> Result<()> {
    let weir = Limited::to(&[Acl::group("Read", "*"), Acl::topic("Read", "*")])?;
    let topic = topic(weir.kafka)?;
    let group = group(weir.kafka, &[&topic])?;
    let plan = weir.plan(&reset(&group, &[&topic], "earliest"))?;
    weir.allow(&[Acl::group("Describe", "*"), Acl::topic("Read", "*")])?;
    weir.apply(&plan)?.assert("failed", &["failed: GROUP_AUTHORIZATION_FAILED"]);
    assert_eq!(weir.kafka.committed(&group, &topic)?, [Some(3)]);
    Ok(())
}
