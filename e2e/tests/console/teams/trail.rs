//! Every change is in the audit trail, with the person and the values before and after.

use super::*;

#[test]
fn a_change_that_is_made_refused_or_fails_leads_to_its_person_and_its_values() -> Result<()> {
    let team = Team::shared("")?;
    let topic = team.topic(&team.names.near, &[10])?;
    let (operator, admin) = (team.the("operator"), team.the("admin"));
    // What an auditor finds, starting from the latest entry alone.
    let latest = |event: &str, actor: &str| {
        let entry = team.trail()?.into_iter().rfind(|entry| !entry["cluster"].is_null()).unwrap();
        let heading = ["event", "actor", "cluster"].map(|field| &entry[field]);
        assert_eq!(json!(heading), json!([event, actor, "default"]), "{entry}");
        assert_mentions(text(&entry["title"]), &[&topic]);
        anyhow::Ok(entry)
    };
    let planned = |entry: &Value| {
        let status = admin.read(&format!("/plans/{}", text(&entry["plan_id"])))?;
        let item = elements(&status["plan"]["items"]).last().unwrap();
        anyhow::Ok(json!([item["before"]["log-start"], item["after"]["log-start"]]))
    };
    let found = |entry: &Value| {
        let run = admin.read(&format!("/runs/{}", text(&entry["run_id"])))?;
        let result = elements(&run["results"]).last().unwrap();
        anyhow::Ok(json!([result["outcome"], result["found"]["log-start"]]))
    };

    let plan = operator.plan(delete_before(&topic, 4))?;
    team.the("viewer").try_apply(&plan, &[])?;
    let entry = latest("refused", "viewer")?;
    assert_mentions(text(&entry["detail"]), &["delete-records"]);
    assert_eq!(planned(&entry)?, json!([0, 4]));

    operator.by_token()?.apply(&plan)?;
    let entry = latest("finished", "operator")?;
    assert_eq!((planned(&entry)?, found(&entry)?), (json!([0, 4]), json!(["verified", 4])));
    assert_eq!(
        team.story(&plan)?,
        ["refused by viewer", "started by operator", "finished by operator"]
    );

    team.the("viewer").try_plan(delete_before(&topic, 7))?;
    assert_mentions(
        text(&latest("refused", "viewer")?["detail"]),
        &["delete-records", r#""offset":7"#],
    );
    team.person("both", "scoped,neighbour").plan(delete_before(&topic, 7))?;
    assert_eq!(planned(&latest("refused", "both")?)?, json!([4, 7]));

    // A record from the future holds the purge up until it is aborted.
    team.scene.stamp(&topic, 0, &[now() + 10 * MINUTE])?;
    let run = operator.begin(&operator.plan(purge(&topic))?)?;
    operator.run_when(&run, |run| run.each("/found/log-start")[1] == 4)?;
    admin.ask_to_abort(&run)?;
    operator.finished(&run)?;
    let entry = latest("finished", "operator")?;
    assert_mentions(text(&entry["detail"]), &["1 failed"]);
    let start = team.kafka.start_offsets(&topic)?[0];
    assert_eq!((planned(&entry)?, found(&entry)?), (json!([4, 11]), json!(["failed", start])));
    let story = team.story(&Plan(run["plan"].clone()))?;
    assert_eq!(story, ["started by operator", "aborted by admin", "finished by operator"]);
    Ok(())
}
