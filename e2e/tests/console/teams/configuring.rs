//! Roles and each cluster's own rules in `weir.toml`, at the start and on a reload.

use super::*;

const RESETS: &str = r#"rights = ["reset-offsets"]"#;

#[test]
fn a_role_that_would_not_mean_what_it_says_stops_the_start() -> Result<()> {
    let cases: [(&str, &[&str]); 7] = [
        ("topic = [\"a.*\"]\ngroups = []", &["unknown field `topic`", "line"]),
        ("topics = []\ngrups = [\"a.*\"]", &["unknown field `grups`"]),
        ("cluster = [\"default\"]", &["unknown field `cluster`"]),
        ("clusters = [\"defualt\"]", &["role billing", "no cluster defualt"]),
        ("groups = [\"a.*\"]", &["role billing", "both topics and groups"]),
        ("rights = [\"reset-ofsets\"]", &["reset-ofsets"]),
        (
            "rights = [\"cancel-all\"]\ntopics = [\"a.*\"]\ngroups = []",
            &["cancel-all cannot be limited"],
        ),
    ];
    for (keys, causes) in cases {
        let more = role("billing", &format!("like = \"viewer\"\n{keys}"));
        let start = Scene::shared_from(|kafka| Names::new().console(kafka, &more));
        let failure = start.err().unwrap_or_else(|| panic!("it started with {keys}"));
        assert_mentions(&format!("{failure:#}"), &[&["exit status: 2"], causes].concat());
    }
    Ok(())
}

#[test]
fn a_reload_takes_a_right_from_plans_and_tokens_and_a_broken_file_changes_nothing() -> Result<()> {
    let team = Team::shared(&role("billing", RESETS))?;
    let topic = team.topic(&team.names.own, &[10])?;
    let group = team.group(&team.names.own, &[(&topic, 5)])?;
    let (person, request) = (team.the("billing"), reset(&group, &[&topic], shift(1)));
    let script = person.by_token()?;

    // Read leniently, this would give the role every right on every topic.
    team.reconfigure(&role("billing", "like = \"operator\"\ntopic = [\"a.*\"]"))?;
    eventually("the fault to be logged", || Ok(team.scene.console.log().contains("`topic`")))?;
    assert_problem(&person.try_plan(delete_all(&[&topic]))?, 403, "forbidden", &[]);
    script.change(request.clone())?.assert("succeeded", &["verified"]);

    let running = team.group(&team.names.own, &[(&topic, 5)])?;
    let member = team.kafka.start_consumer(Consumer::classic(&running, &[&topic]).paused())?;
    let rule = person.begin(&person.plan(reset_when_empty(&running, &topic))?)?;
    let (plan, events) = (person.plan(request.clone())?, person.events()?);
    let only_near = "topics = [\"{near}.*\"]\ngroups = [\"{near}.*\"]";
    team.reconfigure(&role("billing", &format!("{RESETS}\n{only_near}")))?;
    let path = format!("/clusters/default/topics/{topic}");
    eventually("the narrower role", || Ok(person.api_get(&path)?.status == 403))?;
    // A stream that was opened with the wider role ends.
    assert!(events.take(30).count() < 30);
    for caller in [&person, &script] {
        assert_problem(&caller.try_apply(&plan, &[])?, 404, "not-found", &[]);
    }
    let watching = team.person("billing", "billing,viewer");
    assert_problem(&watching.try_apply(&plan, &[])?, 403, "forbidden", &["reset-offsets", &group]);
    assert_eq!(team.commit(&group, &topic)?, Some(6));
    // A reset that was confirmed before is checked again when its moment comes.
    member.stop()?;
    watching.finished(&rule)?.assert("nothing-done", &["skipped: no longer has the right"]);
    assert_eq!(team.commit(&running, &topic)?, Some(5));
    assert_eq!(team.story(&plan)?, ["refused by billing"; 3]);
    assert_eq!(team.trail()?.iter().filter(|one| one["event"] == "roles-reloaded").count(), 1);
    Ok(())
}

#[test]
fn each_cluster_has_its_own_switch_and_patterns() -> Result<()> {
    let more = [
        cluster("frozen", "read_only = true"),
        cluster("guarded", r#"protected_topics = ["{own}.*"]"#),
        cluster("managed", r#"managed_topics = ["{own}.*"]"#),
    ];
    let team = Team::shared(&more.concat())?;
    let (topic, admin) = (team.topic(&team.names.own, &[10])?, team.the("admin"));
    let clusters = &admin.read("/session")?["clusters"];
    assert_eq!(column(clusters, "/read_only"), json!([false, true, false, false]));

    let plan = admin.on("frozen").plan(delete_all(&[&topic]))?;
    for body in [json!({}), json!({ "break_glass": "An incident" })] {
        assert_problem(&admin.act(&plan, "apply", body)?, 403, "read-only", &["frozen"]);
    }
    for request in [delete_all(&[&topic]), purge(&topic), recreate(&topic), delete_topic(&topic)] {
        admin.on("guarded").change(request)?.assert("nothing-done", &["skipped: is protected"]);
    }
    let run = admin.on("managed").change(delete_topic(&topic))?;
    run.assert("nothing-done", &["skipped: managed-topic"]);
    assert_eq!(team.kafka.start_offsets(&topic)?, [0]);

    admin.change(delete_topic(&topic))?.assert("succeeded", &["verified"]);
    eventually("the topic to go", || Ok(!team.kafka.topics()?.contains(&topic)))
}

#[test]
fn a_topic_that_was_protected_after_the_review_keeps_its_records() -> Result<()> {
    let mut team = Team::shared(&cluster("late", ""))?;
    let topic = team.topic(&team.names.own, &[10])?;
    let plan = team.the("admin").on("late").plan(delete_all(&[&topic]))?;

    team.reconfigure(&cluster("late", r#"protected_topics = ["{own}.*"]"#))?;
    let log = || team.scene.console.log();
    eventually("the call for a restart", || Ok(log().contains("restart: changed cluster")))?;
    team.scene.console.restart()?;
    let reply = team.the("admin").try_apply(&plan, &[])?;
    assert_problem(&reply, 403, "forbidden", &[&topic, "protected"]);
    assert_eq!(team.kafka.start_offsets(&topic)?, [0]);
    Ok(())
}
