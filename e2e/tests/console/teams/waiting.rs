//! Plans that wait for approval: who is shown them, and how long they last.

use super::*;

#[test]
fn each_person_is_shown_what_waits_for_them() -> Result<()> {
    let team = Team::shared("approval = true")?;
    let Names { own, secret, .. } = &team.names;
    let (topic, hidden) = (team.topic(own, &[10])?, team.topic(secret, &[10])?);
    let [author, operator, scoped, viewer] = [
        ("author", "operator"),
        ("operator", "operator"),
        ("scoped", "scoped"),
        ("viewer", "viewer"),
    ]
    .map(|(name, roles)| team.person(name, roles));
    let mut events = scoped.events()?;
    let unseen = author.propose(delete_all(&[&hidden]))?;
    let seen = author.propose(delete_all(&[&topic]))?;
    assert!(events.any(|event| event["approval"] == seen.id()));
    let waiting = |person: &Person| {
        let page = person.read("/approvals")?;
        let row = |one: &Value| json!([one["approval"]["plan_id"], one["for_me"]]);
        anyhow::Ok(elements(&page["items"]).iter().map(row).collect::<Value>())
    };
    let (unseen_id, seen_id) = (unseen.id(), seen.id());
    assert_eq!(waiting(&operator)?, json!([[unseen_id, true], [seen_id, true]]));
    assert_eq!(waiting(&scoped)?, json!([[seen_id, true]]));
    for person in [&author, &viewer] {
        assert_eq!(waiting(person)?, json!([[unseen_id, false], [seen_id, false]]));
    }

    scoped.approve(&seen)?.success()?;
    assert_eq!(waiting(&author)?, json!([[unseen_id, false], [seen_id, true]]));
    assert_eq!(waiting(&operator)?, json!([[unseen_id, true], [seen_id, false]]));
    author.apply(&seen)?;
    assert_eq!(waiting(&author)?, json!([[unseen_id, false]]));
    Ok(())
}

#[test]
fn a_plan_waits_a_day_for_its_approval_and_then_lasts_15_minutes() -> Result<()> {
    let team = Team::shared("approval = true")?;
    let topic = team.topic(&team.names.own, &[10])?;
    let (author, approver) = (team.person("author", "admin"), team.person("approver", "admin"));
    let has_expired = |reply| assert_problem(&reply, 410, "plan-expired", &["Review it again"]);

    let unasked = author.plan(delete_all(&[&topic]))?;
    team.scene.age(&unasked, 16 * MINUTE)?;
    has_expired(author.ask(&unasked, "It is needed", &[])?);

    let ignored = author.propose(delete_all(&[&topic]))?;
    team.scene.age(&ignored, 24 * HOUR + MINUTE)?;
    has_expired(approver.approve(&ignored)?);
    has_expired(author.act(&ignored, "apply", json!({ "break_glass": "An incident" }))?);

    // Approval ends the day's wait, however much of it was left.
    let forgotten = author.propose(delete_all(&[&topic]))?;
    approver.approve(&forgotten)?.success()?;
    team.scene.age(&forgotten, 16 * MINUTE)?;
    has_expired(author.try_apply(&forgotten, &[])?);
    assert_problem(&approver.approve(&forgotten)?, 410, "plan-expired", &[]);

    assert_eq!(approver.read("/approvals")?["total"], 0);
    assert_eq!(team.kafka.start_offsets(&topic)?, [0]);
    Ok(())
}

#[test]
fn a_plan_that_was_approved_late_really_runs_unless_it_is_stale() -> Result<()> {
    let team = Team::shared("approval = true")?;
    let own = &team.names.own;
    let (cut, purged, read) =
        (team.topic(own, &[10])?, team.topic(own, &[10])?, team.topic(own, &[10])?);
    let (running, moved) = (team.group(own, &[(&read, 5)])?, team.group(own, &[(&read, 5)])?);
    let member = team.kafka.start_consumer(Consumer::classic(&running, &[&read]).paused())?;
    let (author, approver) = (team.person("author", "scoped"), team.person("approver", "scoped"));
    let approved_late = |request| {
        let plan = author.propose(request)?;
        team.scene.age(&plan, 24 * HOUR - 2 * MINUTE)?;
        approver.approve(&plan)?.success()?;
        team.scene.age(&plan, 13 * MINUTE)?;
        anyhow::Ok(plan)
    };

    let rule = approved_late(reset_when_empty(&running, &read))?;
    let waiting = author.begin(&rule)?;
    // Once begun, a rule has its own deadline.
    team.scene.age(&rule, 10 * MINUTE)?;
    let purging = author.begin(&approved_late(purge(&purged))?)?;

    let plan = approved_late(delete_all(&[&cut]))?;
    team.scene.fill(&cut, &[3])?;
    author.apply(&plan)?.assert("succeeded", &["verified"]);
    assert_eq!(team.kafka.start_offsets(&cut)?, [10]);

    let plan = approved_late(reset(&moved, &[&read], "earliest"))?;
    team.kafka.commit(&moved, &read, &[6])?;
    author.apply(&plan)?.assert("nothing-done", &["skipped: changed after the review"]);
    assert_eq!(team.commit(&moved, &read)?, Some(6));

    author.finished(&purging)?.assert("succeeded", &["verified"; 2]);
    assert_eq!(team.kafka.start_offsets(&purged)?, [10]);
    assert!(!team.scene.topic_overrides(&purged)?.contains_key("retention.ms"));

    member.stop()?;
    let reset = author.finished(&waiting)?;
    reset.assert("succeeded", &["verified"]);
    assert_eq!(team.commit(&running, &read)?, Some(0));

    // A rule that would change nothing today, and an undo, need approval like any other change.
    for request in [reset_when_empty(&running, &read), undo_of(&reset)] {
        assert_problem(
            &author.try_apply(&author.plan(request)?, &[])?,
            403,
            "approval-needed",
            &[],
        );
    }
    Ok(())
}
