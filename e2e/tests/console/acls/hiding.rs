//! What ACLs hide reads "forbidden", and never empty or missing.

use weir_e2e::secured::Secured;
use weir_e2e::witness::Acl;

use super::{Limited, group, topic};
use crate::support::*;

#[test]
fn a_principal_with_one_topic_and_one_group_is_told_of_the_rest() -> Result<()> {
    let kafka = Secured::shared()?.cluster.witness();
    let (open, closed) = (topic(kafka)?, topic(kafka)?);
    let (own, other) = (group(kafka, &[&open, &closed])?, group(kafka, &[&open])?);
    let weir = Limited::to(&[Acl::topic("Read", &open), Acl::group("All", &own)])?;

    for (path, lacking) in [
        (format!("/topics/{closed}"), "Describe on the topic"),
        (format!("/groups/{other}"), "Describe on the group"),
        ("/moves?live=true".into(), "Describe on the cluster"),
    ] {
        assert_problem(&weir.get(&path)?, 403, "forbidden", &[lacking]);
    }
    let page = format!("/topics/{open}");
    for (path, gap, lacking) in [
        ("/topics", "/gap", "Describe on some topics"),
        ("/partitions", "/gap", "Describe on some topics"),
        ("/groups", "/gap", "Describe on the cluster"),
        ("/groups", "/items/0/gap", "Describe on some topics"),
        (&format!("/groups/{own}"), "/gap", "Describe on some topics"),
        ("/moves", "/gap", "Describe on the cluster"),
        ("/disk-moves", "/gap", "Describe on the cluster"),
        (&page, "/settings_gap", "DescribeConfigs on the topic"),
        (&page, "/groups_gap", "Describe on the cluster"),
        (&page, "/summary/bytes_gap", "Describe on the cluster"),
    ] {
        let answer = weir.get(path)?.success()?;
        let gap = answer.pointer(gap).map(|gap| gap["forbidden"].to_string());
        assert_mentions(&gap.unwrap_or_default(), &[lacking]);
    }
    assert_eq!(column(&weir.get("/topics")?.success()?["items"], "/name"), json!([open]));

    for line in [
        "consumer-groups --list".to_owned(),
        format!("consumer-groups --describe --group {other}"),
        format!("consumer-groups --describe --group {own}"),
        "get-offsets".to_owned(),
        format!("get-offsets --topic {closed}"),
        "reassign-partitions --list".to_owned(),
    ] {
        let output = weir.cli(&line)?;
        assert_ne!(output.status, 0, "{line}");
        assert_mentions(&output.stderr, &["forbidden"]);
    }

    for request in [reset_in(&[&own], json!("all-topics"), "earliest"), delete_groups(&[&own])] {
        assert_mentions(&weir.plan(&request)?.says("hidden-commits"), &["forbidden"]);
    }
    let all_groups = json!({ "delete-groups": { "groups": "all" } });
    assert_problem(&weir.try_plan(&all_groups)?, 403, "forbidden", &["Describe on the cluster"]);
    assert_eq!(weir.plan(&delete_topic(&closed))?.notes(), ["!forbidden"]);
    Ok(())
}

#[test]
fn a_deletion_does_not_pass_over_a_reader_that_it_cannot_see() -> Result<()> {
    let weir = Limited::to(&[Acl::topic("All", "*")])?;
    let topic = topic(weir.kafka)?;
    weir.kafka.commit(&unique("group"), &topic, &[0])?;
    let plan = weir.plan(&delete_all(&[&topic]))?;
    assert_eq!(plan.notes(), ["?unread-records"]);
    assert_mentions(&plan.says("unread-records"), &["could not be checked", "forbidden"]);
    Ok(())
}

#[test]
fn a_topic_denied_despite_the_wildcard_is_missed_by_no_list_or_plan() -> Result<()> {
    let denied = topic(Secured::shared()?.cluster.witness())?;
    let everything = [Acl::cluster("All"), Acl::topic("All", "*"), Acl::group("All", "*")];
    let weir = Limited::to(&[&everything[..], &[Acl::topic("All", &denied).denied()]].concat())?;
    let drain = json!({ "generate-moves": { "purpose": { "drain": [1] } } });
    let has_hidden_item = || -> Result<bool> {
        Ok(elements(&weir.plan(&drain)?.each("/subject/topic")).contains(&json!("*")))
    };
    assert!(weir.get("/topics")?.success()?["gap"]["forbidden"].is_string());
    assert!(has_hidden_item()?);
    for request in [json!({ "elect-leaders": {} }), json!({ "clear-throttles": {} })] {
        assert_mentions(&weir.plan(&request)?.says("forbidden"), &["Describe on some topics"]);
    }

    weir.allow(&everything)?;
    assert_eq!(weir.get("/topics?live=true")?.success()?["gap"], Value::Null);
    assert!(!has_hidden_item()?);
    Ok(())
}
