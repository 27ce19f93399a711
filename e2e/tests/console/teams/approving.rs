//! Approval by a second person, and breaking the glass.

use super::*;

#[test]
fn a_plan_runs_only_once_another_person_with_its_right_has_approved() -> Result<()> {
    let resets = role("resets", r#"rights = ["reset-offsets"]"#);
    let team = Team::shared(&format!("approval = true\n{resets}"))?;
    let topic = team.topic(&team.names.near, &[10])?;
    let (author, approver) = (team.person("Author", "admin"), team.person("approver", "operator"));
    let plan = author.plan(delete_before(&topic, 4))?;
    assert_eq!(plan["needs_approval"], true);
    let nobody_applies = |cause| {
        for person in [&author, &approver] {
            assert_problem(&person.try_apply(&plan, &[])?, 403, "approval-needed", &[cause]);
        }
        anyhow::Ok(())
    };
    nobody_applies("Ask for it")?;
    assert_problem(&approver.approve(&plan)?, 409, "settled", &["Nobody has asked"]);
    // Asking is the author's, who could otherwise be the second person to their own plan.
    assert_problem(&approver.ask(&plan, "It is needed", &[])?, 403, "forbidden", &["its author"]);
    for reason in ["", " \n\t", &"x".repeat(2001)] {
        assert_problem(&author.ask(&plan, reason, &[])?, 400, "invalid", &["reason"]);
    }
    author.ask(&plan, " Test orders leaked in ", &[])?.success()?;
    nobody_applies("still waits")?;

    let shouting = team.person("AUTHOR", "admin");
    for same in [&author, &author.by_token()?, &shouting, &shouting.by_token()?] {
        assert_problem(&same.approve(&plan)?, 403, "forbidden", &["your own plan"]);
    }
    for roles in ["viewer", "resets", "scoped,neighbour"] {
        let reply = team.person("bystander", roles).approve(&plan)?;
        assert_problem(&reply, 403, "forbidden", &["delete-records"]);
    }
    assert_problem(&team.the("scoped").approve(&plan)?, 404, "not-found", &[]);
    nobody_applies("still waits")?;

    let shown = approver.read(&format!("/plans/{}", plan.id()))?;
    assert_eq!(shown["plan"]["items"], plan["items"]);
    assert_eq!(shown["approval"]["reason"], "Test orders leaked in");
    let status = approver.act(&plan, "approve", json!({ "comment": "Checked" }))?.success()?;
    let decision = ["answer", "by", "comment"].map(|field| &status["approval"]["decision"][field]);
    assert_eq!(json!(decision), json!(["approved", "approver", "Checked"]));
    assert_problem(&team.the("viewer").try_apply(&plan, &[])?, 403, "forbidden", &[]);
    assert_eq!(team.kafka.start_offsets(&topic)?, [0]);

    let run = author.apply(&plan)?;
    run.assert("succeeded", &["verified"]);
    assert_eq!(team.kafka.start_offsets(&topic)?, [4]);
    assert_eq!(approver.apply(&plan)?.id(), run.id());
    let (refused, story): (Vec<_>, Vec<_>) =
        team.story(&plan)?.into_iter().partition(|entry| entry.starts_with("refused"));
    let expected = [
        "approval-requested by Author",
        "approved by approver",
        "started by Author",
        "finished by Author",
    ];
    assert_eq!((refused.len(), story), (17, expected.map(String::from).into()));

    // The approval is of that plan alone.
    let next = author.plan(delete_before(&topic, 8))?;
    assert_problem(&author.try_apply(&next, &[])?, 403, "approval-needed", &[]);

    // Capitals beyond ASCII make no second person either.
    let next = team.person("rédacteur", "admin").by_token()?.propose(delete_before(&topic, 8))?;
    let reply = team.person("RÉDACTEUR", "admin").by_token()?.approve(&next)?;
    assert_problem(&reply, 403, "forbidden", &["your own plan"]);
    Ok(())
}

#[test]
fn an_approval_binds_the_risks_that_were_accepted_with_it() -> Result<()> {
    let team = Team::shared("approval = true")?;
    let topic = team.topic(&team.names.own, &[10])?;
    let old = team.group(&team.names.own, &[(&topic, 5)])?;
    let new = unique(&format!("{}.group", team.names.own));
    let (author, approver) = (team.person("author", "scoped"), team.person("approver", "scoped"));
    let request = reset_in(&[&old, &new], json!({ "topics": [{ "topic": topic }] }), "latest");

    let plan = author.propose(request.clone())?;
    assert_problem(&author.ask(&plan, "And this", &["new-group"])?, 409, "settled", &[]);
    approver.approve(&plan)?.success()?;
    let reply = author.try_apply(&plan, &["new-group"])?;
    assert_problem(&reply, 403, "approval-needed", &["new-group was not approved"]);
    author.apply(&plan)?.assert("partial", &["verified", "skipped: new-group"]);
    assert!(team.kafka.group(&new)?.is_none());

    // All that this one changes is behind a risk, which is no way around the approval.
    let plan = author.plan(request)?;
    assert_problem(&author.try_apply(&plan, &["new-group"])?, 403, "approval-needed", &[]);
    let status = author.ask(&plan, "It is needed", &["new-group", "live-writes"])?.success()?;
    assert_eq!(status["approval"]["accepted_risks"], json!(["new-group"]));
    approver.approve(&plan)?.success()?;
    author.apply(&plan)?.assert("succeeded", &["unchanged", "verified"]);
    assert_eq!(team.commit(&new, &topic)?, Some(10));
    Ok(())
}

#[test]
fn a_plan_that_is_rejected_or_withdrawn_never_runs() -> Result<()> {
    let team = Team::shared("approval = true")?;
    let topic = team.topic(&team.names.own, &[10])?;
    let (author, approver) = (team.person("author", "admin"), team.person("approver", "admin"));
    for (person, answer) in [(&approver, "rejected by approver"), (&author, "withdrawn by author")]
    {
        let plan = author.propose(delete_all(&[&topic]))?;
        person.act(&plan, "reject", json!({ "comment": "Not today" }))?.success()?;
        assert_eq!(team.story(&plan)?, ["approval-requested by author", answer]);
        for reply in [
            approver.approve(&plan)?,
            author.ask(&plan, "Please", &[])?,
            author.try_apply(&plan, &[])?,
            author.act(&plan, "apply", json!({ "break_glass": "An incident" }))?,
        ] {
            assert_problem(&reply, 409, "settled", &[answer]);
        }
    }
    assert_eq!(approver.read("/approvals")?["total"], 0);
    assert_eq!(team.kafka.start_offsets(&topic)?, [0]);
    Ok(())
}

#[test]
fn only_the_listed_operations_need_approval_by_whichever_method() -> Result<()> {
    let more = format!("approval = [\"delete-records\"]\n{}", cluster("free", ""));
    let team = Team::shared(&more)?;
    let topic = team.topic(&team.names.own, &[10])?;
    let (group, operator) = (team.group(&team.names.own, &[(&topic, 5)])?, team.the("operator"));
    for request in [delete_all(&[&topic]), purge(&topic), recreate(&topic)] {
        let reply = operator.try_apply(&operator.plan(request)?, &[])?;
        assert_problem(&reply, 403, "approval-needed", &[]);
    }
    assert_eq!(team.kafka.read(&topic, 0)?.len(), 10);

    let plan = operator.plan(reset(&group, &[&topic], "latest"))?;
    assert_problem(&operator.ask(&plan, "In case", &[])?, 409, "settled", &["needs no approval"]);
    operator.apply(&plan)?.assert("succeeded", &["verified"]);
    operator.on("free").change(delete_all(&[&topic]))?.assert("succeeded", &["verified"]);
    assert_eq!(team.kafka.start_offsets(&topic)?, [10]);
    Ok(())
}

#[test]
fn breaking_the_glass_takes_its_right_the_plans_right_and_a_reason() -> Result<()> {
    let near = "rights = [\"break-glass\"]\ntopics = [\"{near}.*\"]\ngroups = []";
    let roles = role("glass", r#"rights = ["break-glass"]"#) + &role("near-glass", near);
    let team = Team::shared(&format!("approval = true\n{roles}"))?;
    let topic = team.topic(&team.names.own, &[10])?;
    let plan = team.the("operator").propose(delete_all(&[&topic]))?;
    let break_glass = |roles, reason| {
        team.person("on-call", roles).act(&plan, "apply", json!({ "break_glass": reason }))
    };
    for (roles, lacking) in [
        ("operator", "break-glass"),
        ("operator,near-glass", "break-glass"),
        ("glass", "delete-records"),
    ] {
        assert_problem(&break_glass(roles, "A full disk")?, 403, "forbidden", &[lacking]);
    }
    assert_problem(&break_glass("operator,glass", " ")?, 400, "invalid", &["reason"]);
    assert_eq!(team.kafka.start_offsets(&topic)?, [0]);

    let run = Run(break_glass("operator,glass", "A full disk")?.success()?);
    let run = team.the("viewer").finished(&run)?;
    run.assert("succeeded", &["verified"]);
    assert_mentions(&run["notes"].to_string(), &["broke-glass", "A full disk"]);
    assert_eq!(team.kafka.start_offsets(&topic)?, [10]);
    let broken: Vec<_> =
        team.trail()?.into_iter().filter(|one| one["event"] == "broke-glass").collect();
    let fields = |entry: &Value| json!([entry["actor"], entry["detail"], entry["plan_id"]]);
    assert_eq!(
        Vec::from_iter(broken.iter().map(fields)),
        [json!(["on-call", "A full disk", plan.id()])]
    );
    assert_eq!(team.the("admin").read("/approvals")?["total"], 0);
    Ok(())
}
