//! What a person with a scope is shown.

use super::*;

#[test]
fn lists_and_totals_hold_only_what_is_in_scope_and_say_so() -> Result<()> {
    let mut team = Team::shared("")?;
    let Names { own, secret, .. } = &team.names;
    let (topic, hidden) = (team.topic(own, &[10])?, team.topic(secret, &[1000])?);
    // Behind by 1 in scope and by 1,000 outside it, so the hidden part would put it first.
    let mixed = team.group(own, &[(&topic, 9), (&hidden, 0)])?;
    let plain = team.group(own, &[(&topic, 4)])?;
    let stranger = team.group(secret, &[(&topic, 0)])?;
    team.scene.refresh()?;
    let (scoped, viewer) = (team.the("scoped"), team.the("viewer"));
    let look = |path: &str| scoped.look(path).inspect(|shown| assert_no_secret(shown));

    for live in [false, true] {
        let topics = look(&format!("/topics?live={live}"))?;
        assert_eq!(column(&topics["items"], "/name"), json!([topic]));
        assert_eq!((&topics["total"], &topics["hidden"]), (&json!(1), &json!(true)));

        let groups = look(&format!("/groups?live={live}&sort=-lag"))?;
        assert_eq!(column(&groups["items"], "/name"), json!([plain, mixed]));
        assert_eq!(column(&groups["items"], "/lag"), json!([6, 1]));
        assert_eq!(column(&groups["items"], "/gap"), json!([null, "out-of-scope"]));
        assert_eq!(column(&groups["items"], "/topics"), json!([[topic], [topic]]));
        assert_eq!((&groups["total"], &groups["hidden"]), (&json!(2), &json!(true)));
    }
    assert_eq!(column(&look("/partitions")?["items"], "/name"), json!([topic]));

    // A search says nothing of whether it matches something hidden.
    for (list, name) in [("topics", &hidden), ("groups", &stranger)] {
        assert_eq!(viewer.look(&format!("/{list}?search={name}"))?["total"], 1);
        for search in [name, "no-such-name"] {
            let page = look(&format!("/{list}?search={search}"))?;
            assert_eq!((&page["total"], &page["hidden"]), (&json!(0), &json!(true)));
        }
    }

    let overview = look("")?;
    let totals = ["topics", "partitions", "groups", "hidden"].map(|total| &overview[total]);
    assert_eq!(json!(totals), json!([1, 1, 2, true]));
    assert_eq!(column(&overview["furthest_behind"], "/lag"), json!([6, 1]));
    assert_eq!(viewer.look("")?["hidden"], false);

    let group = look(&format!("/groups/{mixed}"))?;
    assert_eq!((&group["lag"], &group["gap"]), (&json!(1), &json!("out-of-scope")));
    assert_eq!(column(&group["partitions"], "/topic"), json!([topic]));
    assert_eq!(viewer.look(&format!("/groups/{mixed}"))?["lag"], 1001);
    let all = scoped.api_post("/clusters/default/describe-groups", json!("all"))?.success()?;
    assert_eq!((column(&all["items"], "/lag"), &all["hidden"]), (json!([1, 6]), &json!(true)));

    let detail = look(&format!("/topics/{topic}"))?;
    assert_eq!(column(&detail["groups"], "/name"), json!([mixed, plain]));
    assert_eq!(column(&detail["partitions"][0]["readers"], "/group"), json!([mixed, plain]));
    assert_eq!(detail["groups_gap"], "out-of-scope");
    assert_eq!(elements(&viewer.look(&format!("/topics/{topic}"))?["groups"]).len(), 3);

    // Nor does a refusal say whether the name exists.
    for (list, name) in [("topics", &*hidden), ("groups", &*stranger)] {
        for name in [name, "no-such-name"] {
            let reply = scoped.api_get(&format!("/clusters/default/{list}/{name}"))?;
            assert_problem(&reply, 403, "forbidden", &["outside the scope of your roles"]);
        }
    }
    Ok(())
}

#[test]
fn a_member_shows_without_its_hidden_topics() -> Result<()> {
    let team = Team::shared("")?;
    let Names { own, secret, .. } = &team.names;
    let (topic, hidden) = (team.topic(own, &[1])?, team.topic(secret, &[1])?);
    let group = team.group(own, &[(&topic, 0)])?;
    let _member =
        team.kafka.start_consumer(Consumer::classic(&group, &[&topic, &hidden]).paused())?;
    let (scoped, path) = (team.the("scoped"), format!("/groups/{group}"));
    assert_eq!(team.the("viewer").look(&path)?["members"][0]["subscribed"], json!([topic, hidden]));

    let detail = scoped.look(&path)?;
    assert_eq!(detail["members"][0]["subscribed"], json!([topic]));
    assert_eq!(column(&detail["members"][0]["assigned"], "/topic"), json!([topic]));
    assert_no_secret(detail);
    assert_no_secret(scoped.look("/groups?live=true")?);
    assert_no_secret(scoped.plan(reset_all_groups("latest"))?.0);
    Ok(())
}

#[test]
fn runs_and_events_show_only_to_those_who_see_all_of_their_names() -> Result<()> {
    let team = Team::shared(&cluster("secret-cluster", ""))?;
    let Names { own, secret, .. } = &team.names;
    let (topic, hidden) = (team.topic(own, &[10])?, team.topic(secret, &[10])?);
    let group = team.group(own, &[(&topic, 9), (&hidden, 9)])?;
    let (scoped, operator) = (team.the("scoped"), team.the("operator"));
    let mut events = scoped.events()?;

    let unseen = [
        operator.change(delete_before(&hidden, 1))?,
        operator.change(reset(&group, &[&topic, &hidden], shift(-1)))?,
        operator.on("secret-cluster").change(reset(&group, &[&topic], shift(-1)))?,
    ];
    let seen = operator.change(delete_before(&topic, 1))?;

    for list in ["/runs", "/clusters/default/runs", "/runs?sort=title", "/runs?limit=1"] {
        let page = scoped.read(list)?;
        assert_eq!(column(&page["items"], "/id"), json!([seen.id()]), "{list}");
        assert_eq!((&page["total"], &page["hidden"]), (&json!(1), &json!(true)));
    }
    assert_eq!(operator.read(&format!("/runs?search={hidden}"))?["total"], 1);
    assert_eq!(scoped.read(&format!("/runs?search={hidden}"))?["total"], 0);
    for run in &unseen {
        let plan = text(&run["plan"]["id"]);
        let gone = |reply| assert_problem(&reply, 404, "not-found", &["There is no"]);
        gone(scoped.api_get(&format!("/runs/{}", run.id()))?);
        gone(scoped.api_get(&format!("/plans/{plan}"))?);
        gone(scoped.api_post(&format!("/plans/{plan}/equivalent"), json!({}))?);
        gone(scoped.api_post(&format!("/plans/{plan}/apply"), json!({}))?);
    }

    let mut so_far = Vec::new();
    let finished_at = seen["finished_at"].as_i64();
    assert!(events.any(|event| {
        so_far.push(event.clone());
        event["cluster"]["read_at"].as_i64() >= finished_at
    }));
    assert!(so_far.iter().any(|event| event["run"] == seen.id()));
    assert_no_secret(json!(so_far));
    Ok(())
}

#[test]
fn a_cluster_that_no_role_covers_reads_like_one_that_is_not_there() -> Result<()> {
    let team = Team::shared(&cluster("secret-cluster", ""))?;
    let topic = team.topic(&team.names.own, &[10])?;
    let clusters =
        |person: &Person| anyhow::Ok(column(&person.read("/session")?["clusters"], "/name"));
    let (scoped, stranger) = (team.the("scoped"), team.person("stranger", "no-such-role"));
    assert_eq!(clusters(&team.the("viewer"))?, json!(["default", "secret-cluster"]));
    assert_eq!(clusters(&scoped)?, json!(["default"]));
    assert_eq!(clusters(&stranger)?, json!([]));

    for (person, cluster) in
        [(&scoped, "secret-cluster"), (&scoped, "none"), (&stranger, "default")]
    {
        let missing = format!("There is no cluster {cluster}.");
        let gone = |reply| assert_problem(&reply, 404, "not-found", &[&missing]);
        for path in ["", "/topics", &format!("/topics/{topic}"), "/groups", "/runs", "/orphans"] {
            gone(person.api_get(&format!("/clusters/{cluster}{path}"))?);
        }
        gone(person.on(cluster).try_plan(delete_all(&[&topic]))?);
        gone(person.api_post(&format!("/clusters/{cluster}/recover"), json!({}))?);
    }

    // A right on one cluster is none on another that the person merely sees.
    let plan = team.the("operator").on("secret-cluster").plan(delete_all(&[&topic]))?;
    let both = team.person("both", "scoped,viewer");
    assert_problem(&both.try_apply(&plan, &[])?, 403, "forbidden", &["on secret-cluster"]);
    assert_eq!(team.kafka.start_offsets(&topic)?, [0]);
    Ok(())
}
