//! What a person with a scope can plan and apply.

use super::*;

#[test]
fn a_role_that_resets_some_and_one_that_views_others_do_not_add_up() -> Result<()> {
    let team = Team::shared("")?;
    let Names { own, near, .. } = &team.names;
    let (mine, theirs) = (team.topic(own, &[10])?, team.topic(near, &[10])?);
    let commits = [(&*theirs, 5), (&*mine, 5)];
    let (my_group, their_group) = (team.group(own, &commits)?, team.group(near, &commits)?);
    let both = team.person("both", "scoped,neighbour");

    // The right must come from one role, on the group and on the topic together.
    for (group, topic) in [(&their_group, &theirs), (&their_group, &mine), (&my_group, &theirs)] {
        for request in [reset(group, &[topic], "earliest"), reset_when_empty(group, topic)] {
            let plan = both.plan(request)?;
            assert_eq!(plan.notes(), ["!no-right"]);
            both.apply(&plan)?.assert("nothing-done", &["skipped: reset-offsets"]);
        }
    }

    // Another's plan is refused whole.
    let bulk = reset_in(&[&their_group, &my_group], json!("all-topics"), "earliest");
    let plan = team.the("operator").plan(bulk.clone())?;
    assert_problem(
        &both.try_apply(&plan, &[])?,
        403,
        "forbidden",
        &["reset-offsets", &their_group],
    );
    assert_eq!(team.commit(&my_group, &mine)?, Some(5));

    let plan = both.plan(bulk)?;
    assert_eq!(plan.notes(), ["!no-right", "!no-right", "!no-right", ""]);
    // Nor does someone with more rights bring the refused items back.
    let skipped = "skipped: reset-offsets";
    team.the("admin").apply(&plan)?.assert("partial", &[skipped, skipped, skipped, "verified"]);
    assert_eq!(team.commit(&my_group, &mine)?, Some(0));
    for (group, topic) in [(&their_group, &theirs), (&their_group, &mine), (&my_group, &theirs)] {
        assert_eq!(team.commit(group, topic)?, Some(5), "{group} on {topic}");
    }

    both.change(delete_all(&[&theirs, &mine]))?.assert("partial", &["skipped", "verified"]);
    assert_eq!(team.kafka.start_offsets(&theirs)?, [0]);
    assert_eq!(team.kafka.start_offsets(&mine)?, [10]);
    Ok(())
}

#[test]
fn a_request_that_names_something_hidden_is_refused_whole() -> Result<()> {
    let team = Team::shared("")?;
    let Names { own, secret, .. } = &team.names;
    let (topic, hidden) = (team.topic(own, &[10])?, team.topic(secret, &[10])?);
    let (group, stranger) = (team.group(own, &[(&topic, 5)])?, team.group(secret, &[(&topic, 7)])?);
    let row =
        |group, topic| json!([{ "group": group, "topic": topic, "partition": 0, "offset": 1 }]);
    let from_file = |rows| with(reset_all_groups("earliest"), "to", json!({ "offsets": rows }));
    let purpose = json!({ "replication-factor": { "topics": [hidden], "replicas": 2 } });
    let requests = [
        delete_all(&[&topic, &hidden]),
        purge(&hidden),
        recreate(&hidden),
        delete_topic(&hidden),
        create_topic(&hidden, 1, 1),
        reset(&stranger, &[&topic], "earliest"),
        reset(&group, &[&hidden], "earliest"),
        reset(&group, &[&topic], json!({ "group": stranger })),
        from_file(row(&stranger, &topic)),
        from_file(row(&group, &hidden)),
        delete_offsets(&stranger, &[&topic]),
        delete_offsets(&group, &[&hidden]),
        delete_groups(&[&group, &stranger]),
        start_moves(&[&hidden], &[1, 2]),
        verify_move(&hidden, &[1]),
        cancel_moves(&[&hidden]),
        json!({ "generate-moves": { "purpose": purpose } }),
        json!({ "elect-leaders": { "topics": [{ "topic": hidden }] } }),
    ];
    for request in &requests {
        let reply = team.the("scoped").try_plan(request.clone())?;
        assert_problem(&reply, 403, "forbidden", &[secret, "outside the scope of your roles"]);
    }
    assert_eq!(team.refusals("scoped")?, requests.len());
    Ok(())
}

#[test]
fn all_groups_and_all_topics_mean_those_in_scope_and_the_plan_says_so() -> Result<()> {
    let team = Team::shared("")?;
    let Names { own, secret, .. } = &team.names;
    let (topic, hidden) = (team.topic(own, &[10])?, team.topic(secret, &[10])?);
    let mixed = team.group(own, &[(&topic, 5), (&hidden, 5)])?;
    let (plain, stranger) = (team.group(own, &[(&topic, 5)])?, team.group(secret, &[(&topic, 5)])?);
    let scoped = team.the("scoped");
    // Checked before it is applied, since the groups of other tests are on this cluster too.
    let change = |request, groups: &[&str], outcomes: &[&str]| {
        let plan = scoped.plan(request)?;
        let subjects = plan.each("/subject");
        let group = |one: &Value| one.pointer("/commit/group").unwrap_or(&one["group"]).clone();
        assert_eq!(elements(&subjects).iter().map(group).collect::<Value>(), json!(groups));
        assert_mentions(&plan.says("out-of-scope"), &["Left out", "outside the scope"]);
        assert_no_secret(&plan.0);
        // Pasted, the command must not reach further than the plan.
        let commands = scoped.act(&plan, "equivalent", json!({}))?.success()?;
        assert_mentions(text(&commands["weir"][0]), &["--console", "--cluster default"]);
        assert!(!commands["kafka"].to_string().contains("--all-groups"), "{commands}");
        assert_no_secret(commands);
        let run = scoped.apply(&plan)?;
        let is_whole = outcomes.iter().all(|outcome| *outcome == "verified");
        run.assert(if is_whole { "succeeded" } else { "partial" }, outcomes);
        assert_mentions(&run["notes"].to_string(), &["out-of-scope"]);
        assert_no_secret(&run.0);
        anyhow::Ok(run)
    };
    let commits = || [&mixed, &plain].map(|group| team.commit(group, &topic).unwrap());

    change(reset_in(&[&mixed], json!("all-topics"), shift(1)), &[&mixed], &["verified"])?;
    assert_eq!(commits(), [Some(6), Some(5)]);
    change(reset_all_groups("earliest"), &[&mixed, &plain], &["verified"; 2])?;
    assert_eq!(commits(), [Some(0); 2]);
    let rule = with(reset_all_groups("latest"), "when_empty", 60);
    change(rule, &[&mixed, &plain], &["verified"; 2])?;
    assert_eq!(commits(), [Some(10); 2]);

    // Deleting a group would take its hidden commit along.
    let refused = "skipped: this group and all of its topics";
    let (all, groups) =
        (json!({ "delete-groups": { "groups": "all" } }), [&*mixed, &mixed, &plain, &plain]);
    change(all, &groups, &[refused, refused, "verified", "verified"])?;
    assert!(team.kafka.group(&plain)?.is_none());
    assert_eq!(team.commit(&mixed, &topic)?, Some(10));

    // A hidden share group, of which Kafka deletes whole topics only, is no obstacle either.
    team.kafka.set_share_starts(&unique(&format!("{secret}.share")), &topic, &[1])?;
    let topics = json!([{ "topic": topic, "partitions": [0] }]);
    change(
        json!({ "delete-offsets": { "groups": "all", "topics": topics } }),
        &[&mixed],
        &["verified"],
    )?;
    assert_eq!(team.commit(&mixed, &topic)?, None);

    assert_eq!(team.commit(&mixed, &hidden)?, Some(5));
    assert_eq!(team.commit(&stranger, &topic)?, Some(5));
    Ok(())
}

#[test]
fn a_review_counts_the_groups_that_it_may_not_name_and_keeps_their_risks() -> Result<()> {
    let team = Team::shared("")?;
    let Names { own, secret, .. } = &team.names;
    let topic = team.topic(own, &[10])?;
    let (mine, running) = (team.group(own, &[(&topic, 1)])?, team.group(secret, &[(&topic, 2)])?);
    team.group(secret, &[(&topic, 3)])?;
    let (scoped, operator) = (team.the("scoped"), team.the("operator"));
    let early = scoped.plan(delete_all(&[&topic]))?;
    let _member = team.kafka.start_consumer(Consumer::classic(&running, &[&topic]).paused())?;
    let stale = scoped.apply(&early)?;
    stale.assert("nothing-done", &["skipped: a group is now running"]);
    assert_no_secret(stale.0);

    for (request, risk) in [
        (purge(&topic), "unread-records"),
        (recreate(&topic), "active-consumers"),
        (delete_topic(&topic), "active-consumers"),
        (delete_all(&[&topic]), "unread-records"),
    ] {
        let plan = scoped.plan(request)?;
        assert_mentions(&plan.says("unnamed-groups"), &["2 groups outside the scope"]);
        assert_mentions(&plan.says(risk), &["A group outside your scope is"]);
        assert_mentions(&plan.to_string(), &[&mine]);
        let path = format!("/plans/{}", plan.id());
        assert_mentions(&operator.read(&path)?.to_string(), &[&running]);
        assert_no_secret(scoped.read(&path)?);
        let accepting = json!({ "accept_risks": [risk] });
        assert_no_secret(scoped.act(&plan, "equivalent", accepting)?.success()?);
        let run = scoped.apply(&plan)?;
        assert_eq!(run["verdict"], "nothing-done");
        assert_no_secret(run.0);
    }
    assert_eq!(team.kafka.start_offsets(&topic)?, [0]);

    // A plan that someone with full sight made is shown no more fully.
    let plan = operator.plan(delete_all(&[&topic]))?;
    let run = scoped.apply_accepting(&plan, &["unread-records"])?;
    run.assert("succeeded", &["verified"]);
    assert_no_secret(run.0);
    assert_no_secret(scoped.read("/runs")?);
    assert_eq!(team.kafka.start_offsets(&topic)?, [10]);
    Ok(())
}

#[test]
fn an_undo_needs_the_right_on_all_that_it_puts_back() -> Result<()> {
    let team = Team::shared("")?;
    let Names { own, near, .. } = &team.names;
    let (mine, theirs) = (team.topic(own, &[10])?, team.topic(near, &[10])?);
    let group = team.group(own, &[(&theirs, 5), (&mine, 5)])?;
    let run = team.the("operator").change(reset(&group, &[&theirs, &mine], "earliest"))?;

    let reply = team.the("scoped").try_plan(undo_of(&run))?;
    assert_problem(&reply, 404, "not-found", &["There is no run"]);
    assert!(!reply.text.contains(near));

    let undone = team.person("both", "scoped,neighbour").change(undo_of(&run))?;
    undone.assert("partial", &["skipped: reset-offsets", "verified"]);
    assert_eq!([team.commit(&group, &theirs)?, team.commit(&group, &mine)?], [Some(0), Some(5)]);
    Ok(())
}

#[test]
fn a_lock_names_its_holder_only_to_those_who_see_that_run() -> Result<()> {
    let team = Team::shared("")?;
    let Names { own, secret, .. } = &team.names;
    let (topic, hidden) = (team.topic(own, &[10])?, team.topic(secret, &[10])?);
    let group = team.group(own, &[(&topic, 5), (&hidden, 5)])?;
    let (scoped, operator) = (team.the("scoped"), team.the("operator"));
    let plan = scoped.plan(reset(&group, &[&topic], "earliest"))?;
    let held = operator.plan(reset(&group, &[&hidden], "latest"))?;
    let holder = team.scene.proxy.hold(Api::OffsetCommit, Leg::Reply, || operator.begin(&held))?;

    let reply = scoped.try_apply(&plan, &[])?;
    assert_problem(&reply, 409, "locked", &["operator"]);
    assert!(!reply.text.contains(holder.id()), "{}", reply.text);
    assert_no_secret(reply.text);
    let reply = scoped.api_post(&format!("/runs/{}/abort", holder.id()), json!({}))?;
    assert_problem(&reply, 404, "not-found", &[]);
    assert_problem(&operator.try_apply(&plan, &[])?, 409, "locked", &[holder.id(), &group]);

    team.scene.proxy.release();
    operator.finished(&holder)?.assert("succeeded", &["verified"]);
    scoped.apply(&plan)?.assert("succeeded", &["verified"]);
    Ok(())
}
